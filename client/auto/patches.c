#include "client/auto/patches.h"

#include "client/auto/call_sites.h"
#include "client/base/array.h"
#include "client/os/lock.h"
#include "client/os/memory.h"
#include "client/symbols/modules.h"

/* The calls of one code range, among those of its module. */
struct range_calls {
    uint32_t first;
    uint32_t count : 31;
    bool is_searched : 1;
};

struct patched_module {
    uint32_t module;
    const struct hook_addresses *hooks;
    void *index; /* of its code ranges */
    struct range_calls *ranges;
    uint32_t range_count;
    bool is_searched; /* all of it */
    struct buffer calls;
};

/* Guards all that follows. A module that is being loaded waits for it, so no file is read in it. */
static struct os_lock lock;
static struct buffer modules = {.resize = os_resize};
static struct buffer changes = {.resize = os_resize};
static struct hook_search search = {.marks = {.resize = os_resize}};
static const struct hook_addresses *imports;
static unsigned pauses;
static bool is_abandoned;
static bool has_worker = true;
static _Atomic bool is_all_off; /* relaxed */

static struct patched_module *find_module(uint32_t module)
{
    for (size_t i = 0; i < COUNT(struct patched_module, modules); i++) {
        if (ITEMS(struct patched_module, modules)[i].module == module) {
            return ITEMS(struct patched_module, modules) + i;
        }
    }
    return NULL;
}

static void drop_module(struct patched_module *patched)
{
    os_unmap(patched->ranges, patched->range_count * sizeof *patched->ranges);
    buffer_release(&patched->calls);
    modules.size -= sizeof *patched;
    *patched = ITEMS(struct patched_module, modules)[COUNT(struct patched_module, modules)];
}

/* NULL if it has gone, or has no index. */
static void *index_of(uint32_t module)
{
    struct loaded_file file;
    return module != NO_MODULE &&
                   atomic_load_explicit(&modules_at(module)->loaded, memory_order_acquire) &&
                   os_find_loaded_file(modules_at(module)->start, &file) &&
                   file.start == modules_at(module)->start
               ? file.unwind_index
               : NULL;
}

static struct patched_module *add_module(uint32_t module, const struct hook_addresses *hooks)
{
    struct patched_module patched = {module, hooks, index_of(module), .calls = MAPPED_BUFFER};
    patched.range_count = code_ranges_count(patched.index);
    if (patched.range_count == 0 || !buffer_reserve(&modules, sizeof patched) ||
        !(patched.ranges = os_map(patched.range_count * sizeof *patched.ranges))) {
        return NULL;
    }
    buffer_append(&modules, &patched, sizeof patched);
    return find_module(module);
}

static struct range_calls search_range(struct patched_module *patched, struct code_range range)
{
    struct range_calls *found = &patched->ranges[range.number];
    if (!found->is_searched) {
        size_t first = COUNT(struct hook_call, patched->calls);
        search.hooks = patched->hooks;
        hook_calls_find(&search, range, &patched->calls);
        size_t count = COUNT(struct hook_call, patched->calls) - first;
        *found = (struct range_calls){(uint32_t)first, count & INT32_MAX, true};
    }
    return *found;
}

static void give(struct hook_call *call, uint32_t function)
{
    call->is_shared |= call->function != NO_SITE && call->function != function;
    call->function = function;
}

static void learn_in_range(struct patched_module *patched, struct code_range range,
                           struct site_key key, uint32_t function)
{
    struct range_calls found = search_range(patched, range);
    struct hook_call *calls = ITEMS(struct hook_call, patched->calls);
    size_t entries = 0;
    for (size_t i = found.first; i < found.first + found.count; i++) {
        entries += !calls[i].is_exit;
    }
    /* A function's own exit is the last that it does, so no other's can be a jump. */
    bool is_own_code = range.start == key.function;
    for (size_t i = found.first; i < found.first + found.count; i++) {
        if (is_own_code && entries == 1) {
            calls[i].function = function;
            calls[i].is_shared = false;
        } else if (calls[i].is_jump
                       ? is_own_code
                       : (const char *)calls[i].at + calls[i].bytes_to_end == key.hook_return) {
            give(&calls[i], function);
        }
    }
}

void patches_learn(uint32_t site)
{
    struct site_origin *origin = sites_origin(site);
    struct code_range range;
    os_lock(&lock);
    if (pauses == 0 && !is_abandoned) {
        struct patched_module *patched = find_module(origin->module);
        patched = patched || !imports ? patched : add_module(origin->module, imports);
        search.readable_page = 0;
        if (patched && index_of(origin->module) == patched->index &&
            code_ranges_find(patched->index, (const char *)origin->key.hook_return - 1, &range)) {
            learn_in_range(patched, range, origin->key, site_function(sites_at(site)));
        }
        origin->is_learnt = true;
    }
    os_unlock(&lock);
}

static bool should_be_off(const struct hook_call *call)
{
    return patches_are_all_off() || (call->function != NO_SITE && !call->is_shared &&
                                     (SITE_HINT(sites_at(call->function), flags) & SITE_LEFT_OUT));
}

