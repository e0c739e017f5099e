/* HIP's runtime API. Any C or C++ compiler can read this; link with -llanewise.
 *
 * The library's entry points and types are generated from these declarations, so the two cannot disagree. */
#pragma once

#include <hip/hip_common.h>
#include <hip/hip_version.h>

#include <hip/driver_types.h>
#include <hip/hip_vector_types.h>
#include <hip/surface_types.h>
#include <hip/texture_types.h>

#include <hip/detail/errors.h>

#ifndef __HIPCC_RTC__
#include <limits.h>
#include <stdbool.h>
#include <string.h>

#if defined(HIP_API_PER_THREAD_DEFAULT_STREAM) || defined(__HIP_API_PER_THREAD_DEFAULT_STREAM__)
#include <hip/detail/per_thread.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
#include <hip/detail/device_api.h>
#include <hip/detail/stream_api.h>

#include <hip/detail/copy_api.h>
#include <hip/detail/launch_api.h>
#include <hip/detail/memory_api.h>

#include <hip/detail/graph_api.h>
#include <hip/detail/virtual_memory_api.h>
#pragma GCC visibility pop
#ifdef __cplusplus
}
#include <hip/detail/typed_api.h>
#endif

#define HIP_SYMBOL(name) name
#endif
