/* The part of every answer that describes the chosen sessions and their frames. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"

struct channel_time {
    double total_ns, busy_ns;
};

struct merged_channel {
    struct channel_row row;
    struct channel_time time;
    uint32_t live_threads, next_row;
};

struct channel_merge {
    struct key_index of_key;
    VECTOR(struct merged_channel) channels;
    const struct channel_time *times; /* by channel, of the session that was added last */
};

static bool is_live_thread(const struct session *session, const struct known_channel *channel)
{
    return (channel->definition.flags & (CHANNEL_LIVE | CHANNEL_CUSTOM)) == CHANNEL_LIVE &&
           channel->definition.thread && session_state(session) == SESSION_LIVE;
}

/* Busy is on a processor or, where that is not measured, in a zone; but never in a wait zone. */
static const struct channel_time *time_channels(struct inquiry *inquiry,
                                                const struct session *session)
{
    struct channel_time *times = inquiry_scratch(inquiry, session->channels.count, sizeof *times);
    for (uint32_t i = 0; times && i < session->nodes.count; i++) {
        const struct channel_zone *place = session_channel_zone_of(session, i);
        struct node_totals totals = session_node_totals(session, i);
        bool can_be_busy =
            place->zone != OUTSIDE_ZONE ||
            (measures_known(session->channels.items[place->channel].definition.measured) &
             MEASURE_BIT(MEASURE_CPU));
        bool waits = session->zones.items[place->zone].definition.flags & ZONE_WAIT;
        times[place->channel].total_ns += as_real(totals.sums[NODE_SELF]);
        times[place->channel].busy_ns +=
            can_be_busy && !waits ? as_real(node_totals_cpu_ns(&totals)) : 0;
    }
    return times;
}

static void add_channel(struct merged_channel *merged, const struct session *session,
                        const struct known_channel *channel, struct channel_time time)
{
    uint32_t flags = channel->definition.flags;
    if (session_state(session) != SESSION_LIVE) {
        flags &= ~(uint32_t)CHANNEL_LIVE;
    }
    merged->row.flags |= flags;
    merged->row.live += flags & CHANNEL_LIVE ? 1 : 0;
    merged->row.own_frames = merged->row.own_frames || channel->series;
    merged->time.total_ns += time.total_ns;
    merged->time.busy_ns += time.busy_ns;
    merged->row.busy_share =
        merged->time.total_ns > 0 ? merged->time.busy_ns / merged->time.total_ns : 0;
    merged->live_threads += is_live_thread(session, channel);
}

/* `chosen` is NULL for all of them. */
static bool merge_channels(struct inquiry *inquiry, struct channel_merge *merge,
                           const struct session *session, const bool *chosen)
{
    merge->times = time_channels(inquiry, session);
    if (!merge->times ||
        !key_index_reserve(&merge->of_key, &inquiry->scratch, session->channels.count)) {
        return false;
    }
    for (uint32_t i = session->full ? 0 : 1; i < session->channels.count; i++) {
        const struct known_channel *channel = &session->channels.items[i];
        if (chosen && !chosen[i]) {
            continue;
        }
        if (!VECTOR_MAKE_ROOM(&inquiry->scratch, merge->channels)) {
            return false;
        }
        uint32_t at = key_index_intern(&merge->of_key, channel->key, merge->channels.count);
        if (at == merge->channels.count) {
            merge->channels.items[merge->channels.count++] = (struct merged_channel){
                .row.name = inquiry_text(inquiry, channel->definition.name)};
        }
        add_channel(&merge->channels.items[at], session, channel, merge->times[i]);
    }
    return true;
}

static bool summary_channels(struct inquiry *inquiry)
{
    struct channel_merge merge = {0};
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        if (!merge_channels(inquiry, &merge, choice->session, choice->channels)) {
            return false;
        }
    }
    struct channel_row *rows = inquiry_items(inquiry, merge.channels.count, sizeof *rows);
    for (uint32_t i = 0; rows && i < merge.channels.count; i++) {
        rows[i] = merge.channels.items[i].row;
    }
    inquiry->answer->summary.channels.items = rows;
    inquiry->answer->summary.channels.count = merge.channels.count;
    return rows != NULL;
}

