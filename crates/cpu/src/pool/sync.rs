//! What the sleep protocol is built on. Its test puts `loom`'s in their place.

use std::sync::LockResult;
pub use std::sync::{Condvar, Mutex, MutexGuard};

use crate::tuning::LOCKING_TRIES;

/// A launch brings every worker to the lock at once, and each holds it briefly. Left to itself, the mutex would put most
/// of them to sleep, and each would wait for a system call by the one before.
#[inline]
pub fn lock_eagerly<T>(mutex: &Mutex<T>) -> LockResult<MutexGuard<'_, T>> {
    for tries in 1..=LOCKING_TRIES {
        if let Ok(guard) = mutex.try_lock() {
            return Ok(guard);
        }
        (0..tries.min(8)).for_each(|_| std::hint::spin_loop());
    }
    mutex.lock()
}
