// Cooperative groups: the grid, the block, tiles of a warp, and the lanes of a warp that are active together.
#pragma once

#include <lanewise/atomics.h>
#include <lanewise/bit_intrinsics.h>
#include <lanewise/coordinates.h>
#include <lanewise/warp.h>

namespace __lw {
__LW_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__LW_DEVICE unsigned block_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__LW_DEVICE unsigned grid_blocks() { return gridDim.x * gridDim.y * gridDim.z; }
__LW_DEVICE unsigned grid_rank() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }

// One count serves a whole module, since a device runs one cooperative launch at a time. A template, so that only
// modules that synchronise a grid have it.
template <class> __device__ unsigned grid_arrivals;

// The arrivals of one round add up to 2^31, so the last of them flips the top bit and leaves the rest zero.
template <class Unused = void> __LW_DEVICE void grid_barrier() {
    __syncthreads();
    if (block_rank() == 0) {
        unsigned *count = &grid_arrivals<Unused>, share = grid_rank() ? 1 : 0x80000001 - grid_blocks();
        unsigned before = __atomic_fetch_add(count, share, __ATOMIC_ACQ_REL);
        while (int(__atomic_load_n(count, __ATOMIC_ACQUIRE) ^ before) >= 0) {}
    }
    __syncthreads();
}

// What tiles of several warps share. Each size of tile has counts of its own, since one may be part of another.
struct tile_memory {
    unsigned arrivals[32];
    unsigned long long values[32][4];
};
template <class> __LW_DEVICE tile_memory &tile_scratch() {
    __shared__ tile_memory memory;
    return memory;
}
}  // namespace __lw

namespace cooperative_groups {

/// Any group. Its kind is known after inlining, and the code for the other kinds falls away.
class thread_group {
public:
    __LW_DEVICE unsigned size() const { return threads; }
    __LW_DEVICE unsigned num_threads() const { return threads; }
    __LW_DEVICE unsigned thread_rank() const { return rank; }
    __LW_DEVICE bool is_valid() const { return true; }
    template <class Unused = void> __LW_DEVICE void sync() const {
        if (kind == Grid) __lw::grid_barrier<Unused>();
        else if (kind == Block) __syncthreads();
        else if (kind == Warps) sync_warps<Unused>(threads);
        else __lw_sub_group_barrier(lanes);
    }

protected:
    enum Kind { Grid, Block, Warps, Lanes } kind;
    unsigned threads, rank, lanes;

    __LW_DEVICE thread_group(Kind kind, unsigned threads, unsigned rank, unsigned lanes = ~0u)
        : kind(kind), threads(threads), rank(rank), lanes(lanes) {}
    friend class coalesced_group;

    // Counts as `grid_barrier` does.
    template <class Unused> static __LW_DEVICE void sync_warps(unsigned size) {
        unsigned *count = &__lw::tile_scratch<Unused>().arrivals[(1024 + __lw::block_rank()) / size];
        unsigned rank = __lw::block_rank() % size, share = rank ? 1 : 0x80000001 - size / 32;
        __lw_sub_group_barrier(~0u);
        if (rank % 32 == 0) {
            unsigned before = __atomic_fetch_add(count, share, __ATOMIC_ACQ_REL);
            while (int(__atomic_load_n(count, __ATOMIC_ACQUIRE) ^ before) >= 0) {}
        }
        __lw_sub_group_barrier(~0u);
    }
};

class grid_group : public thread_group {
public:
    __LW_DEVICE grid_group()
        : thread_group(Grid, __lw::grid_blocks() * __lw::block_size(),
                       __lw::grid_rank() * __lw::block_size() + __lw::block_rank()) {}
    template <class Unused = void> __LW_DEVICE void sync() const { __lw::grid_barrier<Unused>(); }
    static __LW_DEVICE unsigned block_rank() { return __lw::grid_rank(); }
    static __LW_DEVICE unsigned num_blocks() { return __lw::grid_blocks(); }
    static __LW_DEVICE dim3 block_index() { return blockIdx; }
    static __LW_DEVICE dim3 group_dim() { return gridDim; }
};

class thread_block : public thread_group {
public:
    __LW_DEVICE thread_block() : thread_group(Block, __lw::block_size(), __lw::block_rank()) {}
    static __LW_DEVICE void sync() { __syncthreads(); }
    static __LW_DEVICE unsigned size() { return __lw::block_size(); }
    static __LW_DEVICE unsigned thread_rank() { return __lw::block_rank(); }
    static __LW_DEVICE dim3 group_index() { return blockIdx; }
    static __LW_DEVICE dim3 thread_index() { return threadIdx; }
    static __LW_DEVICE dim3 group_dim() { return blockDim; }
    static __LW_DEVICE dim3 dim_threads() { return blockDim; }
};

/// Some lanes of one warp, ranked in their order. Masks that its members take and return have a bit for each rank.
class coalesced_group : public thread_group {
public:
    __LW_DEVICE explicit coalesced_group(unsigned lanes, unsigned index = 0, unsigned count = 1)
        : thread_group(Lanes, __popc(lanes), __popc(lanes & __lanemask_lt()), lanes), index(index), count(count) {}

