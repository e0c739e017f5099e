// HIP's older type for the format of hip_bf16.h.
#pragma once

#include <hip/hip_runtime.h>

#include <lanewise/short_float.h>

struct __LW_MAY_ALIAS hip_bfloat16 : __lw::ShortOperators<hip_bfloat16> {
    enum truncate_t { truncate };
    uint16_t data;

    __LW_SHORT_MEMBERS(hip_bfloat16)
    __LW_BOTH hip_bfloat16(float x) : data(__lw::to_bfloat(x)) {}
    __LW_BOTH hip_bfloat16(float x, truncate_t) : hip_bfloat16(x) {
        data -= __builtin_fabsf(*this) > __builtin_fabsf(x);
    }
    __LW_BOTH operator float() const { return __lw::from_bfloat(data); }
    static __LW_BOTH hip_bfloat16 round_to_bfloat16(float x) { return x; }
    static __LW_BOTH hip_bfloat16 round_to_bfloat16(float x, truncate_t) { return hip_bfloat16(x, truncate); }
};
