//! A launch's groups, numbered with x fastest.
//!
//! Compiled code runs boxes of equally sized groups. A grid whose last groups are smaller is up to eight boxes, and its
//! groups are numbered box by box, which makes the calls long. If groups may wait for earlier ones they are numbered
//! across the whole grid instead, and a call covers at most one row of one box.

use std::ops::Range;

use artifact::launch;
use runtime::{Launch, Result, now, observer};

use super::Pace;
use crate::library::EntryPoint;
use crate::pool::Slot;
use crate::services::Services;
use crate::tuner::Choice;
use crate::variants::KernelCode;

/// A launch that takes less gains nothing worth a build from better code.
const BRIEF_NANOS: f32 = 4_000.0;

pub struct Groups<'a> {
    pub(super) launch: &'a Launch,
    pub(super) code: &'a KernelCode,
    /// In each dimension, how many groups are full, and the size of the one that follows them, or 0.
    full: [u64; 3],
    rest: [u64; 3],
}

impl<'a> Groups<'a> {
    #[inline]
    pub fn of(launch: &'a Launch) -> Option<Self> {
        let (parts, code) = (launch.grid().divided(), launch.code()?.downcast_ref()?);
        Some(Self { launch, code, full: parts.map(|(full, _)| full), rest: parts.map(|(_, rest)| rest) })
    }

    fn all(&self) -> [u64; 3] {
        std::array::from_fn(|d| self.full[d] + u64::from(self.rest[d] > 0))
    }

    pub fn count(&self) -> u64 {
        self.all().iter().product()
    }

    pub fn items(&self) -> u64 {
        self.launch.grid().items()
    }

    pub fn pace(&self) -> &Pace {
        &self.code.pace
    }

    pub fn run(&self, slot: &mut Slot, groups: Range<u64>, has_failed: &dyn Fn() -> bool) -> Result<()> {
        let info = self.launch.kernel().info();
        let mut services =
            Services::new(&info.name, has_failed, observer::get().and_then(|observer| observer.inspect(self.launch)));
        let mut call = |is_edge, groups| self.call(slot, &mut services, is_edge, groups);
        let called = if self.rest == [0; 3] {
            call([false; 3], groups)
        } else if info.polls_memory {
            self.row_by_row(groups, call)
        } else {
            self.box_by_box(groups, call)
        };
        services.close().and(called)
    }

    fn box_size(&self, is_edge: [bool; 3]) -> [u64; 3] {
        std::array::from_fn(|d| if is_edge[d] { u64::from(self.rest[d] > 0) } else { self.full[d] })
    }

    fn box_by_box(&self, groups: Range<u64>, mut call: impl FnMut([bool; 3], Range<u64>) -> Result<()>) -> Result<()> {
        let mut start = 0;
        for corner in 0..8 {
            let is_edge = std::array::from_fn(|d| corner >> d & 1 == 1);
            let end = start + self.box_size(is_edge).iter().product::<u64>();
            let part = groups.start.max(start)..groups.end.min(end);
            if !part.is_empty() {
                call(is_edge, part.start - start..part.end - start)?;
            }
            start = end;
        }
        Ok(())
    }

    fn row_by_row(&self, groups: Range<u64>, mut call: impl FnMut([bool; 3], Range<u64>) -> Result<()>) -> Result<()> {
        let ([across, down, _], mut next) = (self.all(), groups.start);
        while next < groups.end {
            let id = [next % across, next / across % down, next / across / down];
            let is_edge = std::array::from_fn(|d| id[d] == self.full[d]);
            let (size, [x, y, z]) =
                (self.box_size(is_edge), std::array::from_fn(|d| if is_edge[d] { 0 } else { id[d] }));
            let (first, count) = (x + size[0] * (y + size[1] * z), (size[0] - x).min(groups.end - next));
            call(is_edge, first..first + count)?;
            next += count;
        }
        Ok(())
    }

    fn call(&self, slot: &mut Slot, services: &mut Services, is_edge: [bool; 3], groups: Range<u64>) -> Result<()> {
        let (grid, arguments) = (self.launch.grid(), self.launch.arguments());
        let code = if is_edge == [false; 3] { self.code } else { self.code.for_edges() };
        let is_checked = services.inspector.is_some();
        let enqueued_local_size = grid.local.map(u64::from);
        let launch = launch::Launch {
            args: arguments.block().as_ptr(),
            symbols: code.symbols as *const _,
            service: Services::serve,
            service_data: std::ptr::from_mut(services).cast(),
            global_offset: grid.offset,
            global_size: grid.global,
            num_groups: self.all(),
            group_base: std::array::from_fn(|d| if is_edge[d] { self.full[d] } else { 0 }),
            group_count: self.box_size(is_edge),
            local_size: std::array::from_fn(|d| if is_edge[d] { self.rest[d] } else { enqueued_local_size[d] }),
            enqueued_local_size,
            work_dim: grid.dimensions.into(),
            dynamic_local_bytes: arguments.dynamic_local_bytes(),
        };
        if is_checked {
            // SAFETY: as below, and the services are this call's.
            return unsafe { super::checked::run(slot, &code.first, &launch, groups) };
        }
        let mut run = |code: &EntryPoint| {
            // SAFETY: the code was chosen for this grid and these arguments, the groups lie in the box, and the
            // enqueuer vouched for the rest.
            unsafe { slot.call(code.entry, &launch, code.arena_for(&launch), groups.clone()) }
        };
        let Some(tuner) = &code.tuner else { return run(&code.first) };
        let is_brief = code.pace.get().is_some_and(|nanos| nanos * (grid.items() as f32) < BRIEF_NANOS);
        let Choice { code: chosen, timing } = tuner.choose(arguments.block(), is_brief);
        let timing = timing.map(|timing| (timing, now()));
        run(chosen.unwrap_or(&code.first))?;
        if let Some((timing, start)) = timing {
            tuner.record(timing, arguments.block(), grid.items(), groups.end - groups.start, now() - start);
        }
        Ok(())
    }
}
