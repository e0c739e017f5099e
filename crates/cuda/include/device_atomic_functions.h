/* The device's atomic functions. */
#include <cuda_runtime.h>
