//! Memory that a graph allocates.
//!
//! It has one address and exists for as long as anything names it. What a launch changes is who owns it: memory that a
//! graph allocates and does not free passes to the program, until a call or another graph frees it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use runtime::threads::lock;
use runtime::{Allocation, AllocationKind, Event};

use super::Steps;
use crate::device::Device;
use crate::error::{Result, valid};
use crate::ffi::Address;
use crate::memory::{Block, Origin};
use crate::sys::*;
use crate::work::Work;

static ALL: Mutex<BTreeMap<Address, Weak<GraphMemory>>> = Mutex::new(BTreeMap::new());

pub struct GraphMemory {
    allocation: Arc<Allocation>,
    device: &'static Device,
    /// The last launch or free that named it, which the next launch follows.
    pub last_use: Mutex<Option<Event>>,
}

impl GraphMemory {
    pub fn new(device: &'static Device, bytes: usize) -> Result<Arc<Self>> {
        let allocation = Allocation::new(device.core, bytes, AllocationKind::Device)?;
        let memory = Arc::new(Self { allocation, device, last_use: Mutex::default() });
        lock(&ALL).insert(memory.address(), Arc::downgrade(&memory));
        Ok(memory)
    }

    pub fn find(address: Address) -> Result<Arc<Self>> {
        lock(&ALL).get(&address).and_then(Weak::upgrade).ok_or(hipErrorInvalidValue)
    }

    pub fn address(&self) -> Address {
        self.allocation.address()
    }

    fn is_the_programs(&self) -> bool {
        Block::find(self.address()).is_some_and(|block| matches!(block.origin, Origin::Graph(_)))
    }
}

impl Drop for GraphMemory {
    fn drop(&mut self) {
        lock(&ALL).remove(&self.address());
    }
}

struct Use {
    memory: Arc<GraphMemory>,
    allocates: bool,
    frees: bool,
}

/// What one launch of a graph does with such memory.
#[derive(Default)]
pub struct Uses(BTreeMap<Address, Use>);

impl Uses {
    pub fn add(&mut self, steps: &Steps) {
        for step in steps.0.values() {
            match &step.work {
                Work::Allocate(memory) => self.of(memory).allocates = true,
                Work::Free(memory) => self.of(memory).frees = true,
                Work::Child(child) => self.add(&child.steps()),
                _ => {}
            }
        }
    }

    fn of(&mut self, memory: &Arc<GraphMemory>) -> &mut Use {
        self.0.entry(memory.address()).or_insert_with(|| Use { memory: memory.clone(), allocates: false, frees: false })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Fails if the launch would allocate what the program still owns, or free what it does not.
    pub fn check(&self, frees_on_launch: bool) -> Result {
        let is_sound =
            |it: &Use| if it.memory.is_the_programs() { !it.allocates || frees_on_launch } else { it.allocates };
        valid(self.0.values().all(is_sound))
    }

    pub fn last_uses(&self) -> impl Iterator<Item = Event> {
        self.0.values().filter_map(|it| lock(&it.memory.last_use).clone())
    }

    /// Changes the owners, for a launch that ends at `end`.
    pub fn commit(&self, end: &Event) {
        for (&address, Use { memory, frees, .. }) in &self.0 {
            *lock(&memory.last_use) = Some(end.clone());
            Block::take(address, |_| true);
            if !frees {
                Block::adopt(memory.allocation.clone(), memory.device, Origin::Graph(memory.clone()), 0);
            }
        }
    }
}
