/* Loads, runs and unloads each plug-in that its arguments name. */
#include <dlfcn.h>
#include <stddef.h>

static void helper(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    void (*run)(void);
    *(void **)&run = dlsym(plugin, "run");
    run();
    dlclose(plugin);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        helper(argv[i]);
    }
    return 0;
}
