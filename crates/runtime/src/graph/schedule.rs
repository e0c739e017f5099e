//! How a node gains its edges, starts and finishes.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use smallvec::SmallVec;

use super::task::Task;
use super::{Callback, Edge, Met, Node};
use crate::queue::QueueState;
use crate::threads;
use crate::{Access, Command, DeviceRef, Error, Event, Fence, Priority, Result, Status, now, observer, same_device};

thread_local!(static RETIRING: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is dropping a command that has finished.
pub(crate) fn is_retiring() -> bool {
    RETIRING.get()
}

/// What a dependency means if its source fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    /// The dependant runs all the same.
    Order,
    /// The dependant fails too.
    Need,
}

/// Nodes whose dependencies are met, and which this thread must start.
pub(super) struct Ready(SmallVec<[Event; 4]>);

impl Ready {
    pub fn new() -> Self {
        Self(SmallVec::new())
    }

    fn meet(&mut self, event: Event) {
        if event.0.unmet.fetch_sub(1, SeqCst) == 1 {
            self.0.push(event);
        }
    }

    #[inline]
    pub fn start_all(&mut self) {
        while !self.0.is_empty() {
            if self.0.len() == 1
                && let Some(only) = self.0.pop()
            {
                only.start(self);
                continue;
            }
            let mut batch = std::mem::take(&mut self.0);
            batch.sort_by_cached_key(|event| std::cmp::Reverse(event.0.priority.load(Relaxed)));
            batch.into_iter().for_each(|event| event.start(self));
        }
    }
}

impl Event {
    /// A node that cannot start until [`Event::release`].
    #[inline]
    pub(crate) fn held(queue: Option<Arc<QueueState>>, command: Option<Command>) -> Self {
        Self::held_and_timed(queue, command, false)
    }

    /// With `always`, it has times even if its queue does not profile.
    #[inline]
    pub(crate) fn held_and_timed(queue: Option<Arc<QueueState>>, command: Option<Command>, always: bool) -> Self {
        let options = queue.as_ref().map(|queue| queue.options).unwrap_or_default();
        // Host functions and migrations act outside the device, so its fences cannot order them.
        let is_fenced = queue.as_ref().is_some_and(|queue| queue.device.info().orders_own_work)
            && !matches!(command, Some(Command::Host(_) | Command::Migrate { .. }));
        let may_fail_late =
            is_fenced && matches!(&command, Some(Command::Launch(launch)) if launch.kernel().info().uses_services);
        let is_timed = always || options.profiling || observer::is_attached();
        Self(Arc::new(Node {
            queue,
            command: command.into(),
            unmet: 1.into(),
            status: (Status::Queued as u8).into(),
            priority: (options.priority as u8).into(),
            is_fenced,
            is_timed,
            may_fail_late,
            is_dismissed: false.into(),
            is_waited_on: false.into(),
            is_build: false.into(),
            has_its_buffers: false.into(),
            has_run: false.into(),
            may_be_cancelled: false.into(),
            awaited_by: 0.into(),
            failure: Default::default(),
            times: [if is_timed { now() } else { 0 }, 0, 0, 0].map(Into::into),
            links: Default::default(),
            finished: Default::default(),
        }))
    }

    /// An event that the runtime signals when it has compiled something. Observers are not told what waits for it.
    pub(crate) fn build() -> Self {
        let event = Self::user();
        event.0.is_build.store(true, Relaxed);
        event
    }

    /// An event that finishes when the program calls [`Event::signal`].
    pub fn user() -> Self {
        let event = Self::held(None, None);
        event.advance(Status::Submitted);
        event
    }

    /// Finishes a user event. Returns false if it is not one, or was signalled before.
    pub fn signal(&self, result: Result<()>) -> bool {
        let is_first = self.0.queue.is_none() && self.0.unmet.swap(0, SeqCst) == 1;
        if is_first {
            Task(self.clone()).finish(result);
        }
        is_first
    }

