/* Snapshots and counters: what replaces or changes the whole-run totals. */
#include "server/model/ingest/ingest.h"
#include "server/model/store/baseline.h"
#include "server/model/store/lock_totals.h"
#include "server/model/store/sample_sum.h"

#include <math.h>

void ingest_counters(struct session *session, const struct measures *measures, bool replace)
{
    const struct observer *observer = &session->model->observer;
    for (size_t i = 0; i < measures->counters.count; i++) {
        const struct counter_sample *sample = &measures->counters.items[i];
        if (sample->counter > session->counters.count) {
            continue;
        }
        struct known_counter *counter = &session->counters.items[sample->counter - 1];
        bool fresh = replace || !counter->has_value;
        if (replace && !counter->has_value) {
            counter->aged = sample->last;
            counter->aged_is_guess = true;
        }
        counter->has_value = true;
        counter->last = sample->last;
        counter->min = fresh ? sample->min : fmin(counter->min, sample->min);
        counter->max = fresh ? sample->max : fmax(counter->max, sample->max);
        if (observer->counter) {
            observer->counter(observer->context, &counter->observer_slot, session->hello.name,
                              counter->name, counter->last, counter->unit);
        }
    }
}

static void replace_series_totals(struct session *session, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->series.count; i++) {
        const struct series_total *total = &snapshot->series.items[i];
        struct series *series = session_series(session, (uint32_t)total->series);
        if (!series) {
            continue;
        }
        if (!total->automatic) {
            series_mark(series);
        }
        if (!total->automatic || !series->marked) {
            series->frames = total->frames;
        }
        series->duration_ns = total->duration_ns;
    }
}

static void replace_node_totals(struct session *session, const struct node_totals *totals,
                                bool tells)
{
    struct sample_sum growth = sample_sum_begin(session);
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        struct node_totals old = session_node_totals(session, i);
        const uint64_t *sums = totals[i].sums;
        sample_sum_add(&growth, i, excess(sums[NODE_SELF], old.sums[NODE_SELF]),
                       excess(sums[NODE_CALLS], old.sums[NODE_CALLS]));
        for (size_t k = NODE_FIRST_SPARSE; k < NODE_SUMS; k++) {
            sample_sum_add_sparse(&growth, i, k - NODE_FIRST_SPARSE, excess(sums[k], old.sums[k]));
        }
        session_set_node_totals(session, i, &totals[i]);
    }
    sample_sum_close(&growth);
    if (tells) {
        sample_sum_tell_observer(&growth);
    }
    sample_sum_end(&growth);
}

/* Only a function that goes off lowers any totals: they move to other nodes. */
static bool have_moved(const struct session *session, const struct node_totals *totals)
{
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        struct node_totals old = session_node_totals(session, i);
        if (totals[i].sums[NODE_SELF] < old.sums[NODE_SELF] ||
            totals[i].sums[NODE_CALLS] < old.sums[NODE_CALLS]) {
            return true;
        }
    }
    return false;
}

/* So that what has only moved is not taken for growth. */
static void follow_moves(struct session *session)
{
    const struct move *moves = moves_find(session);
    for (uint32_t i = 0; moves && i < session->nodes.count; i++) {
        if (moves[i].to != i) {
            struct node_totals from = session_node_totals(session, i);
            struct node_totals into = session_node_totals(session, moves[i].to);
            move_sums(moves[i], from.sums, into.sums);
            session_set_node_totals(session, i, &from);
            session_set_node_totals(session, moves[i].to, &into);
        }
    }
    if (moves) {
        baselines_follow_moves(session, moves);
    }
}

/* Takes the next part off `rest`. It lasts until the one after is taken. */
static bool next_part(struct session *session, struct bytes *rest, bool bare, struct snapshot *part,
                      struct failure *failure)
{
    struct bytes message = *rest;
    if (bare) {
        rest->size = 0;
    } else {
        wire_take_message(rest, MAX_MESSAGE_BYTES, &message, failure);
    }
    arena_reset(&session->model->decoding);
    return wire_decode(message, &snapshot_schema, part, &session->model->decoding, failure);
}

bool ingest_snapshot(struct session *session, const struct message_parts *parts,
                     struct failure *failure)
{
    uint64_t sequence = ((const struct snapshot *)parts->items)->sequence;
    if (sequence < session->totals_sequence) {
        return true;
    }
    struct node_totals *totals =
        arena_array(&session->model->scratch, session->nodes.count, sizeof *totals);
    if (!totals) {
        return FAIL(failure, OUT_OF_MEMORY " for a snapshot of %u nodes", session->nodes.count);
    }
    /* What is new in the totals of a session that was heard of before is known only from its
     * frames. */
    bool is_return = (session->earlier.totals_sequence || session_predates_observer(session)) &&
                     !session->totals_sequence;
    /* Nothing changes until every part is known to belong. */
    for (int applying = 0; applying < 2; applying++) {
        for (struct bytes rest = parts->encoded; rest.size;) {
            struct snapshot part;
            if (!next_part(session, &rest, parts->bare, &part, failure)) {
                return false;
            }
            if (part.sequence != sequence) {
                return FAIL(failure, "a snapshot is continued by another");
            }
            if (applying) {
                ingest_counters(session, &part.measures, true);
                replace_series_totals(session, &part);
                lock_totals_take(session, part.locks.items, part.locks.count, LOCKS_REPLACE,
                                 !is_return);
            } else {
                node_totals_add_measures(session, &part.measures, totals);
            }
        }
    }
    if (have_moved(session, totals)) {
        follow_moves(session);
    }
    session->untold_sequence = is_return ? sequence : session->untold_sequence;
    replace_node_totals(session, totals, !is_return);
    session->totals_sequence = sequence;
    return true;
}
