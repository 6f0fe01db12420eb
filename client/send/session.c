#include "client/send/session.h"

#include "client/os/memory.h"

void session_init(struct session *session, struct marks *marks, struct calibration calibration)
{
    session->marks = marks;
    session->calibration = calibration;
    catalog_init(&session->catalog);
    session->backlog.bytes = session->intakes = session->open_zones = MAPPED_BUFFER;
    session->preview_slice = session->preview = MAPPED_BUFFER;
    session->first_cpu_ns = os_cpu_ns_of_process();
    session->frames.automatic = true;
    session->cut_ticks = marks->origin_ticks;
}

void session_calibrate(struct session *session)
{
    calibration_update(&session->calibration);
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