    /// Makes a held node wait for others.
    pub(crate) fn depend_on<'a>(&self, predecessors: impl Iterator<Item = (&'a Event, Link)> + Clone) {
        observer::tell(|observer| {
            let own = predecessors.clone().filter(|(event, _)| !event.0.is_build.load(Relaxed));
            let all: Vec<_> = own.map(|(event, _)| event.clone()).collect();
            // SAFETY: the node is held, so the caller owns the command.
            if let Some(command) = unsafe { &*self.0.command.get() } {
                observer.enqueued(self, command, &all);
            }
        });
        predecessors.for_each(|(predecessor, link)| self.add_edge(predecessor, link));
    }

    fn shares_fences_with(&self, other: &Event) -> bool {
        self.0.is_fenced
            && other.0.is_fenced
            && self.device().zip(other.device()).is_some_and(|(own, other)| same_device(own, other))
    }

    fn add_edge(&self, from: &Event, link: Link) {
        let carries_failure = link == Link::Need;
        let links = (!from.is_finished()).then(|| from.0.links.lock());
        let Some(mut links) = links.filter(|_| !from.is_finished()) else {
            if carries_failure && from.0.failure.get().is_some() {
                self.doom();
            }
            return;
        };
        if self.queue_id() != from.queue_id() {
            from.0.is_dismissed.store(false, Relaxed);
        }
        let takes_fence = self.shares_fences_with(from) && !(carries_failure && from.0.may_fail_late);
        let met = match (takes_fence, &links.fence) {
            (false, _) => Met::WhenFinished,
            (true, None) => Met::WhenSubmitted,
            (true, Some(_)) => Met::Already,
        };
        if carries_failure && met != Met::WhenFinished {
            self.0.may_be_cancelled.store(true, Relaxed);
        }
        if met != Met::Already {
            self.0.unmet.fetch_add(1, Relaxed);
        }
        links.dependants.push(Edge { to: self.clone(), met, carries_failure });
        drop(links);
        self.0.links.lock().predecessors.push(from.clone());
    }

    fn doom(&self) {
        _ = self.0.failure.set(Box::new(Error::DependencyFailed));
    }

    /// Lets a held node start when its dependencies are met.
    pub(crate) fn release(&self) {
        if self.0.unmet.load(Relaxed) > 1 || self.0.is_fenced {
            self.promote_predecessors();
        }
        if self.0.unmet.fetch_sub(1, SeqCst) == 1 {
            let mut ready = Ready::new();
            self.clone().start(&mut ready);
            ready.start_all();
        }
    }

    /// Raises all that this node waits for to its own priority, so that urgent work is not stuck behind idle work.
    fn promote_predecessors(&self) {
        let priority = self.0.priority.load(Relaxed);
        let is_lower = |event: &Event| event.0.priority.load(Relaxed) < priority;
        if priority == Priority::Low as u8 || !self.0.links.lock().predecessors.iter().any(is_lower) {
            return;
        }
        let mut devices = SmallVec::<[DeviceRef; 2]>::new();
        self.visit_unfinished_ancestry(|event| {
            let is_raised = event.0.priority.fetch_max(priority, SeqCst) < priority;
            if is_raised && event.0.unmet.load(SeqCst) == 0 {
                let device = event.device().filter(|&new| !devices.iter().any(|&old| same_device(old, new)));
                devices.extend(device);
            }
            is_raised || event == self
        });
        devices.into_iter().for_each(|device| device.reprioritise());
    }

    /// Starts a node whose `unmet` this thread took to zero.
    fn start(self, ready: &mut Ready) {
        let task = Task(self);
        let (event, node) = (&task.0, task.node());
        let Some(device) = event.device() else { return };
        if node.has_run.load(Relaxed) {
            let result = event.result();
            return task.0.retire(result, ready);
        }
        if let Some(error) = task.command().build_failure() {
            _ = node.failure.set(Box::new(error.clone()));
        }
        if let Err(error) = event.result() {
            // Its fenced predecessors may still be running, and its dependants rely on it to outlast them.
            if !node.is_fenced {
                return task.0.retire(Err(error), ready);
            }
        } else if !node.has_its_buffers.load(Relaxed) {
            node.has_its_buffers.store(true, Relaxed);
            let moves = task.acquire_buffers(device, ready);
            if !moves.is_empty() {
                node.unmet.store(1, SeqCst);
                moves.iter().for_each(|planned| event.add_edge(planned, Link::Need));
                event.promote_predecessors();
                return ready.meet(task.0);
            }
        }
        match task.command() {
            Command::Host(function) => {
                let function = function.clone();
                event.advance(Status::Submitted);
                threads::run_blocking(move || {
                    let result = task.begin().and_then(|()| function());
                    drop(function);
                    task.finish(result);
                });
            }
            _ if node.is_fenced => task.submit_fenced(device, ready),
            Command::Marker | Command::Migrate { .. } => {
                let result = event.result();
                task.0.retire(result, ready);
            }
            _ => {
                event.advance(Status::Submitted);
                device.submit(task, &[]);
            }
        }
    }

    pub(super) fn advance(&self, status: Status) {
        if self.0.is_timed {
            self.0.times[status as usize].store(now(), Release);
        }
        let mut links = self.0.links.lock();
        self.0.status.store(status as u8, Release);
        if !links.callbacks.is_empty() {
            let due = links.callbacks.extract_if(.., |callback| callback.at <= status).collect();
            drop(links);
            self.call_back(due);
        }
    }

    fn call_back(&self, mut callbacks: Vec<Callback>) {
        if !callbacks.is_empty() {
            let event = self.clone();
            callbacks.sort_by_key(|callback| callback.at);
            threads::call_back(move || callbacks.into_iter().for_each(|callback| (callback.call)(&event)));
        }
    }

    /// Finishes a node that the caller owns.
    pub(super) fn retire(self, result: Result<()>, ready: &mut Ready) {
        let node = &self.0;
        if node.is_timed && node.times[Status::Finished as usize].load(Relaxed) == 0 {
            node.times[Status::Finished as usize].store(now(), Release);
        }
        // What the command held is let go first, so that a thread that has waited for it finds the memory free.
        let was_retiring = RETIRING.replace(true);
        // SAFETY: the caller owns the command, and gives it up here.
        unsafe { *node.command.get() = None };
        RETIRING.set(was_retiring);
        if let Some(queue) = &node.queue {
            queue.count_finished(&result);
        }
        if let Err(error) = result {
            _ = node.failure.set(Box::new(error));
        }
        observer::tell(|observer| observer.finished(&self));

        let mut guard = node.links.lock();
        if node.failure.get().is_some() {
            // Before the status shows, since from then on a fenced dependant has nothing to wait for.
            guard.dependants.iter().filter(|edge| edge.carries_failure).for_each(|edge| edge.to.doom());
        }
        node.status.store(Status::Finished as u8, Release);
        if guard.is_empty() {
            return;
        }
        let links = std::mem::take(&mut *guard);
        drop(guard);
        if links.has_sleepers {
            node.finished.notify_all();
        }
        self.call_back(links.callbacks);
        links.dependants.into_iter().filter(|edge| edge.met != Met::Already).for_each(|edge| ready.meet(edge.to));
    }
}

