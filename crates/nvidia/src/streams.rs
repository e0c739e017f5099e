//! Which CUDA stream a command goes to, and what each stream holds.
//!
//! Streams belong to chains of commands, not to queues. A command that follows the last one of a stream joins it, at no
//! cost and whatever its queue; any other takes an idle stream. Its other predecessors are waited for by CUDA events,
//! which are recorded only when something needs one, since each costs a good part of a launch.
//!
//! Once a stream has had a *burst* of launches, sooner than the driver can take them, it holds back those that follow until
//! it has a [batch](crate::batch). Any other command, a wait or a pause hands them over one by one.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicU64;

use runtime::memory::Storage;
use runtime::{Priority, Result};
use smallvec::SmallVec;

use crate::batch::{self, Burst};
use crate::context::{Context, Current};
use crate::driver::{Handle, Status};
use crate::memory::Block;
use crate::operation::Operation;
use crate::tuning::{BATCH, BATCHED_PER_DEPTH, MARK_EVERY, MAX_DEPTH, MAX_STREAMS};

/// A command's place. Tickets rise in the order of submission, across all streams.
#[derive(Clone, Copy)]
pub struct Point {
    pub stream: usize,
    pub ticket: u64,
}

pub struct Entry {
    pub ticket: u64,
    pub operation: Operation,
    /// Its predecessors in other streams.
    after: SmallVec<[Point; 1]>,
    is_batched: bool,
}

#[derive(Default)]
struct Stream {
    /// Made on first use.
    handle: Option<Handle>,
    priority: Priority,
    entries: VecDeque<Entry>,
    unmarked: usize,
    burst: Burst,
    /// How many of the last entries the driver has not been given.
    held_back: usize,
    /// How many of the entries it was given in batches.
    batched: usize,
    /// In pinned memory: the last ticket that the stream was asked to report, once it has passed it.
    reported: Option<&'static AtomicU64>,
}

/// What to ask the driver, and how far its stream has got if the answer is yes.
pub enum Probe {
    Event(Handle, Point),
    Stream(Handle, Point),
    /// The GPU has nothing to do.
    Nothing(Point),
}

#[derive(Default)]
pub struct Streams {
    all: Vec<Stream>,
    /// By priority.
    idle: [Vec<usize>; 3],
    busy: Vec<usize>,
    /// The last ticket given out.
    pub tickets: u64,
}

impl Stream {
    /// The place of the first entry at or after a ticket.
    fn find(&self, ticket: u64) -> usize {
        self.entries.partition_point(|entry| entry.ticket < ticket)
    }

    fn holds(&self, ticket: u64) -> bool {
        self.entries.front().is_some_and(|first| first.ticket <= ticket)
    }

    /// The first mark at or after a ticket, and its entry's ticket.
    fn next_mark(&self, ticket: u64) -> Option<(Handle, u64)> {
        let mut later = self.entries.range(self.find(ticket)..);
        later.find_map(|entry| Some((entry.operation.mark.as_ref()?.event, entry.ticket)))
    }

    fn issue_held_back(&mut self, current: Result<&Current>) {
        let (count, handle) = (std::mem::take(&mut self.held_back), self.handle.unwrap_or_default());
        let first = self.entries.len() - count;
        let launches = self.entries.range(first..).filter_map(|entry| entry.operation.launch());
        if count == BATCH && current.as_ref().is_ok_and(|it| batch::issue(it, handle, launches)) {
            self.entries.range_mut(first..).for_each(|entry| entry.is_batched = true);
            self.batched += BATCH;
            return;
        }
        for Entry { operation, .. } in self.entries.range_mut(first..) {
            if let Err(error) = current.clone().and_then(|current| operation.issue(current, handle)) {
                operation.fail(error);
            }
        }
    }

    fn mark_last(&mut self, current: &Current) -> Result<()> {
        self.issue_held_back(Ok(current));
        if let (Some(last), Some(handle)) = (self.entries.back_mut(), self.handle)
            && last.operation.mark.is_none()
        {
            last.operation.mark = Some(current.mark(handle, false)?);
        }
        self.unmarked = 0;
        Ok(())
    }
}

impl Streams {
    pub fn is_idle(&self) -> bool {
        self.busy.is_empty()
    }

