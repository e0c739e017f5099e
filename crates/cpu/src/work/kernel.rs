//! A launch's groups, numbered with x fastest.
//!
//! Compiled code runs boxes of equally sized groups. A grid whose last groups are smaller is up to eight boxes, and its
//! groups are numbered box by box, which makes the calls long. If groups may wait for earlier ones they are numbered
//! across the whole grid instead, and a call covers at most one row of one box.

use std::ops::Range;
use std::sync::Arc;

use artifact::launch;
use runtime::variants::Choice;
use runtime::{Error, Launch, Result, now, observer};

use crate::code::{KernelCode, Pace};
use crate::contention::Contention;
use crate::library::EntryPoint;
use crate::machine;
use crate::services::Services;
use crate::slot::Slot;
use crate::tuner::{Pick, Sample, Tuner};
use crate::tuning::{BRIEF_NANOS, COUNTED_NANOS, STREAMING_BYTES};

pub struct Groups<'a> {
    pub(super) launch: &'a Launch,
    choice: &'a Arc<Choice>,
    /// That of the best code so far.
    pace: &'a Pace,
    pub(super) contention: Option<&'a Contention>,
    pub(super) waits: bool,
    pub(super) is_ordered: bool,
    /// In each dimension, how many groups are full, and the size of the one that follows them, or 0.
    full: [u64; 3],
    rest: [u64; 3],
}

impl<'a> Groups<'a> {
    #[inline]
    pub fn of(launch: &'a Launch) -> Option<Self> {
        let (parts, choice) = (launch.grid().divided(), launch.choice()?);
        let KernelCode { pace, waits, is_ordered, contention, .. } = choice.best()?;
        Some(Self {
            launch,
            choice,
            pace,
            contention: contention.as_ref(),
            waits: *waits,
            is_ordered: *is_ordered && launch.kernel().info().polls_memory,
            full: parts.map(|(full, _)| full),
            rest: parts.map(|(_, rest)| rest),
        })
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

    /// How many groups its code needs to fill its vectors.
    pub fn together(&self) -> u64 {
        self.tuner().map_or(1, |tuner| tuner.groups_together(self.launch))
    }

    fn tuner(&self) -> Option<&Tuner> {
        self.choice.best::<KernelCode>()?.tuner.as_deref()
    }

    /// Records how long all of it took, summed over the slots.
    pub fn learn(&self, nanos: u64) {
        self.pace.set(nanos as f32 / self.items() as f32);
        if nanos >= COUNTED_NANOS
            && let Some(tuner) = self.tuner()
        {
            tuner.count_launch(self.launch, nanos, self.slots_at_work());
        }
    }

    pub fn pace(&self) -> &Pace {
        self.pace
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
        let code = if is_edge == [false; 3] { self.launch.code_for_part() } else { self.choice.first() };
        let code: &KernelCode = code.ok_or_else(|| Error::system("run a kernel", "it has no code"))?;
        let is_checked = services.inspector.is_some();
        let enqueued_local_size = grid.local.map(u64::from);
        let mut launch = launch::Launch {
            args: arguments.block().as_ptr(),
            symbols: self.launch.kernel().symbol_table() as *const _,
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
            are_apart: self.launch.has_addresses_apart().into(),
            streams: code.streamed_bytes.is_some_and(|bytes| self.gains_by_streaming(bytes)).into(),
            tables: std::ptr::null(),
        };
        if is_checked {
            // SAFETY: as below, and the services are this call's.
            return unsafe { super::checked::run(slot, &code.untuned, &launch, groups) };
        }
        let mut run = |code: &EntryPoint| {
            let tables;
            if !code.tallies.is_empty() {
                // SAFETY: the launch is running, and the slot's part in any other has been concluded.
                tables = unsafe { slot.tables.for_call(&code.tallies, &launch) };
                launch.tables = tables.as_ptr();
            }
            // SAFETY: the code was chosen for this grid and these arguments, the groups lie in the box, and the
            // enqueuer vouched for the rest.
            unsafe { slot.call(code.entry, &launch, code.arena_for(&launch), groups.clone()) }
        };
        match &code.tuner {
            None if self.choice.is_counting() => self.count_use(groups.start == 0, || run(&code.untuned)),
            None => run(&code.untuned),
            Some(tuner) => {
                let Pick { entry_point, timing } = tuner.pick(self.launch, self.brief_nanos().is_some());
                let Some(timing) = timing else { return run(entry_point.unwrap_or(&code.untuned)) };
                let start = now();
                run(entry_point.unwrap_or(&code.untuned))?;
                let nanos = now() - start;
                let wall_nanos = nanos / self.slots_at_work();
                tuner.record(timing, &Sample { launch: self.launch, groups, slot: slot.index, nanos, wall_nanos });
                Ok(())
            }
        }
    }

    /// A line that the kernel has just read through another argument is cheaper to write in the cache.
    fn gains_by_streaming(&self, item_bytes: u32) -> bool {
        let (bytes, info) = (self.items().saturating_mul(item_bytes.into()), self.launch.kernel().device().info());
        bytes >= STREAMING_BYTES[0] as u64
            && bytes > machine::last_caches_bytes(info.compute_units)
            && !self.launch.repeats_an_address()
    }

    /// What the launch is expected to take, if that is too little to be worth reading the clock.
    fn brief_nanos(&self) -> Option<f32> {
        self.pace.get().map(|nanos| nanos * self.items() as f32).filter(|&nanos| nanos < BRIEF_NANOS)
    }

    fn slots_at_work(&self) -> u64 {
        self.count().min(self.launch.kernel().device().info().compute_units.into())
    }

    /// Runs a part of the launch, and charges its share of the wall time to the group size.
    fn count_use(&self, is_first_part: bool, run: impl FnOnce() -> Result<()>) -> Result<()> {
        if let Some(nanos) = self.brief_nanos() {
            if is_first_part {
                self.choice.charge(nanos as u64);
            }
            return run();
        }
        let start = now();
        run().inspect(|()| self.choice.charge((now() - start) / self.slots_at_work()))
    }
}
