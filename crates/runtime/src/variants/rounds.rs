//! Which arguments and grids of a hot kernel get code of their own.
//!
//! Its launches are watched for a while. What has been true of them all becomes the facts of a round, for which the
//! device makes code. Launches that fit no round are watched again, and may earn the next. If a round's launches
//! differ, each set of arguments that [recurs](super::census) among them may earn a narrower one.

use std::cmp::Reverse;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use artifact::request::{Facts, Field};
use artifact::signature::{Param, ParamKind};

use super::census::Census;
use crate::threads::lock;
use crate::tuning::{OBSERVING_NANOS, ROUND_NANOS, ROUNDS, ROUNDS_WITH_FACTS};
use crate::{DeviceKind, Launch};

/// `T` is what the device keeps for each round.
pub struct Rounds<T> {
    started: [OnceLock<(Facts, T)>; ROUNDS],
    /// The wall time that launches with no round have used, and how much of it starts the next round.
    used_nanos: AtomicU64,
    due_nanos: AtomicU64,
    /// What has been true of all those launches.
    steady: Mutex<Option<Facts>>,
    census: Mutex<Census>,
    /// Those that the kernel reads from structures and constant variables.
    fields: Vec<Field>,
}

fn has_constant(launch: &Launch, &(position, value): &(u32, u64)) -> bool {
    launch.arguments().integer(&launch.kernel().info().params[position as usize]) == value
}

fn value_of(launch: &Launch, field: Field) -> u64 {
    // SAFETY: fields come from the kernel's code, or from the cache's record of that, and only a CPU's code names any.
    unsafe { launch.field(field) }
}

fn has_field(launch: &Launch, &(field, value): &(Field, u64)) -> bool {
    value_of(launch, field) == value
}

fn has_extent(launch: &Launch, axis: usize, items: u32) -> bool {
    launch.grid().global[axis] == u64::from(items)
}

fn are_aligned(launch: &Launch) -> bool {
    let mut addresses = launch.kernel().info().params.iter().filter(|param| param.is_address());
    addresses.all(|param| launch.arguments().integer(param).is_multiple_of(Facts::ALIGNMENT))
}

#[inline]
fn are_true_of(facts: &Facts, launch: &Launch) -> bool {
    facts.constants.iter().all(|constant| has_constant(launch, constant))
        && facts.fields.iter().all(|field| has_field(launch, field))
        && (0..3).all(|axis| facts.grid[axis].is_none_or(|items| has_extent(launch, axis, items)))
        && (!facts.are_apart || launch.has_addresses_apart())
        && (!facts.are_aligned || are_aligned(launch))
}

fn count(facts: &Facts) -> usize {
    facts.constants.len()
        + facts.fields.len()
        + facts.grid.iter().flatten().count()
        + usize::from(facts.are_apart)
        + usize::from(facts.are_aligned)
}

fn facts_of(launch: &Launch, fields: &[Field]) -> Facts {
    // A CPU's loads need no alignment, and its local memory no fixed place. A GPU has its grid in registers.
    let is_gpu = launch.kernel().device().info().kind != DeviceKind::Cpu;
    let is_constant = |param: &Param| param.is_integer || is_gpu && param.kind == ParamKind::Local;
    let constants = (0..).zip(&launch.kernel().info().params).filter(|(_, param)| is_constant(param));
    Facts {
        constants: constants.map(|(at, param)| (at, launch.arguments().integer(param))).collect(),
        // A long number is rather an address or a seed, which the next process would not repeat.
        fields: (fields.iter().map(|&field| (field, value_of(launch, field))))
            .filter(|&(field, value)| field.bytes < 8 || i32::try_from(value as i64).is_ok())
            .collect(),
        grid: launch.grid().global.map(|items| u32::try_from(items).ok().filter(|_| !is_gpu)),
        are_aligned: is_gpu && are_aligned(launch),
        are_apart: launch.has_addresses_apart(),
    }
}

impl<T> Rounds<T> {
    /// `earlier` are the rounds that another process finished.
    pub fn new(nanos_until_hot: u64, fields: &[Field], earlier: impl Iterator<Item = (Facts, T)>) -> Self {
        let (started, used_nanos, steady, census): ([OnceLock<_>; ROUNDS], _, _, _) = Default::default();
        started.iter().zip(earlier).for_each(|(place, round)| _ = place.set(round));
        Self {
            started,
            used_nanos,
            due_nanos: nanos_until_hot.max(OBSERVING_NANOS).into(),
            steady,
            census,
            fields: fields.into(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Facts, T)> {
        self.started.iter().map_while(OnceLock::get)
    }

    pub fn get(&self, index: usize) -> Option<&(Facts, T)> {
        self.started[index].get()
    }

    /// The rounds whose facts are true of a launch, with their indices.
    #[inline]
    pub fn fitting(&self, launch: &Launch) -> impl Iterator<Item = (usize, &(Facts, T))> {
        self.iter().enumerate().filter(|(_, (facts, _))| are_true_of(facts, launch))
    }

    /// The one of those that has the most facts.
    #[inline]
    pub fn find(&self, launch: &Launch) -> Option<(usize, &T)> {
        let narrowest = self.fitting(launch).min_by_key(|(_, (facts, _))| Reverse(count(facts)));
        narrowest.map(|(index, (_, round))| (index, round))
    }

    /// Notes the arguments of a launch that fits no round, and returns what is still true of all such.
    pub fn observe(&self, launch: &Launch) -> Facts {
        let mut steady = lock(&self.steady);
        let steady = steady.get_or_insert_with(|| facts_of(launch, &self.fields));
        steady.fields.retain(|field| has_field(launch, field));
        steady.constants.retain(|constant| has_constant(launch, constant));
        (0..3).for_each(|axis| _ = steady.grid[axis].take_if(|items| !has_extent(launch, axis, *items)));
        steady.are_aligned &= are_aligned(launch);
        steady.are_apart &= launch.has_addresses_apart();
        steady.clone()
    }

    /// Adds to the wall time that such launches have used, and starts a round if one is due.
    pub fn charge(&self, launch: &Launch, nanos: u64, start: impl FnOnce() -> T) {
        let (used, due) = (self.used_nanos.fetch_add(nanos, Relaxed), self.due_nanos.load(Relaxed));
        if used >= due && self.due_nanos.compare_exchange(due, used + ROUND_NANOS, Relaxed, Relaxed).is_ok() {
            let index = self.iter().count();
            // With no facts it runs every launch, so it is the last to start here.
            let facts = if index >= ROUNDS_WITH_FACTS { Facts::default() } else { self.observe(launch) };
            if let Some(place) = self.started.get(index) {
                _ = place.set((facts, start()));
            }
        }
    }

    /// Counts the wall time of a launch that round `index` runs, and starts a narrower round if one is due.
    pub fn narrow(&self, index: usize, launch: &Launch, nanos: u64, start: impl FnOnce() -> T) {
        let (known, next) = (self.get(index).map_or(0, |(facts, _)| count(facts)), self.iter().count());
        // One place is kept for a round with no facts.
        let facts = (next + 1 < ROUNDS).then(|| facts_of(launch, &self.fields)).filter(|facts| count(facts) > known);
        if let Some(earned) = facts.and_then(|facts| lock(&self.census).count(facts, nanos))
            && count(&earned) > known
        {
            _ = self.started[next].set((earned, start()));
        }
    }
}
