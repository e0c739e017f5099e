/* The runtime API's types. */
#include <cuda_runtime_api.h>
