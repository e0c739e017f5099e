//! Handles are numbers, not addresses: a slot in a table and the count of that slot's uses. A handle that was
//! destroyed, or never made, is an error rather than a crash.
//!
//! A table is in shards, and each thread fills its own, so threads that make and destroy objects do not meet.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use runtime::lock::{Guard, Ranked};
use runtime::observer;

use crate::error::{Error, Result};
use crate::rank;

const SHARDS: usize = 16;

pub struct Table<T>([Shard<T>; SHARDS]);

#[repr(align(128))]
struct Shard<T>(Ranked<Slots<T>, { rank::HANDLES }>);

struct Slots<T> {
    /// Each slot's generation, from 1 up, so that no handle is one of the small numbers that APIs reserve.
    slots: Vec<(u32, Option<T>)>,
    free: Vec<usize>,
}

fn handle(shard: usize, index: usize, generation: u32) -> usize {
    ((generation as usize) << 32) + index * SHARDS + shard
}

fn index_of(handle: usize) -> usize {
    handle as u32 as usize / SHARDS
}

fn generation_of(handle: usize) -> u32 {
    (handle >> 32) as u32
}

fn own_shard() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static SHARD: usize = THREADS.fetch_add(1, Relaxed) % SHARDS);
    SHARD.with(|shard| *shard)
}

impl<T> Slots<T> {
    fn find(&mut self, handle: usize) -> Result<&mut Option<T>> {
        let wanted = generation_of(handle);
        match self.slots.get_mut(index_of(handle)) {
            Some((generation, value)) if *generation == wanted => Ok(value),
            Some((generation, _)) if (1..*generation).contains(&wanted) => Err(Error::Destroyed),
            _ => Err(Error::InvalidHandle),
        }
    }
}

impl<T: Clone> Table<T> {
    #[expect(clippy::new_without_default, reason = "tables are statics")]
    pub const fn new() -> Self {
        Self([const { Shard(Ranked::new(Slots { slots: Vec::new(), free: Vec::new() })) }; SHARDS])
    }

    /// Takes a shard's number, or a handle that lies in it.
    fn shard(&self, number: usize) -> Guard<'_, Slots<T>, { rank::HANDLES }> {
        self.0[number % SHARDS].0.lock()
    }

    pub fn insert(&self, value: T) -> usize {
        observer::tell(|observer| observer.counted(std::any::type_name::<T>(), 1));
        let shard = own_shard();
        let Slots { slots, free } = &mut *self.shard(shard);
        let index = free.pop().unwrap_or_else(|| {
            slots.push((0, None));
            slots.len() - 1
        });
        slots[index] = (slots[index].0 + 1, Some(value));
        handle(shard, index, slots[index].0)
    }

    pub fn get(&self, handle: usize) -> Result<T> {
        self.shard(handle).find(handle)?.clone().ok_or(Error::Destroyed)
    }

    pub fn remove(&self, handle: usize) -> Result<T> {
        let mut shard = self.shard(handle);
        let value = shard.find(handle)?.take().ok_or(Error::Destroyed)?;
        observer::tell(|observer| observer.counted(std::any::type_name::<T>(), -1));
        // A slot whose count would wrap is retired.
        if generation_of(handle) != u32::MAX {
            shard.free.push(index_of(handle));
        }
        Ok(value)
    }

    pub(crate) fn remove_where(&self, unwanted: impl Fn(&T) -> bool) {
        for shard in 0..SHARDS {
            let handles: Vec<usize> = (self.shard(shard).slots.iter().enumerate())
                .filter(|(_, (_, value))| value.as_ref().is_some_and(&unwanted))
                .map(|(index, (generation, _))| handle(shard, index, *generation))
                .collect();
            handles.into_iter().for_each(|handle| _ = self.remove(handle));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_slot_does_not_revive_its_old_handle() {
        let table = Table::new();
        let old = table.insert('a');
        assert_eq!(table.remove(old), Ok('a'));
        let new = table.insert('b');
        assert_eq!((old as u32, table.get(new)), (new as u32, Ok('b')));
        assert_eq!(table.get(old), Err(Error::Destroyed));
        assert_eq!(table.remove(old), Err(Error::Destroyed));
        for wild in [0, 1, 0xffff, usize::MAX] {
            assert_eq!(table.get(wild), Err(Error::InvalidHandle));
        }
    }
}
