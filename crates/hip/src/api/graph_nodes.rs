//! The kinds of node. Each says once what work its parameters describe, and the calls that add one, change one in a
//! graph and change one in an instantiated graph come from that.

use super::copy::{copy_from_symbol, copy_to_symbol};
use super::launch::Named;
use super::pools::{allocate_for_graph, device_of, free_in_graph};
use super::prelude::*;
use crate::event::EVENTS;
use crate::graph::exec::SharedExec;
use crate::graph::{Child, Graph, Node};
use crate::transfer::{Side, copy_3d, copy_bytes, fill, rows};
use crate::work::Work;

type Handle = Out<hipGraphNode_t>;
type After = List<hipGraphNode_t>;

fn add(handle: Handle, graph: &Arc<Graph>, after: After, count: usize, work: impl FnOnce() -> Result<Work>) -> Result {
    let after = graph.keys_of(&after.convert(count)?)?;
    handle.set(graph.handle_of(graph.add(work()?, after)?))
}

macro_rules! nodes {
    ($($add:ident, $set:ident, $set_in_exec:ident($($parameter:ident: $type:ty),*) => $work:expr;)*) => {$(
        pub fn $add(handle: Handle, graph: Arc<Graph>, after: After, count: usize, $($parameter: $type),*) -> Result {
            add(handle, &graph, after, count, || $work)
        }

        pub fn $set(node: Node, $($parameter: $type),*) -> Result {
            node.set($work?)
        }

        pub fn $set_in_exec(exec: SharedExec, node: Node, $($parameter: $type),*) -> Result {
            let work = $work?;
            lock(&exec).set(node.key, work)
        }
    )*};
}

nodes! {
    hipGraphAddKernelNode, hipGraphKernelNodeSetParams, hipGraphExecKernelNodeSetParams(
        given: &hipKernelNodeParams
    ) => kernel(given);
    hipGraphAddMemcpyNode, hipGraphMemcpyNodeSetParams, hipGraphExecMemcpyNodeSetParams(
        given: &hipMemcpy3DParms
    ) => copy_3d(given);
    hipGraphAddMemcpyNode1D, hipGraphMemcpyNodeSetParams1D, hipGraphExecMemcpyNodeSetParams1D(
        to: Address, from: Address, bytes: usize, kind: hipMemcpyKind
    ) => copy_bytes(to, from, bytes, kind);
    hipGraphAddMemcpyNodeToSymbol, hipGraphMemcpyNodeSetParamsToSymbol, hipGraphExecMemcpyNodeSetParamsToSymbol(
        symbol: Address, from: Address, bytes: usize, offset: usize, kind: hipMemcpyKind
    ) => copy_to_symbol(symbol, from, bytes, offset, kind);
    hipGraphAddMemcpyNodeFromSymbol, hipGraphMemcpyNodeSetParamsFromSymbol, hipGraphExecMemcpyNodeSetParamsFromSymbol(
        to: Address, symbol: Address, bytes: usize, offset: usize, kind: hipMemcpyKind
    ) => copy_from_symbol(to, symbol, bytes, offset, kind);
    hipGraphAddMemsetNode, hipGraphMemsetNodeSetParams, hipGraphExecMemsetNodeSetParams(
        given: &hipMemsetParams
    ) => memset(given);
    hipGraphAddHostNode, hipGraphHostNodeSetParams, hipGraphExecHostNodeSetParams(
        given: &hipHostNodeParams
    ) => Work::host_function(*given);
    hipGraphAddEventRecordNode, hipGraphEventRecordNodeSetEvent, hipGraphExecEventRecordNodeSetEvent(
        event: hipEvent_t
    ) => live(event).map(Work::Record);
    hipGraphAddEventWaitNode, hipGraphEventWaitNodeSetEvent, hipGraphExecEventWaitNodeSetEvent(
        event: hipEvent_t
    ) => live(event).map(Work::Wait);
}

fn kernel(given: &hipKernelNodeParams) -> Result<Work> {
    let (sizes, shared_bytes) = ([given.gridDim, given.blockDim], given.sharedMemBytes as usize);
    Named::find(given.func as Address)?.call(Device::current()?, sizes, shared_bytes, given.arguments().map(Some))
}

