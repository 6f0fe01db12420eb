/* The client's life: loading, starts and stops, forks, changes of rights, and every way out. */
#include "client/base/problems.h"
#include "client/host/log.h"
#include "client/os/lock.h"
#include "client/os/process.h"
#include "client/os/reentry.h"
#include "client/os/sanitizer.h"
#include "client/os/thread.h"
#include "client/os/wrappers.h"
#include "client/runtime/begin.h"
#include "client/runtime/fork.h"
#include "client/runtime/own_threads.h"
#include "client/runtime/tap.h"
#include "client/runtime/thread.h"

#include <stdlib.h>
#include <string.h>

/* Lets one thread at a time start or stop the client. It is held while the worker finishes. */
static struct os_lock control_lock;

/* Returns false where the worker is stuck in a call, and is left behind. */
static bool stop(const struct guard *guard)
{
    /* Events were lost for want of a session, which would otherwise never be said. */
    if (runtime_state() == RUNTIME_WAITING && problem_count(PROBLEM_OUT_OF_MEMORY) > 0) {
        runtime_begin();
    }
    os_lock(&runtime.state_lock);
    if (runtime_state() == RUNTIME_RUNNING) {
        marks_add(runtime.marks, MARK_LAST, clock_exact());
    }
    runtime_set_state(RUNTIME_STOPPED);
    os_unlock(&runtime.state_lock);
    bool ended = own_threads_hold(guard, ORDER_FINISH);
    own_threads_release(guard);
    return ended;
}

static int start(const struct guard *guard, const iprof_options *options)
{
    bool was_stopped = runtime_state() == RUNTIME_STOPPED;
    if (runtime_state() != RUNTIME_WAITING && runtime_state() != RUNTIME_UNSET && !stop(guard)) {
        log_later(LOG_ALWAYS, "cannot start: the client is still stopping");
        return -1;
    }
    char file[PATH_MAX];
    os_lock(&runtime.state_lock);
    if (runtime_state() == RUNTIME_RUNNING) {
        /* Another thread's first zone got in between. */
        os_unlock(&runtime.state_lock);
        return 1;
    }
    memcpy(file, runtime.settings.file, sizeof file);
    bool ok = runtime_apply_options(options);
    if (strcmp(file, runtime.settings.file) != 0) {
        runtime.link.file = (struct output_file){0};
    }
    if (was_stopped && runtime.sender) {
        marks_add(runtime.marks, MARK_RESUME, clock_exact());
    }
    os_unlock(&runtime.state_lock);
    if (runtime.settings.enabled && (!runtime_begin() || !own_threads_start())) {
        log_later(LOG_ALWAYS, "cannot start: out of memory or threads");
        return -1;
    }
    return ok ? 0 : -1;
}

int iprof_start(const iprof_options *options)
{
    /* A size of 0 is that of the first release, whose last member was log_context. */
    iprof_options known = {0};
    if (options) {
        size_t size =
            options->size ? options->size : offsetof(iprof_options, log_context) + sizeof(void *);
        memcpy(&known, options, size < sizeof known ? size : sizeof known);
    }
    struct guard guard = guard_enter();
    os_lock(&control_lock);
    int result;
    while ((result = start(&guard, &known)) > 0) {
    }
    os_unlock(&control_lock);
    log_deliver();
    guard_leave(&guard);
    tap_tell(TAP_STARTED);
    return result;
}

void iprof_stop(void)
{
    struct guard guard = guard_enter();
    runtime_configure();
    os_lock(&control_lock);
    stop(&guard);
    os_unlock(&control_lock);
    log_deliver();
    guard_leave(&guard);
}

void iprof_flush(void)
{
    if (runtime_state() == RUNTIME_RUNNING && !this_thread.guarded) {
        struct guard guard = guard_enter();
        marks_add(runtime.marks, MARK_AUTOMATIC, clock_exact());
        own_threads_flush(&guard);
        guard_leave(&guard);
    }
}

static void at_exit(void)
{
    iprof_stop();
    tap_tell(TAP_EXIT);
}

