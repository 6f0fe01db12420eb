#include "server/model/query/stretch.h"

#include "server/model/query/frames.h"
#include "server/model/store/archive.h"
#include "server/model/store/periods.h"

static uint64_t end_of(const struct session *session)
{
    uint64_t end_ns = session->measured_until_ns;
    raise_to(&end_ns, session->series.items[0]->duration_ns);
    return session->hello.started_unix_ns + lesser(end_ns, MAX_TIME_NS);
}

static uint64_t unix_ns_of(struct time_bound bound, uint64_t open_ns, uint64_t start_ns,
                           uint64_t end_ns)
{
    uint64_t ns = lesser(bound.ns, MAX_TIME_NS);
    switch (bound.anchor) {
    case AFTER_START:
        return start_ns + ns;
    case BEFORE_END:
        return excess(end_ns, ns);
    case AFTER_EPOCH:
        return ns;
    default:
        return open_ns;
    }
}

static bool fail_for_times(struct inquiry *inquiry, uint64_t start_ns, uint64_t end_ns)
{
    const struct stretch_info *asked = &inquiry->answer->summary.stretch;
    bool is_late = asked->asked_from_ns >= end_ns;
    if (is_late || asked->asked_to_ns <= start_ns) {
        return inquiry_fail(
            inquiry, ANSWER_NOT_FOUND, "the stretch %s %.1f s %s, which lasts %.1f s",
            is_late ? "begins" : "ends",
            (double)(is_late ? asked->asked_from_ns - end_ns : start_ns - asked->asked_to_ns) / 1e9,
            is_late ? "after the end of the run" : "before the start of the run",
            (double)(end_ns - start_ns) / 1e9);
    }
    return inquiry_fail(inquiry, ANSWER_NOT_FOUND,
                        asked->asked_from_ns >= asked->asked_to_ns
                            ? "the stretch ends before it begins"
                            : "none of the chosen processes ran in that stretch");
}

bool inquiry_place_stretch(struct inquiry *inquiry)
{
    const struct query *query = inquiry->query;
    if (query->scope != SCOPE_STRETCH) {
        return true;
    }
    uint64_t start_ns = inquiry->choices.items[0].session->hello.started_unix_ns;
    uint64_t end_ns = start_ns;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        raise_to(&end_ns, end_of(inquiry->choices.items[i].session));
    }
    struct stretch_info *info = &inquiry->answer->summary.stretch;
    uint64_t from_ns = info->asked_from_ns = unix_ns_of(query->from, start_ns, start_ns, end_ns);
    uint64_t to_ns = info->asked_to_ns = unix_ns_of(query->to, end_ns, start_ns, end_ns);
    size_t count = 0;
    for (size_t i = 0; from_ns < to_ns && i < inquiry->choices.count; i++) {
        struct choice choice = inquiry->choices.items[i];
        const struct session *session = choice.session;
        uint64_t started_ns = session->hello.started_unix_ns;
        /* When merged processes ran is not known, so they stay to make the answer incomplete. */
        if (started_ns >= to_ns || (end_of(session) <= from_ns && !session->merged_count)) {
            continue;
        }
        choice.baseline = NULL;
        choice.stretch = inquiry_scratch(inquiry, 1, sizeof *choice.stretch);
        struct series_stretch *series =
            inquiry_scratch(inquiry, session->series.count, sizeof *series);
        if (!choice.stretch || !series) {
            return false;
        }
        *choice.stretch =
            (struct session_stretch){excess(from_ns, started_ns), to_ns - started_ns, series,
                                     .sum = period_sum_open(session, &inquiry->scratch)};
        raise_to(&choice.stretch->from_ns, choice.since_ns);
        inquiry->choices.items[count++] = choice;
    }
    if (!count) {
        return fail_for_times(inquiry, start_ns, end_ns);
    }
    inquiry->choices.count = count;
    inquiry_find_leading(inquiry);
    return true;
}

/* Walks through a series' numbers, and counts those that it has to skip during the stretch. */
struct gaps {
    uint64_t from_ns, to_ns;
    uint64_t end, end_ns; /* how far it has got */
    uint64_t lost;
};

static uint64_t overlap_ns(const struct gaps *gaps, uint64_t start_ns, uint64_t end_ns)
{
    raise_to(&start_ns, gaps->from_ns);
    return excess(lesser(end_ns, gaps->to_ns), start_ns);
}

