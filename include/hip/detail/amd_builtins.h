// The built-ins of AMD's compiler that programs use under `__HIP_PLATFORM_AMD__` and that have a meaning anywhere.
#pragma once

#define __builtin_amdgcn_s_sleep(cycles) ((void)0)
#define __builtin_amdgcn_s_barrier() __syncthreads()
#define __builtin_amdgcn_wave_barrier() __lw_sub_group_barrier(__lw_active_mask())
#define __builtin_amdgcn_fence(order, ...) __atomic_thread_fence(order)
#define __builtin_amdgcn_wavefrontsize() 32u
#define __builtin_amdgcn_readlane(value, lane) __shfl(value, lane)
#define __builtin_amdgcn_readfirstlane(value) __shfl(value, __builtin_ctz(__lw_active_mask()))
#define __builtin_amdgcn_ds_bpermute(byte, value) __shfl(int(value), (byte) >> 2)
#define __builtin_amdgcn_rcpf(x) __frcp_rn(x)
#define __builtin_amdgcn_rsqf(x) rsqrtf(x)
#define __builtin_amdgcn_exp2f(x) exp2f(x)
#define __builtin_amdgcn_logf(x) __log2f(x)
