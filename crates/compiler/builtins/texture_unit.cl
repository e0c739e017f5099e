// Whether an image has a texture unit. Only on a GPU can it, so elsewhere the test folds away.

#include "prelude.h"

BUILTIN bool __lw_has_unit(ulong unit) { return false; }
BUILTIN bool __ptx___lw_has_unit(ulong unit) { return unit; }
