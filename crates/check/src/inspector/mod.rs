//! Judges each access and barrier of the groups that one thread runs.

mod describe;
mod target;

use std::ffi::CStr;
use std::ops::Range;
use std::sync::Arc;

use artifact::check::{Action, DUMMY_BYTES, ITEMS, Needs, Ordering, Site};
use runtime::Launch;
use runtime::observer::{GroupMemory, Inspector};

use crate::order::{CommandId, Verdicts};
use crate::shadow::Shadow;
use crate::touch::{Detail, Touch};
use crate::{Checker, Kind, Label};
use target::{Home, Target};

#[derive(Clone, Copy)]
struct Item {
    epoch: u32,
    warp_epoch: u8,
    /// Its number and its epochs, as a [`Touch`] has them.
    detail: Detail,
    /// Whether it has read an atomic that may be a lock or a flag.
    has_acquired: bool,
    last_site: usize,
}

impl Item {
    fn new(number: usize) -> Self {
        let detail = Detail::of_item(number as u16, 0, 0);
        Self { epoch: 0, warp_epoch: 0, detail, has_acquired: false, last_site: usize::MAX }
    }
}

#[derive(Default)]
struct SiteState {
    /// Its part of a [`Touch`], once an item has come here.
    detail: Option<Detail>,
    /// The last pointer that addresses here were derived from, and what it points into.
    target: Option<(usize, Target)>,
    /// That target's shadow, and the address at which it starts.
    shadow: Option<(Arc<Shadow>, usize)>,
    /// The latest epoch in which an item of this group came here.
    epoch: u32,
}

impl SiteState {
    #[inline(always)]
    fn admits(&self, base: usize, address: usize, bytes: usize) -> bool {
        matches!(&self.target, Some((known, target)) if *known == base && target.holds(address, bytes))
    }
}

#[repr(align(128))]
struct Dummy([u8; DUMMY_BYTES]);

