#include "client/auto/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static struct module modules[MODULE_LIMIT];
static char paths[MODULE_LIMIT * 256];
static _Atomic uint32_t last_number; /* relaxed, as is the next: they only divide the arrays up */
static _Atomic size_t path_bytes;

struct module *modules_at(uint32_t number)
{
    return &modules[number];
}

static uint32_t end_of_numbers(void)
{
    uint32_t last = atomic_load_explicit(&last_number, memory_order_relaxed);
    return last < MODULE_LIMIT ? last + 1 : MODULE_LIMIT;
}

static uint64_t hash_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++) {
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    }
    return hash;
}

static bool is_module(const struct module *module, const struct dl_find_object *found)
{
    return module->start == found->dlfo_map_start &&
           module->name_hash == hash_name(found->dlfo_link_map->l_name);
}

/* Makes it absolute, as the program may change its directory. */
static const char *keep_path(const char *name)
{
    char start[512] = ""; /* small enough for a signal handler's stack */
    if (!*name) {
        ssize_t length = readlink("/proc/thread-self/exe", start, sizeof start - 1);
        name = length > 0 ? "" : "program";
    } else if (*name != '/' && getcwd(start, sizeof start - 1)) {
        start[strlen(start)] = '/';
        name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    }
    size_t size = strlen(start) + strlen(name) + 1;
    size_t at = atomic_fetch_add_explicit(&path_bytes, size, memory_order_relaxed);
    if (at + size > sizeof paths) {
        return "module";
    }
    stpcpy(stpcpy(paths + at, start), name);
    return paths + at;
}

uint32_t modules_find(const void *address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0) {
        return NO_MODULE;
    }
    for (uint32_t number = 1; number < end_of_numbers(); number++) {
        if (atomic_load_explicit(&modules[number].loaded, memory_order_acquire) &&
            is_module(&modules[number], &found)) {
            return number;
        }
    }
    /* Two threads that get here at once each add it, which does no harm. */
    uint32_t number = atomic_fetch_add_explicit(&last_number, 1, memory_order_relaxed) + 1;
    if (number >= MODULE_LIMIT) {
        return NO_MODULE;
    }
    struct module *module = &modules[number];
    module->is_executable = !*found.dlfo_link_map->l_name;
    module->start = found.dlfo_map_start;
    module->bias = found.dlfo_link_map->l_addr;
    module->name_hash = hash_name(found.dlfo_link_map->l_name);
    module->path = keep_path(found.dlfo_link_map->l_name);
    atomic_store_explicit(&module->loaded, true, memory_order_release);
    return number;
}

bool modules_notice_unloads(void)
{
    bool any = false;
    for (uint32_t number = 1; number < end_of_numbers(); number++) {
        struct module *module = &modules[number];
        struct dl_find_object found;
        if (atomic_load_explicit(&module->loaded, memory_order_acquire) &&
            (_dl_find_object(module->start, &found) != 0 || !is_module(module, &found))) {
            atomic_store_explicit(&module->loaded, false, memory_order_relaxed);
            any = true;
        }
    }
    return any;
}
