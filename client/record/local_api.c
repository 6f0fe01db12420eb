#include "client/record/local_api.h"

#include "client/host/log.h"
#include "client/os/lock.h"
#include "client/os/process.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/begin.h"
#include "client/runtime/own_threads.h"

void iprof_internal_tap(const struct tap_hooks *hooks)
{
    os_pin_library(hooks);
    tap_install(hooks);
}

void iprof_internal_log(const char *line)
{
    log_now("iprof", LOG_ALWAYS, "%s", line);
}

bool iprof_internal_file_anchor(char out[static PATH_MAX], const char *pattern)
{
    return output_file_anchor(out, pattern);
}

int iprof_internal_report_create(const char *pattern, bool is_child, uint64_t session,
                                 struct failure *failure)
{
    struct output_file file = {.is_second = is_child};
    return output_file_create(&file, pattern, OUTPUT_REPORT, session, failure);
}

/* Stops at the marks that are there now, however fast other threads add more. */
static void fold_pending(struct sender *sender, bool with_heartbeat)
{
    if (runtime_state() == RUNTIME_RUNNING) {
        /* Ignored in a program that marks frames itself. */
        marks_add(sender->marks, MARK_AUTOMATIC, clock_exact());
    }
    uint64_t wanted = marks_pass(sender->marks, clock_exact());
    for (bool more = true; more;) {
        more = sender_collect(sender, with_heartbeat ? COLLECT_OPEN_ZONES | COLLECT_CALLS : 0) &&
               atomic_load_explicit(&sender->marks->sealed, memory_order_relaxed) < wanted;
        tap_feed(!more && with_heartbeat);
    }
}

/* A fork holds it through other libraries' handlers, which may want a lock of this thread's. */
static bool lock_session_unless_forking(void)
{
    while (!os_lock_within(&runtime.sender_lock, NS_PER_S)) {
        if (os_is_forking()) {
            return false;
        }
    }
    return true;
}

bool iprof_internal_with_tap(enum tap_fold fold, tap_user *use, void *context,
                             struct failure *failure)
{
    struct guard guard = guard_enter();
    if (fold != FOLD_NOTHING) {
        runtime_begin();
        own_threads_offer_start(&guard, START_AT_FRAME);
    }
    if (!lock_session_unless_forking()) {
        guard_leave(&guard);
        return FAIL(failure, "a fork is under way");
    }
    uint64_t session = tap_session_id();
    if (fold != FOLD_NOTHING && session) {
        fold_pending(runtime.sender, fold == FOLD_ALL);
    }
    bool result = use(context, session);
    os_unlock(&runtime.sender_lock);
    guard_leave(&guard);
    return result;
}