impl Task {
    /// Plans the moves that bring the command's buffers to it, and returns those that it must wait for.
    fn acquire_buffers(&self, device: DeviceRef, ready: &mut Ready) -> Vec<Event> {
        let (node, command) = (self.node(), self.command());
        let at = (!matches!(command, Command::Migrate { to_host: true, .. })).then_some(device);
        let mut mover = |device, mut copy: Command, after: &[Event]| {
            let bound = copy.bind(device);
            let event = Event::held(Some(QueueState::for_move(device, self.priority(), self.throttle())), Some(copy));
            event.0.awaited_by.store(node.awaited_by.load(Relaxed), Relaxed);
            if bound.is_err() {
                event.doom();
            }
            event.depend_on(after.iter().map(|earlier| (earlier, Link::Need)));
            ready.meet(event.clone());
            event
        };
        let mut waits = Vec::new();
        let may_be_cancelled = node.may_be_cancelled.load(Relaxed);
        command.visit_buffers(|buffer, range, access| {
            // A command that then never ran would have lost the old contents.
            let access = if may_be_cancelled && access == Access::Overwrite { Access::ReadWrite } else { access };
            if let Err(error) = buffer.acquire(range, access, at, &mut mover, &mut waits) {
                _ = node.failure.set(Box::new(error));
            }
        });
        waits
    }

    fn submit_fenced(self, device: DeviceRef, ready: &mut Ready) {
        let event = self.0.clone();
        let predecessors = event.0.links.lock().predecessors.clone();
        let waits: SmallVec<[Fence; 2]> = (predecessors.iter())
            .filter(|predecessor| event.shares_fences_with(predecessor))
            .filter_map(|predecessor| predecessor.0.links.lock().fence.clone())
            .collect();
        event.advance(Status::Submitted);
        let fence = device.submit(self, &waits);
        let mut links = event.0.links.lock();
        if fence.is_some() && !event.is_finished() {
            links.fence = fence;
            for edge in links.dependants.iter_mut().filter(|edge| edge.met == Met::WhenSubmitted) {
                edge.met = Met::Already;
                ready.meet(edge.to.clone());
            }
        }
    }
}
