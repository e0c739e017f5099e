// What the compiler reads before every source: the qualifiers, and the C library's functions for the device.
//
// The order matters. clang takes a `constexpr` function of the standard library, such as `std::sin(float)`, for one
// that also runs on the device, unless it has already seen a device function of that signature.
#pragma once

#include <lanewise/base.h>

#include <lanewise/primitives.h>

#include <lanewise/libc.h>
#include <lanewise/math.h>
#include <lanewise/math_special.h>

#include <lanewise/cmath.h>
