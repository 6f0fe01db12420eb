/* The part of every answer that describes the chosen sessions and their frames. */
#include "server/model/frames.h"

static bool pool_lengths(struct inquiry *inquiry, const struct choice *choice,
                         const struct series *series, struct histogram *lengths)
{
    if (!choice->baseline) {
        return histogram_merge(lengths, &inquiry->scratch, &series->length_ns);
    }
    for (uint32_t i = frames_first_shown(choice, series); i < series->history_count; i++) {
        const struct kept_frame *frame = series_frame_at(series, i);
        if (frame->number && !histogram_add(lengths, &inquiry->scratch, frame->length_ns)) {
            return false;
        }
    }
    return true;
}

static void count_frames(struct summary *summary, const struct choice *choice,
                         const struct series *series)
{
    struct series_baseline old = baseline_of_series(choice->baseline, series);
    add_capped(&summary->frames, excess(series->frames, old.frames));
    add_capped(&summary->hitches, excess(series->hitches, old.hitches));
    add_capped(&summary->lost_frames, series->lost);
    /* While it is live, the frames that a snapshot has counted may still be on their way. */
    if (session_state(choice->session) != SESSION_LIVE) {
        add_capped(&summary->lost_frames, excess(series->frames, series->received_end));
    }
    summary->duration_ns += as_real(excess(series->duration_ns, old.duration_ns));
    summary->automatic_frames = summary->automatic_frames && !series->marked;
}

static void describe_axis(struct inquiry *inquiry)
{
    struct summary *summary = &inquiry->answer->summary;
    struct series *series = inquiry->newest->axis;
    summary->recent_frame_ns = series_recent_length_ns(series, 0);
    const struct kept_frame *frame = frames_until(series, MAX_FRAME_NUMBER);
    if (!frame) {
        summary->frame.marks = MARK_EMPTY;
        return;
    }
    summary->last_kept_frame = frame->number;
    summary->first_kept_frame = frames_archived(series, 0) ? series->first_number
                                : series->history_count    ? frames_memory_start(series)
                                                           : frame->number;
    if (inquiry->query->scope == SCOPE_FRAME) {
        frame = frames_exactly(series, inquiry->first);
    }
    if (frame) {
        summary->frame = frames_info(series, frames_stretch(frame));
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
    summary->other_sessions = HASH_COUNT(inquiry->model->sessions_by_id) - (uint32_t)count;
    struct histogram lengths = {0};
    for (size_t i = 0; i < count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        summary->processes.items[i] = session_row_of(inquiry, choice->session);
        for (size_t k = 0; k < choice->series.count; k++) {
            if (!pool_lengths(inquiry, choice, choice->series.items[k], &lengths)) {
                return false;
            }
        }
    }
    summary->frame_ns = histogram_distribution(&lengths);
    return true;
}

bool inquiry_summary(struct inquiry *inquiry)
{
    struct summary *summary = &inquiry->answer->summary;
    summary->automatic_frames = true;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        summary->was_reset = summary->was_reset || choice->baseline;
        for (size_t k = 0; k < choice->series.count; k++) {
            count_frames(summary, choice, choice->series.items[k]);
        }
    }
    summary->kept_frames_only = inquiry->narrowed || summary->was_reset;
    describe_axis(inquiry);
    return inquiry->glance ||
           (describe_processes(inquiry) && summary_channels(inquiry) && summary_vitals(inquiry));
}
