// Where a thread is: `threadIdx` and its kin.
#pragma once

#define __LW_COORDINATE(name, Type, primitive) \
    namespace __lw { \
    struct Type { \
        __declspec(property(get = get_x)) unsigned x; \
        __declspec(property(get = get_y)) unsigned y; \
        __declspec(property(get = get_z)) unsigned z; \
        static __LW_DEVICE unsigned get_x() { return primitive(0); } \
        static __LW_DEVICE unsigned get_y() { return primitive(1); } \
        static __LW_DEVICE unsigned get_z() { return primitive(2); } \
        __LW_DEVICE operator dim3() const { return dim3(x, y, z); } \
        __LW_DEVICE operator uint3() const { return make_uint3(x, y, z); } \
    }; \
    } \
    static constexpr __lw::Type name = {};
__LW_COORDINATE(threadIdx, ThreadIndex, __lw_local_id)
__LW_COORDINATE(blockIdx, BlockIndex, __lw_group_id)
__LW_COORDINATE(blockDim, BlockSize, __lw_local_size)
__LW_COORDINATE(gridDim, GridSize, __lw_num_groups)
#undef __LW_COORDINATE

static constexpr int warpSize = 32;
