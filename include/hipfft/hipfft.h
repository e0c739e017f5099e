/* hipFFT. Link with -lhipfft. */
#pragma once

#include <hip/libraries/hipfft.h>

#define HIPFFT_BACKWARD HIPFFT_INVERSE
