/* The device's intrinsics. */
#include <cuda_runtime.h>
