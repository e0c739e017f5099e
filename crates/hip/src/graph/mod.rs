//! Graphs: work and its dependencies, kept to be launched many times.
//!
//! A node has a key that its copies keep, in a clone or an executable graph, so a node's handle finds any of them.

pub mod capture;
pub mod exec;
pub mod memory;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use runtime::threads::lock;

use crate::error::{Result, valid};
use crate::ffi::FromC;
use crate::handle::{Table, from_handle};
use crate::stream::Stream;
use crate::sys::*;
use crate::work::Work;

pub static GRAPHS: Table<Arc<Graph>> = Table::new();
static NODES: Table<(Weak<Graph>, Key)> = Table::new();
from_handle!(Arc<Graph>, GRAPHS, hipErrorInvalidValue, hipGraph_t);

/// Rises in the order in which nodes are made.
pub type Key = u64;

#[derive(Clone)]
pub struct Step {
    pub work: Work,
    pub after: Vec<Key>,
}

#[derive(Clone, Default)]
pub struct Steps(pub BTreeMap<Key, Step>);

impl Steps {
    pub fn get(&mut self, key: Key) -> Result<&mut Step> {
        self.0.get_mut(&key).ok_or(hipErrorInvalidValue)
    }

    /// A copy that shares no child graph with the original.
    pub fn deep_copy(&self) -> Self {
        let mut copy = self.clone();
        for step in copy.0.values_mut() {
            if let Work::Child(child) = &mut step.work {
                *child = Child::copy_of(&child.0.graph);
            }
        }
        copy
    }

    /// Each dependency, as the earlier node and the later.
    pub fn edges(&self) -> impl Iterator<Item = (Key, Key)> {
        self.0.iter().flat_map(|(&key, step)| step.after.iter().map(move |&earlier| (earlier, key)))
    }

    /// Every node, each after those that it waits for. Fails if they wait in a circle.
    pub fn in_order(&self) -> Result<Vec<(Key, &Step)>> {
        let edges: BTreeSet<_> = self.edges().collect();
        let mut unmet: BTreeMap<_, _> = self.0.iter().map(|(&key, step)| (key, step.after.len())).collect();
        let mut ready: BTreeSet<Key> = unmet.iter().filter(|(_, count)| **count == 0).map(|(&key, _)| key).collect();
        let mut order = Vec::new();
        while let Some(key) = ready.pop_first() {
            order.push((key, &self.0[&key]));
            for &(_, later) in edges.range((key, 0)..=(key, Key::MAX)) {
                let count = unmet.entry(later).and_modify(|count| *count -= 1).or_default();
                ready.extend((*count == 0).then_some(later));
            }
        }
        valid(order.len() == self.0.len()).map(|()| order)
    }

    /// `last` and all that they wait for, however indirectly.
    fn ancestry(&self, last: &[Key]) -> BTreeSet<Key> {
        let (mut seen, mut unvisited) = (BTreeSet::new(), last.to_vec());
        while let Some(key) = unvisited.pop() {
            if seen.insert(key) {
                unvisited.extend(self.0.get(&key).into_iter().flat_map(|step| &step.after));
            }
        }
        seen
    }

    pub fn start_one_by_one(&self, stream: &Arc<Stream>) -> Result {
        self.in_order()?.into_iter().try_for_each(|(_, step)| step.work.clone().start(stream))
    }
}

#[derive(Default)]
pub struct Graph {
    steps: Mutex<Steps>,
    /// Handles are made only for the nodes that the program asks about.
    handles: Mutex<BTreeMap<Key, usize>>,
    pub lent_arguments: Mutex<BTreeMap<Key, LentArguments>>,
}

/// What an answer about a kernel node points into: a copy of the arguments, and the address of each.
type LentArguments = (Vec<u8>, Vec<usize>);

impl Graph {
    pub fn of(steps: Steps) -> Arc<Self> {
        Arc::new(Self { steps: Mutex::new(steps), handles: Mutex::default(), lent_arguments: Mutex::default() })
    }

    pub fn steps(&self) -> MutexGuard<'_, Steps> {
        lock(&self.steps)
    }

    pub fn add(&self, work: Work, after: Vec<Key>) -> Result<Key> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let mut steps = self.steps();
        let distinct: BTreeSet<_> = after.iter().filter(|key| steps.0.contains_key(key)).collect();
        valid(distinct.len() == after.len())?;
        if let Work::Free(memory) = &work {
            valid(!steps.0.values().any(|step| matches!(&step.work, Work::Free(other) if Arc::ptr_eq(other, memory))))?;
        }
        let key = MADE.fetch_add(1, Relaxed);
        steps.0.insert(key, Step { work, after });
        Ok(key)
    }

    pub fn remove(&self, key: Key) {
        let mut steps = self.steps();
        steps.0.remove(&key);
        steps.0.values_mut().for_each(|step| step.after.retain(|&earlier| earlier != key));
        lock(&self.handles).remove(&key).map(|handle| NODES.remove(handle));
        lock(&self.lent_arguments).remove(&key);
    }

    pub fn handle_of(self: &Arc<Self>, key: Key) -> hipGraphNode_t {
        *lock(&self.handles).entry(key).or_insert_with(|| NODES.insert((Arc::downgrade(self), key))) as hipGraphNode_t
    }

    /// The keys of `nodes`, which must all be this graph's.
    pub fn keys_of(self: &Arc<Self>, nodes: &[Node]) -> Result<Vec<Key>> {
        nodes.iter().map(|node| valid(Arc::ptr_eq(&node.graph, self)).map(|()| node.key)).collect()
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        lock(&self.handles).values().for_each(|&handle| _ = NODES.remove(handle));
    }
}

pub struct Node {
    pub graph: Arc<Graph>,
    pub key: Key,
}

impl Node {
    pub fn work(&self) -> Result<Work> {
        Ok(self.graph.steps().get(self.key)?.work.clone())
    }

    pub fn set(&self, work: Work) -> Result {
        self.graph.steps().get(self.key)?.replace(work)
    }
}

impl Step {
    /// A node keeps its type.
    pub fn replace(&mut self, work: Work) -> Result {
        valid(self.work.node_type() == work.node_type())?;
        self.work = work;
        Ok(())
    }
}

impl FromC<hipGraphNode_t> for Node {
    unsafe fn from_c(handle: hipGraphNode_t) -> Result<Self> {
        let (graph, key) = NODES.get(handle as usize).map_err(|_| hipErrorInvalidValue)?;
        Ok(Self { graph: graph.upgrade().ok_or(hipErrorInvalidValue)?, key })
    }
}

/// A graph inside another's node, which owns it and its handle.
#[derive(Clone)]
pub struct Child(Arc<Owned>);

struct Owned {
    graph: Arc<Graph>,
    handle: usize,
}

impl Drop for Owned {
    fn drop(&mut self) {
        _ = GRAPHS.remove(self.handle);
    }
}

impl Child {
    pub fn of(steps: Steps) -> Self {
        let graph = Graph::of(steps);
        Self(Arc::new(Owned { handle: GRAPHS.insert(graph.clone()), graph }))
    }

    pub fn copy_of(graph: &Graph) -> Self {
        Self::of(graph.steps().deep_copy())
    }

    pub fn steps(&self) -> MutexGuard<'_, Steps> {
        self.0.graph.steps()
    }

    pub fn handle(&self) -> hipGraph_t {
        self.0.handle as hipGraph_t
    }
}
