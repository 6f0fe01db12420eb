/* libiprof-ondemand's life: its settings, its modules, the governor's rounds and the requests. */
#include "client/auto/detours.h"
#include "client/auto/filters.h"
#include "client/auto/hooks.h"
#include "client/auto/resolver.h"
#include "client/base/array.h"
#include "client/base/order.h"
#include "client/ondemand/choices.h"
#include "client/ondemand/finder.h"
#include "client/ondemand/governor.h"
#include "client/ondemand/opening.h"
#include "client/ondemand/return_hooks.h"
#include "client/os/process.h"
#include "client/os/time.h"
#include "client/os/usage.h"
#include "client/symbols/modules.h"
#include "protocol/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define POLL_NS (2 * NS_PER_MS)
#define DEFAULT_OVERHEAD 0.1
#define SETTLING_ROUND_NS UINT64_C(500000)
#define LONGEST_SETTLING_NS (100 * NS_PER_MS)
/*
 * What a call costs besides a zone's two edges: the hooks around them, and its folding. It is that
 * of the calls which stay on, between which the program has pushed both out of the caches.
 */
#define HOOKS_AND_FOLD_NS 60

/* The resolver's lock guards these. */
static struct governor governor = {.share = DEFAULT_OVERHEAD};
static bool is_governing;
static uint64_t polled_ns;
static bool began_disabled;

static bool is_usable; /* set before any module is added */

static struct governor_reading take_reading(void)
{
    /* The difference goes back in a forked child, and a little where a clock is stale. */
    static uint64_t last_ns, sum_ns;
    uint64_t own_ns = choices.services->own_threads_cpu_ns();
    uint64_t cpu_ns = larger(os_cpu_ns_of_process(), own_ns) - own_ns;
    sum_ns += cpu_ns - smaller(cpu_ns, last_ns);
    last_ns = cpu_ns;
    return (struct governor_reading){
        sum_ns, atomic_load_explicit(&choices.switching.events, memory_order_relaxed) / 2,
        atomic_load_explicit(&choices.switching.samples, memory_order_relaxed),
        atomic_load_explicit(&choices.switching.samples_ns, memory_order_relaxed)};
}

/* Moves the counts from the sites to their choices. */
static void take_counts(void)
{
    for (struct choice *choice = choices.first; choice; choice = choice->next) {
        choice->calls = choice->ticks = choice->samples = 0;
    }
    for (uint32_t number = FIRST_SITE; number < sites_end(); number++) {
        struct call_site *site = sites_at(number);
        struct choice *choice = choice_of_site(number);
        if (choice && (SITE_HINT(site, calls) || SITE_HINT(site, ticks))) {
            choice->calls += atomic_exchange_explicit(&site->calls, 0, memory_order_relaxed);
            choice->samples += atomic_exchange_explicit(&site->samples, 0, memory_order_relaxed);
            choice->ticks += atomic_exchange_explicit(&site->ticks, 0, memory_order_relaxed);
        }
    }
}

static void switch_off_costly(void)
{
    struct buffer buffer = {0};
    resolver_meet_new();
    take_counts();
    for (struct choice *choice = choices.first; choice; choice = choice->next) {
        struct function_load load = {choice->calls, choice->ticks, choice,
                                     .samples = choice->samples};
        if (load.calls > 0 && choice->state != FUNCTION_OFF && !choice_is_held(choice)) {
            buffer_append(&buffer, &load, sizeof load);
        }
    }
    struct function_load *loads = ITEMS(struct function_load, buffer);
    size_t chosen = governor_choose(&governor, loads, COUNT(struct function_load, buffer));
    for (size_t i = 0; i < chosen; i++) {
        struct choice *choice = loads[i].owner;
        choice->is_too_costly = choice->is_too_costly_to_watch = true;
    }
    buffer_release(&buffer);
    if (chosen > 0) {
        choices_switch();
    }
}

