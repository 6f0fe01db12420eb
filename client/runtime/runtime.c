#include "client/runtime/runtime.h"

#include "client/base/problems.h"
#include "client/host/log.h"
#include "client/host/output_file.h"
#include "client/os/memory.h"
#include "client/os/process.h"
#include "client/os/sanitizer.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/steward.h"
#include "client/runtime/thread.h"
#include "client/runtime/ticker.h"

#include <stdlib.h>
#include <string.h>

/* Zeroed, which on Linux is also what its mutexes start as, so that it takes no room on disk. */
struct runtime runtime;

int iprof_enabled_ = 1;

/* Lets one thread at a time start or stop the client. It is held while the worker finishes. */
static pthread_mutex_t control_lock = PTHREAD_MUTEX_INITIALIZER;

/* Whether starting a thread can run the program's zones, so must not be done from inside one. */
static bool allocator_has_zones;

/* Whether no steward was started, at load or at a fork, as there may never be an event. */
static bool steward_awaits_event;

static void set_state(enum runtime_state state)
{
    __atomic_store_n(&iprof_enabled_, state != RUNTIME_STOPPED, __ATOMIC_RELAXED);
    atomic_store_explicit(&runtime.state, state, memory_order_release);
}

static bool apply_options(const iprof_options *options)
{
    /* First, as the steward may deliver a complaint about a setting at once. */
    log_configure(false, options->log_callback, options->log_context);
    bool ok = settings_read(&runtime.settings, options);
    log_configure(runtime.settings.log, options->log_callback, options->log_context);
    set_state(runtime.settings.enabled ? RUNTIME_WAITING : RUNTIME_STOPPED);
    return ok;
}

void runtime_configure(void)
{
    if (runtime_state() != RUNTIME_UNSET) {
        return;
    }
    pthread_mutex_lock(&runtime.state_lock);
    if (runtime_state() == RUNTIME_UNSET) {
        apply_options(&(iprof_options){0});
    }
    pthread_mutex_unlock(&runtime.state_lock);
}

static bool create_session(void)
{
    struct marks *marks = os_map(sizeof *marks);
    struct session *session = marks ? os_map(sizeof *session) : NULL;
    if (!session) {
        if (marks) {
            os_unmap(marks, sizeof *marks);
        }
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return false;
    }
    clock_init();
    struct calibration calibration;
    calibration_start(&calibration);
    marks->origin_ticks = calibration.first.ticks;
    session_init(session, marks, calibration);
    runtime.identity.parent = runtime.identity.session;
    runtime.identity.session = os_random() | 1;
    runtime.identity.started_unix_ns = os_unix_ns();
    if (runtime.forked) {
        names_forget_ids();
        paths_forget_all();
        threads_restart_channels(marks);
        /* The others come from the parent's last events, which have only now been folded. */
        uint64_t out_of_memory = problem_count(PROBLEM_OUT_OF_MEMORY);
        problems_clear();
        problem_add(PROBLEM_OUT_OF_MEMORY, out_of_memory);
    }
    runtime.marks = marks;
    runtime.session = session;
    return true;
}

bool runtime_begin(void)
{
    runtime_configure();
    if (runtime_state() != RUNTIME_WAITING) {
        return runtime_state() == RUNTIME_RUNNING;
    }
    pthread_mutex_lock(&runtime.state_lock);
    if (runtime_state() == RUNTIME_WAITING && (runtime.session || create_session())) {
        /* The worker has not started, and until it has measured a tick every frame may be slow. */
        runtime.session->hitches.policy = runtime.settings.timeline;
        hitches_publish(&runtime.session->hitches, runtime.marks, 1);
        set_state(RUNTIME_RUNNING);
        if (steward_awaits_event && allocator_has_zones) {
            atomic_store_explicit(&runtime.steward_due_ns, 1, memory_order_relaxed);
        } else if (steward_awaits_event) {
            steward_start();
        }
        runtime.forked = steward_awaits_event = false;
        os_wake(&log_waiting);
    }
    pthread_mutex_unlock(&runtime.state_lock);
    return runtime_state() == RUNTIME_RUNNING;
}

/* Returns false where the worker is stuck in a call, and is left behind. */
static bool stop(void)
{
    /* Events were lost for want of a session, which would otherwise never be said. */
    if (runtime_state() == RUNTIME_WAITING && problem_count(PROBLEM_OUT_OF_MEMORY) > 0) {
        runtime_begin();
    }
    pthread_mutex_lock(&runtime.state_lock);
    bool was_running = runtime_state() == RUNTIME_RUNNING;
    if (was_running) {
        marks_add(runtime.marks, MARK_LAST, clock_exact());
    }
    set_state(RUNTIME_STOPPED);
    pthread_mutex_unlock(&runtime.state_lock);
    return steward_stop(was_running);
}

