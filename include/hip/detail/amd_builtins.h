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

namespace __lw {
__LW_DEVICE long long dot4(bool is_signed_a, unsigned a, bool is_signed_b, unsigned b, long long sum) {
    auto part = [](bool is_signed, unsigned byte) { return is_signed ? int((signed char)byte) : int(byte & 255); };
    int products = 0;
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8) products += part(is_signed_a, a >> shift) * part(is_signed_b, b >> shift);
    return sum + products;
}
template <class _Tp> __LW_DEVICE _Tp clamped(bool clamps, long long n, long long least, long long most) {
    return _Tp(clamps && n < least ? least : clamps && n > most ? most : n);
}
}  // namespace __lw
#define __builtin_amdgcn_sudot4(is_signed_a, a, is_signed_b, b, sum, clamps) \
    __lw::clamped<int>(clamps, __lw::dot4(is_signed_a, a, is_signed_b, b, int(sum)), -0x80000000ll, 0x7fffffff)
#define __builtin_amdgcn_sdot4(a, b, sum, clamps) __builtin_amdgcn_sudot4(true, a, true, b, sum, clamps)
#define __builtin_amdgcn_udot4(a, b, sum, clamps) \
    __lw::clamped<unsigned>(clamps, __lw::dot4(false, a, false, b, unsigned(sum)), 0, 0xffffffff)
