// The primitives of the portable module, on which all device code in these headers rests.
#pragma once

extern "C" {
__device__ __attribute__((const)) size_t __lw_local_id(int dim);
__device__ __attribute__((const)) size_t __lw_group_id(int dim);
__device__ __attribute__((const)) size_t __lw_local_size(int dim);
__device__ __attribute__((const)) size_t __lw_num_groups(int dim);
__device__ __attribute__((const)) unsigned __lw_lane();
__device__ void __lw_barrier();
__device__ unsigned __lw_active_mask();
__device__ unsigned __lw_shuffle(unsigned mask, unsigned value, unsigned lane);
__device__ unsigned __lw_ballot(unsigned mask, int vote);
__device__ void __lw_sub_group_barrier(unsigned mask);
__device__ int __lw_address_space(const void *pointer);
__device__ long __lw_clock();
__device__ size_t __lw_service(int service, size_t a, size_t b, size_t c, size_t d);
__device__ __attribute__((noreturn)) void __lw_exit();
}

namespace __lw {
enum Service { assert_failed = 1, allocate = 3, release = 4 };

template <class To, class From> __LW_BOTH constexpr To bits(From value) { return __builtin_bit_cast(To, value); }
}  // namespace __lw
