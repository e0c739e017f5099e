//! The limits that control groups, of version 1 or 2, put on this process. A group is also bound by each one above it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub memory_bytes: Option<u64>,
    /// The quota of processor time, in whole CPUs and at least one.
    pub cpus: Option<usize>,
}

impl Limits {
    pub fn get() -> Self {
        static LIMITS: OnceLock<Limits> = OnceLock::new();
        *LIMITS.get_or_init(|| Self::read(Path::new("/proc/thread-self"), Path::new("/sys/fs/cgroup")))
    }

    fn read(process: &Path, usual_mount: &Path) -> Self {
        let memberships = read(process.join("cgroup")).unwrap_or_default();
        let find = |controller| Group::find(controller, &memberships, process, usual_mount);
        Self {
            memory_bytes: find("memory").and_then(|group| group.memory_bytes()),
            cpus: find("cpu").and_then(|group| group.cpus()),
        }
    }
}

/// The process's group in the hierarchy that has one controller.
struct Group {
    is_version_1: bool,
    mount: PathBuf,
    folder: PathBuf,
}

/// These files tell no size, so `fs::read` would start with a few bytes at a time, in every process that starts.
fn read(file: PathBuf) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    File::open(file).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn read_text(file: PathBuf) -> Option<String> {
    String::from_utf8(read(file)?).ok()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n')
}

fn lists(list: &[u8], controller: &str) -> bool {
    list.split(|&byte| byte == b',').any(|name| name == controller.as_bytes())
}

/// A path in the table of mounts, where a backslash starts three octal digits.
fn unescape(mut field: &[u8]) -> PathBuf {
    let mut path = Vec::new();
    while let [byte, rest @ ..] = field {
        let digits = rest.get(..3).filter(|_| *byte == b'\\');
        let escaped = digits.and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 8).ok());
        path.push(escaped.unwrap_or(*byte));
        field = if escaped.is_some() { &rest[3..] } else { rest };
    }
    OsStr::from_bytes(&path).into()
}

/// `None` also for "no limit", which is written `max` or `-1`.
fn number(file: PathBuf) -> Option<u64> {
    read_text(file)?.trim().parse().ok()
}

impl Group {
    fn find(controller: &str, memberships: &[u8], process: &Path, usual_mount: &Path) -> Option<Self> {
        let path_where = |is_wanted: &dyn Fn(&[u8]) -> bool| {
            lines(memberships).find_map(|line| {
                let mut fields = line.splitn(3, |&byte| byte == b':').skip(1);
                is_wanted(fields.next()?).then_some(Path::new(OsStr::from_bytes(fields.next()?)))
            })
        };
        let in_version_1 = path_where(&|controllers| lists(controllers, controller));
        let is_version_1 = in_version_1.is_some();
        let path = in_version_1.or_else(|| path_where(&<[u8]>::is_empty))?;
        // A container may see only the part of the hierarchy under `root`.
        let mounted = |mount: PathBuf, root: &Path| {
            let folder = mount.join(path.strip_prefix(root).ok()?);
            folder.join("cgroup.procs").exists().then_some(Self { is_version_1, mount, folder })
        };
        let listed = |line: &[u8]| {
            let fields: Vec<&[u8]> = line.split(|&byte| byte == b' ').collect();
            let [_, _, _, root, mount, .., kind, _, options] = fields[..] else { return None };
            let has_it =
                if is_version_1 { kind == b"cgroup" && lists(options, controller) } else { kind == b"cgroup2" };
            has_it.then(|| mounted(unescape(mount), &unescape(root)))?
        };
        // The table of mounts is slow to read, so it comes second.
        let usual = if is_version_1 { usual_mount.join(controller) } else { usual_mount.into() };
        mounted(usual, Path::new("/")).or_else(|| lines(&read(process.join("mountinfo"))?).find_map(listed))
    }

    fn least(&self, limit_in: impl Fn(&Path) -> Option<u64>) -> Option<u64> {
        self.folder.ancestors().take_while(|folder| folder.starts_with(&self.mount)).filter_map(limit_in).min()
    }

    fn memory_bytes(&self) -> Option<u64> {
        if !self.is_version_1 {
            return self.least(|folder| number(folder.join("memory.max")));
        }
        // This figure takes in the groups above, even those that a container cannot see.
        let statistics = read_text(self.folder.join("memory.stat")).unwrap_or_default();
        let inherited =
            statistics.lines().find_map(|line| line.strip_prefix("hierarchical_memory_limit ")?.parse().ok());
        inherited.or_else(|| self.least(|folder| number(folder.join("memory.limit_in_bytes"))))
    }

    fn cpus(&self) -> Option<usize> {
        let cpus = self.least(|folder| {
            if self.is_version_1 {
                return number(folder.join("cpu.cfs_quota_us"))?.checked_div(number(folder.join("cpu.cfs_period_us"))?);
            }
            let text = read_text(folder.join("cpu.max"))?;
            let (quota, period) = text.trim().split_once(' ')?;
            quota.parse::<u64>().ok()?.checked_div(period.parse().ok()?)
        });
        cpus.map(|cpus| cpus.max(1) as usize)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The limits on a system that has these files, in whose text `@` stands for its root.
    fn limits(files: &[(&str, &str)]) -> Limits {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path.with_file_name("cgroup.procs"), "").unwrap();
            fs::write(path, text.replace('@', root.path().to_str().unwrap())).unwrap();
        }
        Limits::read(&root.path().join("proc"), &root.path().join("sys"))
    }

    #[test]
    fn the_tightest_of_nested_groups_counts() {
        let found = limits(&[
            ("proc/cgroup", "0::/job:1/step/task\n"),
            ("memory.max", "1\n"),
            ("sys/job:1/memory.max", "3000\n"),
            ("sys/job:1/cpu.max", "250000 100000\n"),
            ("sys/job:1/step/memory.max", "5000\n"),
            ("sys/job:1/step/task/memory.max", "max\n"),
            ("sys/job:1/step/task/cpu.max", "max 100000\n"),
        ]);
        assert_eq!(found, Limits { memory_bytes: Some(3000), cpus: Some(2) });
    }

    #[test]
    fn version_1_has_a_hierarchy_for_each_controller() {
        let found = limits(&[
            ("proc/cgroup", "5:cpuset:/other\n4:memory:/a/b\n1:cpu,cpuacct:/c/d\n0::/\n"),
            ("sys/memory/a/memory.limit_in_bytes", "4096\n"),
            ("sys/memory/a/b/memory.limit_in_bytes", "9223372036854771712\n"),
            ("sys/cpu/c/cpu.cfs_quota_us", "50000\n"),
            ("sys/cpu/c/cpu.cfs_period_us", "100000\n"),
            ("sys/cpu/c/d/cpu.cfs_quota_us", "-1\n"),
        ]);
        assert_eq!(found, Limits { memory_bytes: Some(4096), cpus: Some(1) });
    }

    #[test]
    fn a_container_sees_part_of_a_hierarchy_anywhere() {
        let found = limits(&[
            ("proc/cgroup", "4:memory:/pod/box/inner\n"),
            ("proc/mountinfo", "40 36 0:36 /pod/box @/my\\040groups rw shared:9 - cgroup cgroup rw,memory\n"),
            ("my groups/inner/memory.stat", "cache 0\nhierarchical_memory_limit 8192\n"),
        ]);
        assert_eq!(found, Limits { memory_bytes: Some(8192), cpus: None });
        assert_eq!(limits(&[]), Limits::default());
    }
}
