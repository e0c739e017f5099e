//! Who owns the memory that graphs allocate. What a graph allocates and does not free passes to the program at each
//! launch, until a call or another graph frees it.

use std::collections::BTreeMap;
use std::sync::Arc;

use runtime::Event;
use runtime::threads::lock;

use crate::Address;
use crate::error::{Result, valid};
use crate::graph::{Steps, Work};
use crate::memory::{Block, GraphMemory, Origin};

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
                Work::Child(child) => self.add(&child.graph().snapshot()),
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
