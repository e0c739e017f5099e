//! Judges each access and barrier of the groups that one thread runs.

mod describe;
mod target;

use std::ffi::CStr;
use std::ops::Range;

use artifact::check::{Action, DUMMY_BYTES, ITEMS, Needs, Ordering, Site};
use runtime::Launch;
use runtime::observer::{GroupMemory, Inspector};

use crate::order::{CommandId, Verdicts};
use crate::shadow::{Shadow, Touch};
use crate::{Checker, Kind, Label};
use target::{Home, Target};

#[derive(Clone, Copy, Default)]
struct Item {
    epoch: u32,
    warp_epoch: u8,
    /// Whether it has read an atomic that may be a lock or a flag.
    has_acquired: bool,
    last_site: Option<usize>,
}

#[derive(Default)]
struct SiteState {
    place: u16,
    /// The last pointer that addresses here were derived from, and what it points into.
    target: Option<(usize, Target)>,
    /// The latest epoch in which an item of this group came here.
    epoch: u32,
}

#[repr(align(128))]
struct Dummy([u8; DUMMY_BYTES]);

pub struct Watch<'a> {
    checker: &'a Checker,
    launch: &'a Launch,
    command: CommandId,
    verdicts: Verdicts<'a>,
    sites: Vec<Option<SiteState>>,
    dummy: Box<Dummy>,
    group: u64,
    memory: GroupMemory,
    local: Shadow,
    items: Vec<Item>,
    /// For each epoch, the first item to end it, at which site, and that site's place.
    barriers: Vec<(u16, usize, u16)>,
    has_acquired: bool,
}

/// One access, as findings describe it.
#[derive(Clone, Copy)]
struct Attempt {
    touch: Touch,
    writes: bool,
    address: usize,
    bytes: usize,
}

impl<'a> Watch<'a> {
    pub fn new(checker: &'a Checker, launch: &'a Launch, command: CommandId) -> Self {
        Self {
            checker,
            launch,
            command,
            verdicts: Verdicts::new(&checker.order, command),
            sites: Vec::new(),
            dummy: Box::new(Dummy([0; DUMMY_BYTES])),
            group: 0,
            memory: GroupMemory::default(),
            local: Shadow::new(0, true),
            items: Vec::new(),
            barriers: Vec::new(),
            has_acquired: false,
        }
    }

    /// OpenCL C keeps its parameters' types. It may use any host memory, and all its items must reach each barrier.
    fn is_opencl(&self) -> bool {
        self.launch.kernel().info().params.first().is_none_or(|param| !param.type_name.is_empty())
    }

    #[cold]
    fn meet(&mut self, site: &Site) {
        // SAFETY: the compiler made it a C string, in code that is loaded.
        let file = unsafe { CStr::from_ptr(site.file) }.to_string_lossy().into();
        let place = Label {
            kernel: self.launch.kernel().info().name.clone(),
            file,
            line: site.line as u32,
            text: String::new(),
        };
        self.sites.resize_with(self.sites.len().max(site.index as usize + 1), || None);
        self.sites[site.index as usize] =
            Some(SiteState { place: self.checker.number_of(place), ..SiteState::default() });
    }

    fn barrier(&mut self, site: usize, touch: &Touch) {
        let item = &mut self.items[usize::from(touch.item)];
        let epoch = item.epoch as usize;
        item.epoch += 1;
        match self.barriers.get(epoch) {
            None => self.barriers.push((touch.item, site, touch.place)),
            Some(&(first, first_site, place)) if first_site != site => self.different_barriers((first, place), touch),
            Some(_) => {}
        }
    }

