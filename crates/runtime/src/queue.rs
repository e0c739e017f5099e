//! A queue is data, not a thread: it only decides which edges a new command gets. An idle queue is on no list.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use crate::backlog::{self, Backlog};
use crate::graph::Link;
use crate::lock::{QUEUE_ORDER, Ranked};
use crate::recording::Sequel;
use crate::threads::{self, lock};
use crate::{Command, DeviceKind, DeviceRef, Error, Event, Recording, Result, binary, stalls};

/// Which work runs first when there is more than the device can run at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
}

impl Priority {
    pub const ALL: [Self; 3] = [Self::Low, Self::Normal, Self::High];
}

/// How much power a queue's work may spend on being quick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Throttle {
    Low,
    #[default]
    Normal,
    High,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueOptions {
    /// Whether only barriers and explicit dependencies order its commands.
    pub out_of_order: bool,
    /// Whether its events have [`Event::times`].
    pub profiling: bool,
    pub priority: Priority,
    pub throttle: Throttle,
}

/// The part of a queue that its commands keep alive.
pub(crate) struct QueueState {
    pub id: u64,
    pub device: DeviceRef,
    pub options: QueueOptions,
    backlog: Backlog,
    has_fault: AtomicBool,
    fault: Mutex<Option<Box<Error>>>,
}

impl QueueState {
    fn new(id: u64, device: DeviceRef, options: QueueOptions) -> Arc<Self> {
        Arc::new(Self {
            id,
            device,
            options,
            backlog: Backlog::default(),
            has_fault: false.into(),
            fault: Mutex::default(),
        })
    }

    pub fn for_move(device: DeviceRef, priority: Priority, throttle: Throttle) -> Arc<Self> {
        Self::new(0, device, QueueOptions { priority, throttle, ..QueueOptions::default() })
    }

    pub fn count_finished(&self, result: &Result<()>) {
        self.backlog.count_finished();
        self.note_fault(result);
    }

    fn note_fault(&self, result: &Result<()>) {
        if let Some(error) = result.as_ref().err().filter(|&error| *error != Error::DependencyFailed) {
            lock(&self.fault).get_or_insert_with(|| Box::new(error.clone()));
            self.has_fault.store(true, Release);
        }
    }
}

/// Dropping a queue does not wait: its commands still run.
///
/// A command that fails takes with it those that name it as a dependency, but not those that merely follow it in the
/// queue. The queue remembers the fault instead, for [`Queue::finish`] or [`Queue::take_fault`] to report.
pub struct Queue {
    state: Arc<QueueState>,
    order: Ranked<Order, QUEUE_ORDER>,
    has_timestamps: AtomicBool,
}

#[derive(Default)]
struct Order {
    /// What every new command follows. In an in-order queue, the last command.
    barrier: Option<Event>,
    /// The commands that the barrier does not follow.
    open: Vec<Event>,
    enqueued: u64,
}

#[derive(Clone, Copy)]
struct Placing {
    follows_all: bool,
    blocks_later: bool,
}