pub struct Watch<'a> {
    checker: &'a Checker,
    launch: &'a Launch,
    command: CommandId,
    verdicts: Verdicts<'a>,
    sites: Vec<SiteState>,
    dummy: Box<Dummy>,
    group: u64,
    memory: GroupMemory,
    local: Arc<Shadow>,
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
            local: Shadow::new(0, true).into(),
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
    fn meet(&mut self, site: &Site) -> Detail {
        // SAFETY: the compiler made it a C string, in code that is loaded.
        let file = unsafe { CStr::from_ptr(site.file) }.to_string_lossy().into();
        let place = Label {
            kernel: self.launch.kernel().info().name.clone(),
            file,
            line: site.line as u32,
            text: String::new(),
        };
        let detail = Detail::of_site(
            self.checker.number_of(place),
            site.ordering != Ordering::Plain,
            site.action != Action::Read,
        );
        self.sites.resize_with(self.sites.len().max(site.index as usize + 1), SiteState::default);
        self.sites[site.index as usize].detail = Some(detail);
        detail
    }

    /// The usual access: whole words of a known target, with nothing to report or look up. Says whether it was one.
    /// Whatever it has recorded by the time it finds otherwise, [`Self::judge`] would record too.
    #[inline(always)]
    fn passes(&mut self, site: &Site, base: usize, address: usize, number: usize, bytes: usize) -> Option<()> {
        let (state, item) = (self.sites.get_mut(site.index as usize)?, self.items.get_mut(number)?);
        let is_usual = site.ordering == Ordering::Plain && address & (site.align as usize - 1) == 0;
        (is_usual && state.admits(base, address, bytes)).then_some(())?;
        (state.epoch, item.last_site) = (state.epoch.max(item.epoch), site.index as usize);
        let Some((shadow, start)) = &state.shadow else { return Some(()) };
        let (offset, touch) = (address - start, Touch::new(self.command, self.group, item.detail | state.detail?));
        (offset | bytes).is_multiple_of(4).then_some(())?;
        let is_quiet = shadow.touch_quietly(
            offset / 4..offset / 4 + bytes / 4,
            touch,
            site.action != Action::Read,
            #[inline(always)]
            |earlier| match earlier.author == touch.author {
                true => earlier.is_ordered_in_group(touch),
                false => earlier.command() != touch.command() && self.verdicts.is_known_to_follow(earlier.command()),
            },
        );
        is_quiet.then_some(())
    }

    #[inline(never)]
    fn visit_wide(&mut self, site: &Site, base: usize, address: usize, number: usize, bytes: usize) -> usize {
        self.passes(site, base, address, number, bytes)
            .map_or_else(|| self.judge(site, base, address, number, bytes), |()| 0)
    }

    /// Answers any visit.
    #[inline(never)]
    fn judge(&mut self, site: &Site, base: usize, address: usize, number: usize, bytes: usize) -> usize {
        let index = site.index as usize;
        let detail = self.sites.get(index).and_then(|state| state.detail).unwrap_or_else(|| self.meet(site));
        let (state, Some(item)) = (&mut self.sites[index], self.items.get_mut(number)) else { return 0 };
        (state.epoch, item.last_site) = (state.epoch.max(item.epoch), index);
        item.has_acquired |= site.ordering == Ordering::Acquires;
        self.has_acquired |= item.has_acquired;
        let (touch, epoch) = (Touch::new(self.command, self.group, item.detail | detail), item.epoch as usize);
        match site.action {
            Action::Barrier => item.epoch += 1,
            Action::WarpBarrier => item.warp_epoch = item.warp_epoch.wrapping_add(1),
            _ => {
                return self.access(
                    site,
                    base,
                    &Attempt { touch, writes: site.action != Action::Read, address, bytes },
                );
            }
        }
        item.detail = Detail::of_item(touch.item(), item.epoch, item.warp_epoch);
        match self.barriers.get(epoch) {
            _ if site.action != Action::Barrier => {}
            None => self.barriers.push((touch.item(), index, touch.place())),
            Some(&(first, first_site, place)) if first_site != index => self.different_barriers((first, place), touch),
            Some(_) => {}
        }
        0
    }

    /// Returns 0, or memory to use instead.
    #[inline(never)]
    fn access(&mut self, site: &Site, base: usize, attempt: &Attempt) -> usize {
        if attempt.bytes == 0 || self.may_go_ahead(site, base, attempt) {
            return 0;
        }
        self.dummy.0[..attempt.bytes.min(DUMMY_BYTES)].fill(0);
        self.dummy.0.as_mut_ptr().expose_provenance()
    }

    fn may_go_ahead(&mut self, site: &Site, base: usize, attempt: &Attempt) -> bool {
        let &Attempt { touch, writes, address, bytes } = attempt;
        let index = site.index as usize;
        if !self.sites[index].admits(base, address, bytes) {
            let target = self.find_target(site, base, address, bytes);
            if !self.admits(&target, attempt) {
                return false;
            }
            self.sites[index].shadow = match &target.home {
                Home::Block(block) => Some((block.shadow().clone(), block.start)),
                Home::Local => Some((self.local.clone(), self.memory.local.start)),
                _ => None,
            };
            self.sites[index].target = Some((base, target));
        }
        let SiteState { target: Some((_, target)), shadow, .. } = &self.sites[index] else { return true };
        if address & (site.align as usize - 1) != 0 {
            self.misaligned(target, attempt, site.align);
            return false;
        }
        let Some((shadow, start)) = shadow else { return true };
        let is_in_step = self.launch.kernel().info().runs_in_lock_step && matches!(target.home, Home::Local);
        let outcome = shadow.touch(address - start, bytes, touch, writes, |earlier| {
            if earlier.command() != touch.command() {
                self.verdicts.follows(earlier.command())
            } else if earlier.group() != touch.group() {
                self.has_acquired
            } else {
                earlier.is_ordered_in_group(touch)
                    || self.items[usize::from(touch.item())].has_acquired
                    || is_in_step && earlier.is_ordered_in_step(touch)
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
            self.local = Shadow::new(memory.local.len(), true).into()
        }
        (self.group, self.memory, self.has_acquired) = (group, memory, false);
        self.items.clear();
        self.items.extend((0..items).map(Item::new));
        self.barriers.clear();
        self.sites.iter_mut().for_each(|state| state.epoch = 0);
    }

    fn visit(&mut self, site: &Site, base: usize, address: usize, item_and_bytes: u64) -> usize {
        let (number, bytes) = ((item_and_bytes % ITEMS) as usize, (item_and_bytes / ITEMS) as usize);
        // A copy for the commonest size has no loop, and so needs few registers.
        match bytes {
            4 if self.passes(site, base, address, number, 4).is_some() => 0,
            5.. => self.visit_wide(site, base, address, number, bytes),
            _ => self.judge(site, base, address, number, bytes),
        }
    }

    fn end_group(&mut self) {
        // A HIP thread may return early, but not go round a barrier to the code after it.
        let went_round = |item: &Item| self.sites.get(item.last_site).is_some_and(|state| state.epoch > item.epoch);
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
