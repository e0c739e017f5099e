// Progress and lock-step within a block.
#include <hip/hip_cooperative_groups.h>

#include <cassert>

#include "check.h"

constexpr unsigned long long ALL = 0xffffffff;

void plain_shared_memory_is_in_step() {
    on_device(96, [] __device__(int t) {
        __shared__ int s[96];
        s[t] = 1;
        for (int d = 1; d < int(blockDim.x) / 3; d *= 2) {
            int below = t % 32 >= d ? s[t - d] : 0;
            __builtin_amdgcn_wave_barrier();
            assert(__builtin_amdgcn_sdot4(0xff020304, 0x05fe0101, 1, false) == -1 && __builtin_amdgcn_udot4(~0u, 2, ~0u, true) == ~0u);
            s[t] += below;
        }
        assert(s[t] == t % 32 + 1);
    });
}

// To one thread these places are all apart, so a compiler could keep its own in a register.
void stores_are_seen_at_constant_distances() {
    on_device(32, [] __device__(int t) {
        __shared__ int s[48], r[33];
        s[t] = 1;
        if (t < 16) s[t + 32] = 0;
#pragma unroll
        for (int d = 1; d < 32; d *= 2) s[t] += s[t + d];
        assert(s[t] == 32 - t);
        r[t] = t;
        if (t == 0) r[32] = 32;
        for (int turn = 0; turn < int(blockDim.x) / 8; turn++) r[t] = r[t + 1];
        assert(r[t] == min(t + 4, 32));
    });
}

// Each thread works in cells of its own, until it reads a neighbour's or shares them with the next row.
template <int READS> __global__ void in_cells(int *out, int turns) {
    __shared__ int s[2][128];
    const int t = threadIdx.x;
    s[0][t] = t, s[1][t] = 0;
    for (int turn = 0; turn < turns; turn++) s[1][t] += s[0][t], s[0][t] += 1;
    out[threadIdx.y * blockDim.x + t] = s[1][t ^ READS];
}

void cells_of_their_own_need_no_step() {
    int *out = managed(128);
    auto holds = [&](int count, auto thread) {
        HIP(hipDeviceSynchronize());
        for (int i = 0; i < count; i++) CHECK(out[i] == 5 * thread(i) + 10);
    };
    in_cells<0><<<1, 128>>>(out, 5), holds(128, [](int i) { return i; });
    in_cells<31><<<1, 128>>>(out, 5), holds(128, [](int i) { return i ^ 31; });
    in_cells<0><<<1, dim3(16, 2)>>>(out, 5), holds(32, [](int i) { return i % 16; });
}

void a_warp_stays_together_after_some_of_it_has_waited() {
    on_device(64, [] __device__(int t) {
        __shared__ int s[64];
        __shared__ volatile int ready;
        if (t == 0) ready = 0;
        __syncthreads();
        if (t == 63) ready = 5;
        int seen = 0;
        if (t == 3)
            while (!(seen = ready)) {}
        s[t] = seen;
        if (t < 32) assert(s[blockDim.x - 61] == 5 && __shfl(seen, 3) == 5 && __ballot(seen) == 8);
    });
}

void sync_operations_meet_from_different_branches() {
    on_device(48, [] __device__(int t) {
        __shared__ volatile int s[48];
        unsigned mask = t < 32 ? ALL : 0xffff, votes;
        if (t % 2) {
            s[t] = t;
            __syncwarp(mask);
            votes = __ballot_sync(mask, 1);
            assert(__shfl_xor_sync(mask, 3.0 * t, 1) == 5.0 * (t - 1));
        } else {
            __syncwarp(mask);
            assert(s[t + 1] == t + 1);
            votes = __ballot_sync(mask, 0);
            assert(__shfl_xor_sync(mask, 5.0 * t, 1) == 3.0 * (t + 1));
        }
        assert(votes == (0xaaaaaaaa & mask));
    });
}

void a_lock_may_stand_beside_a_shuffle() {
    int *words = managed(2);
    on_device(64, [=] __device__(int t) {
        for (int turn = 0; turn < 3; turn++) {
            int mine = __shfl_xor(t, 1);
            while (atomicCAS(words, 0, 1)) {}
            ((volatile int *)words)[1] += mine;
            __threadfence();
            atomicExch(words, 0);
        }
    });
    CHECK(words[1] == 3 * 63 * 32);
}

void one_lane_may_take_a_lock_for_its_warp() {
    int *words = managed(2 + 256);
    on_device(256, [=] __device__(int t) {
        int turn = -1;
        if (t % 32 == 0) {
            while (atomicCAS(words, 0, 1)) {}
            turn = atomicAdd(words + 1, 1);
        }
        words[2 + t] = __shfl(turn, 0);
        if (t % 32 == 0) atomicExch(words, 0);
    });
    for (int t = 0; t < 256; t++) CHECK(words[2 + t] >= 0 && words[2 + t] == words[2 + t / 32 * 32]);
}

// Each block waits for the one before it, as a single-pass scan does.
__global__ void look_back(volatile int *totals) {
    int before = 0;
    if (blockIdx.x > 0 && threadIdx.x == 0)
        while (!(before = totals[blockIdx.x - 1])) {}
    before = __shfl(before, 0);
    if (threadIdx.x == 31) totals[blockIdx.x] = before + 1;
}

void a_block_may_wait_for_an_earlier_one() {
    int *totals = managed(500);
    look_back<<<500, 64>>>(totals);
    HIP(hipDeviceSynchronize());
    CHECK(totals[499] == 500);
}

__global__ void fail_before_meeting() {
    assert(blockIdx.x != 0 || threadIdx.x != 0);
    cooperative_groups::this_grid().sync();
}

// Last, since the error stays.
void a_failure_ends_the_waits_for_it() {
    int units;
    HIP(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
    HIP(hipLaunchCooperativeKernel((void *)fail_before_meeting, units, 64, nullptr, 0, nullptr));
    CHECK(hipDeviceSynchronize() == hipErrorAssert);
}

int main() {
    plain_shared_memory_is_in_step();
    stores_are_seen_at_constant_distances();
    cells_of_their_own_need_no_step();
    a_warp_stays_together_after_some_of_it_has_waited();
    sync_operations_meet_from_different_branches();
    a_lock_may_stand_beside_a_shuffle();
    one_lane_may_take_a_lock_for_its_warp();
    a_block_may_wait_for_an_earlier_one();
    a_failure_ends_the_waits_for_it();
}
