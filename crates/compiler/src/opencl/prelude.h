// Read before every OpenCL C program.
#pragma clang system_header

#include "opencl-c-base.h"

#define CL_VERSION_3_1 310

// Clang's has every payload bit set and is no constant expression, so it cannot initialise a program-scope variable.
#undef NAN
#define NAN (__builtin_nanf(""))
