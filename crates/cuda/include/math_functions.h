/* The device's maths. */
#include <cuda_runtime.h>