/* Events are recorded all the while, so that a call which fails or returns loses none. */
static bool hold_threads(enum order order)
{
    if (runtime_state() != RUNTIME_RUNNING || this_thread.guarded) {
        return false;
    }
    struct guard guard = guard_enter();
    if (order == ORDER_FINISH) {
        marks_add(runtime.marks, MARK_LAST, clock_exact());
    }
    own_threads_hold(&guard, order);
    guard_leave(&guard);
    return true;
}

static bool before_change(void)
{
    return hold_threads(ORDER_PAUSE);
}

static bool before_exec(void)
{
    return hold_threads(ORDER_FINISH);
}

static void after_call(void)
{
    struct guard guard = guard_enter();
    own_threads_release(&guard);
    guard_leave(&guard);
    if (own_threads_are_due()) {
        thread_offer_start(START_AT_EVENT);
    }
}

/* Only libiprof-local's report needs the whole of an exit, which is not for signal handlers. */
static void before_sudden_exit(void)
{
    if (runtime_state() != RUNTIME_RUNNING || this_thread.guarded || !os_knows_process()) {
        return;
    }
    struct guard guard = guard_enter();
    bool makes_report = tap_has_reader() && os_may_allocate(&guard.programs);
    guard_leave(&guard);
    if (makes_report) {
        at_exit();
    } else {
        hold_threads(ORDER_FINISH);
    }
}

/* ThreadSanitizer ends a child that starts a thread if its parent had several, as ours make it. */
static bool child_may_start_threads(void)
{
    const char *options = os_variable("TSAN_OPTIONS");
    return !sanitizer_watches_threads() || (options && strstr(options, "die_after_fork=0"));
}

/* It may run between any two instructions of the other threads, which it does not have. */
static void after_fork_in_child(void)
{
    struct guard guard = guard_enter();
    os_reset_lock(&control_lock);
    os_reset_lock(&runtime.state_lock);
    problems_clear();
    log_on_fork();
    os_process_on_fork();
    own_threads_on_fork();
    tap_on_fork();
    runtime.forked = true;
    runtime.is_original = NULL;
    runtime.marks = NULL;
    runtime.sender = NULL;
    runtime.identity.host[0] = '\0';
    runtime.link = (struct link){.file.is_second = true};
    if (runtime_state() != RUNTIME_STOPPED) {
        runtime_set_state(child_may_start_threads() ? RUNTIME_WAITING : RUNTIME_STOPPED);
    }
    guard_leave(&guard);
    fork_after_in_child();
}

static bool allocator_has_zones(void)
{
    if (!os_find_allocator() || !runtime.settings.enabled) {
        return false;
    }
    /* Through pointers, or the compiler knows that these leave our variables alone. */
    void *(*volatile allocate)(size_t) = malloc;
    void *(*volatile allocate_zeroed)(size_t, size_t) = calloc;
    void (*volatile release)(void *) = free;
    this_thread.had_guarded_event = false;
    release(allocate(1));
    release(allocate_zeroed(1, 1));
    return this_thread.had_guarded_event;
}

/* Nothing starts here, unless there have been events already: in the allocator, say. */
__attribute__((constructor(101))) static void on_load(void)
{
    static const struct os_wrapper_hooks hooks = {before_change, before_exec, after_call,
                                                  before_sudden_exit};
    struct guard guard = guard_enter();
    os_process_on_load();
    os_threads_on_load();
    os_wrap_calls(&hooks);
    os_set_fork_handlers(fork_before, fork_after_in_parent, after_fork_in_child);
    log_on_load();
    runtime_configure();
    thread_on_load();
    bool in_allocator = allocator_has_zones();
    own_threads_on_load(in_allocator);
    if ((in_allocator || own_threads_are_due()) && runtime_begin()) {
        own_threads_start();
    }
    log_deliver();
    guard_leave(&guard);
}

__attribute__((destructor(101))) static void on_unload(void)
{
    if (os_knows_process()) {
        os_run_after_destructors(at_exit);
    }
}
