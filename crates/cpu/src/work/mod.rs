//! A command as a row of numbered units, any range of which may run on any slot.

mod checked;
mod kernel;
mod transfer;

use std::ops::Range;

use kernel::Groups;
use runtime::{Command, Launch, Result, Routine};
use transfer::Transfer;

use crate::contention::Contention;
use crate::slot::Slot;
use crate::tuning::LONE_ITEMS;

pub enum Work<'a> {
    Groups(Groups<'a>),
    Transfer(Transfer<'a>),
    Routine(&'a Routine),
    Nothing,
}

/// Whether it may wait for something that another command, or the host, is yet to do.
#[inline]
pub fn may_poll(launch: &Launch) -> bool {
    launch.kernel().info().polls_memory || launch.is_cooperative()
}

impl<'a> Work<'a> {
    #[inline(always)]
    pub fn of(command: &'a Command) -> Self {
        match command {
            Command::Launch(launch) => Groups::of(launch).map_or(Self::Nothing, Self::Groups),
            Command::Routine(routine) if routine.tasks > 0 => Self::Routine(routine),
            _ => Transfer::of(command).map_or(Self::Nothing, Self::Transfer),
        }
    }

    pub fn units(&self) -> u64 {
        match self {
            Self::Groups(groups) => groups.count(),
            Self::Transfer(transfer) => transfer.pieces(),
            Self::Routine(routine) => routine.tasks,
            Self::Nothing => 1,
        }
    }

    /// How many units it takes to fill the vectors: small groups run side by side.
    pub fn units_together(&self) -> u64 {
        match self {
            Self::Groups(groups) if groups.launch.grid().local == [1; 3] => LONE_ITEMS,
            Self::Groups(groups) => groups.together(),
            _ => 1,
        }
    }

    /// How long one slot would take over all of it, if that is known.
    pub fn expected_nanos(&self) -> Option<f32> {
        match self {
            Self::Groups(groups) => groups.pace().get().map(|nanos| nanos * groups.items() as f32),
            Self::Transfer(transfer) => Some(transfer.expected_nanos()),
            Self::Routine(routine) => Some(routine.expected_nanos),
            Self::Nothing => Some(0.0),
        }
    }

    /// Whether its time depends on more than its size, and so must be measured.
    pub fn is_unpredictable(&self) -> bool {
        matches!(self, Self::Groups(_))
    }

    /// Records how long all of it took, summed over the slots.
    pub fn learn(&self, nanos: u64) {
        if let Self::Groups(groups) = self {
            groups.learn(nanos);
        }
    }

    /// For a launch whose slots may get in each other's way, its kernel's record of that, and its items.
    pub fn contention(&self) -> Option<(&'a Contention, u64)> {
        if let Self::Groups(groups) = self { Some((groups.contention?, groups.items())) } else { None }
    }

    /// Whether a unit may wait for an earlier one, so that units must start in ascending order.
    pub fn is_ordered(&self) -> bool {
        matches!(self, Self::Groups(groups) if groups.is_ordered)
    }

    /// Whether a unit probably waits for the one before it. In chunks, each slot would wait for all of another's.
    pub fn is_chained(&self) -> bool {
        matches!(self, Self::Groups(groups) if groups.waits)
    }

    /// Whether its units may all wait for each other though the program has not said so, as they can on a GPU if they fit.
    pub fn may_meet_within(&self, slots: usize) -> bool {
        matches!(self, Self::Groups(groups) if (groups.waits || groups.is_ordered) && groups.count() <= slots as u64)
    }

    /// Whether a unit may wait for any other, so that each needs a slot of its own.
    pub fn is_cooperative(&self) -> bool {
        matches!(self, Self::Groups(groups) if groups.launch.is_cooperative())
    }

    pub fn may_poll(&self) -> bool {
        matches!(self, Self::Groups(groups) if may_poll(groups.launch))
    }

    /// Runs units while no other slot has any.
    #[inline]
    pub fn run(&self, slot: &mut Slot, units: Range<u64>) -> Result<()> {
        let result = self.run_shared(slot, units, &|| false);
        self.conclude_part(slot);
        result
    }

    /// Makes the atomic updates that a slot's units have left waiting, and says whether there may have been any.
    #[inline]
    pub fn conclude_part(&self, slot: &mut Slot) -> bool {
        // SAFETY: they are this command's, which has not ended while it is borrowed.
        unsafe { slot.tables.apply() }
    }

    /// `has_failed` says whether another slot's units have, so that these wait for them no longer. The units are not done until the
    /// slot's part has been [concluded](Self::conclude_part).
    #[inline]
    pub fn run_shared(&self, slot: &mut Slot, units: Range<u64>, has_failed: &dyn Fn() -> bool) -> Result<()> {
        match self {
            Self::Groups(groups) => return groups.run(slot, units, has_failed),
            Self::Transfer(transfer) => transfer.run(units),
            Self::Routine(routine) => return (routine.run)(units),
            Self::Nothing => {}
        }
        Ok(())
    }
}
