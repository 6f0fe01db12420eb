#include "client/runtime/monitor.h"

#include "client/host/guard.h"
#include "client/host/log.h"
#include "client/os/process.h"
#include "client/os/sanitizer.h"
#include "client/os/thread.h"
#include "client/os/time.h"
#include "client/runtime/pass_period.h"
#include "client/runtime/runtime.h"

#define WATCH_NS (900 * NS_PER_MS)

/* What the C library does as the last thread ends, had ours not been there. */
static void run_exit(void)
{
    this_thread.guarded = false;
    sanitizer_look_back();
    os_end_process(0);
}

/* The program's exit handlers need a stack of the size that its own threads get. */
static struct os_thread exit_thread = {.name = "iprof-exit", .run = run_exit};

static void end_process(void)
{
    int status = os_main_thread_status();
    if (status != 0) {
        os_sleep(2 * PASS_NS); /* as after any crash, what had ended is kept */
        os_end_process(status);
    } else if (!os_thread_start(&exit_thread)) {
        run_exit();
    }
}

void monitor_run(void)
{
    this_thread.guarded = true;
    for (;;) {
        uint32_t seen = atomic_load_explicit(&log_waiting, memory_order_acquire);
        log_deliver();
        if (runtime_order() != ORDER_WORK) {
            return;
        }
        os_wait(&log_waiting, seen, WATCH_NS);
        os_follow_capabilities();
        if (!os_thread_runs(&exit_thread) && os_only_own_threads_left()) {
            end_process();
        }
    }
}
