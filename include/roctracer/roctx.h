/* roctx: named ranges and marks, which `lanewise trace` shows. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
typedef uint64_t roctx_range_id_t;
void roctxMarkA(const char *name);
/* Both return the range's depth on its thread, from 0. A pop with no range to end returns -1. */
int roctxRangePushA(const char *name);
int roctxRangePop(void);
roctx_range_id_t roctxRangeStartA(const char *name);
void roctxRangeStop(roctx_range_id_t range);
#ifdef __cplusplus
}
#endif

#define roctxMark roctxMarkA
#define roctxRangePush roctxRangePushA
#define roctxRangeStart roctxRangeStartA
