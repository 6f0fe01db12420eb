#include "server/model/subtotal.h"

#include "server/model/capped.h"
#include "server/model/intake.h"

/* One begins after this many samples for each node, so idle nodes add nothing to the cost. */
enum { SAMPLES_PER_NODE = 48 };

static size_t subtotal_size(uint32_t node_count)
{
    return sizeof(struct subtotal) + node_count * sizeof(struct node_totals);
}

static void begin_subtotal(struct kept_frame *frame)
{
    struct series *series = frame->series;
    struct model *model = series->session->model;
    uint32_t node_count = series->session->nodes.count;
    struct subtotal *subtotal = pool_take_zeroed(&model->passing, subtotal_size(node_count));
    /* Taking memory can evict this very frame. */
    if (!subtotal || !frame->series) {
        pool_free(&model->passing, subtotal, subtotal_size(node_count));
        return;
    }
    subtotal->first = subtotal->end = frame->number;
    subtotal->node_count = node_count;
    series->subtotal = frame->subtotal = subtotal;
    model->history_bytes += account_cost(subtotal_size(node_count));
}

/* Fails where nodes have been defined since it began. */
static bool add_parts(const struct session *session, struct subtotal *subtotal,
                      const struct parts *parts)
{
    const struct frame *frames = parts->items;
    bool has_room = subtotal->node_count == session->nodes.count;
    for (size_t i = 0; has_room && i < parts->count; i++) {
        intake_sum_measures(session, &frames[i].measures, subtotal->nodes);
    }
    return has_room;
}

void subtotal_add_frame(struct kept_frame *frame, const struct parts *parts)
{
    struct series *series = frame->series;
    /* Nothing inside a program asks for more than one frame. */
    if (!series || series->session->model->embedded_history_bytes) {
        return;
    }
    for (size_t i = 0; i < parts->count; i++) {
        series->samples_since_subtotal += ((struct frame *)parts->items)[i].measures.samples.count;
    }
    if (series->samples_since_subtotal >=
        (uint64_t)SAMPLES_PER_NODE * series->session->nodes.count) {
        series->samples_since_subtotal = 0;
        begin_subtotal(frame);
    }
    struct subtotal *subtotal = series->subtotal;
    if (subtotal && subtotal->end == frame->number && add_parts(series->session, subtotal, parts)) {
        subtotal->end++;
        add_capped(&subtotal->length_ns, frame->length_ns);
        frame->place_in_subtotal = subtotal->end - subtotal->first;
    }
}

void subtotal_amend_frame(const struct kept_frame *frame, const struct parts *parts)
{
    if (!frame->series || !frame->place_in_subtotal) {
        return;
    }
    uint64_t first = frame->number + 1 - frame->place_in_subtotal;
    struct kept_frame *owner =
        series_frame_at(frame->series, series_position(frame->series, first));
    if (owner->number == first && owner->subtotal &&
        !add_parts(frame->series->session, owner->subtotal, parts)) {
        subtotal_forget(owner);
    }
}

void subtotal_forget(struct kept_frame *frame)
{
    struct series *series = frame->series;
    struct model *model = series->session->model;
    if (frame->subtotal) {
        size_t size = subtotal_size(frame->subtotal->node_count);
        series->subtotal = series->subtotal == frame->subtotal ? NULL : series->subtotal;
        model->history_bytes -= account_cost(size);
        pool_free(&model->passing, frame->subtotal, size);
        frame->subtotal = NULL;
    }
}
