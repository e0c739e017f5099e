//! The kinds of node. Each says once what work its parameters describe, and the calls that add one, change one in a
//! graph and change one in an instantiated graph come from that.

#![allow(unused_unsafe, reason = "the calls are generated alike, and only some kinds name memory")]

use streams::exec::SharedExec;
use streams::graph::{Child, Graph, Node};
use streams::memory::GraphMemory;
use streams::transfer::{Direction, Side, Source, Transfer, rows};

use super::copy::{copy_3d, copy_from_symbol, copy_to_symbol, describe_copy, driver_copy_3d};
use super::launch::{Named, shape, sizes};
use super::pools::device_of;
use super::prelude::*;
use super::streams::{HostCall, host_work};
use crate::ffi;

type Handle = Out<hipGraphNode_t>;
type After = In<hipGraphNode_t>;

fn add(handle: Handle, graph: &Arc<Graph>, after: After, count: usize, work: impl FnOnce() -> Result<Work>) -> Result {
    let after = graph.keys_of(&after.convert(count)?)?;
    handle.set(graph.handle_of(graph.add(work()?, after)?) as hipGraphNode_t)
}

macro_rules! nodes {
    ($($add:ident, $set:ident, $set_in_exec:ident($($parameter:ident: $type:ty),*) => $work:expr;)*) => {$(
        pub unsafe fn $add(handle: Handle, graph: Arc<Graph>, after: After, count: usize, $($parameter: $type),*)
        -> Result {
            // SAFETY: the program answers for all that a node names, whenever it runs.
            add(handle, &graph, after, count, || unsafe { $work })
        }

        pub unsafe fn $set(node: Node, $($parameter: $type),*) -> Result {
            // SAFETY: as above.
            node.set(unsafe { $work }?)
        }

        pub unsafe fn $set_in_exec(exec: SharedExec, node: Node, $($parameter: $type),*) -> Result {
            // SAFETY: as above.
            unsafe { $work }.and_then(|work| exec.lock().set(node.key, work))
        }
    )*};
}

nodes! {
    hipGraphAddKernelNode, hipGraphKernelNodeSetParams, hipGraphExecKernelNodeSetParams(
        given: &hipKernelNodeParams
    ) => kernel(given);
    hipGraphAddMemcpyNode, hipGraphMemcpyNodeSetParams, hipGraphExecMemcpyNodeSetParams(
        given: &hipMemcpy3DParms
    ) => Work::transfer(copy_3d(given)?);
    add_driver_copy, hipDrvGraphMemcpyNodeSetParams, set_driver_copy(
        given: &HIP_MEMCPY3D
    ) => Work::transfer(driver_copy_3d(given)?);
    hipGraphAddMemcpyNode1D, hipGraphMemcpyNodeSetParams1D, hipGraphExecMemcpyNodeSetParams1D(
        to: Address, from: Address, bytes: usize, kind: Direction
    ) => Work::transfer(Transfer::copy_bytes(to, from, bytes, kind));
    hipGraphAddMemcpyNodeToSymbol, hipGraphMemcpyNodeSetParamsToSymbol, hipGraphExecMemcpyNodeSetParamsToSymbol(
        symbol: Address, from: Address, bytes: usize, offset: usize, kind: Direction
    ) => Work::transfer(copy_to_symbol(symbol, from, bytes, offset, kind)?);
    hipGraphAddMemcpyNodeFromSymbol, hipGraphMemcpyNodeSetParamsFromSymbol, hipGraphExecMemcpyNodeSetParamsFromSymbol(
        to: Address, symbol: Address, bytes: usize, offset: usize, kind: Direction
    ) => Work::transfer(copy_from_symbol(to, symbol, bytes, offset, kind)?);
    hipGraphAddMemsetNode, hipGraphMemsetNodeSetParams, hipGraphExecMemsetNodeSetParams(
        given: &hipMemsetParams
    ) => memset(given);
    hipGraphAddHostNode, hipGraphHostNodeSetParams, hipGraphExecHostNodeSetParams(
        given: &hipHostNodeParams
    ) => host_work(given.fn_, given.userData as Address);
    hipGraphAddEventRecordNode, hipGraphEventRecordNodeSetEvent, hipGraphExecEventRecordNodeSetEvent(
        event: hipEvent_t
    ) => live(event).map(Work::Record);
    hipGraphAddEventWaitNode, hipGraphEventWaitNodeSetEvent, hipGraphExecEventWaitNodeSetEvent(
        event: hipEvent_t
    ) => live(event).map(Work::Wait);
}

