#include "client/auto/resolver.h"

#include "client/auto/call_sites.h"
#include "client/auto/filters.h"
#include "client/auto/markers.h"
#include "client/os/file.h"
#include "client/os/lock.h"
#include "client/os/process.h"
#include "client/os/time.h"
#include "client/symbols/demangle.h"
#include "client/symbols/image.h"
#include "client/symbols/modules.h"

#include <errno.h>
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
static uint32_t first_unmet = FIRST_SITE, first_unresolved = FIRST_SITE;
static const struct function_policy *policy;

/* Only instrumented modules are worth the time that their debug information takes to load. */
static bool find_scope(uint32_t number, uint64_t address, struct scope *scope)
{
    return atomic_load_explicit(&modules_at(number)->has_hooks, memory_order_relaxed) &&
           modules_image(number) &&
           scopes_find(image_scopes(modules_image(number), services->show_life), address, scope);
}

/* What a function's symbol says, which is quick to find. */
struct symbol_facts {
    uint32_t module;
    uint64_t address; /* in its file */
    const struct symbol *symbol;
    char place[NAME_MAX + sizeof "+0xffffffffffffffff"];
    struct function_names texts;
    struct zone_definition zone;
};

static void locate(const struct site_origin *origin, struct symbol_facts *facts)
{
    const struct image *image = modules_image(origin->module);
    facts->module = origin->module;
    facts->address = (uintptr_t)origin->key.function - modules_at(origin->module)->bias;
    facts->symbol = image ? image_symbol(image, facts->address) : NULL;
    for (uint32_t module = 1;
         facts->symbol && facts->symbol->is_imported && module <= modules_last(); module++) {
        image = modules_instrumented_image(module);
        const struct symbol *defined = image ? image_export(image, facts->symbol->name) : NULL;
        if (defined) {
            facts->module = module;
            facts->address = defined->address;
            facts->symbol = defined;
        }
    }
}

/* Once it is located. */
static void identify(struct symbol_facts *facts)
{
    snprintf(facts->place, sizeof facts->place, "%s+0x%" PRIx64,
             basename(modules_at(facts->module)->path), facts->address);
    facts->zone = (struct zone_definition){
        .kind = ZONE_FUNCTION, .flags = ZONE_COMPILED, .name = facts->place, .signature = ""};
    if (facts->symbol) {
        demangle(facts->symbol->name, &facts->texts);
        facts->zone.name = facts->texts.name;
        facts->zone.signature = facts->texts.signature;
    }
}

static void meet_function(uint32_t number)
{
    struct site_origin *origin = sites_origin(number);
    struct symbol_facts facts;
    locate(origin, &facts);
    if (!filters_keep_module(&filters, modules_at(facts.module)->path)) {
        return;
    }
    identify(&facts);
    if (!filters_keep_function(&filters, &facts.zone, facts.symbol ? facts.symbol->size : 0)) {
        return;
    }
    if (policy) {
        policy->meet(number, &facts.zone);
    } else {
        origin->state = FUNCTION_SHOWN;
        origin->was_shown = true;
    }
}

