//! Large copies to and from ordinary host memory, which the GPU cannot reach.
//!
//! They pass through pinned memory a piece at a time. One thread's `memcpy` is several times slower than the bus, so a
//! few threads share the pieces, each with a stream of its own: while one waits for the GPU, the others copy. Kernels
//! run meanwhile, and the enqueuer is never held.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use runtime::memory::Storage;
use runtime::threads::{self, lock};
use runtime::{Command, Error, Extent, Priority, Result, Task, now};

use crate::context::Context;
use crate::driver::Handle;
use crate::memory::Block;
use crate::transfer::{Rows, Transfers, simplest};
use crate::tuning::{MAX_WORKERS, PIECE_BYTES};

/// Which sides of a command are ordinary host memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pageable {
    Source,
    Target,
    All,
}

/// # Safety
/// Both boxes must be the caller's, in memory that the host can reach.
pub unsafe fn copy_on_host(to: Rows, from: Rows, extent: Extent) {
    for (to, from) in to.starts(extent).zip(from.starts(extent)) {
        // SAFETY: the caller's promise.
        unsafe { (from as *const u8).copy_to(to as *mut u8, extent.row_bytes) };
    }
}

/// A box cut into boxes of at most [`PIECE_BYTES`].
#[derive(Clone, Copy)]
struct Pieces {
    whole: [usize; 3],
    piece: [usize; 3],
}

impl Pieces {
    fn of(extent: Extent) -> Self {
        let row = extent.row_bytes.min(PIECE_BYTES);
        let rows = extent.rows.min(PIECE_BYTES / row);
        let piece = [row, rows, extent.slices.min(PIECE_BYTES / (row * rows))];
        Self { whole: [extent.row_bytes, extent.rows, extent.slices], piece }
    }

    fn counts(self) -> [usize; 3] {
        std::array::from_fn(|d| self.whole[d].div_ceil(self.piece[d]))
    }

    /// The corner and the size of a piece.
    fn get(self, index: usize) -> ([usize; 3], Extent) {
        let [across, down, _] = self.counts();
        let place = [index % across, index / across % down, index / across / down];
        let corner = std::array::from_fn(|d| place[d] * self.piece[d]);
        let [row_bytes, rows, slices] = std::array::from_fn(|d| self.piece[d].min(self.whole[d] - corner[d]));
        (corner, Extent { row_bytes, rows, slices })
    }
}

/// The last worker to let go of it finishes its task.
struct Job {
    task: Option<Task>,
    pageable: Pageable,
    started: u64,
    failure: OnceLock<Error>,
}

impl Drop for Job {
    fn drop(&mut self) {
        let Some(task) = self.task.take() else { return };
        if task.is_timed() {
            task.set_times(self.started, now());
        }
        task.finish(self.failure.take().map_or(Ok(()), Err));
    }
}

#[derive(Default)]
struct Backlog {
    /// Each job and the pieces of it that no worker has taken, by priority.
    jobs: [VecDeque<(Arc<Job>, std::ops::Range<usize>)>; 3],
    workers: usize,
    spare_streams: Vec<Handle>,
}

#[derive(Default)]
pub struct Copier {
    backlog: Mutex<Backlog>,
}

impl Copier {
    /// Runs a copy or a fill whose predecessors have finished.
    pub fn start(&'static self, context: &'static Context, task: Task, pageable: Pageable) {
        static WORKERS: OnceLock<usize> = OnceLock::new();
        let most = *WORKERS.get_or_init(|| runtime::affinity::usable_cpus().get().min(MAX_WORKERS));
        let pieces = match task.command() {
            Command::Copy { from, to, extent } if pageable != Pageable::All => {
                Pieces::of(simplest(*extent, &[from, to])).counts().iter().product()
            }
            _ => 1,
        };
        let priority = task.priority();
        let job = Job { task: Some(task), pageable, started: now(), failure: OnceLock::new() };
        let mut backlog = lock(&self.backlog);
        backlog.jobs[priority as usize].push_back((Arc::new(job), 0..pieces));
        let more = pieces.min(most - backlog.workers);
        backlog.workers += more;
        drop(backlog);
        (0..more).for_each(|_| threads::run_blocking(move || self.work(context)));
    }

    fn work(&self, context: &'static Context) {
        let mut stream = lock(&self.backlog).spare_streams.pop();
        while let Some((job, piece)) = self.next(stream) {
            if let Err(error) = job.run(context, &mut stream, piece) {
                _ = job.failure.set(error);
            }
        }
    }

    /// With nothing left, the worker is counted out and its stream kept.
    fn next(&self, stream: Option<Handle>) -> Option<(Arc<Job>, usize)> {
        let mut backlog = lock(&self.backlog);
        let Some(jobs) = backlog.jobs.iter_mut().rfind(|jobs| !jobs.is_empty()) else {
            backlog.workers -= 1;
            backlog.spare_streams.extend(stream);
            return None;
        };
        let (job, mut pieces) = jobs.pop_front()?;
        let piece = pieces.next()?;
        if !pieces.is_empty() {
            jobs.push_front((job.clone(), pieces));
        }
        Some((job, piece))
    }
}

impl Job {
    fn run(&self, context: &'static Context, stream: &mut Option<Handle>, piece: usize) -> Result<()> {
        let (from, to, extent) = match self.task.as_ref().map(Task::command) {
            Some(Command::Copy { from, to, extent }) => (Rows::of(from), Rows::of(to), simplest(*extent, &[from, to])),
            Some(Command::Fill { to, extent, pattern }) => {
                for start in Rows::of(to).starts(*extent) {
                    // SAFETY: the enqueuer vouched for the box.
                    let row = unsafe { std::slice::from_raw_parts_mut(start as *mut u8, extent.row_bytes) };
                    row.chunks_exact_mut(pattern.len()).for_each(|part| part.copy_from_slice(pattern));
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        if self.pageable == Pageable::All {
            // SAFETY: the enqueuer vouched for the boxes.
            unsafe { copy_on_host(to, from, extent) };
            return Ok(());
        }
        let (current, (corner, extent)) = (&context.enter()?, Pieces::of(extent).get(piece));
        let stream = *stream.insert(stream.map_or_else(|| current.stream(Priority::High), Ok)?);
        let staging = Block::pinned(current, PIECE_BYTES)?;
        let (from, between, to) = (from.at(corner), Rows::dense(staging.address(), extent), to.at(corner));
        // SAFETY: the enqueuer vouched for the boxes, and the staging block is held until the stream has passed.
        unsafe {
            let on_gpu = |to, from| {
                let issued = Transfers { current, stream }.copy(to, from, extent);
                issued.and(current.check((current.wait_for_stream)(stream), "copy memory"))
            };
            if self.pageable == Pageable::Source {
                copy_on_host(between, from, extent);
                on_gpu(to, between)
            } else {
                on_gpu(between, from).map(|()| copy_on_host(to, between, extent))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_are_small_and_cover_the_box() {
        for [row_bytes, rows, slices] in [[5 << 20 | 1, 2, 2], [3000, 1000, 3], [10, 10, 50_000], [1, 1, 1]] {
            let whole = Extent { row_bytes, rows, slices };
            let pieces = Pieces::of(whole);
            let sizes: Vec<_> = (0..pieces.counts().iter().product()).map(|it| pieces.get(it).1.bytes()).collect();
            assert!(sizes.iter().all(|bytes| (1..=PIECE_BYTES).contains(bytes)));
            assert_eq!(sizes.iter().sum::<usize>(), whole.bytes());
        }
    }
}
