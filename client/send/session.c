#include "client/send/session.h"

#include "client/os/memory.h"
#include "client/os/time.h"

void session_init(struct session *session, struct marks *marks, struct calibration calibration)
{
    session->marks = marks;
    session->calibration = calibration;
    catalog_init(&session->catalog);
    marks->first_calibration = calibration;
    length_totals_init(&session->lengths);
    slow_calls_init(&session->slow);
    tasks_init(&session->tasks);
    live_bytes_init(&session->live);
    session->backlog.bytes = session->intakes = session->open_zones = MAPPED_BUFFER;
    session->preview_slice = session->preview = MAPPED_BUFFER;
    session->first_cpu_ns = os_cpu_ns_of_process();
    session->frames.automatic = true;
    session->cut_ticks = marks->origin_ticks;
}

void session_calibrate(struct session *session)
{
    calibration_update(&session->calibration);
    /* Over less time it is too rough for the lengths of calls. */
    if (session->calibration.last.ns - session->calibration.first.ns > NS_PER_MS) {
        atomic_store_explicit(&session->marks->ns_per_tick, session->calibration.ns_per_tick,
                              memory_order_relaxed);
    }
    atomic_store_explicit(&session->marks->ticks_per_ns,
                          session->splits_time ? 1 / session->calibration.ns_per_tick : 0,
                          memory_order_relaxed);
}

void session_release(struct session *session)
{
    for (size_t i = 0; i < COUNT(struct intake, session->intakes); i++) {
        intake_release(ITEMS(struct intake, session->intakes) + i);
    }
    catalog_release(&session->catalog);
    length_totals_release(&session->lengths);
    slow_calls_release(&session->slow);
    tasks_release(&session->tasks);
    live_bytes_release(&session->live);
    if (session->locks) {
        os_unmap(session->locks, sizeof *session->locks);
    }
    buffer_release(&session->backlog.bytes);
    buffer_release(&session->intakes);
    buffer_release(&session->open_zones);
    buffer_release(&session->preview_slice);
    buffer_release(&session->preview);
}

struct remark session_remark(const struct session *session, const struct intake *intake,
                             const struct kept_text *text, const struct frame *frame)
{
    uint64_t offset_ns =
        larger(session_time_ns(session, text->at), frame->start_ns) - frame->start_ns;
    return (struct remark){catalog_node(&session->catalog, intake_node(intake, text->root))->zone,
                           smaller(offset_ns, frame->length_ns), text->text,
                           text->depth > 0 ? (uint32_t)smaller(text->depth, PATH_DEPTH_LIMIT) - 1
                                           : 0};
}
