#include "client/runtime/tap.h"

#include "client/host/guard.h"
#include "client/os/memory.h"
#include "client/runtime/heartbeat.h"
#include "client/runtime/runtime.h"

#include <errno.h>

/* Stored with release order, and loaded with acquire. */
static const struct tap_hooks *_Atomic installed;

/* Guarded by the session's lock. All zero is a reader that has nothing. */
static struct {
    struct cursor cursor;
    struct buffer out;
} reader;

void tap_install(const struct tap_hooks *hooks)
{
    atomic_store_explicit(&installed, hooks, memory_order_release);
}

/* While the client waits for its first event, another thread may be creating the session. */
uint64_t tap_session_id(void)
{
    enum runtime_state state = runtime_state();
    bool settled = state == RUNTIME_RUNNING || state == RUNTIME_STOPPED;
    return settled && runtime.sender ? runtime.identity.session : 0;
}

static bool write_hello(struct buffer *out)
{
    /* A report can be asked for before the worker has done this. */
    identity_look_up(&runtime.identity);
    struct hello hello = identity_hello(&runtime.identity, &runtime.settings);
    return wire_encode(out, MESSAGE_HELLO, &hello_schema, &hello);
}

static bool write_goodbye(struct buffer *out)
{
    return wire_encode(out, MESSAGE_GOODBYE, &goodbye_schema,
                       &(struct goodbye){runtime.sender->collected_ns});
}

void tap_feed(bool with_heartbeat)
{
    const struct tap_hooks *hooks = atomic_load_explicit(&installed, memory_order_acquire);
    if (!hooks) {
        return;
    }
    struct buffer *out = &reader.out;
    out->resize = os_resize;
    bool ended = with_heartbeat && runtime_state() == RUNTIME_STOPPED;
    /* Only a snapshot counts the frames whose marks were merged. */
    reader.cursor.has_snapshot &= !(ended && runtime.sender->merged_frames);
    bool ok = (reader.cursor.has_snapshot || write_hello(out)) &&
              cursor_catch_up(&reader.cursor, runtime.sender, out, SIZE_MAX) &&
              (!with_heartbeat || heartbeat_write(runtime.sender, out)) &&
              (!ended || write_goodbye(out)) &&
              (out->size == 0 || hooks->take(runtime.identity.session, buffer_bytes(out)));
    if (!ok) {
        reader.cursor = (struct cursor){0};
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
        hooks->tell(event, tap_session_id());
        errno = saved_errno;
    }
}

void tap_on_fork(void)
{
    reader.cursor = (struct cursor){0};
    reader.out = (struct buffer){0};
}
