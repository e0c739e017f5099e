/* Part of hip_runtime.h, under the name by which some programs include it. */
#pragma once

#include <hip/hip_runtime.h>
