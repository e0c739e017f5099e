//! The disk cache: one file per entry, named by its key, and ending in a checksum of key and contents.
//!
//! Entries appear by rename and are checked on every read, so racing processes and damaged files cost a compile at
//! worst. Entries become code in the process, so a folder that anyone else could write to is not used. No failure here
//! is an error: without a cache everything still works.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::options::Options;
use crate::tuning::CLAIM_PATIENCE;

pub(super) type Key = blake3::Hash;

pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

/// The right to make an entry while others wait.
pub(super) struct Claim {
    file: File,
    path: PathBuf,
}

impl Drop for Claim {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
        // Closing would not be enough if the host had forked meanwhile.
        _ = self.file.unlock();
    }
}

fn checksum(key: &Key, contents: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(key.as_bytes()).update(contents).finalize()
}

impl Cache {
    /// The process's cache, if it has a usable one.
    pub fn get() -> Option<&'static Self> {
        static CACHE: OnceLock<Option<Cache>> = OnceLock::new();
        let open = || Self::open(Options::get().cache_folder.clone()?, Options::get().cache_bytes);
        CACHE.get_or_init(open).as_ref()
    }

    fn open(folder: PathBuf, limit: u64) -> Option<Self> {
        if limit == 0 {
            return None;
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        let found = fs::metadata(&folder).ok()?;
        let is_private = found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o022 == 0;
        is_private.then_some(Self { folder, limit })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The size in bytes beyond which the least recently used entries are removed.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    pub(super) fn path_of(&self, key: &Key) -> PathBuf {
        self.folder.join(&key.to_hex()[..40])
    }

    pub(super) fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path_of(key)).ok()?;
        let (contents, stored) = bytes.split_last_chunk::<{ blake3::OUT_LEN }>()?;
        let length = (checksum(key, contents) == *stored).then_some(contents.len())?;
        bytes.truncate(length);
        Some(bytes)
    }

    /// Returns whether the entry was written.
    pub(super) fn write(&self, key: &Key, contents: &[u8]) -> bool {
        // Listing the folder is slow, so an entry triggers it with a chance in proportion to its size: on average once
        // for each sixteenth of the limit that is written, by however many processes.
        let draw = key.as_bytes().last_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        if draw % (self.limit / 16 + 1) < contents.len() as u64 {
            self.trim(self.limit - self.limit / 4);
        }
        self.put(&self.path_of(key), &[contents, checksum(key, contents).as_bytes()].concat()).is_ok()
    }

    /// Makes a file in the folder appear whole, or not at all.
    pub(super) fn put(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        if !super::may_write_file(bytes.len()) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    }

    pub(super) fn claim(&self, key: &Key) -> Option<Claim> {
        let path = self.path_of(key).with_extension("lock");
        let file = File::create(&path).ok()?;
        let start = Instant::now();
        while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) && start.elapsed() < CLAIM_PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
        Some(Claim { file, path })
    }

    /// Each file's time of last use, size and path.
    pub fn entries(&self) -> Vec<(i64, u64, PathBuf)> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files
            .filter_map(|file| Some((file.metadata().ok().filter(fs::Metadata::is_file)?, file.path())))
            .map(|(found, path)| (found.atime().max(found.mtime()), found.len(), path))
            .collect()
    }

    /// Removes the least recently used entries until at most `bytes` remain.
    pub fn trim(&self, bytes: u64) {
        let mut entries = self.entries();
        entries.sort_unstable_by(|a, b| b.cmp(a));
        let mut kept = 0;
        for (_, size, path) in entries {
            kept += size;
            if kept > bytes {
                _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn key(number: u32) -> Key {
        blake3::hash(&number.to_le_bytes())
    }

    #[test]
    fn damaged_and_misnamed_entries_are_misses() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path().join("cache"), 1 << 20).unwrap();
        assert!(cache.write(&key(1), b"contents"));
        assert_eq!(cache.read(&key(1)).as_deref(), Some(&b"contents"[..]));
        let whole = fs::read(cache.path_of(&key(1))).unwrap();
        fs::write(cache.path_of(&key(2)), &whole).unwrap();
        assert_eq!(cache.read(&key(2)), None);
        for length in 0..whole.len() {
            fs::write(cache.path_of(&key(1)), &whole[..length]).unwrap();
            assert_eq!(cache.read(&key(1)), None);
        }
    }

    #[test]
    fn the_total_size_stays_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path().join("cache"), 64 << 10).unwrap();
        (0..400).for_each(|number| assert!(cache.write(&key(number), &[7; 2000])));
        let total: u64 = cache.entries().iter().map(|entry| entry.1).sum();
        assert!((1..=cache.limit()).contains(&total), "{total}");
    }

    #[test]
    fn a_folder_that_others_can_write_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(folder.path().into(), 1 << 20).is_none());
    }
}
