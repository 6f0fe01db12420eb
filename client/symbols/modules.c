#include "client/symbols/modules.h"

#include "client/base/chunks.h"
#include "client/os/auto/loader.h"

#include <string.h>

#define SHAPE ((struct chunk_shape){MODULE_LIMIT / CHUNK_LIMIT, sizeof(struct module)})

static struct chunks modules;
static _Atomic uint32_t count; /* raised with release order once the module has its memory */
static struct module no_module = {.path = "unknown"};

struct module *modules_at(uint32_t number)
{
    return number == NO_MODULE ? &no_module : chunks_item(&modules, SHAPE, number - 1);
}

uint32_t modules_last(void)
{
    return atomic_load_explicit(&count, memory_order_acquire);
}

static uint64_t hash_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++) {
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    }
    return hash;
}

static bool is_loaded(const struct module *module)
{
    return atomic_load_explicit(&module->loaded, memory_order_acquire);
}

static bool is_module(const struct module *module, const struct loaded_file *file)
{
    return module->start == file->start && module->name_hash == hash_name(file->name);
}

uint32_t modules_find(const void *address)
{
    struct loaded_file file;
    if (!os_find_loaded_file(address, &file)) {
        return NO_MODULE;
    }
    uint32_t last = modules_last();
    for (uint32_t number = 1; number <= last; number++) {
        if (is_loaded(modules_at(number)) && is_module(modules_at(number), &file)) {
            return number;
        }
    }
    /* Two threads that get here at once each add it, which does no harm. */
    do {
        if (!chunks_reserve(&modules, SHAPE, last)) {
            return NO_MODULE;
        }
    } while (!atomic_compare_exchange_weak_explicit(&count, &last, last + 1, memory_order_acq_rel,
                                                    memory_order_acquire));
    struct module *module = modules_at(last + 1);
    module->is_executable = !*file.name;
    module->start = file.start;
    module->bias = file.bias;
    module->name_hash = hash_name(file.name);
    if (!os_loaded_path(&file, module->path, sizeof module->path)) {
        stpcpy(module->path, module->is_executable ? "program" : "module");
    }
    module->is_running_file = module->is_executable && os_is_running_file(module->path);
    os_file_version(module->path, &module->file);
    atomic_store_explicit(&module->loaded, true, memory_order_release);
    return last + 1;
}

bool modules_notice_unloads(void)
{
    bool any = false;
    for (uint32_t number = 1; number <= modules_last(); number++) {
        struct module *module = modules_at(number);
        struct loaded_file file;
        if (is_loaded(module) &&
            (!os_find_loaded_file(module->start, &file) || !is_module(module, &file))) {
            atomic_store_explicit(&module->loaded, false, memory_order_relaxed);
            any = true;
        }
    }
    return any;
}

uint32_t modules_find_anew(const void *address)
{
    struct loaded_file file;
    modules_notice_unloads();
    for (uint32_t number = 1; number <= modules_last() && os_find_loaded_file(address, &file);
         number++) {
        struct module *module = modules_at(number);
        if (is_loaded(module) && is_module(module, &file)) {
            atomic_store_explicit(&module->loaded, false, memory_order_relaxed);
        }
    }
    return modules_find(address);
}

static bool is_replaced(const struct module *module)
{
    struct file_version file;
    return !module->is_running_file && (!os_file_version(module->path, &file) ||
                                        memcmp(&file, &module->file, sizeof file) != 0);
}

struct image *modules_image(uint32_t number)
{
    struct module *module = modules_at(number);
    /* The image maps the file, which may be written over once the module is unloaded. */
    if ((!module->tried_image || (module->image && !is_loaded(module))) && is_replaced(module)) {
        module->image = NULL;
        module->tried_image = true;
    }
    if (number != NO_MODULE && !module->tried_image) {
        module->image = image_open(module->is_running_file ? OS_EXECUTABLE_PATH : module->path);
        module->tried_image = true;
    }
    return module->image;
}

struct image *modules_instrumented_image(uint32_t number)
{
    const struct module *module = modules_at(number);
    return is_loaded(module) && atomic_load_explicit(&module->has_hooks, memory_order_relaxed)
               ? modules_image(number)
               : NULL;
}

void modules_abandon_images(void)
{
    images_abandon();
    for (uint32_t number = 1; number <= modules_last(); number++) {
        modules_at(number)->tried_image = false;
    }
}
