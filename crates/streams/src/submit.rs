//! Giving work to a stream, which starts it in its turn or, during a capture, adds it to the graph.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use platform::MAX_DEVICES;
use runtime::lock::Ranked;
use runtime::threads::lock;
use runtime::{Allocation, Command, Event};

use crate::error::{Error, Result, valid};
use crate::event::EVENTS;
use crate::graph::{Steps, Work};
use crate::memory::{Block, GraphMemory, Origin};
use crate::pool::Pool;
use crate::stream::{Stream, Trusted};
use crate::{Address, capture, rank, transfer};

const POLL_INTERVAL: Duration = Duration::from_micros(50);

/// The end of each device's last cooperative launch, which the next waits for: two at once could starve each other.
static LAST_COOPERATIVE: [Ranked<Option<Event>, { rank::COOPERATIVE }>; MAX_DEVICES] = [const { Ranked::new(None) }; _];

impl Work {
    /// The one command that does it, unless it depends on the state of the moment when it starts.
    pub(crate) fn command(&self) -> Option<Command> {
        match self {
            Self::Kernel(launch, _) => (!launch.is_cooperative()).then(|| Command::Launch((**launch).clone())),
            Self::Transfer(command, _) | Self::Routine(command) => Some(Command::clone(command)),
            Self::Host(function, _) => Some(Command::Host(function.clone())),
            Self::Allocate(_) | Self::Free(_) | Self::Empty => Some(Command::Marker),
            Self::Record(_) | Self::Wait(_) | Self::Child(_) => None,
        }
    }
}

impl Stream {
    pub fn submit(self: &Arc<Self>, work: Work) -> Result {
        match work {
            work if self.is_capturing() => capture::add(self, work),
            Work::Transfer(command, _) if transfer::must_block(&command) => transfer::run_blocking(command, self),
            work => self.start(work),
        }
    }

    /// Runs a brief routine on this thread, if it has nothing to wait for. That is only done for a series on one stream,
    /// since a thread that goes from stream to stream wants them to overlap.
    pub fn run_brief(self: &Arc<Self>, mut routine: Trusted) -> Result {
        thread_local!(static LAST_QUEUE: Cell<u64> = const { Cell::new(0) });
        let is_series = [0, self.queue.id()].contains(&LAST_QUEUE.replace(self.queue.id()));
        if is_series && !self.is_capturing() && self.run_if_idle(&mut routine)? {
            self.list_as_busy();
            return Ok(());
        }
        self.submit(Work::Routine(routine))
    }

    fn start(self: &Arc<Self>, work: Work) -> Result {
        let command = match work {
            Work::Kernel(launch, _) if launch.is_cooperative() => {
                let mut last = LAST_COOPERATIVE[self.device.ordinal].lock();
                return self.enqueue(launch.into(), last.clone()).map(|end| *last = Some(end));
            }
            Work::Kernel(launch, _) => launch.into(),
            Work::Transfer(command, _) | Work::Routine(command) => command,
            Work::Host(function, _) => Trusted::host(function),
            Work::Record(event) => return EVENTS.get(event)?.record(self),
            Work::Wait(event) => return EVENTS.get(event)?.hold_up(self),
            Work::Child(child) => return self.start_each(&child.graph().snapshot()),
            Work::Allocate(_) | Work::Free(_) | Work::Empty => return Ok(()),
        };
        self.enqueue(command, None).map(Event::dismiss)
    }

    pub(crate) fn start_each(self: &Arc<Self>, steps: &Steps) -> Result {
        steps.in_order()?.into_iter().try_for_each(|(_, step)| self.start(step.work.clone()))
    }

    /// Null for no bytes.
    pub fn allocate(self: &Arc<Self>, bytes: usize, pool: &Arc<Pool>) -> Result<Address> {
        if bytes == 0 {
            return Ok(0);
        }
        if self.is_capturing() {
            let memory = GraphMemory::new(pool.device, bytes)?;
            return self.submit(Work::Allocate(memory.clone())).map(|()| memory.address());
        }
        let (allocation, lease) = pool.take(bytes, self)?;
        Ok(Block::adopt(allocation, pool.device, Origin::Pool(lease), 0))
    }

    pub fn free(self: &Arc<Self>, address: Address) -> Result {
        if address == 0 {
            return Ok(());
        }
        if self.is_capturing() {
            return self.submit(Work::Free(GraphMemory::find(address)?));
        }
        let found = Block::find(address).filter(|block| block.is_freed_by(address)).ok_or(Error::InvalidValue)?;
        // If this fails, the program still owns the memory.
        let idle_at = self.enqueue(Trusted::keep_alive(found.allocation), None)?;
        let block = Block::take(address, |block| block.id == found.id).ok_or(Error::InvalidValue)?;
        match block.origin {
            Origin::Pool(lease) => lease.give_back(&block.allocation, Some(idle_at)),
            Origin::Graph(memory) => *lock(&memory.last_use) = Some(idle_at),
            _ => {}
        }
        Ok(())
    }

    /// Calls a function in its turn, with the outcome of the command before it. This cannot be captured.
    pub fn call_back(self: &Arc<Self>, call: impl Fn(Result) + Send + Sync + 'static) -> Result {
        let before = self.queue.pending().pop();
        let run = move || {
            call(match before.as_ref().and_then(Event::outcome) {
                Some(Err(runtime::Error::Assertion { .. })) => Err(Error::Assertion),
                Some(Err(_)) => Err(Error::LaunchFailure),
                Some(Ok(())) | None => Ok(()),
            });
            Ok(())
        };
        self.enqueue(Trusted::host(Arc::new(run)), None).map(drop)
    }

    /// Holds later work until a word of four or eight bytes passes a test.
    pub fn wait_for_value(
        self: &Arc<Self>,
        address: Address,
        bytes: usize,
        holds: impl Fn(u64) -> bool + Send + Sync + 'static,
    ) -> Result {
        let (block, place) = Block::find(address).zip(Allocation::find(address)).ok_or(Error::InvalidValue)?;
        valid(address.is_multiple_of(bytes))?;
        let poll = move || loop {
            let mut word = [0; 8];
            block.device.copy_now(&mut word[..bytes], place.clone(), false)?;
            if holds(u64::from_le_bytes(word)) {
                return Ok(());
            }
            std::thread::sleep(POLL_INTERVAL);
        };
        self.submit(Work::Host(Arc::new(poll), None))
    }
}