    /// Hands a command to the GPU, after those at `waits`. Returns its place if others may be ordered by that. `gap_nanos`
    /// is the time since the last submission.
    pub fn submit(
        &mut self,
        context: &'static Context,
        mut operation: Operation,
        waits: &[Point],
        gap_nanos: u64,
    ) -> Option<Point> {
        let mut after: SmallVec<[Point; 1]> =
            waits.iter().copied().filter(|point| self.all[point.stream].holds(point.ticket)).collect();
        let index = self.choose(operation.task.priority(), &after);
        after.retain(|point| point.stream != index);
        let stream = &mut self.all[index];
        let has_room = stream.entries.len() - stream.batched + stream.batched / BATCHED_PER_DEPTH < MAX_DEPTH;
        let follows_plainly = after.is_empty() && stream.entries.back().is_none_or(|last| !last.operation.is_watched());
        let may_join = follows_plainly && operation.launch().is_some();
        stream.burst = if may_join { stream.burst.after(gap_nanos) } else { Burst::default() };
        if stream.burst.is_on() && has_room && stream.handle.is_some() && operation.may_be_batched() {
            stream.held_back += 1;
        } else if let Err(error) = self.issue(context, index, &mut operation, &after) {
            operation.fail(error);
        }
        self.tickets += 1;
        let (stream, ticket) = (&mut self.all[index], self.tickets);
        let is_orderable = operation.ends_on_gpu() && has_room;
        stream.entries.push_back(Entry { ticket, operation, after, is_batched: false });
        stream.unmarked += 1;
        if stream.held_back == BATCH {
            let current = context.enter();
            stream.issue_held_back(current.as_ref().map_err(Clone::clone));
            // Without the mark, the chain is only seen to move later.
            _ = current.and_then(|it| if stream.unmarked < MARK_EVERY { Ok(()) } else { stream.mark_last(&it) });
        }
        is_orderable.then_some(Point { stream: index, ticket })
    }

    fn issue(
        &mut self,
        context: &'static Context,
        index: usize,
        operation: &mut Operation,
        after: &[Point],
    ) -> Result<()> {
        let current = context.enter();
        self.issue_held_back(&current, index);
        let current = current?;
        let handle = self.prepare(&current, index, after)?;
        operation.issue(&current, handle)
    }

    pub fn issue_held_back(&mut self, current: &Result<Current>, stream: usize) {
        if self.all[stream].held_back > 0 {
            self.all[stream].issue_held_back(current.as_ref().map_err(Clone::clone));
        }
    }

    /// The streams that hold back a launch with this ticket or an earlier one.
    pub fn holding_back(&self, ticket: u64) -> SmallVec<[usize; 4]> {
        let is_one = |stream: &Stream| stream.find(ticket + 1) > stream.entries.len() - stream.held_back;
        self.busy.iter().copied().filter(|&stream| is_one(&self.all[stream])).collect()
    }

    fn choose(&mut self, priority: Priority, waits: &[Point]) -> usize {
        let can_join = |point: &&Point| {
            let stream = &self.all[point.stream];
            stream.priority == priority && stream.entries.back().is_some_and(|last| last.ticket == point.ticket)
        };
        if let Some(point) = waits.iter().find(can_join) {
            return point.stream;
        }
        let peers = || self.busy.iter().copied().filter(|&index| self.all[index].priority == priority);
        let shared = (self.idle[priority as usize].is_empty() && peers().count() >= MAX_STREAMS)
            .then(|| peers().min_by_key(|&index| self.all[index].entries.len()));
        shared.flatten().unwrap_or_else(|| {
            let index = self.idle[priority as usize].pop().unwrap_or_else(|| {
                self.all.push(Stream { priority, ..Stream::default() });
                self.all.len() - 1
            });
            self.busy.push(index);
            index
        })
    }

