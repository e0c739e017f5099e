/* Texture objects. */
#include <cuda_runtime_api.h>
