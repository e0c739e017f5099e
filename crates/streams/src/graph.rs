//! Graphs: work and its dependencies, kept to be launched many times.
//!
//! A node has a key that its copies keep, in a clone or an executable graph, so a node's handle finds any of them.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use runtime::lock::{Guard, Ranked};
use runtime::threads::lock;
use runtime::{HostFunction, Launch};

use crate::error::{Error, Result, valid};
use crate::handle::Table;
use crate::memory::GraphMemory;
use crate::stream::Trusted;
use crate::transfer::{Source, Transfer};
use crate::{Address, rank};

pub static GRAPHS: Table<Arc<Graph>> = Table::new();
static NODES: Table<(Weak<Graph>, Key)> = Table::new();

/// One thing that a stream can do, checked and ready: either started at once, or kept as a node. Beside a command is
/// what the program said of it, which a node gives back when asked.
#[derive(Clone)]
pub enum Work {
    /// With the address or handle by which the program named the kernel.
    Kernel(Trusted<Launch>, Address),
    Transfer(Trusted, Transfer),
    /// A numerical library's.
    Routine(Trusted),
    Host(HostFunction, Option<Arc<dyn Any + Send + Sync>>),
    /// The handle of an event.
    Record(usize),
    Wait(usize),
    Child(Child),
    /// These take effect as their graph is launched, so in it they only order other nodes.
    Allocate(Arc<GraphMemory>),
    Free(Arc<GraphMemory>),
    Empty,
}

impl Work {
    /// # Safety
    /// As for [`Trusted::new`].
    pub unsafe fn transfer(transfer: Transfer) -> Result<Self> {
        // SAFETY: by this function's contract.
        Ok(Self::Transfer(unsafe { transfer.command() }?, transfer))
    }

    pub fn is_fill(&self) -> bool {
        matches!(self, Self::Transfer(_, Transfer { from: Source::Value { .. }, .. }))
    }

    pub(crate) fn has_type_of(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self.is_fill() == other.is_fill()
    }
}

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
        self.0.get_mut(&key).ok_or(Error::InvalidValue)
    }

    /// Makes it share no child graph with the original.
    pub(crate) fn detached(mut self) -> Self {
        for step in self.0.values_mut() {
            if let Work::Child(child) = &mut step.work {
                *child = Child::of(child.graph().snapshot().detached());
            }
        }
        self
    }

    /// Each dependency, as the earlier node and the later.
    pub fn edges(&self) -> impl Iterator<Item = (Key, Key)> {
        self.0.iter().flat_map(|(&key, step)| step.after.iter().map(move |&earlier| (earlier, key)))
    }

    /// Every node, each after those that it waits for. Fails if they wait in a circle.
    pub fn in_order(&self) -> Result<Vec<(Key, &Step)>> {
        let steps: Vec<_> = self.0.iter().map(|(&key, step)| (key, step)).collect();
        let index = |key: &Key| steps.partition_point(|(other, _)| other < key);
        let order = runtime::topological_order(steps.len(), |at| steps[at].1.after.iter().map(index))?;
        Ok(order.into_iter().map(|at| steps[at]).collect())
    }

    /// `last` and all that they wait for, however indirectly.
    pub(crate) fn ancestry(&self, last: &[Key]) -> BTreeSet<Key> {
        let (mut seen, mut unvisited) = (BTreeSet::new(), last.to_vec());
        while let Some(key) = unvisited.pop() {
            if seen.insert(key) {
                unvisited.extend(self.0.get(&key).into_iter().flat_map(|step| &step.after));
            }
        }
        seen
    }
}

#[derive(Default)]
pub struct Graph {
    steps: Ranked<Steps, { rank::GRAPH }>,
    /// Handles are made only for the nodes that the program asks about.
    handles: Ranked<BTreeMap<Key, usize>, { rank::NAMES }>,
    pub lent_arguments: Mutex<BTreeMap<Key, LentArguments>>,
}

/// What an answer about a kernel node points into: a copy of the arguments, and the address of each.
type LentArguments = (Vec<u8>, Vec<usize>);

impl Graph {
    fn of(steps: Steps) -> Arc<Self> {
        Arc::new(Self { steps: Ranked::new(steps), handles: Ranked::default(), lent_arguments: Mutex::default() })
    }

    pub fn duplicate(&self) -> Arc<Self> {
        Self::of(self.snapshot().detached())
    }

    pub fn steps(&self) -> Guard<'_, Steps, { rank::GRAPH }> {
        self.steps.lock()
    }

    pub(crate) fn snapshot(&self) -> Steps {
        self.steps().clone()
    }

    /// Adds or removes all the edges, each the earlier node and the later, or none.
    pub fn change_edges(&self, mut edges: Vec<(Key, Key)>, add: bool) -> Result {
        edges.sort_unstable();
        valid(edges.is_sorted_by(|a, b| a < b))?;
        let mut steps = self.steps();
        for &(earlier, later) in &edges {
            valid(
                earlier != later && steps.0.contains_key(&earlier) && steps.get(later)?.after.contains(&earlier) != add,
            )?;
        }
        for (earlier, later) in edges {
            let after = &mut steps.get(later)?.after;
            if add { after.push(earlier) } else { after.retain(|&key| key != earlier) }
        }
        Ok(())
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
        self.handles.lock().remove(&key).map(|handle| NODES.remove(handle));
        lock(&self.lent_arguments).remove(&key);
    }

    pub fn handle_of(self: &Arc<Self>, key: Key) -> usize {
        *self.handles.lock().entry(key).or_insert_with(|| NODES.insert((Arc::downgrade(self), key)))
    }

    /// The keys of `nodes`, which must all be this graph's.
    pub fn keys_of(self: &Arc<Self>, nodes: &[Node]) -> Result<Vec<Key>> {
        nodes.iter().map(|node| valid(Arc::ptr_eq(&node.graph, self)).map(|()| node.key)).collect()
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        self.handles.lock().values().for_each(|&handle| _ = NODES.remove(handle));
    }
}

pub struct Node {
    pub graph: Arc<Graph>,
    pub key: Key,
}

impl Node {
    pub fn find(handle: usize) -> Result<Self> {
        let (graph, key) = NODES.get(handle).map_err(|_| Error::InvalidValue)?;
        Ok(Self { graph: graph.upgrade().ok_or(Error::InvalidValue)?, key })
    }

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
        valid(self.work.has_type_of(&work))?;
        self.work = work;
        Ok(())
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
    pub(crate) fn of(steps: Steps) -> Self {
        let graph = Graph::of(steps);
        Self(Arc::new(Owned { handle: GRAPHS.insert(graph.clone()), graph }))
    }

    pub fn copy_of(graph: &Graph) -> Self {
        Self::of(graph.snapshot().detached())
    }

    pub(crate) fn graph(&self) -> &Graph {
        &self.0.graph
    }

    pub fn handle(&self) -> usize {
        self.0.handle
    }
}
