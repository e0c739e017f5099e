// What hipcc reads before every HIP source.
#pragma once

#include <hip/hip_common.h>

#include <lanewise/prelude.h>

// AMD's compiler includes these unasked, and programs have come to rely on it.
#ifndef __LW_AT_RUN_TIME
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <new>
#endif
