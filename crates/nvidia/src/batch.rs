//! Launches that go to the driver together, as one of its graphs.
//!
//! The driver takes 2.7 µs for a launch, which is longer than the GPU needs for a small kernel. In a graph it takes 0.1 µs
//! for one that is as it was the last time, 0.4 µs for other arguments, and 1.7 µs for another kernel. So each stream keeps
//! one graph, a chain of [`BATCH`] launches, and changes those that differ. That leaves the graph's earlier runs as they were.

use runtime::threads::lock;
use runtime::{Launch, Result};

use crate::chain::{Chain, Node};
use crate::context::Current;
use crate::driver::{Handle, KernelNode};
use crate::launch;
use crate::program::NvidiaProgram;
use crate::tuning::{BATCH, BATCHED_AFTER, HASTY_NANOS, LATE_LAUNCH_COST, PAUSE_NANOS};

const BATCHING: &str = "launch kernels as a graph";

/// Credit for launches that come in haste. On a busy host some are always late, so only a pause takes it all.
#[derive(Clone, Copy, Default)]
pub struct Burst(usize);

impl Burst {
    pub fn after(self, gap_nanos: u64) -> Self {
        Self(match gap_nanos {
            ..HASTY_NANOS => (self.0 + 1).min(2 * BATCHED_AFTER),
            HASTY_NANOS..PAUSE_NANOS => self.0.saturating_sub(LATE_LAUNCH_COST),
            _ => 0,
        })
    }

    /// Whether launches are held back for a batch.
    pub fn is_on(self) -> bool {
        self.0 > BATCHED_AFTER
    }
}

/// Whether a launch is one of CUDA's, of a function for which the driver has already found all that it needs.
pub fn admits(launch: &Launch) -> bool {
    !launch.is_cooperative()
        && !launch.kernel().info().uses_services
        && launch::is_one_box(launch.grid())
        && NvidiaProgram::function_for(launch).is_ok_and(|function| function.has_run())
}

/// Hands a stream [`BATCH`] launches that it [`admits`]. Returns whether it did; if not, it gave it none.
pub fn issue<'a>(current: &Current, stream: Handle, launches: impl Iterator<Item = &'a Launch>) -> bool {
    // The driver may wait for running kernels when it makes a graph, as when it loads code.
    let Some(_permit) = current.context.residency.permit_loading() else { return false };
    let mut chains = lock(&current.context.chains.0);
    let slot = chains.entry(stream.0).or_insert_with(|| Some(Chain::default()));
    if let Some(refused) = slot.take_if(|chain| chain.run(current, stream, launches).is_err()) {
        refused.destroy(current);
    }
    slot.is_some()
}

impl Chain {
    fn run<'a>(&mut self, current: &Current, stream: Handle, launches: impl Iterator<Item = &'a Launch>) -> Result<()> {
        if self.executable.is_none() {
            current.check((current.new_graph)(&mut self.graph, 0), BATCHING)?;
        }
        launches.enumerate().try_for_each(|(place, launch)| self.set(current, place, launch))?;
        debug_assert_eq!(self.nodes.len(), BATCH);
        let executable = *self.executable.insert(self.executable.map_or_else(|| current.instantiate(self.graph), Ok)?);
        current.check((current.launch_graph)(executable, stream), BATCHING)
    }

    /// Adds the node at this place, or changes it.
    fn set(&mut self, current: &Current, place: usize, launch: &Launch) -> Result<()> {
        let (function, arguments) = (NvidiaProgram::function_for(launch)?, launch.arguments());
        let wanted @ (_, grid, dynamic_local_bytes, block) =
            (function.handle, *launch.grid(), arguments.dynamic_local_bytes(), arguments.block());
        let is_same = |node: &Node| (node.function, node.grid, node.dynamic_local_bytes, &node.arguments[..]) == wanted;
        if self.nodes.get(place).is_some_and(is_same) {
            return Ok(());
        }
        let mut handle = self.nodes.get(place).map(|node| node.handle).unwrap_or_default();
        let before = self.nodes.last().map(|node| node.handle);
        launch::for_each_part(launch, function, 0, |part: &KernelNode| {
            // SAFETY: as for a launch. The count is that of the handles, and the node is one of the executable's graph.
            let status = unsafe {
                match self.executable {
                    Some(executable) => (current.set_kernel_node)(executable, handle, part),
                    None => {
                        (current.add_kernel_node)(&mut handle, self.graph, before.as_ref(), before.iter().len(), part)
                    }
                }
            };
            current.check(status, BATCHING)
        })?;
        let node = Node { handle, function: function.handle, grid, dynamic_local_bytes, arguments: block.into() };
        match self.nodes.get_mut(place) {
            Some(old) => *old = node,
            None => self.nodes.push(node),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_outlasts_a_few_late_launches_but_not_a_pause() {
        let is_on_after = |gaps: &[u64]| gaps.repeat(100).into_iter().fold(Burst::default(), Burst::after).is_on();
        assert!(is_on_after(&[900, 900, 900, 900, 900, 6000]));
        assert!(!is_on_after(&[6000, 900]));
        assert!(!is_on_after(&[[PAUSE_NANOS].as_slice(), &[900; BATCHED_AFTER]].concat()));
    }
}
