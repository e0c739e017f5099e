//! The shape of a graph, and instantiating and launching it.

use std::sync::Mutex;

use super::prelude::*;
use crate::graph::exec::{EXECS, Exec, SharedExec};
use crate::graph::{GRAPHS, Graph, Key, Node};

type Nodes = List<hipGraphNode_t>;
type NodesOut = Option<Out<hipGraphNode_t>>;

pub fn hipGraphCreate(handle: Out<hipGraph_t>, flags: u32) -> Result {
    valid(flags == 0)?;
    handle.set(GRAPHS.insert(Arc::default()) as hipGraph_t)
}

pub fn hipGraphClone(handle: Out<hipGraph_t>, graph: Arc<Graph>) -> Result {
    handle.set(GRAPHS.insert(Graph::of(graph.steps().deep_copy())) as hipGraph_t)
}

pub fn hipGraphDestroy(handle: hipGraph_t) -> Result {
    GRAPHS.remove(handle as usize).map(drop).map_err(|_| hipErrorInvalidValue)
}

pub fn hipGraphDestroyNode(node: Node) -> Result {
    node.graph.remove(node.key);
    Ok(())
}

/// Adds or removes all the edges, or none.
fn change_edges(graph: &Arc<Graph>, from: Nodes, to: Nodes, count: usize, add: bool) -> Result {
    let (from, to) = (graph.keys_of(&from.convert(count)?)?, graph.keys_of(&to.convert(count)?)?);
    let mut edges: Vec<(Key, Key)> = from.into_iter().zip(to).collect();
    edges.sort_unstable();
    valid(edges.is_sorted_by(|a, b| a < b))?;
    let mut steps = graph.steps();
    for &(earlier, later) in &edges {
        valid(earlier != later && steps.get(later)?.after.contains(&earlier) != add)?;
    }
    for (earlier, later) in edges {
        let after = &mut steps.get(later)?.after;
        if add { after.push(earlier) } else { after.retain(|&key| key != earlier) }
    }
    Ok(())
}

pub fn hipGraphAddDependencies(graph: Arc<Graph>, from: Nodes, to: Nodes, count: usize) -> Result {
    change_edges(&graph, from, to, count, true)
}

pub fn hipGraphRemoveDependencies(graph: Arc<Graph>, from: Nodes, to: Nodes, count: usize) -> Result {
    change_edges(&graph, from, to, count, false)
}

/// With no array, gives the count. With one, `count` says its length, and what is left of it becomes null.
fn list(graph: &Arc<Graph>, keys: Vec<Key>, nodes: NodesOut, count: &Out<usize>) -> Result<usize> {
    let Some(nodes) = nodes else { return Ok(keys.len()) };
    let handles = keys.iter().map(|&key| graph.handle_of(key)).chain(std::iter::repeat(std::ptr::null_mut()));
    nodes.set_all(handles.take(count.get()))?;
    Ok(keys.len().min(count.get()))
}

pub fn hipGraphGetNodes(graph: Arc<Graph>, nodes: NodesOut, count: Out<usize>) -> Result {
    let keys = graph.steps().0.keys().copied().collect();
    count.set(list(&graph, keys, nodes, &count)?)
}

pub fn hipGraphGetRootNodes(graph: Arc<Graph>, nodes: NodesOut, count: Out<usize>) -> Result {
    let keys = graph.steps().0.iter().filter(|(_, step)| step.after.is_empty()).map(|(&key, _)| key).collect();
    count.set(list(&graph, keys, nodes, &count)?)
}

pub fn hipGraphGetEdges(graph: Arc<Graph>, from: NodesOut, to: NodesOut, count: Out<usize>) -> Result {
    valid(from.is_some() == to.is_some())?;
    let (earlier, later) = graph.steps().edges().unzip();
    list(&graph, earlier, from, &count)?;
    count.set(list(&graph, later, to, &count)?)
}

