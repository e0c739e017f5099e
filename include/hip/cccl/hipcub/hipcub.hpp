#pragma once

#include <hip/hip_bfloat16.h>

#include <cub/cub.cuh>

#define HIPCUB_DEVICE_WARP_THREADS 32
#define HIPCUB_HOST_WARP_THREADS 32
#define HIPCUB_WARP_THREADS 32
#define HipcubDebug CubDebug

namespace hipcub {
using namespace CUB_NS_QUALIFIER;
}