static void set_watching(void)
{
    atomic_store_explicit(&choices.switching.is_watching,
                          choices.watches_all || (is_governing && governor.is_counting),
                          memory_order_relaxed);
}

static void restart_governor(void)
{
    is_governing = choices.selection.is_auto || choices.watches_all;
    take_counts();
    governor_start(&governor, take_reading());
    set_watching();
}

/* On the worker, as it reads the symbols. The glob stays, since a plug-in may yet match it. */
static void check_first_globs(void)
{
    static bool is_checked;
    const struct buffer *globs = &choices.selection.globs;
    for (size_t at = 0; !is_checked && at < globs->size; at += strlen(globs->data + at) + 1) {
        const char *objection = finder_objection(globs->data + at);
        if (objection) {
            char text[400];
            snprintf(text, sizeof text, "until a plug-in brings it, there is no function %s",
                     objection);
            choices.services->complain("IPROF_FUNCTIONS", globs->data + at, text);
        }
    }
    is_checked = true;
}

static void take_round(void)
{
    struct governor_reading reading = take_reading();
    if (reading.calls != governor.last.calls) {
        governor.call_ns = choices.services->zone_cost_ns() + HOOKS_AND_FOLD_NS;
    }
    enum governor_step step = governor_advance(&governor, reading);
    if (step == GOVERNOR_BEGINS) {
        take_counts();
    } else if (step == GOVERNOR_CHOOSES) {
        switch_off_costly();
    }
    set_watching();
}

static void govern(void)
{
    if (began_disabled && hooks_are_enabled()) {
        began_disabled = false;
        choices_switch();
    }
    uint64_t now_ns = os_monotonic_ns();
    if (!is_governing || now_ns - polled_ns < POLL_NS || !hooks_are_enabled()) {
        return;
    }
    polled_ns = now_ns;
    if (opening_poll(now_ns) || !(choices.selection.is_auto || choices.watches_all)) {
        restart_governor();
        return;
    }
    take_round();
}

/*
 * All functions start on, and reading the debug information can keep the worker for a long while.
 * So a program that is slowed down is first governed until it is not.
 */
static void settle(void)
{
    enum { CALM_ROUNDS = 3 };
    uint64_t end_ns = os_monotonic_ns() + LONGEST_SETTLING_NS;
    for (int calm = 0; calm < CALM_ROUNDS && hooks_are_enabled() && os_monotonic_ns() < end_ns;) {
        uint64_t calls = governor.last.calls;
        resolver_unlock();
        if (!choices.services->fold_rings()) {
            os_sleep(SETTLING_ROUND_NS);
        }
        resolver_lock();
        take_round();
        double cost_ns = (double)(governor.last.calls - calls) * governor.call_ns;
        calm = cost_ns < 3 * governor.share * SETTLING_ROUND_NS ? calm + 1 : 0;
    }
}

static void on_poll(void)
{
    static bool has_begun;
    if (!has_begun && sites_end() > FIRST_SITE) {
        has_begun = true;
        if (is_governing) {
            settle();
        }
    }
    check_first_globs();
    govern();
}

static void select_functions(const char *list, struct reply *reply)
{
    struct buffer words = {0};
    bool has_keyword = false;
    reply->status = globs_add(&words, list) && words.size > 0 ? REPLY_DONE : REPLY_OUT_OF_RANGE;
    for (size_t at = 0; reply->status == REPLY_DONE && at < words.size;) {
        const char *word = words.data + at;
        if (selection_is_keyword(word)) {
            has_keyword = true;
        } else if ((reply->text = finder_objection(word))) {
            reply->status = REPLY_NO_SUCH_FUNCTION;
        }
        at += strlen(word) + 1;
    }
    if (reply->status == REPLY_DONE) {
        if (has_keyword) {
            opening_forget_all();
        }
        reply->status = choices_select(&words);
    }
    buffer_release(&words);
}

