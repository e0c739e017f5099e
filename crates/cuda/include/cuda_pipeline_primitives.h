// The pipeline's primitives.
#include <cuda_pipeline.h>
