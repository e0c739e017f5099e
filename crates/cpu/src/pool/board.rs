//! The ready lists and the free slots: who runs what next.
//!
//! There is a list for each priority, and above them one for cooperative launches, which must get all their slots in
//! turn or deadlock. The highest list goes first, except that a list that has been passed over for long gets one chunk.
//! Work with a low throttle waits in lists of its own, which are skipped while it holds half of the slots.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{Priority, Throttle, Waiter};

use super::beacon::Beacon;
use super::rota::Demand;
use super::spread::Spread;
use super::tuning::{SEARCH_DEPTH, SHARE_CHUNKS, SMALL_NANOS};
use super::{Job, Slot};
use crate::work::Work;

const COOPERATIVE: usize = Priority::ALL.len();
const LEVELS: usize = COOPERATIVE + 1;

pub enum Item {
    /// Runs on one slot, and is expected to be over in a moment.
    Small(Job),
    /// Cannot be divided.
    Single(Job),
    Spread(Arc<Spread>),
}

impl Item {
    pub fn new(job: Job, slots: usize) -> Self {
        let work = Work::of(job.task.command());
        let is_small = work.expected_nanos().is_some_and(|nanos| nanos < SMALL_NANOS);
        // As many groups as slots may all wait for each other, whether or not the program has said so.
        let needs_company = work.is_cooperative() || (work.is_ordered() && work.units() <= slots as u64);
        match work.units() {
            1 if !is_small => Self::Single(job),
            units if is_small && (units == 1 || !needs_company) => Self::Small(job),
            _ => Self::Spread(Arc::new(Spread::new(job, 0, slots))),
        }
    }

    pub fn job(&self) -> &Job {
        match self {
            Self::Small(job) | Self::Single(job) => job,
            Self::Spread(spread) => &spread.job,
        }
    }

    pub fn class(&self) -> Class {
        self.job().class()
    }

    fn is_pressing(&self) -> bool {
        !matches!(self, Self::Small(job) if job.task.throttle() != Throttle::High)
    }

    fn width(&self, slots: usize) -> usize {
        if let Self::Spread(spread) = self { spread.width(slots) } else { 1 }
    }
}

/// Which list a job belongs on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class {
    pub level: usize,
    pub is_throttled: bool,
}

impl Job {
    pub fn class(&self) -> Class {
        match self.task.command() {
            runtime::Command::Launch(launch) if launch.is_cooperative() => {
                Class { level: COOPERATIVE, is_throttled: false }
            }
            _ => Class { level: self.task.priority() as usize, is_throttled: self.task.throttle() == Throttle::Low },
        }
    }
}

struct Entry {
    /// Rises with each listing, from 1.
    ticket: u64,
    item: Item,
}

/// A slot, and what it has been given to run.
pub struct Turn {
    pub slot: Box<Slot>,
    pub class: Class,
    pub item: Item,
}

pub struct Board {
    /// By level, and then by whether throttled.
    lists: [[VecDeque<Entry>; 2]; LEVELS],
    passed_over: [u32; LEVELS],
    running: [usize; LEVELS],
    running_throttled: usize,
    /// The slots that the entries could use, by whether throttled.
    demand: [usize; 2],
    entries: usize,
    /// Entries that should start at once.
    pub pressing: usize,
    tickets: u64,
    slots: usize,
    #[allow(clippy::vec_box, reason = "slots are handed from thread to thread")]
    free: Vec<Box<Slot>>,
    /// One more slot, for a waiter with a moment's work that outranks what the others are running.
    spare: Option<Box<Slot>>,
    /// The throttle of the latest job, which says how long to spin for the next.
    pub throttle: Throttle,
    /// Whether the latest job from outside the pool was small.
    pub expects_small_jobs: bool,
    beacon: &'static Beacon,
}

impl Demand for Board {
    fn vacancies(&self) -> usize {
        self.free.len().min(self.demand[0] + self.demand[1].min(self.room_for_throttled()))
    }
}

impl Board {
    pub fn new(slots: usize, beacon: &'static Beacon) -> Self {
        Self {
            lists: Default::default(),
            passed_over: [0; LEVELS],
            running: [0; LEVELS],
            running_throttled: 0,
            demand: [0; 2],
            entries: 0,
            pressing: 0,
            tickets: 0,
            slots,
            free: (0..slots).map(Slot::new).collect(),
            spare: Some(Slot::new(slots)),
            throttle: Throttle::default(),
            expects_small_jobs: false,
            beacon,
        }
    }

    pub fn free_slots(&self) -> usize {
        self.free.len()
    }

    fn room_for_throttled(&self) -> usize {
        (self.slots / 2).max(1).saturating_sub(self.running_throttled)
    }

    fn publish(&self) {
        let fronts = || self.lists.as_flattened().iter().filter_map(VecDeque::front);
        let (oldest, top_level) = match self.entries {
            0 => (None, None),
            _ => (fronts().map(|entry| entry.ticket).min(), (0..LEVELS).rfind(|&level| self.has_entries(level))),
        };
        self.beacon.oldest.store(oldest.unwrap_or(0), Relaxed);
        self.beacon.top_level.store(top_level.unwrap_or(0), Relaxed);
        self.beacon.entries.store(self.entries, Relaxed);
    }

    fn has_entries(&self, level: usize) -> bool {
        self.lists[level].iter().any(|list| !list.is_empty())
    }

    fn list_of(&mut self, class: Class) -> &mut VecDeque<Entry> {
        &mut self.lists[class.level][usize::from(class.is_throttled)]
    }