    /// Readies a stream for one more command.
    fn prepare(&mut self, current: &Current, index: usize, after: &[Point]) -> Result<Handle> {
        let stream = &mut self.all[index];
        let handle = *stream.handle.insert(stream.handle.map_or_else(|| current.stream(stream.priority), Ok)?);
        if stream.unmarked >= MARK_EVERY || stream.entries.back().is_some_and(|last| last.operation.is_watched()) {
            stream.mark_last(current)?;
        }
        for point in after {
            let other = &mut self.all[point.stream];
            if other.next_mark(point.ticket).is_none() {
                other.mark_last(current)?;
            }
            if let Some((event, _)) = other.next_mark(point.ticket) {
                current.check((current.hold_stream)(handle, event, 0), "order two commands")?;
            }
        }
        Ok(handle)
    }

    /// In each busy stream, the last command that `wanted` picks.
    pub fn last_of_each(&self, wanted: impl Fn(&Entry) -> bool) -> SmallVec<[Point; 4]> {
        let last = |&stream: &usize| {
            Some(Point { stream, ticket: self.all[stream].entries.iter().rfind(|entry| wanted(entry))?.ticket })
        };
        self.busy.iter().filter_map(last).collect()
    }

    /// The first command of each busy stream.
    pub fn first_of_each(&self) -> SmallVec<[Point; 4]> {
        let first = |&stream: &usize| Some(Point { stream, ticket: self.all[stream].entries.front()?.ticket });
        self.busy.iter().filter_map(first).collect()
    }

    /// Shows as running each command that has nothing left ahead of it.
    pub fn begin_firsts(&self) {
        let firsts = self.busy.iter().filter_map(|&stream| self.all[stream].entries.front());
        for Entry { operation, .. } in firsts.filter(|first| !first.after.iter().any(|&point| self.holds(point))) {
            if operation.task.event().status() < runtime::Status::Running {
                // A failure shows when it is retired.
                _ = operation.task.begin();
            }
        }
    }

    /// How to learn whether a stream has passed its first command at or after `point`. `None` if the driver has none.
    pub fn probe(&self, point: Point) -> Option<Probe> {
        let stream = &self.all[point.stream];
        let last = stream.entries.iter().nth_back(stream.held_back).filter(|last| last.ticket >= point.ticket)?;
        let end = Point { ticket: last.ticket, ..point };
        Some(match (stream.next_mark(point.ticket), stream.handle) {
            (Some((event, ticket)), _) => Probe::Event(event, Point { ticket, ..point }),
            (None, Some(handle)) => Probe::Stream(handle, end),
            (None, None) => Probe::Nothing(end),
        })
    }

    /// Asks the stream whose last command is `point` to write its ticket to the word returned, when it has passed it.
    pub fn ask_to_report(&mut self, current: &Current, point: Point) -> Option<&'static AtomicU64> {
        let (stream, write_word) = (&mut self.all[point.stream], current.write_word?);
        stream.entries.back().filter(|last| last.ticket == point.ticket)?;
        stream.issue_held_back(Ok(current));
        if stream.reported.is_none() {
            let word = ManuallyDrop::new(Block::pinned(current, 8).ok()?).address() as *mut u64;
            // SAFETY: the block is aligned, ours, and never given back.
            stream.reported = Some(unsafe {
                word.write(0);
                AtomicU64::from_ptr(word)
            });
        }
        // SAFETY: the word is pinned for ever, and the host only loads it.
        let status = unsafe { write_word(stream.handle?, stream.reported?.as_ptr() as usize, point.ticket, 0) };
        stream.reported.filter(|_| status == Status::SUCCESS)
    }

    pub fn holds(&self, point: Point) -> bool {
        self.all[point.stream].holds(point.ticket)
    }

    /// Takes out the commands up to a point that has been passed, and all that they waited for.
    pub fn take_through(&mut self, point: Point, taken: &mut Vec<Entry>) {
        let mut passed: SmallVec<[Point; 4]> = smallvec::smallvec![point];
        while let Some(Point { stream: index, ticket }) = passed.pop() {
            let stream = &mut self.all[index];
            let count = stream.find(ticket + 1);
            for entry in stream.entries.drain(..count) {
                stream.batched -= usize::from(entry.is_batched);
                passed.extend_from_slice(&entry.after);
                taken.push(entry);
            }
            if count > 0 && stream.entries.is_empty() {
                stream.unmarked = 0;
                self.idle[stream.priority as usize].push(index);
                self.busy.retain(|&other| other != index);
            }
        }
    }
}
