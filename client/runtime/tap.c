#include "client/runtime/tap.h"

#include "client/host/guard.h"
#include "client/host/log.h"
#include "client/host/output_file.h"
#include "client/os/memory.h"
#include "client/os/process.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/heartbeat.h"
#include "client/runtime/runtime.h"

#include <errno.h>

/* Stored with release order, and loaded with acquire. */
static const struct tap_hooks *_Atomic installed;

void iprof_internal_tap(const struct tap_hooks *hooks)
{
    os_pin_library(hooks);
    atomic_store_explicit(&installed, hooks, memory_order_release);
}

void iprof_internal_log(const char *line)
{
    log_now("iprof", LOG_ALWAYS, "%s", line);
}

bool iprof_internal_file_anchor(char out[static PATH_MAX], const char *pattern)
{
    return output_file_anchor(out, pattern);
}

bool iprof_internal_file_claim(const char *variable)
{
    return output_file_claim(variable);
}

int iprof_internal_file_create(const char *pattern, bool inherited, uint64_t session,
                               char path[static PATH_MAX], struct failure *failure)
{
    return output_file_create(pattern, inherited, session, path, failure);
}

/* While the client waits for its first event, another thread may be creating the session. */
static uint64_t session_id(void)
{
    enum runtime_state state = runtime_state();
    bool settled = state == RUNTIME_RUNNING || state == RUNTIME_STOPPED;
    return settled && runtime.session ? runtime.identity.session : 0;
}

static bool write_hello(struct buffer *out)
{
    /* A report can be asked for before the worker has done this. */
    if (!runtime.identity.host[0]) {
        identity_look_up(&runtime.identity);
    }
    struct hello hello = identity_hello(&runtime.identity, &runtime.settings);
    return wire_encode(out, MESSAGE_HELLO, &hello_schema, &hello);
}

static bool write_goodbye(struct buffer *out)
{
    return wire_encode(out, MESSAGE_GOODBYE, &goodbye_schema,
                       &(struct goodbye){runtime.session->collected_ns});
}

void tap_feed(bool with_heartbeat)
{
    const struct tap_hooks *hooks = atomic_load_explicit(&installed, memory_order_acquire);
    if (!hooks) {
        return;
    }
    struct tap *tap = &runtime.tap;
    struct buffer *out = &tap->out;
    out->resize = os_resize;
    bool ended = with_heartbeat && runtime_state() == RUNTIME_STOPPED;
    /* Only a snapshot counts the frames whose marks were merged. */
    tap->cursor.has_snapshot &= !(ended && runtime.session->merged_frames);
    bool ok = (tap->cursor.has_snapshot || write_hello(out)) &&
              cursor_catch_up(&tap->cursor, runtime.session, out, SIZE_MAX) &&
              (!with_heartbeat || heartbeat_write(runtime.session, out)) &&
              (!ended || write_goodbye(out)) &&
              (out->size == 0 || hooks->take(runtime.identity.session, buffer_bytes(out)));
    if (!ok) {
        tap->cursor = (struct cursor){0};
    }
    array_clear(out);
}

bool tap_has_reader(void)
{
    return atomic_load_explicit(&installed, memory_order_acquire) != NULL;
}

void tap_tell(enum tap_event event)
{
    const struct tap_hooks *hooks = atomic_load_explicit(&installed, memory_order_acquire);
    if (hooks && (event == TAP_EXIT || (runtime_state() == RUNTIME_RUNNING &&
                                        !this_thread.guarded && thread_may_call_system()))) {
        int saved_errno = errno;
        hooks->tell(event, session_id());
        errno = saved_errno;
    }
}

/* Stops at the marks that are there now, however fast other threads add more. */
static void fold_pending(struct session *session, bool with_heartbeat)
{
    if (runtime_state() == RUNTIME_RUNNING) {
        /* Ignored in a program that marks frames itself. */
        marks_add(session->marks, MARK_AUTOMATIC, clock_exact());
    }
    uint64_t wanted = marks_pass(session->marks, clock_exact());
    for (bool more = true; more;) {

        more = session_collect(session, with_heartbeat ? COLLECT_OPEN_ZONES : 0) &&
               atomic_load_explicit(&session->marks->sealed, memory_order_relaxed) < wanted;
        tap_feed(!more && with_heartbeat);
    }
}

/* A fork holds it through other libraries' handlers, which may want a lock of this thread's. */
static bool lock_session_unless_forking(void)
{
    while (!os_lock_within(&runtime.session_lock, NS_PER_S)) {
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
    }
    if (!lock_session_unless_forking()) {
        guard_leave(&guard);
        return FAIL(failure, "a fork is under way");
    }
    uint64_t session = session_id();
    if (fold != FOLD_NOTHING && session) {
        fold_pending(runtime.session, fold == FOLD_ALL);
    }
    bool result = use(context, session);
    pthread_mutex_unlock(&runtime.session_lock);
    guard_leave(&guard);
    return result;
}
