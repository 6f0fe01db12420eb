#include "server/model/query/range_sums.h"

#include "server/model/query/frames.h"

void range_sums_forget(struct range_sums *sums, struct model *model)
{
    pool_free(&model->buffer_pool, sums->nodes, sums->node_count * sizeof *sums->nodes);
    *sums = (struct range_sums){0};
}

static uint64_t subject_of(const struct inquiry *inquiry, const struct choice *choice)
{
    uint64_t subject = key_join(choice->session->serial, choice->axis->tag);
    if (inquiry->query->scope == SCOPE_RUN) {
        subject = key_join(subject, choice->since_ns);
        subject =
            key_join(subject, baseline_of_series(choice->baseline, choice->axis).received_end);
    }
    return subject;
}

static bool cover_new_nodes(struct range_sums *sums, const struct session *session)
{
    const struct pool *pool = &session->model->buffer_pool;
    size_t old_size = sums->node_count * sizeof *sums->nodes;
    size_t new_size = session->nodes.count * sizeof *sums->nodes;
    if (new_size == old_size) {
        return true;
    }
    struct node_totals *nodes = pool->resize(pool->owner, sums->nodes, old_size, new_size);
    if (nodes) {
        memset(nodes + sums->node_count, 0, new_size - old_size);
        sums->nodes = nodes;
        sums->node_count = session->nodes.count;
    }
    return nodes != NULL;
}

static struct range_sums *open_sums(struct inquiry *inquiry, const struct choice *choice,
                                    uint64_t first, uint64_t last, struct range_sums *spare)
{
    struct range_sums *kept = inquiry->range_sums;
    *spare =
        (struct range_sums){.subject = subject_of(inquiry, choice), .first = first, .end = first};
    if (inquiry->query->scope != SCOPE_FRAME) {
        bool amended =
            kept->late_sequence != choice->axis->late_sequence && kept->late_number < kept->end;
        /* A thread's totals go on holding the frames that have aged out since they were summed. */
        bool inside =
            inquiry->query->scope == SCOPE_RUN || (kept->first >= first && kept->end <= last + 1);
        if (kept->subject != spare->subject || amended || !inside) {
            range_sums_forget(kept, inquiry->model);
            *kept = *spare;
        }
        if (cover_new_nodes(kept, choice->session)) {
            return kept;
        }
    }
    spare->node_count = choice->session->nodes.count;
    spare->nodes = inquiry_scratch(inquiry, spare->node_count, sizeof *spare->nodes);
    return spare->nodes ? spare : NULL;
}

static void add_subtotal(struct range_sums *sums, const struct subtotal *subtotal)
{
    for (uint32_t i = 0; i < subtotal->node_count; i++) {
        node_totals_add(&sums->nodes[i], &subtotal->nodes[i]);
    }
    sums->frames += subtotal->end - subtotal->first;
    add_capped(&sums->length_ns, subtotal->length_ns);
}

/* Adds the frames from `*number` to before `end`, and leaves `*number` past the last of them. */
static bool add_frames(struct inquiry *inquiry, const struct choice *choice,
                       struct range_sums *sums, uint64_t *number, uint64_t end)
{
    while (*number < end) {
        const struct kept_frame *frame = frames_from(choice->axis, *number);
        if (!frame || frame->number >= end) {
            break;
        }
        if (frame->subtotal && frame->subtotal->end <= end) {
            add_subtotal(sums, frame->subtotal);
            *number = frame->subtotal->end;
            continue;
        }
        if (!frames_sum_nodes(inquiry, choice->session, frame, false, sums->nodes)) {
            sums->subject = 0;
            return false;
        }
        *number = frame->number + 1;
        sums->frames++;
        add_capped(&sums->length_ns, frame->length_ns);
    }
    return true;
}

const struct range_sums *range_sums_take(struct inquiry *inquiry, const struct choice *choice,
                                         uint64_t first, uint64_t last, struct range_sums *spare)
{
    struct range_sums *sums = open_sums(inquiry, choice, first, last, spare);
    uint64_t number = first;
    if (!sums || !add_frames(inquiry, choice, sums, &number, sums->first) ||
        !add_frames(inquiry, choice, sums, &sums->end, last + 1)) {
        return NULL;
    }
    sums->first = lesser(sums->first, first);
    sums->late_sequence = choice->axis->late_sequence;
    sums->late_number = choice->axis->late_number;
    return sums;
}
