// HIP's header has `printf`.
#include <stddef.h>
