#include "server/local/graph_history.h"

#include "client/base/array.h"
#include "protocol/text.h"
#include "server/model/identity.h"
#include "server/model/key_index.h"

#include <string.h>

/* A GPU zone's times reach their frame some frames later. */
enum { SPARE_COLUMNS = 2, SPARE_GPU_COLUMNS = 32 };

static uint64_t subject_of(const struct query *query)
{
    uint64_t channel = identity_of_text(query->selection.channel ? query->selection.channel : "");
    return key_join(key_join(key_join(query->zone, query->quantity), query->axis.columns), channel);
}

static void plan_tail(struct graph_history *history, size_t new_frames)
{
    bool late = history->zone.flags & ZONE_GPU;
    history->tail_columns =
        new_frames + new_frames / 2 + (late ? SPARE_GPU_COLUMNS : SPARE_COLUMNS);
}

/* Fails unless the answer's first column is a frame that the history has, near its end. */
static bool join_tail(struct graph_history *history, const struct answer *answer)
{
    struct column *columns = ITEMS(struct column, history->columns);
    size_t kept = COUNT(struct column, history->columns) - answer->columns.count;
    const struct frame_info *first = &answer->columns.items[0].frame;
    for (size_t shift = 0; shift < answer->columns.count && !(first->marks & MARK_EMPTY); shift++) {
        const struct frame_info *known = &columns[kept + shift].frame;
        if (known->number == first->number && known->start_unix_ns == first->start_unix_ns &&
            known->length_ns == first->length_ns) {
            memmove(columns, columns + shift, kept * sizeof *columns);
            memcpy(columns + kept, answer->columns.items, answer->columns.count * sizeof *columns);
            plan_tail(history, shift);
            return true;
        }
    }
    return false;
}

bool graph_history_ask(struct graph_history *history, struct store_reader *reader,
                       struct query query, const struct row_sink *sink, struct arena *arena,
                       struct answer *answer, struct failure *failure)
{
    uint64_t subject = subject_of(&query);
    if (subject == history->subject && history->tail_columns < query.axis.columns) {
        struct query tail = query;
        tail.axis.columns = (uint32_t)history->tail_columns;
        if (store_glance(reader, &tail, sink, arena, answer, NULL) && join_tail(history, answer)) {
            answer->columns.items = ITEMS(struct column, history->columns);
            answer->columns.count = query.axis.columns;
            if (!answer->selected.zone.key) {
                answer->selected.zone = history->zone;
            }
            return true;
        }
        arena_reset(arena);
    }
    history->subject = history->columns.size = 0;
    /* This part names the selected zone, also where it is in no row. */
    query.parts |= query.zone ? PART_CALL_GRAPH : 0U;
    if (!store_glance(reader, &query, sink, arena, answer, failure)) {
        return false;
    }
    if (answer->selected.zone.key == query.zone &&
        buffer_append(&history->columns, answer->columns.items,
                      answer->columns.count * sizeof(struct column))) {
        history->subject = subject;
        history->zone = answer->selected.zone;
        history->zone.name =
            text_printable(history->zone_name, sizeof history->zone_name, history->zone.name);
        history->zone.file = "";
        plan_tail(history, SPARE_COLUMNS);
    }
    return true;
}
