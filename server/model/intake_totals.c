/* Snapshots and counters: what replaces or changes the whole-run totals. */
#include "server/model/intake.h"
#include "server/model/tally.h"

#include <math.h>

void intake_sum_measures(const struct session *session, const struct measures *measures,
                         struct node_totals *totals)
{
    const struct sample *samples = measures->samples.items;
    const size_t count = measures->samples.count;
    uint64_t id = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &samples[i];
        id += (uint64_t)sample->node_step;
        struct node_totals *node = &totals[session_node(session, id)];
        add_capped(&node->sums[NODE_SELF], sample->self_ns);
        add_capped(&node->sums[NODE_CALLS], sample->calls);
        raise_to(&node->longest_ns, sample->longest_ns);
    }
    for (size_t i = 0; i < measures->recursions.count; i++) {
        const struct recursion *recursion = &measures->recursions.items[i];
        struct node_totals *node = &totals[session_node(session, recursion->node)];
        add_capped(&node->sums[NODE_RECURSIVE_CALLS], recursion->calls);
        raise_to(&node->deepest, recursion->deepest);
    }
}

void intake_counters(struct session *session, const struct measures *measures, bool replace)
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
                              counter->name, counter->last);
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
    for (uint32_t i = 0; i < session->channels.count; i++) {
        session->channels.items[i].total_ns = session->channels.items[i].outside_ns = 0;
    }
    struct tally growth = tally_begin(session);
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        struct call_node *node = &session->nodes.items[i];
        const uint64_t *sums = totals[i].sums;
        tally_add(&growth, i, excess(sums[NODE_SELF], node->totals.sums[NODE_SELF]),
                  excess(sums[NODE_CALLS], node->totals.sums[NODE_CALLS]));
        node->totals = totals[i];

        const struct site *site = session_site_of(session, i);
        struct known_channel *channel = &session->channels.items[site->channel];
        add_capped(&channel->total_ns, sums[NODE_SELF]);
        add_capped(&channel->outside_ns, site->zone == OUTSIDE_ZONE ? sums[NODE_SELF] : 0);
    }
    tally_close(&growth);
    if (tells) {
        tally_tell_observer(&growth);
    }
    tally_end(&growth);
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

bool intake_snapshot(struct session *session, const struct parts *parts, struct failure *failure)
{
    uint64_t sequence = ((const struct snapshot *)parts->items)->sequence;
    if (sequence < session->totals_sequence) {
        return true;
    }
    struct node_totals *totals =
        arena_array(&session->model->scratch, session->nodes.count, sizeof *totals);
    if (!totals) {
        return FAIL(failure, "out of memory for a snapshot of %u nodes", session->nodes.count);
    }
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
                intake_counters(session, &part.measures, true);
                replace_series_totals(session, &part);
            } else {
                intake_sum_measures(session, &part.measures, totals);
            }
        }
    }
    /* What is new in the totals of a session that was evicted is known only from its frames. */
    bool is_return = session->earlier.totals_sequence && !session->totals_sequence;
    session->untold_sequence = is_return ? sequence : session->untold_sequence;
    replace_node_totals(session, totals, !is_return);
    session->totals_sequence = sequence;
    return true;
}
