//! The ready lists and the free slots: who runs what next.
//!
//! There is a list for each priority, and above them one for cooperative launches, which must get all their slots in
//! turn or deadlock. The highest list goes first, except that a list that has been passed over for long gets one chunk.
//! Work with a low throttle waits in lists of its own, which are skipped while it holds half of the slots.

use std::cmp::{Ordering, Reverse};
use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{Priority, Throttle, Waiter, numa};

use super::Job;
use super::hints::Hints;
use super::leg::Room;
use super::relay::Relay;
use super::sleep::Demand;
use super::spread::Spread;
use crate::slot::Slot;
use crate::tuning::{SEARCH_DEPTH, SHARE_CHUNKS, SMALL_NANOS, SPARE_SLOTS};
use crate::work::{self, Work};

const COOPERATIVE: usize = Priority::ALL.len();
const LEVELS: usize = COOPERATIVE + 1;

/// The most slots that work with a low throttle may hold.
pub fn throttled_share(slots: usize) -> usize {
    (slots / 2).max(1)
}

/// Which slots have long been inside kernels that may poll.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stuck {
    All,
    /// All that work with a low throttle may have.
    Throttled,
}

pub enum Item {
    /// Runs on one slot, and is expected to be over in a moment.
    Small(Job),
    /// Cannot be divided.
    Single(Job),
    Spread(Arc<Spread>),
}

impl Item {
    /// The form that suits a job, in a pool of so many slots.
    #[inline]
    pub fn new(job: Job, slots: usize, hints: &Hints) -> Self {
        let work = Work::of(job.task.command());
        let is_small = work.expected_nanos().is_some_and(|nanos| nanos < SMALL_NANOS);
        let needs_company = work.is_cooperative() || work.may_meet_within(slots + SPARE_SLOTS);
        match work.units() {
            1 if !is_small => Self::Single(job),
            units if is_small && (units == 1 || !needs_company) => Self::Small(job),
            _ => Self::spread(job, 0, slots, hints),
        }
    }

    /// Shares out a job's units from `first` on. It counts among the rivals until it has concluded.
    pub fn spread(job: Job, first: u64, slots: usize, hints: &Hints) -> Self {
        let room = Room { slots, rivals: hints.rivals.0.add() };
        Self::Spread(Arc::new(Spread::new(job, first, room).with_followers(hints.followers.get(), room)))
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

    fn limit(&self) -> Option<usize> {
        if let Self::Spread(spread) = self { spread.limit() } else { None }
    }

    /// Whether a listed item has work to claim, and fewer slots than it would have if it had the pool to itself, or
    /// than groups that may all be waiting for each other and that `spares` would make room for.
    fn lacks_slots(&self, slots: usize, spares: usize) -> bool {
        let Self::Spread(spread) = self else { return true };
        let share = if self.class().is_throttled { throttled_share(slots) } else { slots };
        // The list has one reference, and each slot at work on it another.
        let is_short = Arc::strong_count(spread) - 1 < spread.width(share);
        !spread.is_exhausted() && (is_short || Work::of(spread.job.task.command()).may_meet_within(share + spares))
    }
}

/// Which list a job belongs on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class {
    pub level: usize,
    pub is_throttled: bool,
}

impl Class {
    /// Its list's place among all, and its bit in a set of lists.
    fn place(self) -> usize {
        2 * self.level + usize::from(self.is_throttled)
    }

    fn at(place: usize) -> Self {
        Self { level: place / 2, is_throttled: place % 2 == 1 }
    }
}

/// A set of lists, which yields them from the lowest level up.
#[derive(Clone, Copy, Default)]
struct Lists(u8);

impl Lists {
    const UNTHROTTLED: u8 = 0b0101_0101;

    fn top_level(self) -> Option<usize> {
        Some(Class::at(self.0.checked_ilog2()? as usize).level)
    }

    fn of_level(self, level: usize) -> Self {
        Self(self.0 & 0b11 << (2 * level))
    }
}

impl Iterator for Lists {
    type Item = Class;

    fn next(&mut self) -> Option<Class> {
        let place = NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(Class::at(place as usize))
    }
}

