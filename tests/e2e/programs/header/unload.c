/* Runs the plug-in twice, and fails if it stays loaded. */
#include <dlfcn.h>
#include <iprof/iprof.h>

int main(int argc, char **argv)
{
    IPROF_ZONE("1 host");
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "other_file"))();
        dlclose(plugin);
        if (dlopen(argv[argc - 1], RTLD_NOW | RTLD_NOLOAD)) {
            return 1;
        }
    }
    return 0;
}