/* This reads the debug information. */
struct name *resolver_name(uint32_t function)
{
    struct site_origin *origin = sites_origin(function);
    if (origin->name || !origin->was_shown) {
        return origin->name;
    }
    struct symbol_facts facts;
    struct zone_definition *zone = &facts.zone;
    struct scope scope;
    locate(origin, &facts);
    identify(&facts);
    if (find_scope(facts.module, facts.address, &scope)) {
        zone->file = scope_source(&scope, &zone->line);
    }
    if (!zone->file) {
        /* Static functions of one name then differ only in where they are. */
        bool is_static = facts.symbol && facts.symbol->binding == STB_LOCAL;
        zone->file = is_static ? facts.place : modules_at(facts.module)->path;
    }
    return origin->name = services->intern(NAME_STATIC_ZONE, zone, true);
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
    struct frame_shape shape = image ? image_frame_shape(image, call) : (struct frame_shape){0};
    if (shape.bytes == 0) {
        atomic_store_explicit(&site->top_bytes, shape.bytes_above_return, memory_order_relaxed);
    } else {
        atomic_store_explicit(&origin->has_fixed_frame, true, memory_order_relaxed);
        atomic_store_explicit(&site->frame_bytes, shape.bytes, memory_order_release);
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

static void set_up(void)
{
    if (!services) {
        services = iprof_internal_hook_services(IPROF_RELEASE);
        filters_read(&filters, services);
    }
}

static const struct site_origin *function_of(uint32_t site)
{
    return sites_origin(site_function(sites_at(site)));
}

/* Gives a site its function's state. Returns whether that changes anything for hooks or code. */
static bool follow_function(uint32_t number)
{
    struct call_site *site = sites_at(number);
    const struct site_origin *origin = sites_origin(number);
    bool is_off = function_of(number)->state == FUNCTION_OFF;
    bool changes = is_off != !!(SITE_HINT(site, flags) & SITE_LEFT_OUT);
    if (changes) {
        atomic_fetch_xor_explicit(&site->flags, SITE_LEFT_OUT, memory_order_relaxed);
        atomic_store_explicit(&site->usual_call, 0, memory_order_relaxed);
    }
    if (is_off && origin->key.hook_return && !origin->is_learnt) {
        patches_learn(number);
    }
    if (is_off && changes) {
        atomic_fetch_or_explicit(&exit_doubts, DOUBT_LEFT_OUT, memory_order_relaxed);
    }
    return changes;
}

static enum patch_result publish_changes(void)
{
    sites_clear_cache();
    enum patch_result result = patches_apply();
    if (policy && result != PATCHED) {
        services->add_problem(PROBLEM_PATCHING_REFUSED, 1);
    }
    return result;
}

enum patch_result resolver_switch(void)
{
    for (uint32_t number = FIRST_SITE; number < sites_end(); number++) {
        if (sites_origin(number)->is_met) {
            follow_function(number);
        }
    }
    first_unresolved = FIRST_SITE;
    return publish_changes();
}

/* A site's function comes before it. One that is still being filled waits for the next time. */
static bool can_be_met(uint32_t number)
{
    return !sites_origin(number)->is_met &&
           atomic_load_explicit(&sites_origin(number)->filled, memory_order_acquire) &&
           (site_function(sites_at(number)) == number || function_of(number)->is_met);
}

void resolver_meet_new(void)
{
    set_up();
    bool changes = false;
    for (uint32_t number = first_unmet, end = sites_end(); number < end; number++) {
        if (can_be_met(number)) {
            if (site_function(sites_at(number)) == number) {
                meet_function(number);
            }
            sites_origin(number)->is_met = true;
            changes |= follow_function(number);
            services->show_life();
        }
        first_unmet += number == first_unmet && sites_origin(number)->is_met;
    }
    if (changes) {
        publish_changes();
    }
}

/* Returns whether it had anything to read. */
static bool resolve_one(uint32_t number)
{
    struct call_site *site = sites_at(number);
    struct site_origin *origin = sites_origin(number);
    if (origin->is_resolved || function_of(number)->state != FUNCTION_SHOWN) {
        return false;
    }
    if (site_function(site) == number) {
        resolver_name(number);
    } else if (!origin->key.is_at_return) {
        place_site(site, origin);
        measure_frame(site, origin);
        atomic_store_explicit(&site->is_placed, true, memory_order_release);
    }
    origin->is_resolved = true;
    services->show_life();
    return true;
}

static void poll_policy(void)
{
    if (policy) {
        policy->poll();
    }
}

static void resolve(void)
{
    os_lock(&lock);
    resolver_meet_new();
    poll_policy();
    /* Also those of which nothing has run yet: the program may be about to give up its files. */
    for (uint32_t module = 1; module <= modules_last(); module++) {
        modules_instrumented_image(module);
    }
    /* A poll can send it back to the first site, and can meet more. */
    for (uint32_t end = first_unmet; first_unresolved < end;) {
        if (resolve_one(first_unresolved++)) {
            poll_policy();
        }
    }
    os_unlock(&lock);
}

void resolver_read_unloaded(void)
{
    int saved_errno = errno;
    /* Not for ever: this thread may have the loader's lock, and the worker may be waiting for it.
     */
    if (resolver_attach() && os_lock_within(&lock, NS_PER_S)) {
        resolver_meet_new();
        for (; first_unresolved < first_unmet; first_unresolved++) {
            resolve_one(first_unresolved);
        }
        os_unlock(&lock);
    }
    errno = saved_errno;
}

static struct name *name_of(uint32_t function)
{
    os_lock(&lock);
    if (!sites_origin(function)->is_met) {
        resolver_meet_new();
    }
    struct name *name =
        sites_origin(function)->state == FUNCTION_SHOWN ? resolver_name(function) : NULL;
    os_unlock(&lock);
    return name;
}

static bool give_way(uint32_t function, const struct name *marker)
{
    struct site_origin *origin = sites_origin(function);
    os_lock(&lock);
    resolver_meet_new();
    /* A path is added once, so a function that is not shown yet must be judged now too. */
    bool was_shown = origin->was_shown;
    origin->was_shown |= origin->choice != NULL;
    struct name *name =
        origin->state == FUNCTION_SHOWN || origin->choice ? resolver_name(function) : NULL;
    origin->was_shown = was_shown;
    bool is_own = name && markers_is_own(&marker->definition, &name->definition);
    /* Only where functions are switched can a zone that was sent be taken back. */
    bool is_late = is_own && name->definition.id != 0 && !policy;
    if (is_own && !is_late) {
        origin->state = FUNCTION_OFF;
        origin->choice = NULL;
        origin->was_shown = name->definition.id != 0;
        if (policy) {
            atomic_fetch_add_explicit(&policy->switching->version, 1, memory_order_release);
        }
        resolver_switch();
    }
    os_unlock(&lock);
    return is_late;
}

void resolver_lock(void)
{
    os_lock(&lock);
}

void resolver_unlock(void)
{
    os_unlock(&lock);
}

static struct function_source source = {&sites, resolve, name_of, give_way, &lock, NULL};

const struct hook_services *resolver_attach(void)
{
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
            atomic_store_explicit(&sites_at(number)->usual_call, 0, memory_order_relaxed);
            if (!sites_origin(number)->key.is_at_return) {
                atomic_store_explicit(&sites_at(number)->scope, 0, memory_order_relaxed);
            }
            sites_origin(number)->is_resolved = false;
        }
        first_unresolved = FIRST_SITE;
    }
    os_reset_lock(&lock);
    patches_after_fork_in_child();
}

const struct hook_services *resolver_on_load(const struct function_policy *new_policy)
{
    const struct hook_services *offered = iprof_internal_hook_services(IPROF_RELEASE);
    if (!offered) {
        static const char line[] = "iprof: libiprof-auto and libiprof-ondemand " IPROF_RELEASE
                                   " need libiprof of the same release\n";
        os_write_stderr(line, sizeof line - 1);
        return NULL;
    }
    os_set_fork_handlers(NULL, NULL, after_fork_in_child);
    if (new_policy) {
        policy = new_policy;
        source.switching = policy->switching;
    }
    /* Where the worker has the lock, it does this itself. */
    if (os_try_lock(&lock)) {
        set_up();
        os_unlock(&lock);
    }
    return offered;
}