impl Job {
    #[inline]
    pub fn may_poll(&self) -> bool {
        matches!(self.task.command(), runtime::Command::Launch(launch) if work::may_poll(launch))
    }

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
    /// The slots that it could use, as of its listing.
    width: usize,
    item: Item,
}

/// A slot, and what it has been given to run.
pub struct Turn {
    pub slot: Box<Slot>,
    pub class: Class,
    pub item: Item,
}

pub struct Board {
    /// By [`Class::place`].
    lists: [VecDeque<Entry>; 2 * LEVELS],
    occupied: Lists,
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
    express: Option<Box<Slot>>,
    /// The unused ones of those for work that would otherwise be shut out.
    #[allow(clippy::vec_box, reason = "slots are handed from thread to thread")]
    spares: Vec<Box<Slot>>,
    spares_in_use: usize,
    most_spares: usize,
    /// The throttle of the latest job, which says how long to spin for the next.
    pub throttle: Throttle,
    /// Whether the latest job from outside the pool was small.
    pub expects_small_jobs: bool,
    /// Workers that have been called back from lingering, and have yet to come.
    pub recalled: usize,
    hints: &'static Hints,
    relay: &'static Relay,
}

impl Demand for Board {
    fn vacancies(&self) -> usize {
        let wanted = self.demand[0] + self.demand[1].min(self.room_for_throttled());
        self.free.len().min(wanted.saturating_sub(self.recalled + usize::from(self.relay.keeps_slot())))
    }
}

impl Board {
    pub fn new(
        slots: usize,
        nodes: &[numa::Node],
        most_spares: usize,
        hints: &'static Hints,
        relay: &'static Relay,
    ) -> Self {
        Self {
            lists: Default::default(),
            occupied: Lists::default(),
            passed_over: [0; LEVELS],
            running: [0; LEVELS],
            running_throttled: 0,
            demand: [0; 2],
            entries: 0,
            pressing: 0,
            tickets: 0,
            slots,
            free: (0..slots).map(|index| Slot::new(index, slots, nodes)).collect(),
            express: Some(Slot::new(slots, slots, &[])),
            spares: Vec::new(),
            spares_in_use: 0,
            most_spares,
            throttle: Throttle::default(),
            expects_small_jobs: false,
            recalled: 0,
            hints,
            relay,
        }
    }

    pub fn free_slots(&self) -> usize {
        self.free.len()
    }

    pub fn spares_in_use(&self) -> usize {
        self.spares_in_use
    }

    /// Whether no slot is free, and only so many turns are running.
    pub fn is_filled_by(&self, turns: usize) -> bool {
        self.free.is_empty() && self.running.iter().sum::<usize>() <= turns
    }

    /// As [`Board::is_filled_by`], for work with a low throttle.
    pub fn is_throttled_share_filled_by(&self, turns: usize) -> bool {
        self.room_for_throttled() == 0 && self.running_throttled <= turns
    }

    fn room_for_throttled(&self) -> usize {
        throttled_share(self.slots).saturating_sub(self.running_throttled)
    }

    fn publish(&self) {
        let oldest = self.occupied.map(|class| self.first_ticket(class)).min();
        self.hints.oldest.store(oldest.unwrap_or(0), Relaxed);
        self.hints.top_level.store(self.occupied.top_level().unwrap_or(0), Relaxed);
        self.hints.entries.store(self.entries, Relaxed);
    }

    fn first_ticket(&self, class: Class) -> u64 {
        self.lists[class.place()][0].ticket
    }

    fn list_of(&mut self, class: Class) -> &mut VecDeque<Entry> {
        &mut self.lists[class.place()]
    }

    pub fn list(&mut self, item: Item) {
        self.list_as(item, false);
    }

    /// Lists a job from outside the pool, whose thread will probably wait for it.
    pub fn submit(&mut self, item: Item) {
        self.list_as(item, true);
    }

    /// Gives a new listing the workers that linger, and says how many have it now.
    fn relay(&mut self, item: &Item, width: usize, expects_waiter: bool) -> usize {
        let (class, is_idle) = (item.class(), self.free.len() == self.slots);
        let is_relayed = self.entries == 0 && !class.is_throttled && !item.job().may_poll();
        self.relay.release_slot();
        self.relay.show(self.tickets, is_idle);
        let mut posted = 0;
        if let Item::Spread(spread) = item {
            spread.note_listing(is_relayed.then_some(self.tickets));
            if is_relayed && !is_idle {
                let most = width - usize::from(!self.free.is_empty());
                posted = self.relay.post(spread, class.level, most, expects_waiter && self.free.len() == 1);
                spread.note_posting(class.level);
            }
        }
        if !is_idle && (posted == 0 || posted + 1 < width) {
            self.recalled += self.relay.recall(width - posted);
        }
        posted
    }