static int start(const iprof_options *options)
{
    bool was_stopped = runtime_state() == RUNTIME_STOPPED;
    if (runtime_state() != RUNTIME_WAITING && runtime_state() != RUNTIME_UNSET && !stop()) {
        log_later(LOG_ALWAYS, "cannot start: the client is still stopping");
        return -1;
    }
    char file[PATH_MAX];
    pthread_mutex_lock(&runtime.state_lock);
    if (runtime_state() == RUNTIME_RUNNING) {
        /* Another thread's first zone got in between. */
        pthread_mutex_unlock(&runtime.state_lock);
        return 1;
    }
    memcpy(file, runtime.settings.file, sizeof file);
    bool ok = apply_options(options);
    if (strcmp(file, runtime.settings.file) != 0) {
        runtime.link.path[0] = '\0';
        runtime.link.inherited_file = false;
    }
    if (was_stopped && runtime.session) {
        marks_add(runtime.marks, MARK_RESUME, clock_exact());
    }
    pthread_mutex_unlock(&runtime.state_lock);
    if (runtime.settings.enabled && (!runtime_begin() || !steward_start())) {
        log_later(LOG_ALWAYS, "cannot start: out of memory or threads");
        return -1;
    }
    if (!runtime.settings.enabled) {
        steward_stop(false);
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
    pthread_mutex_lock(&control_lock);
    int result;
    while ((result = start(&known)) > 0) {
    }
    pthread_mutex_unlock(&control_lock);
    log_deliver();
    guard_leave(&guard);
    tap_tell(TAP_STARTED);
    return result;
}

void iprof_stop(void)
{
    struct guard guard = guard_enter();
    runtime_configure();
    pthread_mutex_lock(&control_lock);
    stop();
    pthread_mutex_unlock(&control_lock);
    log_deliver();
    guard_leave(&guard);
}

/* ThreadSanitizer ends a child that starts a thread if its parent had several, as ours make it. */
static bool child_may_start_threads(void)
{
    const char *options = getenv("TSAN_OPTIONS");
    return !sanitizer_watches_threads() || (options && strstr(options, "die_after_fork=0"));
}

/* It may run between any two instructions of the other threads, which it does not have. */
static void after_fork_in_child(void)
{
    struct guard guard = guard_enter();
    pthread_mutex_init(&control_lock, NULL);
    pthread_mutex_init(&runtime.state_lock, NULL);
    problems_clear();
    log_on_fork();
    os_on_fork();
    steward_on_fork();
    ticker_on_fork();
    runtime.forked = true;
    runtime.marks = NULL;
    runtime.session = NULL;
    runtime.tap = (struct tap){0};
    runtime.link = (struct link){.inherited_file = true};
    atomic_store_explicit(&runtime.stopping, false, memory_order_relaxed);
    steward_awaits_event = true;
    if (runtime_state() != RUNTIME_STOPPED) {
        set_state(child_may_start_threads() ? RUNTIME_WAITING : RUNTIME_STOPPED);
    }
    guard_leave(&guard);
    threads_after_fork_in_child();
}

static void try_allocator(void)
{
    void *volatile block = malloc(1);
    free(block);
}

/*
 * The steward starts here and not at the first zone, which may be in a signal handler or hold the
 * allocator's lock, where starting a thread would deadlock.
 */
__attribute__((constructor(101))) static void on_load(void)
{
    struct guard guard = guard_enter();
    os_on_load();
    log_on_load();
    runtime_configure();
    pthread_atfork(threads_before_fork, threads_after_fork_in_parent, after_fork_in_child);
    if (runtime.settings.enabled) {
        threads_on_load();
        steward_awaits_event = os_is_spare_copy();
        runtime.link.inherited_file = steward_awaits_event || output_file_claim("IPROF_FILE");
        if (!steward_awaits_event) {
            steward_start();
        }
        try_allocator();
        allocator_has_zones = this_thread.had_guarded_event;
    }
    guard_leave(&guard);
}

static void after_all_destructors(int status, void *unused)
{
    (void)status, (void)unused;
    iprof_stop();
    tap_tell(TAP_EXIT);
}

/* A handler that is added now runs after every library's destructors, whose zones so count. */
__attribute__((destructor(101))) static void on_exit_of_process(void)
{
    if (!os_knows_process()) {
        return;
    }
    struct guard guard = guard_enter();
    bool deferred = on_exit(after_all_destructors, NULL) == 0;
    guard_leave(&guard);
    if (!deferred) {
        after_all_destructors(0, NULL);
    }
}