    /// The `size` consecutive members of `parent` among which this thread is.
    __LW_DEVICE coalesced_group(const thread_group &parent, unsigned size)
        : coalesced_group(parent.kind == Lanes ? slice(parent.lanes, parent.rank / size * size, size)
                                               : slice(present(), __lw_lane() / size * size, size),
                          parent.rank / size, (parent.threads + size - 1) / size) {}

    __LW_DEVICE unsigned meta_group_rank() const { return index; }
    __LW_DEVICE unsigned meta_group_size() const { return count; }
    __LW_DEVICE void sync() const { __lw_sub_group_barrier(lanes); }

    template <class _Tp> __LW_DEVICE _Tp shfl(_Tp value, int from) const {
        return __lw::shuffle(lanes, value, __fns(lanes, 0, from % threads + 1));
    }
    template <class _Tp> __LW_DEVICE _Tp shfl_up(_Tp value, unsigned by) const {
        return shfl(value, by > rank ? rank : rank - by);
    }
    template <class _Tp> __LW_DEVICE _Tp shfl_down(_Tp value, unsigned by) const {
        return shfl(value, by >= threads - rank ? rank : rank + by);
    }
    __LW_DEVICE int any(int vote) const { return __any_sync(lanes, vote); }
    __LW_DEVICE int all(int vote) const { return __all_sync(lanes, vote); }
    __LW_DEVICE __lw_mask ballot(int vote) const { return by_rank(__lw_ballot(lanes, vote)); }
    template <class _Tp> __LW_DEVICE __lw_mask match_any(_Tp value) const {
        return by_rank(__lw::match(lanes, value));
    }
    template <class _Tp> __LW_DEVICE __lw_mask match_all(_Tp value, int &all) const {
        return by_rank(__match_all_sync(lanes, value, &all));
    }

    friend __LW_DEVICE coalesced_group binary_partition(const coalesced_group &parent, bool side) {
        unsigned chosen = __lw_ballot(parent.lanes, side);
        return coalesced_group(side ? chosen : parent.lanes & ~chosen, side, 2);
    }
    template <class _Tp> friend __LW_DEVICE coalesced_group labeled_partition(const coalesced_group &parent, _Tp label) {
        return coalesced_group(__lw::match(parent.lanes, label));
    }

protected:
    unsigned index, count;

