//! Facts about the host, found without reading `/proc/cpuinfo`, which takes milliseconds on a large machine.

use std::sync::OnceLock;

pub use runtime::affinity::{Affinity, MOST_CPUS, THIS_THREAD, Thread};
pub use runtime::arch::{processor_name, rough_nanos, vendor};
use runtime::{affinity, cgroup};

use crate::tuning::USEFUL_CACHE_BYTES;

fn system_figure(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0)
}

/// The machine's memory, or as much of it as the process's cgroup allows.
pub fn memory_bytes() -> u64 {
    let installed = system_figure(libc::_SC_PHYS_PAGES) * system_figure(libc::_SC_PAGESIZE);
    installed.min(cgroup::Limits::get().memory_bytes.unwrap_or(installed))
}

/// One cache of the last level.
#[derive(Clone, Copy)]
struct Cache {
    bytes: u64,
    cpus: u32,
}

impl Cache {
    fn parse(size: &str, cpu_map: &str) -> Option<Self> {
        let kibibytes: u64 = size.trim().strip_suffix('K')?.parse().ok()?;
        let cpus = cpu_map.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum();
        Some(Self { bytes: kibibytes << 10, cpus })
    }

    fn bytes_for(self, cpus: u32) -> u64 {
        self.bytes.min(USEFUL_CACHE_BYTES) * u64::from(cpus.div_ceil(self.cpus.max(1)))
    }
}

/// The C library's figure is for all of a socket's caches on some of AMD's processors, so it is only the last resort.
fn last_cache() -> Cache {
    static CACHE: OnceLock<Cache> = OnceLock::new();
    let listed = |index: u32| {
        let read =
            |name| std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}")).ok();
        Cache::parse(&read("size")?, &read("shared_cpu_map")?)
    };
    let told = || system_figure(libc::_SC_LEVEL3_CACHE_SIZE).max(system_figure(libc::_SC_LEVEL2_CACHE_SIZE));
    *CACHE.get_or_init(|| listed(3).or_else(|| listed(2)).unwrap_or_else(|| Cache { bytes: told(), cpus: u32::MAX }))
}

pub fn cache_bytes() -> u64 {
    last_cache().bytes
}

/// What the last caches of so many CPUs hold together.
pub fn last_caches_bytes(cpus: u32) -> u64 {
    last_cache().bytes_for(cpus)
}

pub fn megahertz() -> Option<u32> {
    let processors = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, figure) = processors.lines().find(|line| line.starts_with("cpu MHz"))?.split_once(':')?;
    Some(figure.trim().parse::<f64>().ok()? as u32)
}

/// The CPUs that the process's cgroup allows, however the process is bound.
pub fn node_cpus() -> usize {
    affinity::within_quota(Affinity::of_node()).get()
}

/// The CPU that this thread is on. [`MOST_CPUS`] or more if that is unknown.
pub fn this_cpu() -> usize {
    // SAFETY: `sched_getcpu` has no preconditions. The C library's is one load, where rustix's is a call to the vDSO.
    unsafe { libc::sched_getcpu() as usize }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpus_have_only_the_caches_that_they_need() {
        let cache = Cache::parse("32768K\n", "000000ff,000000ff\n").unwrap();
        assert_eq!([2, 16, 17].map(|cpus| cache.bytes_for(cpus) >> 20), [32, 32, 64]);
    }
}
