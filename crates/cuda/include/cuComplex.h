/* Complex numbers as pairs of floats or doubles, for C and C++. */
#pragma once

#include <vector_types.h>

#include <cuda_detail/complex.h>
