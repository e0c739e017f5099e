//! One command, from being handed to a stream until its event finishes.

use runtime::memory::Storage;
use runtime::{Command, Error, Extent, Launch, Place, Result, Routine, Task};

use crate::clock::Clock;
use crate::context::{Context, Current, Mark};
use crate::driver::Handle;
use crate::library::Step;
use crate::log::Log;
use crate::memory::Block;
use crate::pageable::{Copier, Pageable, copy_on_host};
use crate::program::NvidiaProgram;
use crate::transfer::{Rows, Transfers, is_pageable, simplest};
use crate::tuning::SMALL_COPY_BYTES;
use crate::{batch, launch};

/// What the host must do once the stream has passed a command.
#[derive(Default)]
enum Ending {
    #[default]
    Nothing,
    Fail(Box<Error>),
    /// With whether the kernel may have printed.
    ReadLog(Log, bool),
    /// Copy from the held block to the command's target.
    Unstage,
    /// The stream did nothing: the whole command is the [`Copier`]'s.
    Copier(Pageable),
}

pub struct Operation {
    pub task: Task,
    /// Recorded after it. One that is timed has this from the start, and any other when something needs it.
    pub mark: Option<Mark>,
    start: Option<Mark>,
    held: Option<Block>,
    ending: Ending,
}

impl Operation {
    pub fn new(task: Task) -> Self {
        Self { task, mark: None, start: None, held: None, ending: Ending::Nothing }
    }

    pub fn fail(&mut self, error: Error) {
        self.ending = Ending::Fail(Box::new(error));
    }

    /// Whether all its effects are the stream's, so that the stream can order what follows. Output counts as an effect.
    pub fn ends_on_gpu(&self) -> bool {
        matches!(self.ending, Ending::Nothing | Ending::ReadLog(_, false))
    }

    pub fn launch(&self) -> Option<&Launch> {
        if let Command::Launch(launch) = self.task.command() { Some(launch) } else { None }
    }

    pub fn may_be_batched(&self) -> bool {
        !self.task.is_timed() && self.task.may_run().is_ok() && self.launch().is_some_and(batch::admits)
    }

    /// Whether its end must be told from that of the next command.
    pub fn is_watched(&self) -> bool {
        self.task.is_watched() || !self.ends_on_gpu() || matches!(self.task.command(), Command::Marker)
    }

    pub fn issue(&mut self, current: &Current, stream: Handle) -> Result<()> {
        let Self { task, mark, start, held, ending } = self;
        task.may_run()?;
        if task.is_timed() && !matches!(task.command(), Command::Marker) {
            *start = Some(current.mark(stream, true)?);
        }
        let transfers = Transfers { current, stream };
        *ending = match task.command() {
            Command::Launch(launch) if launch.grid().items() > 0 => {
                let function = NvidiaProgram::function_for(launch)?;
                let (uses_services, prints) = (launch.kernel().info().uses_services, function.entry.prints);
                let log = uses_services.then(|| Log::new(current, prints)).transpose()?;
                launch::issue(current, stream, launch, function, log.as_ref().map_or(0, Log::address))?;
                log.map_or(Ending::Nothing, |log| Ending::ReadLog(log, prints))
            }
            Command::Copy { from, to, extent } if extent.bytes() > 0 => copy(&transfers, to, from, *extent, held)?,
            Command::Fill { to, extent, .. } if extent.bytes() > 0 && is_pageable(current, to, *extent) => {
                Ending::Copier(Pageable::All)
            }
            Command::Fill { to, extent, pattern } if extent.bytes() > 0 => {
                // SAFETY: the enqueuer vouched for the box, which the GPU can reach.
                unsafe { transfers.fill(Rows::of(to), simplest(*extent, &[to]), pattern, held) }?;
                Ending::Nothing
            }
            Command::Routine(Routine { recorded: Some(recorded), .. }) => {
                recorded.downcast_ref().map_or(Ok(()), |step| Step::issue(step, current, stream))?;
                Ending::Nothing
            }
            _ => Ending::Nothing,
        };
        if task.is_timed() {
            *mark = Some(current.mark(stream, true)?);
        }
        Ok(())
    }

    /// Call it once the stream has passed the command, or with the reason why it never will.
    pub fn retire(self, passed: Result<()>, context: &'static Context, clock: &mut Clock, copier: &'static Copier) {
        let Self { task, mark, start, held, ending } = self;
        let result = match (ending, task.command()) {
            (Ending::Fail(error), _) => Err(*error),
            _ if passed.is_err() => passed,
            (Ending::Copier(pageable), _) => match task.begin() {
                Ok(()) => return copier.start(context, task, pageable),
                failed => failed,
            },
            (Ending::ReadLog(log, _), Command::Launch(launch)) => log.deliver(&launch.kernel().info().name),
            (Ending::Unstage, Command::Copy { from, to, extent }) => {
                let extent = simplest(*extent, &[from, to]);
                let staged = held.iter().map(|block| Rows::dense(block.address(), extent));
                // SAFETY: the enqueuer vouched for the target, and the GPU has filled the block.
                staged.for_each(|from| unsafe { copy_on_host(Rows::of(to), from, extent) });
                Ok(())
            }
            _ => Ok(()),
        };
        if let Some(end) = mark.as_ref().filter(|_| task.is_timed())
            && let Some((started, finished)) = clock.times(context, start.as_ref().unwrap_or(end), end)
        {
            task.set_times(started, finished);
        }
        drop((held, mark, start));
        task.finish(result);
    }
}

fn copy(transfers: &Transfers, to: &Place, from: &Place, extent: Extent, held: &mut Option<Block>) -> Result<Ending> {
    let pageable = match [from, to].map(|place| is_pageable(transfers.current, place, extent)) {
        [false, false] => None,
        [true, false] => Some(Pageable::Source),
        [false, true] => Some(Pageable::Target),
        [true, true] => Some(Pageable::All),
    };
    let (extent, to, from) = (simplest(extent, &[from, to]), Rows::of(to), Rows::of(from));
    // SAFETY: the enqueuer vouched for the boxes, and a pageable one is touched only by the host. A pageable source is
    // ready now: whatever writes such memory ends on the host, and so has finished before its dependants are submitted.
    unsafe {
        let Some(pageable) = pageable else { return transfers.shift(to, from, extent, held).map(|()| Ending::Nothing) };
        if pageable == Pageable::All || extent.bytes() > SMALL_COPY_BYTES {
            return Ok(Ending::Copier(pageable));
        }
        let between = Rows::dense(held.insert(Block::pinned(transfers.current, extent.bytes())?).address(), extent);
        if pageable == Pageable::Target {
            return transfers.copy(between, from, extent).map(|()| Ending::Unstage);
        }
        copy_on_host(between, from, extent);
        transfers.copy(to, between, extent).map(|()| Ending::Nothing)
    }
}
