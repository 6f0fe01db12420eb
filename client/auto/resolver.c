#include "client/auto/resolver.h"

#include "client/auto/call_sites.h"
#include "client/auto/filters.h"
#include "client/os/file.h"
#include "client/os/lock.h"
#include "client/os/process.h"
#include "client/symbols/demangle.h"
#include "client/symbols/image.h"
#include "client/symbols/modules.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A compiled function, known by anything in memory that is its alone. */
struct host {
    const void *identity;
    uint32_t number;
};

/* Guards all that follows. No hook takes it. */
static struct os_lock lock;
static const struct hook_services *services;
static struct filters filters;
static void *hosts;
static uint32_t host_count;
static uint32_t first_unresolved = FIRST_SITE;

/* Only instrumented modules are worth the time that their debug information takes to load. */
static bool find_scope(uint32_t number, uint64_t address, struct scope *scope)
{
    return atomic_load_explicit(&modules_at(number)->has_hooks, memory_order_relaxed) &&
           modules_image(number) &&
           scopes_find(image_scopes(modules_image(number), services->show_life), address, scope);
}

static struct name *name_function(const struct site_origin *origin)
{
    const struct module *module = modules_at(origin->module);
    const char *path = module->path;
    if (!filters_keep_module(&filters, path)) {
        return NULL;
    }
    uint64_t address = (uintptr_t)origin->key.function - module->bias;
    const struct image *image = modules_image(origin->module);
    const struct symbol *symbol = image ? image_symbol(image, address) : NULL;
    char place[NAME_MAX + sizeof "+0xffffffffffffffff"];
    snprintf(place, sizeof place, "%s+0x%" PRIx64, basename(path), address);
    struct function_names texts;
    struct zone_definition zone = {
        .kind = ZONE_FUNCTION, .flags = ZONE_COMPILED, .name = place, .signature = ""};
    if (symbol) {
        demangle(symbol->name, &texts);
        zone.name = texts.name;
        zone.signature = texts.signature;
    }
    if (!filters_keep_function(&filters, &zone, symbol ? symbol->size : 0)) {
        return NULL;
    }
    struct scope scope;
    if (find_scope(origin->module, address, &scope)) {
        zone.file = scope_source(&scope, &zone.line);
    }
    if (!zone.file) {
        /* Static functions of one name then differ only in where they are. */
        zone.file = symbol && symbol->binding == STB_LOCAL ? place : path;
    }
    return services->intern(NAME_STATIC_ZONE, &zone, true);
}

static int compare_hosts(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct host *)left)->identity;
    uintptr_t b = (uintptr_t)((const struct host *)right)->identity;
    return (a > b) - (a < b);
}

static uint32_t host_number(const void *identity)
{
    struct host **found = tfind(&(struct host){identity, 0}, &hosts, compare_hosts);
    if (found) {
        return (*found)->number;
    }
    struct host *host = malloc(sizeof *host);
    if (host) {
        *host = (struct host){identity, ++host_count};
    }
    if (!host || !tsearch(host, &hosts, compare_hosts)) {
        free(host);
        return 0;
    }
    return host_count;
}

/* The scope of the call that returns to `code`, or 0. */
static uint32_t scope_of_call(uint32_t module, const void *code)
{
    struct scope scope;
    if (!find_scope(module, (uintptr_t)code - 1 - modules_at(module)->bias, &scope) ||
        scope.depth >= SCOPE_DEPTH_LIMIT) {
        return 0;
    }
    uint32_t host = host_number(scope.function.addr);
    return host ? host << SCOPE_SHIFT | scope.depth : 0;
}

/* Without debug information, a hook that is called from its own function's code is not inlined. */
static uint32_t scope_by_symbol(const struct site_origin *origin)
{
    const struct image *image = modules_image(origin->module);
    uintptr_t bias = modules_at(origin->module)->bias;
    const struct symbol *symbol =
        image ? image_symbol(image, (uintptr_t)origin->key.hook_return - 1 - bias) : NULL;
    bool is_own = symbol && symbol->address + bias == (uintptr_t)origin->key.function;
    return is_own ? host_number(symbol) << SCOPE_SHIFT : 0;
}

static void measure_frame(struct call_site *site, struct site_origin *origin)
{
    const struct image *image = modules_image(origin->module);
    uint64_t call = (uintptr_t)origin->key.hook_return - 1 - modules_at(origin->module)->bias;
    uint32_t bytes = image ? image_frame_bytes(image, call) : 0;
    if (bytes > 0) {
        atomic_store_explicit(&origin->has_fixed_frame, true, memory_order_relaxed);
        atomic_store_explicit(&site->frame_bytes, bytes, memory_order_release);
        sites_forget(origin->key);
    }
}

