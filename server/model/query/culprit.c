#include "server/model/query/culprit.h"

#include "server/model/query/awaited.h"
#include "server/model/query/frames.h"
#include "server/model/query/ranking.h"
#include "server/model/query/usual.h"

#include <math.h>

enum {
    BURST_CALLS = 32,
    FAULT_NS = 3000, /* on the dear side for one that reads no disk, as in a virtual machine */
};

/* Where the stream does not say, it is the main thread or else the first. */
static uint32_t find_marker(const struct search *search, uint32_t said)
{
    const struct session *session = search->session;
    said = search->inquiry->leading->axis->id ? search->inquiry->leading->axis->id : said;
    if (session_channel(session, said)) {
        return said;
    }
    uint32_t first = NOWHERE;
    for (uint32_t i = 1; i < session->channels.count; i++) {
        const struct known_channel *channel = &session->channels.items[i];
        if (!channel->series && !(channel->definition.flags & (CHANNEL_CUSTOM | CHANNEL_LATE)) &&
            (first == NOWHERE || channel->definition.thread == session->hello.pid)) {
            first = i;
        }
    }
    return first;
}

static bool read_timeline(struct search *search, struct bytes encoded)
{
    struct message_parts parts;
    if (!frames_decode(search->inquiry->model, encoded, &timeline_schema, &parts)) {
        return false;
    }
    const struct timeline *items = parts.items;
    size_t spans = 0;
    size_t stalls = 0;
    for (size_t i = 0; i < parts.count; i++) {
        spans += items[i].spans.count;
        stalls += items[i].stalls.count;
    }
    search->spans.items = inquiry_scratch(search->inquiry, spans, sizeof(struct span));
    search->stalls.items = inquiry_scratch(search->inquiry, stalls, sizeof(struct stall));
    for (size_t i = 0; search->spans.items && search->stalls.items && i < parts.count; i++) {
        for (size_t k = 0; k < items[i].spans.count; k++) {
            struct span span = items[i].spans.items[k];
            span.zone = session_zone(search->session, span.zone);
            search->spans.items[search->spans.count++] = span;
        }
        for (size_t k = 0; k < items[i].stalls.count; k++) {
            search->stalls.items[search->stalls.count++] = items[i].stalls.items[k];
        }
    }
    return !search->inquiry->out_of_memory;
}

static bool read_frame(struct search *search, struct finding *finding)
{
    const struct kept_frame *frame =
        frames_exactly(search->inquiry->leading->axis, search->inquiry->first);
    struct message_parts parts;
    if (!frame || !frames_decode(search->inquiry->model, frame->messages, &frame_schema, &parts)) {
        return false;
    }
    uint64_t said = 0;
    for (size_t i = 0; i < parts.count; i++) {
        raise_to(&said, ((const struct frame *)parts.items)[i].channel);
    }
    finding->marker = find_marker(search, (uint32_t)said);
    return !frame->timeline.size || read_timeline(search, frame->timeline);
}

/* Rows for the zones of each channel, or for the zones whatever their channel, chosen or not. */
static const struct usual_row *take_usual(const struct search *search, bool by_channel)
{
    const struct session *session = search->session;
    size_t count = by_channel ? session->channel_zones.count : session->zones.count;
    struct frame_sums sums;
    if (!frame_sums_open(search->inquiry, search->inquiry->leading, count, &sums)) {
        return NULL;
    }
    for (uint32_t i = 0; i < session->channel_zones.count; i++) {
        sums.row_of_channel_zone[i] = by_channel ? i : session->channel_zones.items[i].zone;
    }
    return usual_zone_rows(search->inquiry, &sums, count);
}

static double working_excess_ns(const struct usual_row *row)
{
    struct figures over = usual_excess(row);
    return over.self_ns - fmax(0, over.of[QUANTITY_OF(MEASURE_PREEMPTED)]);
}