/* Exits come back before entries, so that no call is entered that could not be left. */
enum step { EXITS_ON, ENTRIES_ON, ALL_OFF };

static bool is_due(const struct hook_call *call, enum step step)
{
    return step == ALL_OFF
               ? !call->is_off && should_be_off(call)
               : call->is_off && call->is_exit == (step == EXITS_ON) && !should_be_off(call);
}

static bool take_step(struct patched_module *patched, enum step step)
{
    enum { BATCH = 1 << 12 };
    struct hook_call *calls = ITEMS(struct hook_call, patched->calls);
    size_t count = COUNT(struct hook_call, patched->calls);
    if (count > 0 && !buffer_reserve(&changes, BATCH * sizeof(struct code_change))) {
        return false;
    }
    struct code_change *batch = ITEMS(struct code_change, changes);
    for (size_t next = 0; next < count;) {
        size_t first = next, due = 0;
        for (; next < count && due < BATCH; next++) {
            const struct hook_call *call = &calls[next];
            if (is_due(call, step)) {
                batch[due++] = (struct code_change){call->at, call->is_off ? call->off : call->on,
                                                    call->is_off ? call->on : call->off};
            }
        }
        size_t done = os_change_code(batch, due);
        for (size_t i = first, noted = 0; noted < done; i++) {
            if (calls[i].at == batch[noted].at) {
                calls[i].is_off = step == ALL_OFF;
                noted++;
            }
        }
        if (done < due) {
            return false;
        }
    }
    return true;
}

/* Searching takes up to 4 ms a megabyte, and each page that is changed becomes the process's own.
 */
static bool is_left_to_worker(const struct patched_module *patched)
{
    enum { MOST_SEARCHED_BYTES = 6 << 20 };
    return has_worker && code_ranges_at(patched->index, patched->range_count - 1).start -
                                 code_ranges_at(patched->index, 0).start >
                             MOST_SEARCHED_BYTES;
}

static enum patch_result apply_to(struct patched_module *patched)
{
    if (patches_are_all_off() && !patched->is_searched && !is_left_to_worker(patched)) {
        /* Growing would copy it, and room that is not used takes no memory. */
        enum { AMPLE_CALLS = 4 };
        buffer_reserve(&patched->calls,
                       (size_t)patched->range_count * AMPLE_CALLS * sizeof(struct hook_call));
        search.readable_page = 0;
        for (uint32_t number = 0; number < patched->range_count; number++) {
            search_range(patched, code_ranges_at(patched->index, number));
        }
        patched->is_searched = true;
    }
    if (!patches_are_all_off() &&
        !(take_step(patched, EXITS_ON) && take_step(patched, ENTRIES_ON))) {
        return PATCH_LEFT_OFF;
    }
    return take_step(patched, ALL_OFF) ? PATCHED : PATCH_LEFT_ON;
}

enum patch_result patches_apply(void)
{
    os_lock(&lock);
    enum patch_result worst = is_abandoned ? PATCH_LEFT_OFF : PATCHED;
    for (size_t i = COUNT(struct patched_module, modules); i > 0 && !pauses && !is_abandoned; i--) {
        struct patched_module *patched = ITEMS(struct patched_module, modules) + i - 1;
        if (index_of(patched->module) == patched->index) {
            enum patch_result result = apply_to(patched);
            worst = result > worst ? result : worst;
        } else {
            drop_module(patched);
        }
    }
    os_unlock(&lock);
    return worst;
}

enum patch_result patches_add_module(uint32_t module, const struct hook_addresses *hooks,
                                     size_t *count)
{
    os_lock(&lock);
    struct patched_module *patched = is_abandoned ? NULL : add_module(module, hooks);
    enum patch_result result = patched ? apply_to(patched) : PATCH_LEFT_ON;
    *count = patched ? COUNT(struct hook_call, patched->calls) : 0;
    os_unlock(&lock);
    return result;
}

void patches_remove_module(uint32_t module)
{
    os_lock(&lock);
    if (!is_abandoned && find_module(module)) {
        drop_module(find_module(module));
    }
    os_unlock(&lock);
}

void patches_expect_imports(const struct hook_addresses *hooks)
{
    os_lock(&lock);
    imports = hooks;
    os_unlock(&lock);
}

void patches_pause(void)
{
    os_lock(&lock);
    pauses++;
    os_unlock(&lock);
}

void patches_resume(void)
{
    os_lock(&lock);
    pauses--;
    os_unlock(&lock);
}

void patches_set_all_off(bool are_off)
{
    os_lock(&lock);
    atomic_store_explicit(&is_all_off, are_off, memory_order_relaxed);
    os_unlock(&lock);
}

void patches_do_without_worker(void)
{
    os_lock(&lock);
    has_worker = false;
    atomic_store_explicit(&is_all_off, true, memory_order_relaxed);
    os_unlock(&lock);
}

bool patches_are_all_off(void)
{
    return atomic_load_explicit(&is_all_off, memory_order_relaxed);
}

/* Another thread was loading a module, and has left the tables half changed. */
void patches_after_fork_in_child(void)
{
    is_abandoned |= !os_try_lock(&lock);
    os_reset_lock(&lock);
}