    static __LW_DEVICE unsigned lowest(unsigned count) { return count >= 32 ? ~0u : (1u << count) - 1; }
    // The lanes that this warp has: the last of a block may be short.
    static __LW_DEVICE unsigned present() { return lowest(__lw::block_size() - __lw::block_rank() / 32 * 32); }
    static __LW_DEVICE unsigned slice(unsigned lanes, unsigned first, unsigned size) {
        return lanes & lowest(__fns(lanes, 0, first + size + 1)) & ~lowest(__fns(lanes, 0, first + 1));
    }
    __LW_DEVICE unsigned by_rank(unsigned mask) const {
        unsigned packed = 0;
        for (unsigned lane = 0; lane < 32; lane++) packed |= (mask >> lane & 1) << __popc(lanes & lowest(lane));
        return packed;
    }
};

/// `Size` consecutive lanes of a warp. Its members replace the general ones with shifts and masks.
template <unsigned Size, class Parent = void, bool = (Size > 32)> class thread_block_tile : public coalesced_group {
    static_assert(Size && !(Size & (Size - 1)), "a tile's size is a power of two");
    static __LW_DEVICE unsigned first() { return __lw_lane() & -Size; }

public:
    __LW_DEVICE thread_block_tile(unsigned rank, unsigned threads)
        : coalesced_group(lowest(Size) << first(), rank / Size, (threads + Size - 1) / Size) {}
    template <class Other>
    __LW_DEVICE thread_block_tile(const thread_block_tile<Size, Other> &other) : coalesced_group(other) {}

    static __LW_DEVICE constexpr unsigned size() { return Size; }
    static __LW_DEVICE constexpr unsigned num_threads() { return Size; }
    static __LW_DEVICE unsigned thread_rank() { return __lw_lane() % Size; }

    template <class _Tp> __LW_DEVICE _Tp shfl(_Tp value, int from) const { return __shfl_sync(lanes, value, from, Size); }
    template <class _Tp> __LW_DEVICE _Tp shfl_up(_Tp value, unsigned by) const {
        return __shfl_up_sync(lanes, value, by, Size);
    }
    template <class _Tp> __LW_DEVICE _Tp shfl_down(_Tp value, unsigned by) const {
        return __shfl_down_sync(lanes, value, by, Size);
    }
    template <class _Tp> __LW_DEVICE _Tp shfl_xor(_Tp value, unsigned flip) const {
        return __shfl_xor_sync(lanes, value, flip, Size);
    }
    __LW_DEVICE __lw_mask ballot(int vote) const { return __lw_ballot(lanes, vote) >> first(); }
};

/// `Size` consecutive threads in several warps, which pass values of up to 32 bytes through shared memory.
template <unsigned Size, class Parent> class thread_block_tile<Size, Parent, true> : public thread_group {
    static_assert(Size <= 1024 && !(Size & (Size - 1)), "a tile's size is a power of two, at most 1024");
    template <unsigned, class, bool> friend class thread_block_tile;
    unsigned index, count;

public:
    __LW_DEVICE thread_block_tile(unsigned rank, unsigned threads)
        : thread_group(Warps, Size, rank % Size), index(rank / Size), count(threads / Size) {}
    template <class Other>
    __LW_DEVICE thread_block_tile(const thread_block_tile<Size, Other> &other)
        : thread_group(other), index(other.index), count(other.count) {}

    static __LW_DEVICE constexpr unsigned size() { return Size; }
    static __LW_DEVICE constexpr unsigned num_threads() { return Size; }
    __LW_DEVICE unsigned meta_group_rank() const { return index; }
    __LW_DEVICE unsigned meta_group_size() const { return count; }
    __LW_DEVICE void sync() const { sync_warps<void>(Size); }

    /// Each warp offers the `value` of its lane `from`. Returns those of its warps `first` up to `end`, combined.
    template <class _Tp, class Combine>
    __LW_DEVICE _Tp __across_warps(_Tp value, unsigned from, unsigned first, unsigned end, Combine combine) const {
        auto values = __lw::tile_scratch<void>().values + __lw::block_rank() / Size * (Size / 32);
        static_assert(sizeof(_Tp) <= sizeof *values, "a tile of several warps passes at most 32 bytes");
        if (rank % 32 == from) __builtin_memcpy(values[rank / 32], &value, sizeof value);
        sync();
        for (unsigned warp = first; warp < end; warp++) {
            _Tp other = value;
            __builtin_memcpy(&other, values[warp], sizeof other);
            value = warp == first ? other : combine(value, other);
        }
        sync();
        return value;
    }
    template <class _Tp> __LW_DEVICE _Tp shfl(_Tp value, unsigned from) const {
        return __across_warps(value, from % 32, from % Size / 32, from % Size / 32 + 1, [](_Tp, _Tp it) { return it; });
    }
    __LW_DEVICE int any(int vote) const {
        return __across_warps(__any_sync(~0u, vote), 0, 0, Size / 32, [](int a, int b) { return a | b; });
    }
    __LW_DEVICE int all(int vote) const { return !any(!vote); }
};

/// Tiles have shared memory of their own, so this is only a name.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};
template <unsigned Size> __LW_DEVICE thread_block this_thread_block(block_tile_memory<Size> &) { return {}; }

__LW_DEVICE grid_group this_grid() { return grid_group(); }
__LW_DEVICE thread_block this_thread_block() { return thread_block(); }
__LW_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__lw_active_mask()); }
__LW_DEVICE thread_block_tile<1> this_thread() { return {__lw::block_rank(), __lw::block_size()}; }

template <unsigned Size, class Parent>
__LW_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    // Shared memory starts with any contents. The first thread of each tile clears its count, then all meet.
    if constexpr (Size > 32) {
        parent.sync();
        if (parent.thread_rank() % Size == 0) __lw::tile_scratch<void>().arrivals[(1024 + __lw::block_rank()) / Size] = 0;
        parent.sync();
    }
    return {parent.thread_rank(), parent.size()};
}
__LW_DEVICE coalesced_group tiled_partition(const thread_group &parent, unsigned size) { return {parent, size}; }
__LW_DEVICE coalesced_group binary_partition(const coalesced_group &parent, bool side);
template <class _Tp> __LW_DEVICE coalesced_group labeled_partition(const coalesced_group &parent, _Tp label);

template <class Group> __LW_DEVICE void sync(const Group &group) { group.sync(); }
template <class Group> __LW_DEVICE unsigned group_size(const Group &group) { return group.size(); }
template <class Group> __LW_DEVICE unsigned thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> __LW_DEVICE bool is_valid(const Group &group) { return group.is_valid(); }

}  // namespace cooperative_groups
