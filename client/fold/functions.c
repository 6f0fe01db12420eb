#include "client/fold/functions.h"

_Atomic(const struct function_source *) function_source;

void functions_resolve(void)
{
    if (functions_source()) {
        functions_source()->resolve();
    }
}
