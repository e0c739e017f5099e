// What hipcc reads before every HIP source: the qualifiers, and the C library's functions for the device.
//
// The order matters. clang takes a `constexpr` function of the standard library, such as `std::sin(float)`, for one
// that also runs on the device, unless it has already seen a device function of that signature.
#pragma once

#include <hip/hip_common.h>

#include <hip/detail/primitives.h>

#include <hip/detail/libc.h>
#include <hip/detail/math.h>
#include <hip/detail/math_special.h>

#include <hip/detail/cmath.h>

// AMD's compiler includes these unasked, and programs have come to rely on it.
#ifndef __HIPCC_RTC__
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <new>
#endif
