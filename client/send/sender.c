#include "client/send/sender.h"

#include "client/os/memory.h"
#include "client/os/time.h"

void sender_init(struct sender *sender, struct marks *marks, struct calibration calibration)
{
    sender->marks = marks;
    sender->calibration = calibration;
    catalog_init(&sender->catalog);
    marks->first_calibration = calibration;
    length_totals_init(&sender->lengths);
    sender->waiting_lengths = MAPPED_BUFFER;
    slow_calls_init(&sender->slow);
    tasks_init(&sender->tasks);
    live_bytes_init(&sender->live);
    sender->backlog.bytes = sender->intakes = sender->open_zones = MAPPED_BUFFER;
    sender->preview_slice = sender->preview = MAPPED_BUFFER;
    sender->first_cpu_ns = os_cpu_ns_of_process();
    sender->frames.automatic = true;
    sender->cut_ticks = marks->origin_ticks;
}

void sender_calibrate(struct sender *sender)
{
    calibration_update(&sender->calibration);
    /* Over less time it is too rough for the lengths of calls. */
    if (sender->calibration.last.ns - sender->calibration.first.ns > NS_PER_MS) {
        atomic_store_explicit(&sender->marks->ns_per_tick, sender->calibration.ns_per_tick,
                              memory_order_relaxed);
    }
    atomic_store_explicit(&sender->marks->ticks_per_ns,
                          sender->splits_time ? 1 / sender->calibration.ns_per_tick : 0,
                          memory_order_relaxed);
}

void sender_release(struct sender *sender)
{
    for (size_t i = 0; i < COUNT(struct intake, sender->intakes); i++) {
        intake_release(ITEMS(struct intake, sender->intakes) + i);
    }
    catalog_release(&sender->catalog);
    length_totals_release(&sender->lengths);
    buffer_release(&sender->waiting_lengths);
    slow_calls_release(&sender->slow);
    tasks_release(&sender->tasks);
    live_bytes_release(&sender->live);
    if (sender->locks) {
        os_unmap(sender->locks, sizeof *sender->locks);
    }
    buffer_release(&sender->backlog.bytes);
    buffer_release(&sender->intakes);
    buffer_release(&sender->open_zones);
    buffer_release(&sender->preview_slice);
    buffer_release(&sender->preview);
}

struct remark sender_remark(const struct sender *sender, const struct intake *intake,
                            const struct kept_text *text, const struct frame *frame)
{
    uint64_t offset_ns =
        larger(sender_time_ns(sender, text->at), frame->start_ns) - frame->start_ns;
    return (struct remark){catalog_node(&sender->catalog, intake_node(intake, text->root))->zone,
                           smaller(offset_ns, frame->length_ns), text->text,
                           text->depth > 0 ? (uint32_t)smaller(text->depth, PATH_DEPTH_LIMIT) - 1
                                           : 0};
}