    pub fn list(&mut self, item: Item) {
        let class = item.class();
        self.throttle = item.job().task.throttle();
        let is_pressing = item.is_pressing();
        self.pressing += usize::from(is_pressing);
        if !self.has_entries(class.level) {
            self.passed_over[class.level] = 0;
        }
        self.demand[usize::from(class.is_throttled)] += item.width(self.slots);
        self.entries += 1;
        self.tickets += 1;
        let ticket = self.tickets;
        self.list_of(class).push_back(Entry { ticket, item });
        self.publish();
        if is_pressing {
            self.beacon.signal.0.store(ticket, Relaxed);
        }
    }

    fn unlist(&mut self, class: Class, index: usize) -> Option<Item> {
        let item = self.list_of(class).remove(index)?.item;
        self.demand[usize::from(class.is_throttled)] -= item.width(self.slots);
        self.entries -= 1;
        self.pressing -= usize::from(item.is_pressing());
        self.publish();
        Some(item)
    }

    /// Moves each entry whose priority has risen.
    pub fn reprioritise(&mut self) {
        for class in Self::classes().rev() {
            for index in (0..self.list_of(class).len()).rev() {
                if self.list_of(class)[index].item.class() != class
                    && let Some(item) = self.unlist(class, index)
                {
                    self.list(item);
                }
            }
        }
    }

    /// From the lowest level up.
    fn classes() -> impl DoubleEndedIterator<Item = Class> {
        (0..LEVELS).flat_map(|level| [true, false].map(|is_throttled| Class { level, is_throttled }))
    }

    /// The lists of a level that may be served now, each with its class.
    fn open_lists(&self, level: usize) -> impl Iterator<Item = (Class, &VecDeque<Entry>)> {
        let open = if self.room_for_throttled() > 0 { 2 } else { 1 };
        let lists = self.lists[level][..open].iter().zip([false, true]).filter(|(list, _)| !list.is_empty());
        lists.map(move |(list, is_throttled)| (Class { level, is_throttled }, list))
    }

    fn next_level(&self) -> Option<usize> {
        let is_open = |&level: &usize| self.open_lists(level).next().is_some();
        let top = (0..LEVELS).rfind(is_open)?;
        let starved = (0..top).filter(is_open).find(|&level| self.passed_over[level] >= SHARE_CHUNKS);
        Some(starved.filter(|_| top != COOPERATIVE).unwrap_or(top))
    }

    /// The next turn for a worker, on slot `preferred` if that is free.
    pub fn take(&mut self, preferred: usize) -> Option<Turn> {
        if self.free.is_empty() || self.entries == 0 {
            return None;
        }
        let (class, _) = self.open_lists(self.next_level()?).min_by_key(|(_, list)| list[0].ticket)?;
        let slot = self.take_slot(preferred)?;
        self.begin_turn(slot, class, 0)
    }

    /// A turn on work that the waiter needs, if that work is as urgent as any.
    pub fn take_for(&mut self, waiter: &Waiter) -> Option<Turn> {
        let level = self.next_level().filter(|&level| level != COOPERATIVE)?;
        let (class, index, is_small) = self.open_lists(level).find_map(|(class, list)| {
            let near = list.len().min(SEARCH_DEPTH);
            let mut ends = (0..near).chain((near..list.len()).rev().take(SEARCH_DEPTH));
            let index = ends.find(|&index| waiter.needs(&list[index].item.job().task))?;
            Some((class, index, matches!(list[index].item, Item::Small(_))))
        })?;
        let outranks = self.running[..level].iter().any(|&count| count > 0);
        let slot = self.take_slot(0).or_else(|| self.spare.take_if(|_| is_small && outranks))?;
        self.begin_turn(slot, class, index)
    }

    fn take_slot(&mut self, preferred: usize) -> Option<Box<Slot>> {
        let index = self.free.iter().rposition(|slot| slot.index == preferred).or(self.free.len().checked_sub(1))?;
        Some(self.free.swap_remove(index))
    }

    fn begin_turn(&mut self, slot: Box<Slot>, class: Class, index: usize) -> Option<Turn> {
        let item = match &self.list_of(class)[index].item {
            Item::Spread(spread) => Item::Spread(spread.clone()),
            _ => self.unlist(class, index)?,
        };
        self.passed_over[class.level] = 0;
        self.running[class.level] += 1;
        self.running_throttled += usize::from(class.is_throttled);
        Some(Turn { slot, class, item })
    }

    pub fn end_turn(&mut self, slot: Box<Slot>, class: Class, chunks: u32) {
        self.passed_over[..class.level].iter_mut().for_each(|count| *count = count.saturating_add(chunks));
        self.running[class.level] -= 1;
        self.running_throttled -= usize::from(class.is_throttled);
        if slot.index == self.slots { self.spare = Some(slot) } else { self.free.push(slot) }
    }

    /// Called by each slot that leaves a spread job: the job stays listed exactly while it has something to claim, and
    /// goes to the back of its list if `has_had_its_turn`.
    pub fn leave(&mut self, spread: &Arc<Spread>, has_had_its_turn: bool) {
        let is_it = |entry: &Entry| matches!(&entry.item, Item::Spread(other) if Arc::ptr_eq(other, spread));
        // It may have been promoted since it was listed.
        let class = spread.job.class();
        let place = (0..=class.level).rev().find_map(|level| {
            let class = Class { level, ..class };
            Some((class, self.lists[level][usize::from(class.is_throttled)].iter().position(is_it)?))
        });
        let is_exhausted = spread.is_exhausted();
        let moves_back = has_had_its_turn && class.level != COOPERATIVE;
        if let Some((class, index)) = place.filter(|_| is_exhausted || moves_back) {
            self.unlist(class, index);
        }
        if !is_exhausted && (place.is_none() || moves_back) {
            self.list(Item::Spread(spread.clone()));
        }
    }
}
