/* A shared library with zones. ENTRY is the name of its function. */
#include <iprof/iprof.h>

#ifndef ENTRY
#define ENTRY plugin
#endif

void ENTRY(void)
{
    IPROF_FUNCTION();
    IPROF_ZONE("inside");
    IPROF_COUNTER("plugged", 1);
}