static void gaps_pass(struct gaps *gaps, struct period_extent extent)
{
    uint64_t between_ns = overlap_ns(gaps, gaps->end_ns, extent.start_ns);
    if (extent.first > gaps->end && between_ns) {
        gaps->lost += extent.first - gaps->end;
    }
    gaps->end = extent.end;
    gaps->end_ns = extent.end_ns;
}

static void gaps_pass_frame(struct gaps *gaps, const struct kept_frame *frame)
{
    gaps_pass(gaps, (struct period_extent){frame->start_ns, frame->start_ns + frame->length_ns,
                                           .first = frame->number, .end = frame->number + 1});
}

bool stretch_takes_period(const struct session_stretch *stretch, const struct period_extent *extent)
{
    return extent->first_ns < stretch->to_ns && extent->last_ns >= stretch->from_ns;
}

static void add_kept_frames(struct session_stretch *stretch, struct series *series,
                            struct gaps *gaps, struct arena *decoding)
{
    const struct series_stretch *part = &stretch->series[series->position];
    for (uint64_t number = part->first;;) {
        const struct kept_frame *frame = frames_from(series, number);
        if (!frame) {
            /* Those that a live program has counted may still be on their way. */
            uint64_t end = session_state(series->session) == SESSION_LIVE ? 0 : series->frames;
            gaps_pass(gaps, (struct period_extent){.start_ns = MAX_TIME_NS, .first = end});
            return;
        }
        gaps_pass_frame(gaps, frame);
        if (frame->number >= part->end) {
            return;
        }
        number = frame->number + 1;
        period_sum_add_frame(&stretch->sum, frame, part->end, decoding);
    }
}

static void place_frames(struct session_stretch *stretch, struct series *series, struct gaps *gaps)
{
    struct series_stretch *part = &stretch->series[series->position];
    uint64_t oldest =
        frames_archived(series, 0) ? series->first_number : frames_memory_start(series);
    raise_to(&oldest, series->aged_end);
    part->first = frames_number_at(series, oldest, stretch->from_ns);
    part->end = frames_number_at(series, part->first, stretch->to_ns);
    const struct kept_frame *before =
        part->first > oldest ? frames_until(series, part->first - 1) : NULL;
    if (before) {
        gaps->end = before->number + 1;
        gaps->end_ns = before->start_ns + before->length_ns;
    }
}

/* Returns the time that it covers. */
static struct period_extent add_series(struct inquiry *inquiry, struct session_stretch *stretch,
                                       struct series *series)
{
    struct series_stretch *part = &stretch->series[series->position];
    struct period_sum *sum = &stretch->sum;
    struct arena *decoding = &inquiry->model->decoding;
    struct gaps gaps = {.from_ns = stretch->from_ns, .to_ns = stretch->to_ns};
    /* Later pages of a list need only its ends. */
    if (inquiry->query->cursor && !(inquiry->query->parts & PART_RECORDING)) {
        place_frames(stretch, series, &gaps);
        return (struct period_extent){0};
    }
    sum->extent = (struct period_extent){0};
    sum->frame_ns = (struct histogram){0};
    sum->subtotal_end = 0;
    for (const struct period *period = series->aged.periods; period; period = period->next) {
        const struct period_extent *extent = &period->extent;
        gaps_pass(&gaps, *extent);
        if (stretch_takes_period(stretch, extent)) {
            period_sum_add_period(sum, period, PERIODS_OF_FRAMES, decoding);
            gaps.lost += excess(extent->end - extent->first, extent->count);
            part->has_aged = true;
        }
    }
    place_frames(stretch, series, &gaps);
    add_kept_frames(stretch, series, &gaps, decoding);
    part->extent = sum->extent;
    part->frame_ns = sum->frame_ns;
    part->lost = gaps.lost;

    sum->frame_ns = (struct histogram){0};
    uint64_t framed_ns = sum->extent.length_ns;
    struct counter_sample *counters = sum->counters;
    for (const struct period *period = series->unnumbered.periods; period; period = period->next) {
        if (!stretch_takes_period(stretch, &period->extent)) {
            continue;
        }
        /* What is older than a frame must not have the last word on a counter. */
        size_t count = period->extent.start_ns < part->extent.last_ns && counters
                           ? series->session->counters.count
                           : 0;
        struct counter_sample *newer = inquiry_scratch(inquiry, count, sizeof *newer);
        for (size_t i = 0; newer && i < count; i++) {
            newer[i] = counters[i];
        }
        period_sum_add_period(sum, period, PERIODS_OF_FRAMES, decoding);
        for (size_t i = 0; newer && i < count; i++) {
            counters[i].last = newer[i].counter ? newer[i].last : counters[i].last;
        }
    }
    part->unnumbered_ns = sum->extent.length_ns - framed_ns;
    return sum->extent;
}