    fn list_as(&mut self, item: Item, expects_waiter: bool) {
        let class = item.class();
        self.throttle = item.job().task.throttle();
        let is_pressing = item.is_pressing();
        self.pressing += usize::from(is_pressing);
        if self.occupied.of_level(class.level).0 == 0 {
            self.passed_over[class.level] = 0;
        }
        let (width, limit) = (item.width(self.slots), item.limit().filter(|_| self.entries == 0));
        self.tickets += 1;
        let (ticket, posted) = (self.tickets, self.relay(&item, width, expects_waiter));
        let width = width - posted;
        self.demand[usize::from(class.is_throttled)] += width;
        self.entries += 1;
        self.list_of(class).push_back(Entry { ticket, width, item });
        self.occupied.0 |= 1 << class.place();
        self.publish();
        if is_pressing {
            self.hints.signal.0.raise(ticket, limit, posted);
        }
    }

    fn unlist(&mut self, class: Class, index: usize) -> Option<Item> {
        let list = self.list_of(class);
        let Entry { width, item, .. } = if index == 0 { list.pop_front() } else { list.remove(index) }?;
        if list.is_empty() {
            self.occupied.0 &= !(1 << class.place());
        }
        self.demand[usize::from(class.is_throttled)] -= width;
        self.entries -= 1;
        self.relay.release_slot();
        if let Item::Spread(spread) = &item {
            spread.take_unlisting();
        }
        self.pressing -= usize::from(item.is_pressing());
        self.publish();
        Some(item)
    }

    /// Moves each entry whose priority has risen.
    pub fn reprioritise(&mut self) {
        for class in (0..2 * LEVELS).rev().map(Class::at) {
            for index in (0..self.list_of(class).len()).rev() {
                if self.list_of(class)[index].item.class() != class
                    && let Some(item) = self.unlist(class, index)
                {
                    self.list(item);
                }
            }
        }
    }

    /// The lists that may be served now.
    fn open_lists(&self) -> Lists {
        Lists(self.occupied.0 & if self.room_for_throttled() > 0 { u8::MAX } else { Lists::UNTHROTTLED })
    }

    fn next_level(&self) -> Option<usize> {
        let open = self.open_lists();
        let top = open.top_level()?;
        let starved = open.map(|class| class.level).find(|&level| self.passed_over[level] >= SHARE_CHUNKS);
        Some(starved.filter(|_| top != COOPERATIVE).unwrap_or(top))
    }

    /// The next turn for a worker, on slot `preferred` if that is free, or else on one near it.
    pub fn take(&mut self, preferred: usize) -> Option<Turn> {
        if self.free.is_empty() || self.entries == 0 {
            return None;
        }
        let class = self.open_lists().of_level(self.next_level()?).min_by_key(|&class| self.first_ticket(class))?;
        let limit = self.lists[class.place()][0].item.limit().unwrap_or(self.slots);
        // The first slot is the one that waiters prefer.
        let suits = |it: &Slot| (it.index < limit, it.index == preferred, it.near.contains(&preferred), it.index != 0);
        let slot = self.take_slot(self.free.iter().max_by_key(|it| suits(it))?.index)?;
        self.begin_turn(slot, class, 0)
    }

    /// A turn on work that the waiter needs, if that work is as urgent as any.
    pub fn take_for(&mut self, waiter: &Waiter) -> Option<Turn> {
        let level = self.next_level().filter(|&level| level != COOPERATIVE)?;
        let (class, index, is_small) = self.open_lists().of_level(level).find_map(|class| {
            let list = &self.lists[class.place()];
            let (near, is_needed) =
                (list.len().min(SEARCH_DEPTH), |&at: &usize| waiter.needs(&list[at].item.job().task));
            let index =
                (0..near).find(is_needed).or_else(|| (near..list.len()).rev().take(SEARCH_DEPTH).find(is_needed))?;
            Some((class, index, matches!(list[index].item, Item::Small(_))))
        })?;
        let slot = self.take_slot(0).or_else(|| {
            let outranks = self.running[..level].iter().any(|&count| count > 0);
            self.express.take_if(|_| is_small && outranks)
        })?;
        self.begin_turn(slot, class, index)
    }

