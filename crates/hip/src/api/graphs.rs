//! The shape of a graph, and instantiating and launching it.

use streams::exec::{EXECS, Exec, Mismatch, SharedExec};
use streams::graph::{GRAPHS, Graph, Key, Node};

use super::prelude::*;

type Nodes = In<hipGraphNode_t>;
type NodesOut = Option<Out<hipGraphNode_t>>;

pub fn hipGraphCreate(handle: Out<hipGraph_t>, flags: u32) -> Result {
    valid(flags == 0)?;
    handle.set(GRAPHS.insert(Arc::default()) as hipGraph_t)
}

pub fn hipGraphClone(handle: Out<hipGraph_t>, graph: Arc<Graph>) -> Result {
    handle.set(GRAPHS.insert(graph.duplicate()) as hipGraph_t)
}

pub fn hipGraphDestroy(handle: hipGraph_t) -> Result {
    GRAPHS.remove(handle as usize).map(drop).map_err(|_| Error::InvalidValue)
}

pub fn hipGraphDestroyNode(node: Node) -> Result {
    node.graph.remove(node.key);
    Ok(())
}

fn change_edges(graph: &Arc<Graph>, from: Nodes, to: Nodes, count: usize, add: bool) -> Result {
    let (from, to) = (graph.keys_of(&from.convert(count)?)?, graph.keys_of(&to.convert(count)?)?);
    graph.change_edges(from.into_iter().zip(to).collect(), add)
}

pub fn hipGraphAddDependencies(graph: Arc<Graph>, from: Nodes, to: Nodes, count: usize) -> Result {
    change_edges(&graph, from, to, count, true)
}

pub fn hipGraphRemoveDependencies(graph: Arc<Graph>, from: Nodes, to: Nodes, count: usize) -> Result {
    change_edges(&graph, from, to, count, false)
}

/// With no array, gives the count. With one, `count` says its length, and what is left of it becomes null.
fn list(graph: &Arc<Graph>, keys: Vec<Key>, nodes: NodesOut, count: Out<usize>) -> Result<usize> {
    let Some(nodes) = nodes else { return Ok(keys.len()) };
    let handles = keys.iter().map(|&key| graph.handle_of(key)).chain(std::iter::repeat(0));
    // SAFETY: both are the call's own arguments, and the count is written only after this.
    unsafe { nodes.write_all(count.get()?, handles.map(|handle| handle as hipGraphNode_t)) };
    Ok(keys.len().min(count.get()?))
}

pub fn hipGraphGetNodes(graph: Arc<Graph>, nodes: NodesOut, count: Out<usize>) -> Result {
    let keys = graph.steps().0.keys().copied().collect();
    count.set(list(&graph, keys, nodes, count)?)
}

pub fn hipGraphGetRootNodes(graph: Arc<Graph>, nodes: NodesOut, count: Out<usize>) -> Result {
    let keys = graph.steps().0.iter().filter(|(_, step)| step.after.is_empty()).map(|(&key, _)| key).collect();
    count.set(list(&graph, keys, nodes, count)?)
}

pub fn hipGraphGetEdges(graph: Arc<Graph>, from: NodesOut, to: NodesOut, count: Out<usize>) -> Result {
    valid(from.is_some() == to.is_some())?;
    let (earlier, later) = graph.steps().edges().unzip();
    list(&graph, earlier, from, count)?;
    count.set(list(&graph, later, to, count)?)
}

pub fn hipGraphNodeGetDependencies(node: Node, nodes: NodesOut, count: Out<usize>) -> Result {
    let keys = node.graph.steps().get(node.key)?.after.clone();
    count.set(list(&node.graph, keys, nodes, count)?)
}

pub fn hipGraphNodeGetDependentNodes(node: Node, nodes: NodesOut, count: Out<usize>) -> Result {
    let keys = node.graph.steps().edges().filter(|edge| edge.0 == node.key).map(|edge| edge.1).collect();
    count.set(list(&node.graph, keys, nodes, count)?)
}