bool stretch_add_up(struct inquiry *inquiry, struct choice *choice)
{
    struct session_stretch *stretch = choice->stretch;
    const struct session *session = choice->session;
    struct summary *summary = &inquiry->answer->summary;
    struct period_extent covered = {0};
    for (uint32_t i = 0; i < session->series.count; i++) {
        struct period_extent extent = add_series(inquiry, stretch, session->series.items[i]);
        period_extent_add(&covered, &extent);
        summary->stretch.has_aged |= stretch->series[i].has_aged;
    }
    stretch->sum.extent = covered;
    for (size_t i = 0; i < choice->series.count; i++) {
        const struct series *series = choice->series.items[i];
        const struct series_stretch *part = &stretch->series[series->position];
        summary->scope_ns += as_real(part->extent.length_ns) + as_real(part->unnumbered_ns);
        summary->scope_frames += inquiry_counts_frames(inquiry, series) ? part->extent.count : 0;
    }
    struct stretch_info *info = &summary->stretch;
    uint64_t start_ns = session->hello.started_unix_ns + covered.start_ns;
    if (covered.count) {
        info->from_ns = info->to_ns ? lesser(info->from_ns, start_ns) : start_ns;
        raise_to(&info->to_ns, session->hello.started_unix_ns + covered.end_ns);
    }
    choice->range_totals = stretch->sum.nodes ? stretch->sum.nodes
                                              : inquiry_scratch(inquiry, session->nodes.count,
                                                                sizeof *choice->range_totals);
    inquiry->out_of_memory |= stretch->sum.failed;
    bool is_last = choice == &inquiry->choices.items[inquiry->choices.count - 1];
    if (is_last && !info->to_ns && !inquiry->query->cursor) {
        return inquiry_fail(inquiry, ANSWER_NOT_FOUND,
                            "no frame that begins in that stretch is kept");
    }
    return !inquiry->out_of_memory;
}

bool stretch_takes_calls(const struct choice *choice, const struct period_extent *extent)
{
    static const uint64_t SLACK_NS = SECOND_NS / 100;
    const struct period_extent *covered = &choice->stretch->sum.extent;
    bool is_single = extent->count == 1;
    return (is_single ? extent->start_ns : extent->first_ns) + SLACK_NS >= covered->start_ns &&
           (covered->end_ns >= choice->session->measured_until_ns ||
            (is_single ? extent->end_ns : extent->last_ns) <= covered->end_ns + SLACK_NS);
}

bool stretch_add_up_calls(struct inquiry *inquiry, const struct choice *choice)
{
    static const uint64_t EDGES_NS = 5 * SECOND_NS / 2;
    struct session_stretch *stretch = choice->stretch;
    const struct session *session = choice->session;
    struct period_extent covered = stretch->sum.extent;
    if (stretch->has_calls || stretch->sum.call_ns) {
        return true;
    }
    struct gaps gaps = {covered.start_ns, covered.end_ns, .end = 1};
    struct period_sum sum = period_sum_open(session, &inquiry->scratch);
    struct period_sum cut = sum;
    uint64_t edges_ns = 0;
    stretch->beyond_ns = 0;
    for (const struct period *period = session->call_periods.periods; period;
         period = period->next) {
        const struct period_extent *extent = &period->extent;
        gaps_pass(&gaps, *extent);
        uint64_t inside_ns = overlap_ns(&gaps, extent->start_ns, extent->end_ns);
        if (stretch_takes_calls(choice, extent)) {
            period_sum_add_period(&sum, period, PERIODS_OF_CALLS, &inquiry->model->decoding);
            gaps.lost += excess(extent->end - extent->first, extent->count);
        } else if (inside_ns) {
            period_sum_add_period(&cut, period, PERIODS_OF_CALLS, &inquiry->model->decoding);
            edges_ns += inside_ns;
            stretch->beyond_ns += excess(extent->end_ns - extent->start_ns, inside_ns);
        }
    }
    gaps_pass(&gaps, (struct period_extent){.start_ns = MAX_TIME_NS,
                                            .first = session->lengths_sequence + 1});
    stretch->sum.call_ns = sum.call_ns;
    stretch->cut_call_ns = cut.call_ns;
    stretch->has_calls =
        !gaps.lost && edges_ns <= EDGES_NS + (covered.end_ns - covered.start_ns) / 10;
    inquiry->out_of_memory |= sum.failed || cut.failed;
    return !sum.failed && !cut.failed;
}
