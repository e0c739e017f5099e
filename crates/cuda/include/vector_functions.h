/* `make_float4` and its kin. */
#include <vector_types.h>
