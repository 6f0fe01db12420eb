#include "client/os/tracy/gl_loader.h"

#include <dlfcn.h>
#include <stddef.h>

void (*os_gl_function(const char *name))(void)
{
    static const char *const loaders[][2] = {{"libEGL.so.1", "eglGetProcAddress"},
                                             {"libGL.so.1", "glXGetProcAddressARB"},
                                             {"libGLX.so.0", "glXGetProcAddressARB"}};
    void (*(*load)(const char *))(void) = NULL;
    for (size_t i = 0; !load && i < sizeof loaders / sizeof *loaders; i++) {
        void *library = dlopen(loaders[i][0], RTLD_LAZY | RTLD_NOLOAD);
        *(void **)&load = library ? dlsym(library, loaders[i][1]) : NULL;
    }
    return load ? load(name) : NULL;
}