static void place_site(struct call_site *site, const struct site_origin *origin)
{
    uint32_t scope = scope_of_call(origin->module, origin->key.hook_return);
    scope = scope ? scope : scope_by_symbol(origin);
    uint32_t caller_scope = scope - 1;
    if (scope % SCOPE_DEPTH_LIMIT > 0) {
        atomic_fetch_or_explicit(&site->flags, SITE_INLINED, memory_order_relaxed);
    } else {
        caller_scope = scope_of_call(origin->caller_module, origin->key.function_return);
    }
    atomic_store_explicit(&site->scope, scope, memory_order_relaxed);
    atomic_store_explicit(&site->caller_scope, caller_scope, memory_order_relaxed);
}

/* A site's function comes before it. Returns whether it has left a function out. */
static bool resolve_one(uint32_t number)
{
    struct call_site *site = sites_at(number);
    bool is_function = site_function(site) == number;
    if (is_function) {
        sites_origin(number)->name = name_function(sites_origin(number));
    }
    if (!sites_origin(site_function(site))->name) {
        atomic_fetch_or_explicit(&site->flags, SITE_LEFT_OUT, memory_order_relaxed);
    } else if (!is_function) {
        place_site(site, sites_origin(number));
        measure_frame(site, sites_origin(number));
        atomic_store_explicit(&site->is_placed, true, memory_order_release);
    }
    sites_origin(number)->is_resolved = true;
    services->show_life();
    return !sites_origin(site_function(site))->name;
}

static void set_up(void)
{
    if (!services) {
        services = iprof_internal_hook_services(IPROF_RELEASE);
        filters_read(&filters, services);
    }
}

static bool is_ready(uint32_t number)
{
    return !sites_origin(number)->is_resolved &&
           atomic_load_explicit(&sites_origin(number)->filled, memory_order_acquire) &&
           (site_function(sites_at(number)) == number ||
            sites_origin(site_function(sites_at(number)))->is_resolved);
}

static void resolve_locked(void)
{
    set_up();
    bool any_left_out = false;
    for (uint32_t number = first_unresolved; number < sites_end(); number++) {
        /* One that is still being filled waits for the next time. */
        any_left_out |= is_ready(number) && resolve_one(number);
        first_unresolved += number == first_unresolved && sites_origin(number)->is_resolved;
    }
    if (any_left_out) {
        atomic_fetch_or_explicit(&exit_doubts, DOUBT_LEFT_OUT, memory_order_relaxed);
        sites_clear_cache();
    }
}

static void resolve(void)
{
    os_lock(&lock);
    resolve_locked();
    os_unlock(&lock);
}

static struct name *name_of(uint32_t function)
{
    os_lock(&lock);
    if (!sites_origin(function)->is_resolved) {
        resolve_locked();
    }
    struct name *name = sites_origin(function)->name;
    os_unlock(&lock);
    return name;
}

const struct hook_services *resolver_attach(void)
{
    static const struct function_source source = {&sites, resolve, name_of, &lock};
    static _Atomic(const struct hook_services *) attached; /* released below */
    const struct hook_services *offered = atomic_load_explicit(&attached, memory_order_acquire);
    if (!offered) {
        offered = iprof_internal_hook_services(IPROF_RELEASE);
        offered = offered && offered->attach(&source) ? offered : NULL;
        atomic_store_explicit(&attached, offered, memory_order_release);
    }
    return offered;
}

/* If the fork gave up waiting for libdw, the child leaves all that behind and reads anew. */
static void after_fork_in_child(void)
{
    if (!os_try_lock(&lock)) {
        modules_abandon_images();
        hosts = NULL;
        for (uint32_t number = FIRST_SITE; number < sites_end(); number++) {
            atomic_store_explicit(&sites_at(number)->scope, 0, memory_order_relaxed);
            atomic_store_explicit(&sites_at(number)->usual_call, 0, memory_order_relaxed);
            sites_origin(number)->is_resolved = false;
        }
        first_unresolved = FIRST_SITE;
    }
    os_reset_lock(&lock);
}

/* After those of libiprof and libiprof-local, and before the program can change its environment. */
__attribute__((constructor(103))) static void on_load(void)
{
    const struct hook_services *offered = iprof_internal_hook_services(IPROF_RELEASE);
    if (!offered) {
        static const char line[] =
            "iprof: libiprof-auto " IPROF_RELEASE " needs libiprof of the same release\n";
        os_write_stderr(line, sizeof line - 1);
        return;
    }
    os_set_fork_handlers(NULL, NULL, after_fork_in_child);
    /* Where the worker has the lock, it does this itself. */
    if (os_try_lock(&lock)) {
        set_up();
        os_unlock(&lock);
    }
    offered->expect();
}