impl Queue {
    pub fn new(device: DeviceRef, options: QueueOptions) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let state = QueueState::new(MADE.fetch_add(1, Relaxed) + 1, device, options);
        Self { state, order: Ranked::default(), has_timestamps: false.into() }
    }

    /// A number from 1 up that no other queue has had.
    pub fn id(&self) -> u64 {
        self.state.id
    }

    pub fn device(&self) -> DeviceRef {
        self.state.device
    }

    pub fn options(&self) -> QueueOptions {
        self.state.options
    }

    /// Adds a command, which will run after `waits` with no further call. It never runs on this thread now.
    ///
    /// # Safety
    /// Raw addresses in the command must stay valid until it finishes, a kernel must keep within the memory that it is
    /// given, and nothing else may touch what the command writes, or write what it reads, while it runs.
    #[inline]
    pub unsafe fn enqueue(&self, command: Command, waits: &[Event]) -> Result<Event> {
        // SAFETY: by this function's contract.
        Ok(unsafe { self.prepare(command, || waits.to_vec()) }?(waits))
    }

    /// The half of [`Queue::enqueue`] that may wait for the compiler. The other half takes the events to wait for, and may be called
    /// under a lock. `likely_waits` only serves to measure a stall.
    ///
    /// # Safety
    /// As for [`Queue::enqueue`].
    #[inline]
    pub unsafe fn prepare(
        &self,
        mut command: Command,
        likely_waits: impl Fn() -> Vec<Event>,
    ) -> Result<impl FnOnce(&[Event]) -> Event> {
        threads::check_not_forked()?;
        command.bind(self.state.device)?;
        let code = command.awaited_code().cloned();
        code.iter().try_for_each(|build| self.measure_stall(build, &likely_waits))?;
        command.announce()?;
        Ok(move |waits: &[Event]| {
            let with_code = code.map(|build| [waits, &[build]].concat());
            self.place(
                command,
                with_code.as_deref().unwrap_or(waits),
                Placing { follows_all: false, blocks_later: false },
            )
        })
    }

    /// Runs a routine or a plain copy now, on this thread, if the queue is idle, and says whether it did. Other enqueuers wait
    /// meanwhile, so it should be brief. The queue remembers its fault, as it does any command's.
    ///
    /// # Safety
    /// As for [`Queue::enqueue`].
    pub unsafe fn run_if_idle(&self, command: &mut Command) -> Result<bool> {
        threads::check_not_forked()?;
        if self.state.device.info().kind != DeviceKind::Cpu || crate::observer::is_attached() {
            return Ok(false);
        }
        command.bind(self.state.device)?;
        let order = self.order.lock();
        let is_idle = order.barrier.iter().chain(&order.open).all(Event::is_finished);
        // SAFETY: it is bound to a CPU, the caller vouches for it, and the lock keeps later commands from starting.
        let outcome = is_idle.then(|| unsafe { command.run_here() }).flatten();
        Ok(outcome.inspect(|result| self.state.note_fault(result)).is_some())
    }

    /// If the program is timing this queue, measures the time that it will stand still for code that does not exist yet.
    #[cold]
    fn measure_stall(&self, build: &Event, waits: &dyn Fn() -> Vec<Event>) -> Result<()> {
        if self.has_timestamps.load(Relaxed) && !stalls::is_known(self.id(), build) {
            let (start, end) = (self.timestamp(&waits())?, self.timestamp(std::slice::from_ref(build))?);
            stalls::add(stalls::Stall { queue: self.id(), build: build.clone(), start, end });
        }
        Ok(())
    }

    /// An event that finishes after `waits` or, if there are none, after every command so far.
    pub fn marker(&self, waits: &[Event]) -> Result<Event> {
        threads::check_not_forked()?;
        Ok(self.place(Command::Marker, waits, Placing { follows_all: waits.is_empty(), blocks_later: false }))
    }

    /// A [`Queue::marker`] that has [`Event::times`] even if the queue does not profile.
    pub fn timestamp(&self, waits: &[Event]) -> Result<Event> {
        threads::check_not_forked()?;
        self.has_timestamps.store(true, Relaxed);
        let event = Event::held_and_timed(Some(self.state.clone()), Some(Command::Marker), true);
        // A later launch may wait for these on the host, where the queue cannot measure it.
        let mut all = binary::preparations();
        all.extend_from_slice(waits);
        Ok(self.place_event(event, &all, Placing { follows_all: waits.is_empty(), blocks_later: false }))
    }

    /// A [`Queue::marker`] that all later commands follow.
    pub fn barrier(&self, waits: &[Event]) -> Result<Event> {
        threads::check_not_forked()?;
        Ok(self.place(Command::Marker, waits, Placing { follows_all: waits.is_empty(), blocks_later: true }))
    }

    /// Runs a recording as if it were one command. Its steps are ordered only by their own dependencies.
    ///
    /// # Safety
    /// As for [`Queue::enqueue`], for each step.
    pub unsafe fn replay(&self, recording: &Recording, waits: &[Event]) -> Result<Event> {
        // SAFETY: by this function's contract.
        Ok(unsafe { self.prepare_replay(recording, || waits.to_vec()) }?(waits))
    }

    /// As [`Queue::prepare`], for [`Queue::replay`].
    ///
    /// # Safety
    /// As for [`Queue::replay`].
    pub unsafe fn prepare_replay(
        &self,
        recording: &Recording,
        likely_waits: impl Fn() -> Vec<Event>,
    ) -> Result<impl FnOnce(&[Event]) -> Event> {
        threads::check_not_forked()?;
        let mut steps = Vec::new();
        for step in recording.in_order()? {
            let mut command = recording.command(step)?.clone();
            command.bind(self.state.device)?;
            steps.push((step, command));
        }
        let code: Vec<Event> = steps.iter().filter_map(|(_, command)| command.awaited_code().cloned()).collect();
        code.iter().try_for_each(|build| self.measure_stall(build, &likely_waits))?;
        steps.iter_mut().try_for_each(|(_, command)| command.announce())?;
        Ok(move |waits: &[Event]| self.place_steps(recording, steps, &[waits, &code].concat()))
    }

    fn place_steps(&self, recording: &Recording, steps: Vec<(usize, Command)>, waits: &[Event]) -> Event {
        let mut order = self.order.lock();
        let enqueued_before = order.enqueued;
        order.enqueued += steps.len() as u64 + 1;
        let held = |command| Event::held(Some(self.state.clone()), Some(command));
        let first = held(Command::Marker);
        first.depend_on(order.barrier.iter().map(|event| (event, Link::Order)).chain(needs(waits)));
        let mut events = vec![first.clone(); steps.len()];
        for (step, command) in steps {
            let event = held(command);
            let earlier = recording.dependencies(step).unwrap_or_default();
            let start = earlier.is_empty().then_some(&first);
            event.depend_on(earlier.iter().map(|&step| &events[step]).chain(start).map(|event| (event, Link::Need)));
            events[step] = event;
        }
        let (last, sequels) = (held(Command::Marker), recording.sequels());
        let ends = events.iter().zip(&sequels).filter(|(_, sequel)| **sequel == Sequel::None).map(|(event, _)| event);
        last.depend_on(ends.chain(events.is_empty().then_some(&first)).map(|event| (event, Link::Need)));
        let links = events.iter().zip(&sequels).filter(|(_, sequel)| **sequel == Sequel::Next);
        links.for_each(|(event, _)| event.clone().dismiss());
        events.push(first);
        self.append(&mut order, &last, Placing { follows_all: false, blocks_later: false });
        let added = order.enqueued - enqueued_before;
        drop(order);
        last.release();
        events.iter().for_each(Event::release);
        // However long a recording is, its enqueuer does not wait for its own steps.
        if self.state.backlog.is_long(enqueued_before) {
            self.give_way(enqueued_before, added);
        }
        last
    }

    #[inline]
    fn place(&self, command: Command, waits: &[Event], placing: Placing) -> Event {
        self.place_event(Event::held(Some(self.state.clone()), Some(command)), waits, placing)
    }

    fn place_event(&self, event: Event, waits: &[Event], placing: Placing) -> Event {
        let mut order = self.order.lock();
        let open = if placing.follows_all { &order.open[..] } else { &[] };
        event.depend_on(order.barrier.iter().chain(open).map(|event| (event, Link::Order)).chain(needs(waits)));
        self.append(&mut order, &event, placing);
        let enqueued = order.enqueued;
        drop(order);
        event.release();
        if enqueued.is_multiple_of(backlog::LOOK_EVERY) && self.state.backlog.is_long(enqueued) {
            self.give_way(enqueued, backlog::LOOK_EVERY);
        }
        event
    }

    fn append(&self, order: &mut Order, event: &Event, placing: Placing) {
        order.enqueued += 1;
        if placing.follows_all {
            order.open.clear();
        }
        if placing.blocks_later || !self.state.options.out_of_order {
            order.barrier = Some(event.clone());
            return;
        }
        if order.open.len() == order.open.capacity() {
            order.open.retain(|event| !event.is_finished() || crate::observer::checks_kernels());
            order.open.reserve(order.open.len());
        }
        order.open.push(event.clone());
    }

    #[cold]
    fn give_way(&self, enqueued: u64, added: u64) {
        self.state.backlog.give_way(enqueued, added, || {
            let order = self.order.lock();
            let last: Vec<Event> = order.barrier.iter().chain(&order.open).cloned().collect();
            drop(order);
            Event::are_gated(&last)
        });
    }

    /// Unfinished events whose finishing means that every command so far has finished. Empty if the queue is idle.
    pub fn pending(&self) -> SmallVec<[Event; 1]> {
        let order = self.order.lock();
        order.barrier.iter().chain(&order.open).filter(|event| !event.is_seen_finished()).cloned().collect()
    }

    /// Waits for every command so far, and then reports as [`Queue::take_fault`] does.
    pub fn finish(&self) -> Result<()> {
        threads::check_not_forked()?;
        // Finished commands are waited for too, so that an observer learns of the synchronisation.
        let (barrier, open) = {
            let order = self.order.lock();
            (order.barrier.clone(), (!order.open.is_empty()).then(|| order.open.clone()))
        };
        barrier.iter().chain(open.iter().flatten()).for_each(|event| _ = event.wait());
        self.take_fault()
    }

    /// Reports, once, the first command since the last report that failed of itself rather than through a dependency.
    #[inline]
    pub fn take_fault(&self) -> Result<()> {
        if !self.state.has_fault.load(Acquire) {
            return Ok(());
        }
        let mut fault = lock(&self.state.fault);
        self.state.has_fault.store(false, Relaxed);
        fault.take().map_or(Ok(()), |error| Err(*error))
    }
}

fn needs(events: &[Event]) -> impl Iterator<Item = (&Event, Link)> + Clone {
    events.iter().map(|event| (event, Link::Need))
}