static struct session_row session_row_of(struct inquiry *inquiry, const struct session *session)
{
    const struct hello *hello = &session->hello;
    const struct series *series = session->series.items[0];
    const struct histogram *lengths = &series->length_ns;
    return (struct session_row){.id = hello->session,
                                .parent = hello->parent,
                                .name = inquiry_text(inquiry, hello->name),
                                .host = inquiry_text(inquiry, hello->host),
                                .pid = hello->pid,
                                .command = inquiry_text(inquiry, hello->command),
                                .started_unix_ns = hello->started_unix_ns,
                                .state = session_state(session),
                                .merged = session->merged_count,
                                .frames = series->frames,
                                .duration_ns = series->duration_ns,
                                .frame_mean_ns =
                                    lengths->count ? lengths->sum / as_real(lengths->count) : 0};
}

static bool list_channels(struct inquiry *inquiry, struct channel_merge *merge,
                          const struct session *session, struct session_row *row)
{
    key_index_clear(&merge->of_key);
    merge->channels.count = 0;
    if (!merge_channels(inquiry, merge, session, NULL)) {
        return false;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < merge->channels.count; i++) {
        merge->channels.items[i].next_row = count;
        count += 1 + merge->channels.items[i].live_threads;
    }
    struct channel_row *rows = inquiry_items(inquiry, count, sizeof *rows);
    if (!rows) {
        return false;
    }
    for (uint32_t i = 0; i < merge->channels.count; i++) {
        rows[merge->channels.items[i].next_row++] = merge->channels.items[i].row;
    }
    for (uint32_t i = 1; i < session->channels.count; i++) {
        const struct known_channel *channel = &session->channels.items[i];
        if (is_live_thread(session, channel)) {
            struct merged_channel *merged =
                &merge->channels.items[key_index_find(&merge->of_key, channel->key)];
            struct merged_channel thread = {
                .row = {.name = merged->row.name, .thread = channel->definition.thread}};
            add_channel(&thread, session, channel, merge->times[i]);
            rows[merged->next_row++] = thread.row;
        }
    }
    row->channels.items = rows;
    row->channels.count = count;
    return true;
}

bool answer_sessions(struct inquiry *inquiry)
{
    size_t count = HASH_COUNT(inquiry->model->sessions_by_id);
    struct session_row *rows = inquiry_items(inquiry, count, sizeof *rows);
    if (!rows) {
        return false;
    }
    inquiry->answer->sessions.items = rows;
    inquiry->answer->sessions.count = count;
    struct channel_merge merge = {0};
    for (const struct session *session = inquiry->model->sessions; session;
         session = session->next) {
        rows[--count] = session_row_of(inquiry, session);
        if (!list_channels(inquiry, &merge, session, &rows[count])) {
            return false;
        }
    }
    return true;
}

static bool pool_lengths(struct inquiry *inquiry, const struct choice *choice,
                         const struct series *series, struct histogram *lengths)
{
    if (choice->stretch) {
        return histogram_merge(lengths, &inquiry->scratch,
                               &choice->stretch->series[series->position].frame_ns);
    }
    if (!choice->baseline) {
        return histogram_merge(lengths, &inquiry->scratch, &series->length_ns);
    }
    for (uint32_t i = frames_first_shown(choice, series); i < series->history_count; i++) {
        const struct kept_frame *frame = series_frame_at(series, i);
        if (!(frame->marks & MARK_STARTUP) &&
            !histogram_add(lengths, &inquiry->scratch, frame->length_ns)) {
            return false;
        }
    }
    return true;
}

static void count_frames(struct inquiry *inquiry, const struct choice *choice,
                         const struct series *series)
{
    struct summary *summary = &inquiry->answer->summary;
    bool counts = inquiry_counts_frames(inquiry, series);
    if (choice->stretch) {
        const struct series_stretch *part = &choice->stretch->series[series->position];
        summary->frames += counts ? part->extent.count : 0;
        summary->hitches += part->extent.hitches;
        summary->duration_ns = summary->scope_ns;
        return;
    }
    struct series_baseline old = baseline_of_series(choice->baseline, series);
    add_capped(&summary->frames, counts ? excess(series->frames, old.frames) : 0);
    add_capped(&summary->hitches, excess(series->hitches, old.hitches));
    add_capped(&summary->lost_frames, series->lost);
    /* While it is live, the frames that a snapshot has counted may still be on their way. */
    if (session_state(choice->session) != SESSION_LIVE) {
        add_capped(&summary->lost_frames, excess(series->frames, series->received_end));
    }
    summary->duration_ns += as_real(excess(series->duration_ns, old.duration_ns));
}