    /// Whether the access may go ahead.
    #[inline]
    fn access(&mut self, site: &Site, base: usize, attempt: &Attempt) -> bool {
        let &Attempt { ref touch, writes, address, bytes } = attempt;
        let is_known = |state: &SiteState| matches!(&state.target, Some((known, target)) if *known == base && target.holds(address, bytes));
        let index = site.index as usize;
        if !self.sites[index].as_ref().is_some_and(is_known) {
            let target = self.find_target(site, base, address, bytes);
            if !self.admits(&target, attempt) {
                return false;
            }
            self.sites[index].iter_mut().for_each(|state| state.target = Some((base, target.clone())));
        }
        let Some(SiteState { target: Some((_, target)), .. }) = &self.sites[index] else { return true };
        if address & (site.align as usize - 1) != 0 {
            self.misaligned(target, attempt, site.align);
            return false;
        }
        let (shadow, start) = match &target.home {
            Home::Block(block) => (block.shadow(), block.start),
            Home::Local => (&self.local, self.memory.local.start),
            _ => return true,
        };
        let (has_acquired, group_has_acquired, verdicts) =
            (self.items[usize::from(touch.item)].has_acquired, self.has_acquired, &mut self.verdicts);
        let outcome = shadow.touch(address - start, bytes, touch, writes, |earlier| {
            if earlier.command != touch.command {
                verdicts.follows(earlier.command)
            } else if earlier.group != touch.group {
                group_has_acquired
            } else {
                let same_warp = earlier.item / 32 == touch.item / 32;
                earlier.item == touch.item
                    || earlier.epoch != touch.epoch
                    || same_warp && earlier.warp_epoch != touch.warp_epoch
                    || has_acquired
            }
        });
        if outcome.has_blank
            && (site.needs == Needs::EveryByte || site.needs == Needs::SomeByte && !outcome.has_written)
        {
            self.fault(Kind::Uninitialised, target, &Attempt { writes: false, ..*attempt });
        }
        if let Some(clash) = outcome.clash {
            self.clash(target, &Attempt { address: start + clash.offset, ..*attempt }, &clash);
        }
        true
    }

    fn admits(&self, target: &Target, attempt: &Attempt) -> bool {
        let fault = match &target.home {
            Home::Block(block) if block.is_freed => Kind::UseAfterFree,
            Home::Host => Kind::HostMemory,
            _ if !target.holds(attempt.address, attempt.bytes) => Kind::OutOfBounds,
            _ if attempt.writes && target.is_read_only => Kind::ReadOnly,
            _ => return true,
        };
        self.fault(fault, target, attempt);
        false
    }
}

impl Inspector for Watch<'_> {
    fn begin_group(&mut self, group: u64, items: usize, memory: GroupMemory) {
        if memory.local.len() == self.memory.local.len() {
            self.local.clear()
        } else {
            self.local = Shadow::new(memory.local.len(), true)
        }
        (self.group, self.memory, self.has_acquired) = (group, memory, false);
        self.items.clear();
        self.items.resize(items, Item::default());
        self.barriers.clear();
        self.sites.iter_mut().flatten().for_each(|state| state.epoch = 0);
    }

    fn visit(&mut self, site: &Site, base: usize, address: usize, item_and_bytes: u64) -> usize {
        let (index, number, bytes) =
            (site.index as usize, (item_and_bytes % ITEMS) as u16, (item_and_bytes / ITEMS) as usize);
        if !matches!(self.sites.get(index), Some(Some(_))) {
            self.meet(site);
        }
        let (Some(state), Some(item)) = (&mut self.sites[index], self.items.get_mut(usize::from(number))) else {
            return 0;
        };
        (state.epoch, item.last_site) = (state.epoch.max(item.epoch), Some(index));
        item.has_acquired |= site.ordering == Ordering::Acquires;
        let touch = || Touch {
            command: self.command,
            group: self.group as u32,
            epoch: item.epoch as u16,
            warp_epoch: item.warp_epoch,
            item: number,
            place: state.place,
            is_atomic: site.ordering != Ordering::Plain,
        };
        // Made in place and lent from here on: copying its narrow fields as one would stall the processor.
        let attempt = Attempt { touch: touch(), writes: site.action != Action::Read, address, bytes };
        self.has_acquired |= item.has_acquired;
        match site.action {
            Action::Barrier => self.barrier(index, &attempt.touch),
            Action::WarpBarrier => item.warp_epoch = item.warp_epoch.wrapping_add(1),
            _ if bytes > 0 && !self.access(site, base, &attempt) => {
                self.dummy.0[..bytes.min(DUMMY_BYTES)].fill(0);
                return self.dummy.0.as_mut_ptr().expose_provenance();
            }
            _ => {}
        }
        0
    }

    fn end_group(&mut self) {
        // A HIP thread may return early, but not go round a barrier to the code after it.
        let went_round = |item: &Item| {
            item.last_site.and_then(|site| self.sites[site].as_ref()).is_some_and(|state| state.epoch > item.epoch)
        };
        let is_missing =
            |item: &Item| (item.epoch as usize) < self.barriers.len() && (self.is_opencl() || went_round(item));
        if let Some(missing) = self.items.iter().position(is_missing) {
            let (first, _, place) = self.barriers[self.items[missing].epoch as usize];
            self.missed_barrier((first, place), missing as u16);
        }
    }
}

fn within(range: &Range<usize>, address: usize) -> bool {
    (range.start..=range.end).contains(&address)
}
