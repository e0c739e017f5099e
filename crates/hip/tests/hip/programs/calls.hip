// Threads wait for each other, and meet, in functions that are recursive or are called through pointers.
#include "check.h"

struct Turn {
    __device__ virtual void await(volatile int *turn, int own) { while (*turn != own) {} }
    __device__ virtual bool has_come(volatile int *turn, int own) { return *turn == own; }
    __device__ virtual void pass(volatile int *turn) { *turn = *turn - 1; }
    __device__ virtual int sum(int value) { return value; }
};

struct BlockSum : Turn {
    __device__ int sum(int value) override {
        __shared__ int warps[2];
        for (int distance = 16; distance; distance /= 2) value += __shfl_xor(value, distance);
        warps[threadIdx.x / 32] = value;
        __syncthreads();
        return warps[0] + warps[1];
    }
};

// The last warp goes first, so each waits for a later one.
void through_pointers(int kind) {
    int *order = managed();
    on_device(96, [=] __device__(int id) {
        __shared__ int turn;
        Turn plain;
        BlockSum other;
        Turn *object = kind == 2 ? &other : &plain;
        turn = 2;
        __syncthreads();
        if (id % 32) return;
        if (kind) object->await(&turn, id / 32);
        else while (!object->has_come(&turn, id / 32)) {}
        atomicExch(order, atomicAdd(order, 0) * 10 + id / 32 + 1);
        __threadfence();
        object->pass(&turn);
    });
    CHECK(*order == 321);
    on_device(64, [=] __device__(int id) {
        Turn plain;
        BlockSum other;
        assert((kind == 2 ? &other : &plain)->sum(id) == (kind == 2 ? 2016 : id));
    });
}

struct Path {
    double length;
    int steps[5];
};

__device__ int descend(int depth, Path path, volatile int *turn, int *outer);

__device__ int relay(int depth, Path path, volatile int *turn, int *outer) {
    int total = 0;
    for (int side = 0; side < 2; side++) total += descend(depth - 1, path, side ? nullptr : turn, outer);
    return total;
}

// Counts the leaves of a tree, in the first of which it waits for the next warp.
__device__ int descend(int depth, Path path, volatile int *turn, int *outer) {
    int leaves = 0;
    path.length += 0.5, path.steps[depth % 5]++;
    if (depth > 0) {
        int total = relay(depth, path, turn, &leaves);
        *outer += leaves;
        return total;
    }
    if (turn) {
        while (*turn != int(threadIdx.x / 32)) {}
        *turn = *turn - 1;
    }
    ++*outer;
    return int(2 * path.length) * path.steps[0];
}

__device__ int fold(int *values, int count) {
    if (count == 1) return values[0];
    if (int(threadIdx.x) < count / 2) values[threadIdx.x] += values[threadIdx.x + count / 2];
    __syncthreads();
    int total = fold(values, count / 2);
    __syncthreads();
    return total + 1;
}

__device__ int butterfly(int value, int distance) {
    if (!distance) return value;
    value = butterfly(value, distance / 2);
    return value + __shfl_xor_sync(0xffffffffull, value, distance);
}

// The kernel alone would be faster with another layout for these.
__shared__ int4 nodes[64];
__shared__ int rows[64][5];

__device__ int tree_sum(int node) {
    return node >= 64 ? 0 : 3 * (tree_sum(2 * node + 1) + tree_sum(2 * node + 2)) % 1000 + nodes[node].y + rows[node][2];
}

int expected_sum(int node) {
    return node >= 64 ? 0 : 3 * (expected_sum(2 * node + 1) + expected_sum(2 * node + 2)) % 1000 + 4 * node + 2;
}

__global__ void share_with_a_recursive_function(int *sums) {
    int id = threadIdx.x;
    nodes[id].x = id, nodes[id].y = 3 * id, nodes[id].z = nodes[id].w = -1;
    for (int column = 0; column < 5; column++) rows[id][column] = id + column;
    __syncthreads();
    sums[id] = tree_sum(id);
}

int main() {
    int *sums = managed(64);
    share_with_a_recursive_function<<<1, 64>>>(sums);
    HIP(hipDeviceSynchronize());
    for (int id = 0; id < 64; id++) CHECK(sums[id] == expected_sum(id));
    for (int kind = 0; kind < 3; kind++) through_pointers(kind);
    int *size = managed();
    *size = 128;
    on_device(*size, [=] __device__(int id) {
        __shared__ int turn, values[128];
        turn = 3, values[id] = id;
        __syncthreads();
        int leaves = 0, depth = 1 + id % 4 + id / 64;
        int total = descend(depth, Path{}, id % 32 ? nullptr : &turn, &leaves);
        assert(leaves == 1 << depth && total == leaves * (depth + 1) * (1 + depth / 5));
        assert(fold(values, *size) == 8128 + 7);
        assert(butterfly(id, *size / 8) == id / 32 * 1024 + 496);
    });
}
