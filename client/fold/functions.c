#include "client/fold/functions.h"

_Atomic(const struct function_source *) function_source;
_Atomic uint64_t function_edge_ticks;

void functions_resolve(void)
{
    if (functions_source()) {
        functions_source()->resolve();
    }
}