    /// A turn on a spare slot, for work that the stuck slots shut out. The last spare goes only to work that cannot
    /// get stuck itself.
    pub fn take_spare(&mut self, stuck: Stuck) -> Option<Turn> {
        let spares_left = NonZero::new(self.most_spares - self.spares_in_use)?.get();
        let is_eligible = |Entry { item, .. }: &Entry| {
            item.lacks_slots(self.slots, self.most_spares - 1) && (spares_left > 1 || !item.job().may_poll())
        };
        let urgency = |class: Class| (self.passed_over[class.level] >= SHARE_CHUNKS, class.level);
        let (class, index) = (self.occupied)
            .filter(|class| stuck == Stuck::All || class.is_throttled)
            .filter_map(|class| Some((class, self.lists[class.place()].iter().position(is_eligible)?)))
            .max_by_key(|&(class, index)| (urgency(class), Reverse(self.lists[class.place()][index].ticket)))?;
        self.spares_in_use += 1;
        let slot = self.spares.pop().unwrap_or_else(|| Slot::new(self.slots + self.spares_in_use, self.slots, &[]));
        self.begin_turn(slot, class, index)
    }

    fn take_slot(&mut self, preferred: usize) -> Option<Box<Slot>> {
        let index = self.free.iter().rposition(|slot| slot.index == preferred).or(self.free.len().checked_sub(1))?;
        Some(self.free.swap_remove(index))
    }

    fn begin_turn(&mut self, slot: Box<Slot>, class: Class, index: usize) -> Option<Turn> {
        let item = match &self.list_of(class)[index].item {
            // The list has one reference, and each slot at work on it another.
            Item::Spread(spread) if spread.limit().is_none_or(|limit| Arc::strong_count(spread) < limit) => {
                Item::Spread(spread.clone())
            }
            _ => self.unlist(class, index)?,
        };
        self.relay.release_slot();
        self.passed_over[class.level] = 0;
        self.running[class.level] += 1;
        self.running_throttled += usize::from(class.is_throttled);
        Some(Turn { slot, class, item })
    }

    pub fn end_turn(&mut self, slot: Box<Slot>, class: Class, chunks: u32) {
        self.passed_over[..class.level].iter_mut().for_each(|count| *count = count.saturating_add(chunks));
        self.running[class.level] -= 1;
        self.running_throttled -= usize::from(class.is_throttled);
        match slot.index.cmp(&self.slots) {
            Ordering::Less => self.free.push(slot),
            Ordering::Equal => self.express = Some(slot),
            Ordering::Greater => {
                self.spares_in_use -= 1;
                self.spares.push(slot);
            }
        }
    }

    /// Called by a slot that leaves a spread job: the job stays listed while it has something to claim and room, and
    /// goes to the back of its list if `has_had_its_turn`. Returns whether it is off the board.
    pub fn leave(&mut self, spread: &Arc<Spread>, has_had_its_turn: bool) -> bool {
        let is_it = |entry: &Entry| matches!(&entry.item, Item::Spread(other) if Arc::ptr_eq(other, spread));
        // It may have been promoted since it was listed.
        let class = spread.job.class();
        let place = (0..=class.level).rev().find_map(|level| {
            let class = Class { level, ..class };
            Some((class, self.lists[class.place()].iter().position(is_it)?))
        });
        let is_exhausted = spread.is_exhausted();
        if let Some(level) = is_exhausted.then(|| spread.take_posting()).flatten() {
            self.relay.retract(spread, level);
        }
        let moves_back = has_had_its_turn && class.level != COOPERATIVE;
        if let Some((class, index)) = place.filter(|_| is_exhausted || moves_back) {
            self.unlist(class, index);
        }
        if !is_exhausted && (place.is_none() || moves_back) {
            self.list(Item::Spread(spread.clone()));
        } else if !is_exhausted {
            spread.note_listing(spread.relayed_as());
        }
        is_exhausted
    }
}
