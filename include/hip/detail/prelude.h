// What hipcc reads before every HIP source.
#pragma once

#include <hip/hip_common.h>

#include <lanewise/prelude.h>
