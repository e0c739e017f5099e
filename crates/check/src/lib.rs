//! The checker behind `lanewise check`. It watches the runtime through its observer, and kernels through the calls that
//! their checked variants make. Findings go to a file, which the `lanewise` program presents.

mod finding;
mod inspector;
mod memory;
mod order;
mod shadow;
mod touch;

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::{Arc, Mutex};

use finding::Log;
pub use finding::{Finding, Kind, Label};
use memory::{Block, Blocks};
use order::{CommandId, Order};
use runtime::memory::Storage;
use runtime::observer::{Inspector, Observer};
use runtime::threads::lock;
use runtime::{Access, Command, Event, Extent, Launch, Place};
use rustc_hash::FxHashMap;
use touch::{Detail, Touch};

pub struct Checker {
    log: Log,
    blocks: Blocks,
    order: Mutex<Order>,
    /// Places in kernels' source, by the number that shadow memory records.
    places: Mutex<Vec<Label>>,
    /// The command of each unfinished launch, by the launch's address.
    launches: Mutex<FxHashMap<usize, CommandId>>,
    /// What each unfinished copy, fill or map touches.
    transfers: Mutex<FxHashMap<CommandId, Vec<Run>>>,
    objects: Mutex<BTreeMap<&'static str, isize>>,
}

struct Run {
    block: Arc<Block>,
    address: usize,
    bytes: usize,
    writes: bool,
}

impl Checker {
    pub fn new(findings: File) -> Self {
        let (blocks, order, places, launches, transfers, objects) = Default::default();
        Self { log: Log::new(findings), blocks, order, places, launches, transfers, objects }
    }

    fn runs(&self, command: &Command) -> Vec<Run> {
        let mut runs = Vec::new();
        let mut run = |address: usize, bytes: usize, writes: bool| {
            let block = self.blocks.find(address).filter(|block| block.holds(address, bytes));
            runs.extend(block.map(|block| Run { block, address, bytes, writes }));
        };
        let mut rows = |place: &Place, extent: Extent, writes: bool| {
            for (y, z) in (0..extent.slices).flat_map(|z| (0..extent.rows).map(move |y| (y, z))) {
                run(place.address() + z * place.slice_pitch + y * place.row_pitch, extent.row_bytes, writes);
            }
        };
        match command {
            Command::Copy { from, to, extent } => {
                [(from, false), (to, true)].into_iter().for_each(|(place, writes)| rows(place, *extent, writes))
            }
            Command::Fill { to, extent, .. } => rows(to, *extent, true),
            Command::Routine(routine) => routine.operands.iter().for_each(|it| rows(&it.place, it.extent, it.writes)),
            Command::Migrate { ranges, access, to_host: true } => {
                for (buffer, range) in ranges {
                    buffer
                        .address_on(None)
                        .into_iter()
                        .for_each(|start| run(start + range.start, range.len(), *access != Access::Read));
                }
            }
            _ => {}
        }
        runs
    }

    /// Reports two commands that touched the same bytes with nothing to order them.
    fn unordered(&self, block: &Block, address: usize, sides: [(Touch, bool); 2]) {
        let key = (Kind::UnorderedCommands, sides.map(|(touch, _)| touch.place()), block.number as u64);
        self.log.report(key, || {
            let label = |(touch, writes): (Touch, bool)| {
                let text = format!(
                    "{} {} it",
                    lock(&self.order).describe(touch.command()),
                    if writes { "writes" } else { "reads" }
                );
                Label { text, ..self.place(touch.place()) }
            };
            let title = format!(
                "two commands touch byte {} of {} with nothing to order them",
                address - block.start,
                block.name()
            );
            let help =
                "make one wait for the other: give it the other's event, or put both in one in-order queue or stream";
            Finding::new(Kind::UnorderedCommands, title, sides.map(label).into(), help)
        });
    }

    fn place(&self, place: u16) -> Label {
        usize::from(place).checked_sub(1).map(|index| lock(&self.places)[index].clone()).unwrap_or_default()
    }

    /// The number of a place in the source, or 0 once there are too many to tell apart.
    fn number_of(&self, place: Label) -> u16 {
        let mut places = lock(&self.places);
        let index = places.iter().position(|known| *known == place).unwrap_or_else(|| {
            places.push(place);
            places.len() - 1
        });
        u16::try_from(index + 1).unwrap_or(0)
    }
}

impl Observer for Checker {
    fn checks_kernels(&self) -> bool {
        true
    }

    fn inspect<'a>(&'a self, launch: &'a Launch) -> Option<Box<dyn Inspector + 'a>> {
        let command = *lock(&self.launches).get(&std::ptr::from_ref(launch).addr())?;
        Some(Box::new(inspector::Watch::new(self, launch, command)))
    }

    fn enqueued(&self, event: &Event, command: &Command, predecessors: &[Event]) {
        let id = lock(&self.order).enqueue(event, command, predecessors);
        if let Command::Launch(launch) = command {
            lock(&self.launches).insert(std::ptr::from_ref(launch).addr(), id);
        } else {
            let runs = self.runs(command);
            lock(&self.transfers).insert(id, runs);
        }
    }

    fn finished(&self, event: &Event) {
        let command = lock(&self.order).finish(event);
        let runs = lock(&self.transfers).remove(&command).unwrap_or_default();
        let mut verdicts = order::Verdicts::new(&self.order, command);
        for Run { block, address, bytes, writes } in runs {
            let touch = Touch::new(command, 0, Detail::default());
            let is_before = |earlier: Touch| verdicts.follows(earlier.command());
            if let Some(clash) = block.shadow().touch(address - block.start, bytes, touch, writes, is_before).clash {
                self.unordered(&block, block.start + clash.offset, [(touch, writes), (clash.earlier, clash.wrote)]);
            }
        }
    }

    fn waited(&self, event: &Event) {
        lock(&self.order).host_saw(event);
    }

    fn allocated(&self, address: usize, bytes: usize, is_blank: bool) {
        self.blocks.add(address, bytes, is_blank);
    }

    fn freed(&self, storage: Box<dyn Storage>) {
        self.blocks.retire(storage);
    }

    fn refused(&self, call: &str, reason: &str) {
        let key = (Kind::Misuse, [0; 2], std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, (call, reason)));
        self.log.report(key, || Finding::new(Kind::Misuse, format!("`{call}` failed: {reason}"), Vec::new(), ""));
    }

    fn counted(&self, kind: &'static str, change: isize) {
        *lock(&self.objects).entry(kind).or_default() += change;
    }

    fn exiting(&self) {
        let name = |kind: &str| kind.trim_end_matches('>').rsplit(':').next().unwrap_or(kind).to_lowercase();
        let objects = lock(&self.objects);
        let leaked = objects
            .iter()
            .filter(|(_, count)| **count > 0)
            .map(|(kind, count)| format!("{count} of type {}", name(kind)));
        let list = leaked.collect::<Vec<_>>().join(", ");
        if !list.is_empty() {
            let title = format!("objects were never released: {list}");
            self.log.report((Kind::Leak, [0; 2], 0), || Finding::new(Kind::Leak, title, Vec::new(), ""));
        }
        self.log.write_repeats();
    }
}
