/* `make_cudaExtent` and its kin. */
#include <cuda_runtime_api.h>
