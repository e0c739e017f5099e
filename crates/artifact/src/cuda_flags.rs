//! What `nvcc` and NVRTC add to [`hip_flags`](crate::hip_flags).
//!
//! clang reads CUDA in its HIP mode, under CUDA's macros: the grammar is the same, and only that mode has `__managed__`
//! and relocatable code that needs no tool of NVIDIA's. The device's target is `nvptx64`, for PTX's constraints and
//! `__int128`, and the compiler then retargets the module.

/// The release of CUDA whose interface this follows.
pub const VERSION: [u32; 2] = [12, 8];

/// For both passes, before the user's options. clang's driver and `-cc1` spell these alike.
pub const LANGUAGE: &[&str] = &[
    "-U__HIP__",
    "-U__HIPCC__",
    "-U__HIP_DEVICE_COMPILE__",
    "-D__CUDA__",
    "-D__CUDACC__",
    "-D__CUDACC_VER_MAJOR__=12",
    "-D__CUDACC_VER_MINOR__=8",
    "-D__CUDACC_VER_BUILD__=0",
    "-D__CUDA_ARCH_LIST__=800",
    // Kernels cannot launch kernels, which Thrust and CUB would prepare for in relocatable code.
    "-DCUB_DISABLE_CDP",
    // nvcc lets these pass.
    "-fgpu-defer-diag",
    "-Wno-c++11-narrowing",
    "-Wno-deprecated-attributes",
    "-Wno-deprecated-literal-operator",
    "-Wno-register",
    "-Wno-reserved-user-defined-literal",
];

/// For `clang -cc1`, after HIP's.
pub const DEVICE: &[&str] = &["-triple=nvptx64-nvidia-cuda", "-target-cpu", "sm_80", "-mno-constructor-aliases"];

/// For both passes over a HIP source that includes Thrust or hipCUB.
pub const FOR_CCCL_IN_HIP: &[&str] =
    &["-fgpu-defer-diag", "-D__syncthreads=__lw_syncthreads", "-include", "hip/cccl/prelude.h"];
