/* The program's frame marks. */
#include "client/runtime/edge.h"
#include "client/runtime/runtime.h"
#include "client/runtime/tap.h"

static void mark(enum mark_kind kind)
{
    /* A thread that only marks frames needs no channel, but the session must have begun. */
    if (runtime_state() != RUNTIME_RUNNING && !thread_channel(NULL)) {
        return;
    }
    uint64_t ticks = clock_exact();
    uint64_t count = marks_add(runtime.marks, kind, ticks);
    if (count != 0 && this_thread.ring != &closed_ring) {
        uint64_t word = atomic_load_explicit(&clock_word, memory_order_relaxed);
        bool is_sampled = word > CLOCK_READ_SYSTEM && word < ticks;
        edge_put(
            this_thread.ring, is_sampled ? word : ticks,
            event_body(EVENT_MARK, count % MARK_IS_SAMPLED | (is_sampled ? MARK_IS_SAMPLED : 0)));
    }
    if (own_threads_are_due()) {
        thread_offer_start(START_AT_FRAME);
    }
    /* Only for a frame that was not expected, or one of thousands within a pass of the worker. */
    if ((runtime_worker_awaits_mark(ticks) || (count % (MARK_CAPACITY / 16) == 0 && count != 0)) &&
        thread_may_call_system()) {
        runtime_wake_for_mark();
    }
}

void iprof_frame(void)
{
    mark(MARK_FRAME);
    tap_tell(TAP_FRAME);
}

void iprof_frame_discard(void)
{
    mark(MARK_DISCARD);
}

void iprof_capture(void)
{
    if (thread_channel(NULL)) {
        atomic_store_explicit(&runtime.marks->capture, true, memory_order_relaxed);
    }
}

void iprof_capture_frames(int count)
{
    if (count > 0 && thread_channel(NULL)) {
        marks_capture_frames(runtime.marks, (uint32_t)count);
    }
}
