//! Handles are numbers, not addresses: a slot in a table and the count of that slot's uses. A handle that was
//! destroyed, or never made, is an error rather than a crash.

use std::sync::Mutex;

use runtime::threads::lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Destroyed,
    NeverMade,
}

pub struct Table<T>(Mutex<Slots<T>>);

struct Slots<T> {
    /// Each slot's generation, from 1 up, so that no handle is one of the small numbers that HIP reserves.
    slots: Vec<(u32, Option<T>)>,
    free: Vec<u32>,
}

fn handle(index: usize, generation: u32) -> usize {
    (generation as usize) << 32 | index
}

impl<T> Slots<T> {
    fn find(&mut self, handle: usize) -> Result<&mut Option<T>, Missing> {
        let wanted = (handle >> 32) as u32;
        match self.slots.get_mut(handle as u32 as usize) {
            Some((generation, value)) if *generation == wanted && value.is_some() => Ok(value),
            Some((generation, _)) if (1..=*generation).contains(&wanted) => Err(Missing::Destroyed),
            _ => Err(Missing::NeverMade),
        }
    }
}

impl<T: Clone> Table<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Slots { slots: Vec::new(), free: Vec::new() }))
    }

    pub fn insert(&self, value: T) -> usize {
        let table = &mut *lock(&self.0);
        let index = table.free.pop().map_or(table.slots.len(), |index| index as usize);
        if index == table.slots.len() {
            table.slots.push((0, None));
        }
        let slot = &mut table.slots[index];
        *slot = (slot.0 + 1, Some(value));
        handle(index, slot.0)
    }

    pub fn get(&self, handle: usize) -> Result<T, Missing> {
        lock(&self.0).find(handle)?.clone().ok_or(Missing::Destroyed)
    }

    pub fn remove(&self, handle: usize) -> Result<T, Missing> {
        let table = &mut *lock(&self.0);
        let value = table.find(handle)?.take().ok_or(Missing::Destroyed)?;
        // A slot whose count would wrap is retired.
        if (handle >> 32) as u32 != u32::MAX {
            table.free.push(handle as u32);
        }
        Ok(value)
    }

    pub fn remove_where(&self, unwanted: impl Fn(&T) -> bool) {
        let handles: Vec<usize> = (lock(&self.0).slots.iter().enumerate())
            .filter(|(_, (_, value))| value.as_ref().is_some_and(&unwanted))
            .map(|(index, (generation, _))| handle(index, *generation))
            .collect();
        handles.into_iter().for_each(|handle| _ = self.remove(handle));
    }
}

/// Lets a call take the object itself where C passes its handle. A bad handle gives `$error`.
macro_rules! from_handle {
    ($object:ty, $table:expr, $error:expr, $($handle:ty),+) => {$(
        impl $crate::ffi::FromC<$handle> for $object {
            unsafe fn from_c(raw: $handle) -> $crate::error::Result<Self> {
                $table.get(raw as usize).map_err(|_| $error)
            }
        }
    )+};
}
pub(crate) use from_handle;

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
        assert_eq!(table.get(old), Err(Missing::Destroyed));
        assert_eq!(table.remove(old), Err(Missing::Destroyed));
        for wild in [0, 1, 0xffff, usize::MAX] {
            assert_eq!(table.get(wild), Err(Missing::NeverMade));
        }
    }
}