static void serve(const struct request *request, struct reply *reply)
{
    resolver_lock();
    resolver_meet_new();
    if (request->kind == REQUEST_FUNCTIONS) {
        select_functions(request->text, reply);
    } else if (request->kind == REQUEST_OPEN) {
        reply->status = opening_open(request->text, os_monotonic_ns());
    } else {
        reply->status = opening_close(request->text);
    }
    restart_governor();
    resolver_unlock();
}

/* "10%", "10 %", "2.5" or "2,5". By hand, as strtod follows the locale. False leaves `share`. */
static bool read_percent(const char *text, double *share)
{
    double value = 0, unit = 0;
    const char *first = text + strspn(text, TEXT_BLANKS), *at = first;
    for (; (*at >= '0' && *at <= '9') || (unit == 0 && (*at == '.' || *at == ',')); at++) {
        if (*at < '0') {
            unit = 1;
        } else {
            unit /= 10;
            value = unit > 0 ? value + unit * (*at - '0') : value * 10 + (*at - '0');
        }
    }
    at += strspn(at, TEXT_BLANKS);
    bool has_sign = *at == '%';
    at += has_sign;
    /* Nobody can tell whether 0.1 is meant as a tenth or as a thousandth. */
    bool is_clear = !at[strspn(at, TEXT_BLANKS)] && value > 0 && (has_sign || value >= 1);
    *share = is_clear ? value / 100 : *share;
    return is_clear || !*first;
}

/* After those of a static libiprof, and before those of the modules. */
__attribute__((constructor(103))) static void on_load(void)
{
    static const struct function_policy policy = {choices_meet, on_poll, &choices.switching};
    int saved_errno = errno;
    choices.switching.list = choices_list;
    choices.switching.serve = serve;
    choices.services = resolver_on_load(&policy);
    /* A process has one source of functions, which may be a libiprof-auto that came first. */
    is_usable = choices.services && resolver_attach();
    if (is_usable) {
        const char *overhead = os_variable("IPROF_OVERHEAD");
        if (overhead && !read_percent(overhead, &governor.share)) {
            choices.services->complain("IPROF_OVERHEAD", overhead,
                                       "expected a percentage above 0, such as 5% or 0.5%");
        }
        resolver_lock();
        choices_start(os_variable("IPROF_FUNCTIONS"));
        began_disabled = !hooks_are_enabled();
        restart_governor();
        resolver_unlock();
    }
    if (!is_usable || !hooks_are_enabled()) {
        patches_do_without_worker();
    }
    errno = saved_errno;
}

uint32_t iprof_internal_add_module(const char *release, const struct hook_addresses *stubs,
                                   struct stub_targets *targets)
{
    if (strcmp(release, IPROF_RELEASE) != 0) {
        if (is_usable) {
            choices.services->complain("a module of release", release,
                                       "link it again with iprof-ondemand " IPROF_RELEASE);
        }
        return NO_MODULE;
    }
    int saved_errno = errno;
    uint32_t module = modules_find_anew(stubs->a_return);
    size_t calls = 0;
    enum patch_result result = patches_add_module(module, stubs, &calls);
    if (is_usable) {
        atomic_store_explicit(&modules_at(module)->has_hooks, true, memory_order_relaxed);
        sites_clear_cache();
        *targets = (struct stub_targets){hooks_enter, hooks_exit, .land = detours_land};
        detours_watch();
        return_hooks_offer(targets);
        if (result != PATCHED) {
            choices.services->add_problem(PROBLEM_PATCHING_REFUSED, 1);
        }
        /* Without a session, a program whose functions are all off could not be asked for any. */
        choices.services->expect(calls == 0 && result == PATCHED);
    }
    errno = saved_errno;
    return module;
}

void iprof_internal_remove_module(uint32_t module)
{
    patches_remove_module(module);
    if (is_usable && hooks_are_enabled() && !modules_at(module)->is_executable) {
        resolver_read_unloaded();
    }
}