static bool list_suspects(struct search *search)
{
    struct inquiry *inquiry = search->inquiry;
    const struct session *session = search->session;
    const struct usual_row *rows = take_usual(search, true);
    bool has_threads = session->channels.count > 2;
    const struct usual_row *zones = has_threads ? take_usual(search, false) : NULL;
    search->suspects.items =
        inquiry_scratch(inquiry, session->channel_zones.count, sizeof(struct suspect));
    search->preempted_ns = inquiry_scratch(inquiry, session->channels.count, sizeof(double));
    search->usually_works = inquiry_scratch(inquiry, session->channels.count, sizeof(bool));
    if (!rows || (has_threads && !zones) || inquiry->out_of_memory) {
        return false;
    }
    for (uint32_t i = 0; i < session->channel_zones.count; i++) {
        const struct channel_zone *place = &session->channel_zones.items[i];
        struct suspect suspect = {
            place,
            &inquiry->entries.items[inquiry->leading->entry_of_zone[place->zone]],
            working_excess_ns(&rows[i]),
            usual_excess(&rows[i]).of[QUANTITY_OF(MEASURE_PREEMPTED)],
            &rows[i],
            0};
        bool is_work = !waits(&suspect) && place->zone != OUTSIDE_ZONE;
        /*
         * A job that usually runs on another thread is held against its usual there. So is one that
         * ran only here, as its usual on one thread of a pool can be of the few frames that it had.
         */
        const struct usual_row *zone = zones && is_work ? &zones[place->zone] : NULL;
        if (zone && zone->usual.calls > 0 &&
            (rows[i].usual.calls == 0 ||
             (zone->now.calls == rows[i].now.calls && zone->usual.calls == rows[i].usual.calls))) {
            suspect.figures = zone;
            suspect.excess_ns = fmin(suspect.excess_ns, working_excess_ns(zone));
        }
        search->usually_works[place->channel] |=
            is_work && rows[i].now.calls > 0 && suspect.figures->usual.calls > 0;
        search->preempted_ns[place->channel] += suspect.preempted_ns;

        if (suspect.excess_ns > 0 || suspect.preempted_ns > 0) {
            search->suspects.items[search->suspects.count++] = suspect;
        }
    }
    return true;
}

void culprit_blame(struct finding *finding, const struct suspect *suspect)
{
    const struct figures *now = &suspect->figures->now;
    const struct figures *usual = &suspect->figures->usual;
    double growth = usual->calls > 0 ? fmax(1, now->calls / usual->calls) : 1;
    double parts[REASON_COUNT] = {0};
    /* Where one call has most of the excess, the many others can have only the rest. */
    double in_one_ns =
        suspect->longest_ns * now->self_ns / fmax(1, fmax(now->self_ns, now->hier_ns)) -
        usual->self_ns / fmax(1, usual->calls) - fmax(0, suspect->preempted_ns);
    if (in_one_ns > suspect->excess_ns / 2) {
        growth =
            fmin(growth, 1 + fmax(0, suspect->excess_ns - in_one_ns) / fmax(1, usual->self_ns));
    }
    parts[REASON_MORE_CALLS] = (growth - 1) * fmin(usual->self_ns, now->self_ns / growth);
    const uint32_t lock_wait = QUANTITY_OF(MEASURE_LOCK_WAIT);
    parts[REASON_LOCK] = fmax(0, now->of[lock_wait] - growth * usual->of[lock_wait]);
    double rest_ns = suspect->excess_ns - parts[REASON_MORE_CALLS] - parts[REASON_LOCK];
    if (figures_have(now, QUANTITY_OF(MEASURE_CPU))) {
        const uint32_t blocked = QUANTITY_OF(MEASURE_BLOCKED), faults = QUANTITY_OF(MEASURE_FAULTS);
        parts[REASON_BLOCKED] =
            fmax(0, now->of[blocked] - growth * usual->of[blocked] - parts[REASON_LOCK]);
        rest_ns -= parts[REASON_BLOCKED];
        parts[REASON_FAULTS] =
            fmin(rest_ns, FAULT_NS * fmax(0, now->of[faults] - growth * usual->of[faults]));
        parts[REASON_COMPUTING] = rest_ns - parts[REASON_FAULTS];
    } else {
        parts[waits(suspect) ? REASON_BLOCKED : REASON_UNKNOWN] = rest_ns;
    }
    /* Most frames have no call of it, so there is no usual length to go by. */
    if (usual->calls == 0 && now->calls >= BURST_CALLS &&
        suspect->longest_ns < suspect->excess_ns / 2) {
        parts[REASON_MORE_CALLS] = parts[REASON_COMPUTING] + parts[REASON_UNKNOWN];
        parts[REASON_COMPUTING] = parts[REASON_UNKNOWN] = 0;
    }
    finding->reason = REASON_UNKNOWN;
    for (enum reason reason = REASON_UNKNOWN; reason < REASON_COUNT; reason++) {
        finding->reason = parts[reason] > parts[finding->reason] ? reason : finding->reason;
    }
    finding->channel = suspect->place->channel;
    finding->culprit = *suspect;
    finding->excess_ns = suspect->excess_ns;
    finding->reason_ns = fmin(parts[finding->reason], suspect->excess_ns);
}

