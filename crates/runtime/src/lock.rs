//! Locks that have a place in the lock order. A thread may lock one only if all that it holds rank lower, and a
//! debug build panics where it does otherwise, whether or not that run would have deadlocked.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, RwLock};

/// The crates that call the runtime have the ranks below this.
pub const FIRST_RUNTIME_RANK: u8 = 32;
pub(crate) const QUEUE_ORDER: u8 = FIRST_RUNTIME_RANK;
pub(crate) const BUFFER_VALIDITY: u8 = QUEUE_ORDER + 1;
pub(crate) const EVENT_LINKS: u8 = BUFFER_VALIDITY + 1;

thread_local!(static HELD: Cell<u64> = const { Cell::new(0) });

#[derive(Default)]
pub struct Ranked<T, const RANK: u8>(Mutex<T>);

impl<T, const RANK: u8> Ranked<T, RANK> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Ignores poison, as [`lock`](crate::threads::lock) does.
    #[inline]
    #[track_caller]
    pub fn lock(&self) -> Guard<'_, T, RANK> {
        let holding = Holding::new();
        Guard(self.0.lock().unwrap_or_else(PoisonError::into_inner), holding)
    }
}

/// A readers-writer lock that guards no data of its own.
#[derive(Default)]
pub struct RankedRw<const RANK: u8>(RwLock<()>);

impl<const RANK: u8> RankedRw<RANK> {
    pub const fn new() -> Self {
        Self(RwLock::new(()))
    }

    #[inline]
    #[track_caller]
    pub fn read(&self) -> impl Sized {
        (Holding::<RANK>::new(), self.0.read())
    }

    #[inline]
    #[track_caller]
    pub fn write(&self) -> impl Sized {
        (Holding::<RANK>::new(), self.0.write())
    }
}

pub struct Guard<'a, T, const RANK: u8>(MutexGuard<'a, T>, Holding<RANK>);

struct Holding<const RANK: u8>;

impl<const RANK: u8> Holding<RANK> {
    #[inline]
    #[track_caller]
    fn new() -> Self {
        if cfg!(debug_assertions) {
            let held = HELD.get();
            assert!(held >> RANK == 0, "a lock of rank {RANK} is taken under one of rank {}", held.ilog2());
            HELD.set(held | 1 << RANK);
        }
        Self
    }
}

impl<const RANK: u8> Drop for Holding<RANK> {
    fn drop(&mut self) {
        if cfg!(debug_assertions) {
            HELD.set(HELD.get() & !(1 << RANK));
        }
    }
}

impl<T, const RANK: u8> Guard<'_, T, RANK> {
    pub fn wait_while(self, condition: &Condvar, holds: impl FnMut(&mut T) -> bool) -> Self {
        Self(condition.wait_while(self.0, holds).unwrap_or_else(PoisonError::into_inner), self.1)
    }
}

impl<T, const RANK: u8> Deref for Guard<'_, T, RANK> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T, const RANK: u8> DerefMut for Guard<'_, T, RANK> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "a lock of rank 1 is taken under one of rank 2")]
fn locks_are_taken_in_rising_order() {
    let (outer, inner) = (Ranked::<(), 1>::new(()), Ranked::<(), 2>::new(()));
    drop((outer.lock(), inner.lock()));
    drop((inner.lock(), outer.lock()));
}