pub fn hipGraphNodeGetDependencies(node: Node, nodes: NodesOut, count: Out<usize>) -> Result {
    let keys = node.graph.steps().get(node.key)?.after.clone();
    count.set(list(&node.graph, keys, nodes, &count)?)
}

pub fn hipGraphNodeGetDependentNodes(node: Node, nodes: NodesOut, count: Out<usize>) -> Result {
    let keys = node.graph.steps().edges().filter(|edge| edge.0 == node.key).map(|edge| edge.1).collect();
    count.set(list(&node.graph, keys, nodes, &count)?)
}

pub fn hipGraphNodeGetType(node: Node, node_type: Out<hipGraphNodeType>) -> Result {
    node_type.set(node.work()?.node_type())
}

pub fn hipGraphNodeFindInClone(found: Out<hipGraphNode_t>, original: Node, clone: Arc<Graph>) -> Result {
    valid(!Arc::ptr_eq(&original.graph, &clone) && clone.steps().0.contains_key(&original.key))?;
    found.set(clone.handle_of(original.key))
}

pub fn hipGraphInstantiate(
    handle: Out<hipGraphExec_t>,
    graph: Arc<Graph>,
    faulty: NodesOut,
    log: Option<Out<c_char>>,
    log_bytes: usize,
) -> Result {
    let result = hipGraphInstantiateWithFlags(handle, graph, 0);
    let reason: &[u8] = if result.is_ok() { b"" } else { b"the graph's nodes wait for each other in a circle" };
    log.filter(|_| log_bytes > 0).map_or(Ok(()), |log| log.set_text(reason, log_bytes))?;
    offer(faulty, std::ptr::null_mut()).and(result)
}

pub fn hipGraphInstantiateWithFlags(handle: Out<hipGraphExec_t>, graph: Arc<Graph>, flags: u64) -> Result {
    let known = hipGraphInstantiateFlagAutoFreeOnLaunch.0 | hipGraphInstantiateFlagUseNodePriority.0;
    valid(flags & !u64::from(known) == 0)?;
    let frees_on_launch = flags & u64::from(hipGraphInstantiateFlagAutoFreeOnLaunch.0) != 0;
    let exec = Exec::new(graph.steps().deep_copy(), frees_on_launch)?;
    handle.set(EXECS.insert(Arc::new(Mutex::new(exec))) as hipGraphExec_t)
}

pub fn hipGraphExecUpdate(
    exec: SharedExec,
    graph: Arc<Graph>,
    faulty: Out<hipGraphNode_t>,
    outcome: Out<hipGraphExecUpdateResult>,
) -> Result {
    let steps = graph.steps().deep_copy();
    let (result, key) = lock(&exec).update(steps).err().unwrap_or((hipGraphExecUpdateSuccess, None));
    faulty.set(key.map_or(std::ptr::null_mut(), |key| graph.handle_of(key))).and(outcome.set(result))?;
    ensure(result == hipGraphExecUpdateSuccess, hipErrorGraphExecUpdateFailure)
}

pub fn hipGraphNodeGetEnabled(exec: SharedExec, node: Node, enabled: Out<u32>) -> Result {
    enabled.set(lock(&exec).is_enabled(node.key)?.into())
}

pub fn hipGraphNodeSetEnabled(exec: SharedExec, node: Node, enabled: u32) -> Result {
    lock(&exec).set_enabled(node.key, enabled != 0)
}

/// An instantiated graph is already as ready as it can be.
pub fn hipGraphUpload(_: SharedExec, _: Arc<Stream>) -> Result {
    Ok(())
}

pub fn hipGraphLaunch(exec: SharedExec, stream: Arc<Stream>) -> Result {
    lock(&exec).launch(&stream)
}

/// Launches in flight still run.
pub fn hipGraphExecDestroy(handle: hipGraphExec_t) -> Result {
    EXECS.remove(handle as usize).map(drop).map_err(|_| hipErrorInvalidValue)
}