void culprit_blame_besides(struct finding *finding, const struct suspect *work, double usual_ns,
                           double excess_ns)
{
    if (!work->place || waits(work) || work->excess_ns < fmax(usual_ns / 2, excess_ns / 10)) {
        return;
    }
    /* One that usually blocks may only have waited for the next tick. */
    if (!usually_blocks(work) || work->excess_ns > usual_ns) {
        finding->besides = *work;
    }
}

double culprit_longest_call_ns(const struct span *spans, size_t count, const struct span *longest)
{
    for (size_t i = 0; longest && i < count; i++) {
        if (&spans[i] != longest && spans[i].zone == longest->zone &&
            span_holds(longest, &spans[i])) {
            return 0;
        }
    }
    return longest ? as_real(longest->length_ns) : 0;
}

static void blame(const struct search *search, struct finding *finding, struct suspect suspect)
{
    suspect.longest_ns = culprit_longest_call_ns(search->spans.items, search->spans.count,
                                                 longest_span_of(search, suspect.place));
    culprit_blame(finding, &suspect);
}

static const struct suspect *most_preempted(const struct search *search, uint32_t channel)
{
    const struct suspect *most = NULL;
    for (size_t i = 0; i < search->suspects.count; i++) {
        const struct suspect *suspect = &search->suspects.items[i];
        if (suspect->place->channel == channel &&
            (!most || suspect->preempted_ns > most->preempted_ns)) {
            most = suspect;
        }
    }
    return most;
}

static void blame_machine(const struct search *search, struct finding *finding, uint32_t channel,
                          const struct suspect *work)
{
    if (work->place && work->place->channel == channel) {
        culprit_blame_besides(finding, work, usual_length_ns(search->inquiry),
                              3 * search->third_ns);
    }
    const struct suspect *most = most_preempted(search, channel);
    finding->channel = channel;
    finding->reason = REASON_PREEMPTED;
    finding->reason_ns = finding->excess_ns = search->preempted_ns[channel];
    finding->culprit =
        most && most->preempted_ns >= finding->excess_ns / 3 ? *most : (struct suspect){0};
}

/* Blames the thread that `wait` was waiting for, if there is one. */
static bool follow_wait(const struct search *search, const struct suspect *wait,
                        struct finding *finding)
{
    struct awaited awaited = awaited_find(search, wait);
    if (awaited.was_preempted) {
        blame_machine(search, finding, awaited.suspect->place->channel, awaited.suspect);
    } else if (awaited.suspect) {
        blame(search, finding, *awaited.suspect);
    }
    return finding->was_awaited = awaited.suspect;
}

static void find_gap(const struct search *search, struct finding *finding)
{
    size_t count = 0;
    struct ranked *ranks = inquiry_ranks(search->inquiry, search->spans.count);
    for (uint32_t i = 0; ranks && i < search->spans.count; i++) {
        const struct span *span = &search->spans.items[i];
        if (span->channel == finding->channel && span->depth == 0) {
            ranks[count++] = ranking_item(-as_real(span->offset_ns), NULL, i);
        }
    }
    if (!count) {
        return;
    }
    ranking_sort(ranks, ranks + count, count);
    const uint32_t *entry_of_zone = search->inquiry->leading->entry_of_zone;
    double longest_ns = finding->excess_ns / 2;
    for (size_t i = 0; i <= count; i++) {
        const struct span *before = i ? &search->spans.items[ranks[i - 1].item] : NULL;
        const struct span *after = i < count ? &search->spans.items[ranks[i].item] : NULL;
        double gap_ns = as_real(
            excess(after ? after->offset_ns : search->inquiry->answer->summary.frame.length_ns,
                   before ? end_of(before) : 0));
        if (gap_ns > longest_ns) {
            longest_ns = gap_ns;
            finding->has_gap = true;
            finding->before_gap = before ? entry_of_zone[before->zone] : NOWHERE;
            finding->after_gap = after ? entry_of_zone[after->zone] : NOWHERE;
        }
    }
}

static void add_leader(struct suspect *leaders, struct suspect suspect)
{
    for (size_t i = 0; i < NAMED_SUSPECTS; i++) {
        if (suspect.excess_ns > leaders[i].excess_ns) {
            struct suspect displaced = leaders[i];
            leaders[i] = suspect;
            suspect = displaced;
        }
    }
}

/* While a thread runs a fiber, its own channel is in no zone and off the processor. */
static double lent_ns(const struct search *search, uint32_t marker)
{
    for (size_t i = 0; i < search->suspects.count; i++) {
        const struct suspect *suspect = &search->suspects.items[i];
        if (suspect->place->channel == marker && suspect->place->zone == OUTSIDE_ZONE) {
            return suspect->excess_ns - usual_excess(suspect->figures).of[QUANTITY_OF(MEASURE_CPU)];
        }
    }
    return 0;
}

