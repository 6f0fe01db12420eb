/* Loads a plug-in that brings the client in, and checks that its own imports are as it left them.
 */
#include <assert.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

/* Read-only once it is relocated, as an import table is. */
static int (*const table[])(const char *) = {chroot, chroot};

static int hook(const char *path)
{
    return path != NULL;
}

static int call(void *library, const char *name)
{
    int (*function)(void);
    *(void **)&function = dlsym(library, name);
    return function();
}

/* Takes a library that has a `daemon` of its own, and the plug-in. */
int main(int count, char **words)
{
    assert(count == 3);
    void *namesake = dlopen(words[1], RTLD_LAZY | RTLD_DEEPBIND);
    assert(namesake && call(namesake, "call_daemon") == 42);

    int (*volatile * slots)(const char *) = (void *)table;
    int (*before)(const char *) = slots[0];
    size_t page_bytes = (size_t)getpagesize();
    char *page = (char *)table - (size_t)table % page_bytes;
    assert(mprotect(page, (size_t)((char *)(table + 2) - page), PROT_READ | PROT_WRITE) == 0);
    slots[0] = hook;

    void *plugin = dlopen(words[2], RTLD_NOW);
    assert(plugin && dlclose(plugin) == 0);
    assert(slots[0] == hook && slots[1] != before);
    slots[0] = before;
    assert(call(namesake, "call_daemon") == 42 && call(namesake, "call_setns") == 43);
    return setuid(getuid());
}
