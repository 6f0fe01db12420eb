/* Loads, calls and unloads each plug-in in turn. It does not link iprof itself. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *load_each(void *paths)
{
    for (char **path = paths; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        const char *error = dlerror();
        void (*plugin)(void) = error ? NULL : (void (*)(void))dlsym(library, "plugin");
        if (!plugin) {
            fprintf(stderr, "%s: %s\n", *path, error ? error : "no function");
            exit(1);
        }
        plugin();
        dlclose(library);
    }
    return NULL;
}

/* The thread ends after the last dlclose, and then runs the client's destructor for it. */
int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc < 2 || pthread_create(&thread, NULL, load_each, argv + 1) != 0) {
        return 1;
    }
    return pthread_join(thread, NULL);
}
