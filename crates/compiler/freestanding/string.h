// HIP's header has `memcpy` and `memset`.
#include <stddef.h>
