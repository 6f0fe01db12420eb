#include "client/runtime/begin.h"

#include "client/base/problems.h"
#include "client/fold/paths.h"
#include "client/host/log.h"
#include "client/os/lock.h"
#include "client/os/memory.h"
#include "client/os/process.h"
#include "client/os/time.h"
#include "client/runtime/fork.h"
#include "client/runtime/roll.h"

bool runtime_apply_options(const iprof_options *options)
{
    /* First, so that a complaint about a setting finds its way. */
    log_configure(false, options->log_callback, options->log_context);
    bool ok = settings_read(&runtime.settings, options);
    log_configure(runtime.settings.log, options->log_callback, options->log_context);
    runtime_set_state(runtime.settings.enabled ? RUNTIME_WAITING : RUNTIME_STOPPED);
    return ok;
}

void runtime_configure(void)
{
    if (runtime_state() != RUNTIME_UNSET) {
        return;
    }
    os_lock(&runtime.state_lock);
    if (runtime_state() == RUNTIME_UNSET) {
        runtime_apply_options(&(iprof_options){0});
    }
    os_unlock(&runtime.state_lock);
}

static void calibrate(struct sender *sender)
{
    sender->splits_time = runtime.settings.cpu_time && !runtime.settings.sampled_clock;
    sender_calibrate(sender);
}

static bool create_session(void)
{
    struct marks *marks = os_map(sizeof *marks);
    struct sender *sender = marks ? os_map(sizeof *sender) : NULL;
    if (!sender) {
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
    sender_init(sender, marks, calibration);
    runtime.identity.parent = runtime.identity.session;
    runtime.identity.session = os_random() | 1;
    runtime.identity.started_unix_ns = os_unix_ns();
    roll_sign(runtime.identity.session);
    if (runtime.forked) {
        names_forget_ids();
        paths_forget_all();
        calibrate(sender);
        fork_restart_channels(marks);
        /* The others come from the parent's last events, which have only now been folded. */
        uint64_t out_of_memory = problem_count(PROBLEM_OUT_OF_MEMORY);
        problems_clear();
        problem_add(PROBLEM_OUT_OF_MEMORY, out_of_memory);
    }
    runtime.is_original = os_map_fork_witness();
    runtime.marks = marks;
    runtime.sender = sender;
    return true;
}

bool runtime_begin(void)
{
    runtime_configure();
    if (runtime_state() != RUNTIME_WAITING) {
        return runtime_state() == RUNTIME_RUNNING;
    }
    os_lock(&runtime.state_lock);
    if (runtime_state() == RUNTIME_WAITING && (runtime.sender || create_session())) {
        /* The worker has not started, and until it has measured a tick every frame may be slow. */
        runtime.sender->hitches.policy = runtime.settings.timeline;
        hitches_publish(&runtime.sender->hitches, runtime.marks, 1);
        if (runtime.settings.timeline.mode == TIMELINE_OVER) {
            atomic_store_explicit(&runtime.marks->keep_calls_over_ns,
                                  larger(runtime.settings.timeline.over_ns, 1),
                                  memory_order_relaxed);
        }
        calibrate(runtime.sender);
        runtime.forked = false;
        atomic_store_explicit(&runtime.threads_are_due, true, memory_order_relaxed);
        runtime_set_state(RUNTIME_RUNNING);
    }
    os_unlock(&runtime.state_lock);
    return runtime_state() == RUNTIME_RUNNING;
}
