//! The driver's graph nodes, whose parameters differ from the runtime's.

use std::ptr::null_mut;

use super::memory::deep_copy;
use super::prelude::*;

type Node = *mut CUgraphNode;
type After = *const CUgraphNode;
type Kernel = *const CUDA_KERNEL_NODE_PARAMS;

/// # Safety
/// `given` must be null or lead to the first version of the struct, or to the second if its `func` is null.
unsafe fn kernel_of(given: Kernel) -> streams::Result<hips::hipKernelNodeParams> {
    valid(!given.is_null())?;
    // SAFETY: the caller's promise. No reference to the whole is made, since it may be the shorter version.
    unsafe {
        Ok(hips::hipKernelNodeParams {
            func: if (*given).func.is_null() { (*given).kern.cast() } else { (*given).func.cast() },
            gridDim: hips::dim3 { x: (*given).gridDimX, y: (*given).gridDimY, z: (*given).gridDimZ },
            blockDim: hips::dim3 { x: (*given).blockDimX, y: (*given).blockDimY, z: (*given).blockDimZ },
            sharedMemBytes: (*given).sharedMemBytes,
            kernelParams: (*given).kernelParams,
            extra: (*given).extra,
        })
    }
}

pub unsafe fn cuGraphAddKernelNode(node: Node, graph: CUgraph, after: After, count: usize, given: Kernel) -> Result {
    // SAFETY: the arguments are the program's.
    unsafe { calls::hipGraphAddKernelNode(node.cast(), graph.cast(), after.cast(), count, &kernel_of(given)?) }
}

pub unsafe fn cuGraphKernelNodeSetParams(node: CUgraphNode, given: Kernel) -> Result {
    // SAFETY: the arguments are the program's.
    unsafe { calls::hipGraphKernelNodeSetParams(node.cast(), &kernel_of(given)?) }
}

pub unsafe fn cuGraphExecKernelNodeSetParams(exec: CUgraphExec, node: CUgraphNode, given: Kernel) -> Result {
    // SAFETY: the arguments are the program's.
    unsafe { calls::hipGraphExecKernelNodeSetParams(exec.cast(), node.cast(), &kernel_of(given)?) }
}

pub unsafe fn cuGraphAddMemcpyNode(
    node: Node,
    graph: CUgraph,
    after: After,
    count: usize,
    given: &CUDA_MEMCPY3D,
    _: CUcontext,
) -> Result {
    // SAFETY: the arguments are the program's.
    unsafe {
        calls::hipDrvGraphAddMemcpyNode(node.cast(), graph.cast(), after.cast(), count, &deep_copy(given), null_mut())
    }
}

pub unsafe fn cuGraphMemcpyNodeSetParams(node: CUgraphNode, given: &CUDA_MEMCPY3D) -> Result {
    // SAFETY: the arguments are the program's.
    unsafe { calls::hipDrvGraphMemcpyNodeSetParams(node.cast(), &deep_copy(given)) }
}

pub unsafe fn cuGraphExecMemcpyNodeSetParams(
    exec: CUgraphExec,
    node: CUgraphNode,
    given: &CUDA_MEMCPY3D,
    _: CUcontext,
) -> Result {
    // SAFETY: the arguments are the program's.
    unsafe { calls::hipDrvGraphExecMemcpyNodeSetParams(exec.cast(), node.cast(), &deep_copy(given), null_mut()) }
}

pub unsafe fn cuGraphAddMemsetNode(
    node: Node,
    graph: CUgraph,
    after: After,
    count: usize,
    &CUDA_MEMSET_NODE_PARAMS { dst, pitch, value, elementSize, width, height }: &CUDA_MEMSET_NODE_PARAMS,
    _: CUcontext,
) -> Result {
    let given = hips::hipMemsetParams { dst: dst as _, pitch, value, elementSize, width, height };
    // SAFETY: the arguments are the program's.
    unsafe { calls::hipGraphAddMemsetNode(node.cast(), graph.cast(), after.cast(), count, &given) }
}