static bool is_on_fiber(const struct search *search, const struct suspect *suspect, uint32_t marker)
{
    const uint64_t *known = search->inquiry->leading->known;
    uint32_t channel = suspect->place->channel;
    /* A custom channel that is never bound has no CPU time, where threads do. */
    return channel != marker && suspect->place->zone != OUTSIDE_ZONE &&
           (flags_of(search, channel) & (CHANNEL_CUSTOM | CHANNEL_LATE | CHANNEL_REALTIME)) ==
               CHANNEL_CUSTOM &&
           (marker == NOWHERE || !(known[marker] & ~known[channel] & MEASURE_BIT(MEASURE_CPU))) &&
           !runs_freely(search, suspect->figures);
}

/* A frame that waits for a tick takes two, however little it was late by. */
static bool missed_tick(const struct search *search, const struct suspect *wait, double late_ns,
                        double own_ns)
{
    double slack_ns = fmax(wait->figures->usual.self_ns, usual_length_ns(search->inquiry) / 20);
    return fabs(search->stretch - 2) < 0.03 && wait->figures->usual.calls > 0 &&
           late_ns >= 0.8 * slack_ns && own_ns >= late_ns / 2;
}

static void judge(const struct search *search, struct finding *finding)
{
    uint32_t marker = finding->marker;
    bool has_fibers = marker == NOWHERE || lent_ns(search, marker) >= search->third_ns;
    uint32_t preempted = marker;
    double fibers_ns = 0;
    for (size_t i = 0; has_fibers && i < search->suspects.count; i++) {
        const struct suspect *suspect = &search->suspects.items[i];
        uint32_t channel = suspect->place->channel;
        if (is_on_fiber(search, suspect, marker)) {
            fibers_ns += suspect->excess_ns + suspect->preempted_ns;
            bool is_more = preempted == NOWHERE ||
                           search->preempted_ns[channel] > search->preempted_ns[preempted];
            preempted = is_more ? channel : preempted;
        }
    }
    struct suspect work = {0};
    struct suspect wait = {0};
    double waited_ns = 0;
    for (size_t i = 0; i < search->suspects.count; i++) {
        struct suspect suspect = search->suspects.items[i];
        if (suspect.place->channel == marker ||
            (has_fibers && is_on_fiber(search, &suspect, marker))) {
            suspect.excess_ns -= suspect.place->zone == OUTSIDE_ZONE ? fibers_ns : 0;
            struct suspect *best = waits(&suspect) ? &wait : &work;
            *best = suspect.excess_ns > best->excess_ns ? suspect : *best;
            waited_ns += waits(&suspect) ? fmax(0, suspect.excess_ns) : 0;
            add_leader(finding->leaders, suspect);
        }
    }
    double preempted_ns = preempted == NOWHERE ? 0 : search->preempted_ns[preempted];
    double own_ns = fmax(work.excess_ns, preempted_ns);
    if (wait.place && waited_ns > own_ns && waited_ns >= search->third_ns &&
        follow_wait(search, &wait, finding)) {
        return;
    }
    /* A wait that no thread explains may be for the next vsync, which late work has missed. */
    if (wait.place && own_ns < search->third_ns &&
        missed_tick(search, &wait, 3 * search->third_ns - waited_ns, own_ns)) {
        finding->missed = wait.entry;
    }
    double needed_ns = finding->missed ? own_ns : search->third_ns;
    if (own_ns >= needed_ns && preempted_ns > work.excess_ns) {
        blame_machine(search, finding, preempted, &work);
    } else if (work.place && work.excess_ns >= needed_ns) {
        if (!blocks_inside_wait(search, &work) || !follow_wait(search, &work, finding)) {
            blame(search, finding, work);
        }
    } else if (wait.place && wait.excess_ns >= search->third_ns) {
        blame(search, finding, wait);
    }
}

bool culprit_find(struct inquiry *inquiry, double frame_excess_ns, struct finding *finding)
{
    assert(frame_excess_ns > 0);
    *finding = (struct finding){.channel = NOWHERE};
    struct search search = {.inquiry = inquiry,
                            .session = inquiry->leading->session,
                            .third_ns = frame_excess_ns / 3,
                            .stretch = 1 + frame_excess_ns / fmax(1, usual_length_ns(inquiry))};
    if (!read_frame(&search, finding) || !list_suspects(&search)) {
        return false;
    }
    judge(&search, finding);
    if (finding->culprit.place && finding->culprit.place->zone == OUTSIDE_ZONE) {
        find_gap(&search, finding);
    }
    return !inquiry->out_of_memory;
}