/// The addresses say which devices take part, so the context does not matter here or in the next call.
pub unsafe fn hipDrvGraphAddMemcpyNode(
    handle: Handle,
    graph: Arc<Graph>,
    after: After,
    count: usize,
    given: &HIP_MEMCPY3D,
    _: hipCtx_t,
) -> Result {
    // SAFETY: the parameters are the program's.
    unsafe { add_driver_copy(handle, graph, after, count, given) }
}

pub unsafe fn hipDrvGraphExecMemcpyNodeSetParams(
    exec: SharedExec,
    node: Node,
    given: &HIP_MEMCPY3D,
    _: hipCtx_t,
) -> Result {
    // SAFETY: the parameters are the program's.
    unsafe { set_driver_copy(exec, node, given) }
}

unsafe fn kernel(given: &hipKernelNodeParams) -> Result<Work> {
    let (kernel, shape) =
        (Named::find(given.func as Address)?, shape(given.gridDim, given.blockDim, given.sharedMemBytes as usize));
    // SAFETY: the parameters are the program's.
    unsafe { kernel.call(Device::current()?, shape, ffi::arguments_of(given)?, false) }
}

unsafe fn memset(&hipMemsetParams { dst, pitch, width, height, value, elementSize }: &hipMemsetParams) -> Result<Work> {
    let (bytes, to) = (elementSize as usize, Side::pitched(dst as Address, pitch, height));
    valid(matches!(bytes, 1 | 2 | 4) && height > 0)?;
    let given = Transfer::fill(to, rows(width.saturating_mul(bytes), height), value.into(), bytes);
    // One row may have any pitch.
    let meant = if height == 1 { Transfer { to: Side::linear(to.start), ..given } } else { given };
    // SAFETY: the parameters are the program's.
    Ok(Work::Transfer(unsafe { meant.command() }?, given))
}

fn describe_fill(Transfer { to, from, extent }: Transfer) -> Result<hipMemsetParams> {
    let Source::Value { value, bytes } = from else { return Err(Error::InvalidValue) };
    let (dst, width, height) = (to.start as *mut c_void, extent.row_bytes / bytes, extent.rows);
    Ok(hipMemsetParams { dst, pitch: to.pitch, width, height, value: value as u32, elementSize: bytes as u32 })
}

fn live(event: hipEvent_t) -> Result<usize> {
    valid(ffi::event(event).is_ok()).map(|()| event as usize)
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
        let given = parameters.get()?;
        valid(given.bytesize > 0)?;
        let memory = GraphMemory::new(device_of(&given.poolProps)?, given.bytesize)?;
        parameters.write(hipMemAllocNodeParams { dptr: memory.address() as *mut c_void, ..given });
        Ok(Work::Allocate(memory))
    })
}

pub fn hipGraphAddMemFreeNode(
    handle: Handle,
    graph: Arc<Graph>,
    after: After,
    count: usize,
    address: Address,
) -> Result {
    add(handle, &graph, after, count, || GraphMemory::find(address).map(Work::Free))
}

/// The arguments are lent until the next such call on the node, or its end.
pub fn hipGraphKernelNodeGetParams(node: Node, out: Out<hipKernelNodeParams>) -> Result {
    let Work::Kernel(launch, function) = node.work()? else { return Err(Error::InvalidValue) };
    let block = launch.arguments().block().to_vec();
    let pointers = launch.kernel().info().params.iter().map(|it| block.as_ptr() as usize + it.offset as usize);
    let mut pointers: Vec<usize> = pointers.collect();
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
            let $pattern = node.work()? else { return Err(Error::InvalidValue) };
            out.set($value)
        }
    )*};
}

getters! {
    hipGraphMemcpyNodeGetParams -> hipMemcpy3DParms: Work::Transfer(_, it) => describe_copy(it)?;
    hipGraphMemsetNodeGetParams -> hipMemsetParams: Work::Transfer(_, it) => describe_fill(it)?;
    hipGraphHostNodeGetParams -> hipHostNodeParams: Work::Host(_, call) => {
        let call = call.as_ref().and_then(|call| call.downcast_ref::<HostCall>());
        call.map_or_else(Default::default, |it| hipHostNodeParams { fn_: Some(it.function), userData: it.data as _ })
    };
    hipGraphEventRecordNodeGetEvent -> hipEvent_t: Work::Record(event) => event as hipEvent_t;
    hipGraphEventWaitNodeGetEvent -> hipEvent_t: Work::Wait(event) => event as hipEvent_t;
    hipGraphChildGraphNodeGetGraph -> hipGraph_t: Work::Child(child) => child.handle() as hipGraph_t;
}
