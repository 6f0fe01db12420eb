/* Joins the library to the client as it loads, and runs the program's callbacks. */
#include "client/record/local_api.h"
#include "server/local/final_report.h"
#include "server/local/own_model.h"
#include "server/local/public.h"

#include <iprof/local.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* For -Wl,-u, in a program that wants IPROF_REPORT and calls nothing here. */
IPROF_API extern const char iprof_local_anchor;
const char iprof_local_anchor = 0;

/* Never freed, as another thread may be reading one, but reused when the same set comes back. */
struct callback_set {
    iprof_report_callbacks callbacks;
    struct callback_set *older;
};

/* Both are stored with release order, and loaded with acquire. */
static struct callback_set *_Atomic known_sets;
static const iprof_report_callbacks *_Atomic current;

/* The session for which on_start has been called. Relaxed: it guards no data. */
static _Atomic uint64_t announced_session;

/* So that a callback which marks a frame does not call itself. */
static _Thread_local bool in_callback __attribute__((tls_model("initial-exec")));

static void call(iprof_report_callback *callback, void *context)
{
    if (callback) {
        bool was_in_callback = in_callback;
        in_callback = true;
        callback(context);
        in_callback = was_in_callback;
    }
}

static void tell(enum tap_event event, uint64_t session)
{
    const iprof_report_callbacks *set = atomic_load_explicit(&current, memory_order_acquire);
    if (set && session && (!in_callback || event == TAP_EXIT)) {
        if (set->on_start && atomic_exchange_explicit(&announced_session, session,
                                                      memory_order_relaxed) != session) {
            call(set->on_start, set->context);
        }
        if (event != TAP_STARTED) {
            call(event == TAP_FRAME ? set->on_frame : set->on_final_report, set->context);
        }
    }
    if (event == TAP_EXIT) {
        final_report_write(session);
    }
}

static const iprof_report_callbacks *keep(const iprof_report_callbacks *callbacks)
{
    struct callback_set *newest = atomic_load_explicit(&known_sets, memory_order_acquire);
    for (struct callback_set *set = newest; set; set = set->older) {
        if (memcmp(&set->callbacks, callbacks, sizeof *callbacks) == 0) {
            return &set->callbacks;
        }
    }
    struct callback_set *set = malloc(sizeof *set);
    if (!set) {
        return NULL;
    }
    *set = (struct callback_set){*callbacks, newest};
    while (!atomic_compare_exchange_weak_explicit(&known_sets, &set->older, set,
                                                  memory_order_acq_rel, memory_order_acquire)) {
    }
    return &set->callbacks;
}

static bool note_session(void *context, uint64_t session)
{
    *(uint64_t *)context = session;
    return true;
}

int iprof_report_set_callbacks(const iprof_report_callbacks *callbacks)
{
    KEEP_HOST_STATE();
    iprof_report_callbacks known = {0};
    public_read_struct(&known, sizeof known, callbacks,
                       SIZE_THROUGH(iprof_report_callbacks, on_final_report));
    const iprof_report_callbacks *kept = keep(&known);
    if (!kept) {
        return public_fail("cannot set the callbacks: out of memory");
    }
    atomic_store_explicit(&current, kept, memory_order_release);
    uint64_t session = 0;
    iprof_internal_with_tap(FOLD_NOTHING, note_session, &session, NULL);
    tell(TAP_STARTED, session);
    return 0;
}

/* Right after the client's own, and so before any zone in the program's constructors. */
__attribute__((constructor(102))) static void on_load(void)
{
    static const struct tap_hooks HOOKS = {own_model_take, tell};
    KEEP_HOST_STATE();
    final_report_configure();
    iprof_internal_tap(&HOOKS);
}
