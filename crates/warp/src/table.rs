//! What compiled code and the scheduler tell each other.

use crate::{MOST_GROUP_ITEMS, WARP};

pub(crate) const MOST_WARPS: usize = MOST_GROUP_ITEMS as usize / WARP;

/// A word for each lane of each warp.
type Words = [[u32; WARP]; MOST_WARPS];

#[repr(C, align(64))]
#[derive(Default)]
pub struct Table {
    /// Where each item is parked, or 0. Only the group's own warps need be initialised.
    pub stops: Words,
    /// For an item at a warp operation, the lanes that it is to meet...
    pub masks: Words,
    /// ...what it brings, and then what it takes away...
    pub values: Words,
    /// ...and for a shuffle, the lane that it reads.
    pub sources: Words,
    /// One more than the warp in which an item last parked, or 0 if none has since the scheduler finished.
    pub last_parked: u32,
    pub warps: u32,
}

/// Why an item parks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It has gone round a loop that may be waiting for another item.
    Poll,
    /// The same, and the loop reads only the group's own memory.
    LocalPoll,
    /// What comes next relies on lock-step, so the lanes that poll further back must catch up.
    Hold,
    /// The same, but those lanes may be waiting for something that this item does later.
    SoftHold,
    Shuffle,
    Ballot,
    Barrier,
    /// Its warp operation is done.
    Met,
}

/// A place where items park. Places are numbered from 1, in the order in which a converged warp would pass them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stop(pub u32);

impl Stop {
    const KINDS: [Kind; 8] = {
        use Kind::*;
        [Poll, LocalPoll, Hold, SoftHold, Shuffle, Ballot, Barrier, Met]
    };

    pub fn new(place: u32, kind: Kind) -> Self {
        Self(place << 3 | kind as u32)
    }

    pub fn place(self) -> u32 {
        self.0 >> 3
    }

    pub fn kind(self) -> Kind {
        Self::KINDS[self.0 as usize & 7]
    }
}

/// Some lanes of one warp, which go on from one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub lanes: u32,
    pub warp: u32,
    pub place: u32,
}

impl Turn {
    /// Compiled code takes a turn as one word, with the lanes in its low bits and these fields above.
    pub const WARP_SHIFT: u32 = 32;
    pub const PLACE_SHIFT: u32 = 40;
    /// In place of a turn: no item is parked.
    pub const FINISHED: u64 = 0;
    /// In place of a turn: the launch has failed, so the code is to return.
    pub const ABANDONED: u64 = u64::MAX;

    pub fn to_bits(self) -> u64 {
        u64::from(self.lanes) | u64::from(self.warp) << Self::WARP_SHIFT | u64::from(self.place) << Self::PLACE_SHIFT
    }
}
