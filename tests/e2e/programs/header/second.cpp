// Has a zone ahead of shared.h, which first.cpp has not. Also serves as a plug-in.
#include <iprof/iprof.h>

static void own()
{
    IPROF_ZONE("1 own");
}

#include "tests/e2e/programs/header/shared.h"

void other_file()
{
    own();
    shared();
}