pub fn hipGraphNodeGetType(node: Node, node_type: Out<hipGraphNodeType>) -> Result {
    node_type.set(match node.work()? {
        Work::Kernel(..) | Work::Routine(_) => hipGraphNodeTypeKernel,
        work if work.is_fill() => hipGraphNodeTypeMemset,
        Work::Transfer(..) => hipGraphNodeTypeMemcpy,
        Work::Host(..) => hipGraphNodeTypeHost,
        Work::Record(_) => hipGraphNodeTypeEventRecord,
        Work::Wait(_) => hipGraphNodeTypeWaitEvent,
        Work::Child(_) => hipGraphNodeTypeGraph,
        Work::Allocate(_) => hipGraphNodeTypeMemAlloc,
        Work::Free(_) => hipGraphNodeTypeMemFree,
        Work::Empty => hipGraphNodeTypeEmpty,
    })
}

pub fn hipGraphNodeFindInClone(found: Out<hipGraphNode_t>, original: Node, clone: Arc<Graph>) -> Result {
    valid(!Arc::ptr_eq(&original.graph, &clone) && clone.steps().0.contains_key(&original.key))?;
    found.set(clone.handle_of(original.key) as hipGraphNode_t)
}

pub unsafe fn hipGraphInstantiate(
    handle: Out<hipGraphExec_t>,
    graph: Arc<Graph>,
    faulty: NodesOut,
    log: Option<Out<c_char>>,
    log_bytes: usize,
) -> Result {
    let result = hipGraphInstantiateWithFlags(handle, graph, 0);
    let reason: &[u8] = if result.is_ok() { b"" } else { b"the graph's nodes wait for each other in a circle" };
    // SAFETY: the program says how much room there is.
    unsafe { log.unwrap_or(Out::NULL).write_text(log_bytes, reason) };
    offer(faulty, std::ptr::null_mut()).and(result)
}

pub fn hipGraphInstantiateWithFlags(handle: Out<hipGraphExec_t>, graph: Arc<Graph>, flags: u64) -> Result {
    let known = hipGraphInstantiateFlagAutoFreeOnLaunch.0 | hipGraphInstantiateFlagUseNodePriority.0;
    valid(flags & !u64::from(known) == 0)?;
    let frees_on_launch = flags & u64::from(hipGraphInstantiateFlagAutoFreeOnLaunch.0) != 0;
    handle.set(Exec::instantiate(&graph, frees_on_launch)? as hipGraphExec_t)
}

pub fn hipGraphExecUpdate(
    exec: SharedExec,
    graph: Arc<Graph>,
    faulty: Out<hipGraphNode_t>,
    outcome: Out<hipGraphExecUpdateResult>,
) -> Result {
    let updated = exec.lock().update(&graph);
    let (result, node) = match updated {
        Ok(()) => (hipGraphExecUpdateSuccess, 0),
        Err(Mismatch::Count) => (hipGraphExecUpdateErrorTopologyChanged, 0),
        Err(Mismatch::Edges(key)) => (hipGraphExecUpdateErrorTopologyChanged, graph.handle_of(key)),
        Err(Mismatch::Type(key)) => (hipGraphExecUpdateErrorNodeTypeChanged, graph.handle_of(key)),
    };
    faulty.set(node as hipGraphNode_t).and(outcome.set(result))?;
    ensure(result == hipGraphExecUpdateSuccess, Error::UpdateFailure)
}

pub fn hipGraphNodeGetEnabled(exec: SharedExec, node: Node, enabled: Out<u32>) -> Result {
    enabled.set(exec.lock().is_enabled(node.key)?.into())
}

pub fn hipGraphNodeSetEnabled(exec: SharedExec, node: Node, enabled: u32) -> Result {
    exec.lock().set_enabled(node.key, enabled != 0)
}

/// An instantiated graph is already as ready as it can be.
pub fn hipGraphUpload(_: SharedExec, _: Arc<Stream>) -> Result {
    Ok(())
}

pub fn hipGraphLaunch(exec: SharedExec, stream: Arc<Stream>) -> Result {
    exec.lock().launch(&stream)
}

/// Launches in flight still run.
pub fn hipGraphExecDestroy(handle: hipGraphExec_t) -> Result {
    EXECS.remove(handle as usize).map(drop).map_err(|_| Error::InvalidValue)
}
