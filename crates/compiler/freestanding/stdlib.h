// HIP's header has `malloc`, `free`, `abort` and `abs`.
#include <stddef.h>
