//! The blocks of memory that kernels may use, and those freed lately, which are held back so that none reuses them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, OnceLock};

use runtime::memory::Storage;
use runtime::threads::lock;

use crate::shadow::Shadow;

const HELD_BYTES: usize = 64 << 20;
const HELD_BLOCKS: usize = 4096;

pub struct Block {
    pub start: usize,
    pub bytes: usize,
    /// Counts from 1, in the order of allocation.
    pub number: usize,
    is_blank: bool,
    pub is_freed: bool,
    shadow: OnceLock<Arc<Shadow>>,
}

impl Block {
    pub fn holds(&self, address: usize, bytes: usize) -> bool {
        address.checked_sub(self.start).is_some_and(|offset| offset.saturating_add(bytes) <= self.bytes)
    }

    pub fn shadow(&self) -> &Arc<Shadow> {
        self.shadow.get_or_init(|| Shadow::new(self.bytes, self.is_blank).into())
    }

    pub fn name(&self) -> String {
        format!("buffer {} ({} bytes)", self.number, self.bytes)
    }
}

#[derive(Default)]
pub struct Blocks(Mutex<State>);

#[derive(Default)]
struct State {
    by_start: BTreeMap<usize, Arc<Block>>,
    made: usize,
    held: VecDeque<(Box<dyn Storage>, usize)>,
    held_bytes: usize,
}

impl Blocks {
    pub fn add(&self, start: usize, bytes: usize, is_blank: bool) {
        let state = &mut *lock(&self.0);
        // Memory that was only borrowed can come back while its old block is still remembered.
        let overlapping =
            state.by_start.range(..start + bytes.max(1)).rev().take_while(|(_, old)| old.start + old.bytes > start);
        let stale: Vec<usize> = overlapping.filter(|(_, old)| old.is_freed).map(|(&start, _)| start).collect();
        stale.iter().for_each(|start| _ = state.by_start.remove(start));
        state.made += 1;
        let block = Block { start, bytes, number: state.made, is_blank, is_freed: false, shadow: OnceLock::new() };
        state.by_start.insert(start, block.into());
    }

    pub fn retire(&self, storage: Box<dyn Storage>) {
        let (state, start) = (&mut *lock(&self.0), storage.address());
        let Some((bytes, number)) = state.by_start.get(&start).map(|old| (old.bytes, old.number)) else { return };
        let freed = Block { start, bytes, number, is_blank: false, is_freed: true, shadow: OnceLock::new() };
        state.by_start.insert(start, freed.into());
        state.held.push_back((storage, bytes));
        state.held_bytes += bytes;
        while state.held.len() > 1 && (state.held_bytes > HELD_BYTES || state.held.len() > HELD_BLOCKS) {
            let Some((oldest, bytes)) = state.held.pop_front() else { break };
            state.held_bytes -= bytes;
            if state.by_start.get(&oldest.address()).is_some_and(|block| block.is_freed) {
                state.by_start.remove(&oldest.address());
            }
        }
    }

    /// The block that holds an address, or ends at it.
    pub fn find(&self, address: usize) -> Option<Arc<Block>> {
        let state = lock(&self.0);
        state
            .by_start
            .range(..=address)
            .next_back()
            .map(|(_, block)| block)
            .filter(|block| block.holds(address, 0))
            .cloned()
    }
}
