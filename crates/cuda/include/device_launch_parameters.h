/* `threadIdx` and its kin. */
#include <cuda_runtime.h>
