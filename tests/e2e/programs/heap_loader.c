/* Leaks nothing. The dynamic loader allocates for the library, and never frees that. */
#include <dlfcn.h>
#include <iprof/iprof.h>

int main(void)
{
    IPROF_ZONE("load");
    return dlopen("libresolv.so.2", RTLD_NOW | RTLD_GLOBAL) ? 0 : 1;
}