static void describe_axis(struct inquiry *inquiry)
{
    struct summary *summary = &inquiry->answer->summary;
    struct series *series = inquiry->leading->axis;
    summary->recent_frame_ns = series_recent_length_ns(series, 0);
    const struct session_stretch *stretch = inquiry->leading->stretch;
    const struct series_stretch *part = stretch ? &stretch->series[series->position] : NULL;
    const struct kept_frame *frame =
        frames_until(series, part ? excess(part->end, 1) : MAX_FRAME_NUMBER);
    if (!frame || (part && part->first == part->end)) {
        summary->frame.marks = MARK_EMPTY;
        return;
    }
    summary->last_kept_frame = frame->number;
    summary->first_kept_frame = frames_archived(series, 0) ? series->first_number
                                : series->history_count    ? frames_memory_start(series)
                                                           : frame->number;
    raise_to(&summary->first_kept_frame, part ? lesser(part->first, frame->number) : 0);
    if (inquiry->query->scope == SCOPE_FRAME) {
        frame = frames_exactly(series, inquiry->first);
    }
    if (frame) {
        summary->frame = frames_info(series, frames_as_group(frame));
    }
}

static bool describe_processes(struct inquiry *inquiry)
{
    struct summary *summary = &inquiry->answer->summary;
    size_t count = inquiry->choices.count;
    summary->processes.items = inquiry_items(inquiry, count, sizeof(struct session_row));
    if (!summary->processes.items) {
        return false;
    }
    summary->processes.count = count;
    summary->leading = (uint32_t)(inquiry->leading - inquiry->choices.items);
    summary->other_sessions = HASH_COUNT(inquiry->model->sessions_by_id) - (uint32_t)count;
    struct histogram lengths = {0};
    for (size_t i = 0; i < count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        summary->processes.items[i] = session_row_of(inquiry, choice->session);
        for (size_t k = 0; k < choice->series.count; k++) {
            const struct series *series = choice->series.items[k];
            if (inquiry_counts_frames(inquiry, series) &&
                !pool_lengths(inquiry, choice, series, &lengths)) {
                return false;
            }
        }
    }
    summary->frame_ns = histogram_distribution(&lengths);
    return true;
}

static bool list_partial_functions(struct inquiry *inquiry, bool are_off, size_t most_bytes,
                                   struct partial_functions *functions)
{
    VECTOR(struct zone_info) listed = {0};
    size_t bytes = 0;
    for (uint32_t i = 0; i < inquiry->entries.count; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        bool is_off = entry->flags & ZONE_SWITCHED_OFF;
        if (is_off != are_off || !(is_off || entry->since_ns)) {
            continue;
        }
        functions->count++;
        bytes += sizeof *listed.items + 2 * strlen(entry->name);
        if (bytes <= most_bytes) {
            if (!VECTOR_MAKE_ROOM(&inquiry->out, listed)) {
                return false;
            }
            listed.items[listed.count] = catalog_info(inquiry, i);
            listed.items[listed.count++].file = "";
        }
    }
    functions->listed.items = listed.items;
    functions->listed.count = listed.count;
    return true;
}

bool inquiry_summary(struct inquiry *inquiry)
{
    struct summary *summary = &inquiry->answer->summary;
    summary->automatic_frames = !inquiry->marked_series;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        summary->was_reset = summary->was_reset || choice->baseline;
        for (size_t k = 0; k < choice->series.count; k++) {
            count_frames(inquiry, choice, choice->series.items[k]);
        }
    }
    summary->kept_frames_only =
        (inquiry->narrowed && !inquiry->leading->stretch) || summary->was_reset;
    describe_axis(inquiry);
    /* A late one also says so in its row. */
    return list_partial_functions(inquiry, true, 256 << 10, &summary->functions_off) &&
           list_partial_functions(inquiry, false, 8 << 10, &summary->functions_late) &&
           describe_processes(inquiry) && summary_channels(inquiry) && summary_heartbeats(inquiry);
}
