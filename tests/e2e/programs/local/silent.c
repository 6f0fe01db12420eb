/* Calls nothing in libiprof-local. */
#include <iprof/iprof.h>

int main(void)
{
    IPROF_ZONE("everything");
    return 0;
}