fn memset(given: &hipMemsetParams) -> Result<Work> {
    let hipMemsetParams { dst, pitch, width, height, value, .. } = *given;
    let element = given.elementSize as usize;
    valid(matches!(element, 1 | 2 | 4) && height > 0)?;
    let to = Side::pitched(dst as Address, if height == 1 { 0 } else { pitch }, height);
    let mut work = fill(to, rows(width.saturating_mul(element), height), value.into(), element)?;
    if let Work::Fill(_, described) = &mut work {
        described.0 = *given;
    }
    Ok(work)
}

fn live(event: hipEvent_t) -> Result<usize> {
    valid(EVENTS.get(event as usize).is_ok()).map(|()| event as usize)
}

pub fn hipGraphAddEmptyNode(handle: Handle, graph: Arc<Graph>, after: After, count: usize) -> Result {
    add(handle, &graph, after, count, || Ok(Work::Empty))
}

pub fn hipGraphAddChildGraphNode(
    handle: Handle,
    graph: Arc<Graph>,
    after: After,
    count: usize,
    child: Arc<Graph>,
) -> Result {
    add(handle, &graph, after, count, || Ok(Work::Child(Child::copy_of(&child))))
}

pub fn hipGraphAddMemAllocNode(
    handle: Handle,
    graph: Arc<Graph>,
    after: After,
    count: usize,
    parameters: Out<hipMemAllocNodeParams>,
) -> Result {
    add(handle, &graph, after, count, || {
        let given = parameters.get();
        valid(given.bytesize > 0)?;
        let (work, address) = allocate_for_graph(device_of(&given.poolProps)?, given.bytesize)?;
        parameters.set(hipMemAllocNodeParams { dptr: address as *mut c_void, ..given }).map(|()| work)
    })
}

pub fn hipGraphAddMemFreeNode(
    handle: Handle,
    graph: Arc<Graph>,
    after: After,
    count: usize,
    address: Address,
) -> Result {
    add(handle, &graph, after, count, || free_in_graph(address))
}

/// The arguments are lent until the next such call on the node, or its end.
pub fn hipGraphKernelNodeGetParams(node: Node, out: Out<hipKernelNodeParams>) -> Result {
    let Work::Kernel { launch, function } = node.work()? else { return Err(hipErrorInvalidValue) };
    let block = launch.arguments().block().to_vec();
    let pointers = launch.kernel().info().params.iter().map(|it| block.as_ptr() as usize + it.offset as usize);
    let mut pointers: Vec<usize> = pointers.collect();
    let sizes = |[x, y, z]: [u32; 3]| dim3 { x, y, z };
    out.set(hipKernelNodeParams {
        func: function as *mut c_void,
        gridDim: sizes(launch.grid().groups().map(|count| count as u32)),
        blockDim: sizes(launch.grid().local),
        sharedMemBytes: launch.arguments().dynamic_local_bytes() as u32,
        kernelParams: pointers.as_mut_ptr().cast(),
        extra: std::ptr::null_mut(),
    })?;
    lock(&node.graph.lent_arguments).insert(node.key, (block, pointers));
    Ok(())
}

macro_rules! getters {
    ($($name:ident -> $type:ty: $pattern:pat => $value:expr;)*) => {$(
        pub fn $name(node: Node, out: Out<$type>) -> Result {
            let $pattern = node.work()? else { return Err(hipErrorInvalidValue) };
            out.set($value)
        }
    )*};
}

getters! {
    hipGraphMemcpyNodeGetParams -> hipMemcpy3DParms: Work::Copy(_, described) => described.0;
    hipGraphMemsetNodeGetParams -> hipMemsetParams: Work::Fill(_, described) => described.0;
    hipGraphHostNodeGetParams -> hipHostNodeParams: Work::Host(_, described) => described.0;
    hipGraphEventRecordNodeGetEvent -> hipEvent_t: Work::Record(event) => event as hipEvent_t;
    hipGraphEventWaitNodeGetEvent -> hipEvent_t: Work::Wait(event) => event as hipEvent_t;
    hipGraphChildGraphNodeGetGraph -> hipGraph_t: Work::Child(child) => child.handle();
}
