// Copies that a group makes together. Each thread makes its share at once, so to wait is only to meet the others.
#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

template <class Group, class _Tp>
__LW_DEVICE void memcpy_async(const Group &group, _Tp *to, const _Tp *from, size_t bytes) {
    for (size_t i = group.thread_rank(); i < bytes / sizeof(_Tp); i += group.size()) to[i] = from[i];
    for (size_t i = bytes - bytes % sizeof(_Tp) + group.thread_rank(); i < bytes; i += group.size())
        ((char *)to)[i] = ((const char *)from)[i];
}

template <class Group, class _Tp>
__LW_DEVICE void memcpy_async(const Group &group, _Tp *to, size_t room, const _Tp *from, size_t count) {
    memcpy_async(group, to, from, sizeof(_Tp) * (room < count ? room : count));
}

template <class Group> __LW_DEVICE void wait(const Group &group) { group.sync(); }
template <unsigned Pending, class Group> __LW_DEVICE void wait_prior(const Group &group) { group.sync(); }

}  // namespace cooperative_groups
