/* Lists slow calls: which come, in what order, and what each holds. */
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"
#include "server/model/query/usual_call.h"
#include "server/model/store/slow_calls.h"

enum {
    MAX_LISTED_CALLS = 4096,
    MAX_CALLS_OVER_USUAL = 64,
};

/* A call stands for one inside it that has no more than this of excess for each of its own. */
static const double OUTER_SHARE = 0.9;

struct candidate {
    const struct kept_call *call;
    const struct choice *choice;
    uint32_t entry;
    uint32_t flags; /* CALL_OF_RUN, CALL_RECENT */
    double excess_ns;
};

struct listing {
    struct inquiry *inquiry;
    struct usual_calls usual;
    VECTOR(struct candidate) candidates;
    struct ranked *ranks; /* of those that are listed */
    size_t count;
    uint64_t routine_unix_ns; /* when the first call ended whose zone has a usual, or 0 */
};

static uint64_t latest_unix_ns(const struct inquiry *inquiry)
{
    uint64_t latest = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct session *session = inquiry->choices.items[i].session;
        raise_to(&latest, session->hello.started_unix_ns + slow_calls_now_ns(session));
    }
    return latest;
}

static bool is_chosen(const struct inquiry *inquiry, const struct choice *choice,
                      const struct kept_call *call)
{
    uint32_t thread = inquiry->query->selection.thread;
    return choice->channels[call->channel] && (!thread || call->thread == thread) &&
           choice_touches_call(choice, call) &&
           kept_call_end_ns(call) >=
               baseline_of_series(choice->baseline, choice->session->series.items[0]).duration_ns;
}

static bool add_candidates(struct listing *listing, const struct choice *choice, uint64_t unix_ns)
{
    struct inquiry *inquiry = listing->inquiry;
    const struct session *session = choice->session;
    uint64_t now_ns = excess(unix_ns, session->hello.started_unix_ns);
    for (uint32_t i = 0; i < session->slow.zones.count; i++) {
        const struct slow_zone *slow = &session->slow.zones.items[i];
        for (uint32_t k = 0; k < slow->calls.count; k++) {
            const struct kept_call *call = &slow->calls.items[k];
            if (!is_chosen(inquiry, choice, call)) {
                continue;
            }
            if (!VECTOR_MAKE_ROOM(&inquiry->scratch, listing->candidates)) {
                return false;
            }
            bool is_recent = call_age_minutes(kept_call_end_ns(call), now_ns) < RECENT_MINUTES;
            listing->candidates.items[listing->candidates.count++] = (struct candidate){
                call, choice, choice->entry_of_zone[slow->zone], is_recent ? CALL_RECENT : 0U, 0};
        }
    }
    return true;
}

/* Of all the chosen sessions together, a zone has only so many slowest calls. */
static bool flag_slowest(struct listing *listing)
{
    struct inquiry *inquiry = listing->inquiry;
    uint32_t count = listing->candidates.count;
    struct {
        uint32_t of_run, recent;
    } *seen = inquiry_scratch(inquiry, inquiry->entries.count, sizeof *seen);
    listing->ranks = inquiry_ranks(inquiry, count);
    if (!seen || !listing->ranks) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        listing->ranks[i] =
            ranking_item(as_real(listing->candidates.items[i].call->length_ns), NULL, i);
    }
    ranking_sort(listing->ranks, listing->ranks + count, count);
    for (uint32_t i = 0; i < count; i++) {
        struct candidate *candidate = &listing->candidates.items[listing->ranks[i].item];
        if (candidate->flags && seen[candidate->entry].recent++ >= SLOWEST_CALLS) {
            candidate->flags = 0;
        }
        candidate->flags |= seen[candidate->entry].of_run++ < SLOWEST_CALLS ? CALL_OF_RUN : 0U;
    }
    return true;
}

/* It lasts until the next is decoded. */
static bool decode(const struct listing *listing, const struct candidate *candidate,
                   struct slow_call *call)
{
    struct arena *decoding = &listing->inquiry->model->decoding;
    arena_reset(decoding);
    return slow_call_decode(candidate->call->message, call, decoding, NULL);
}

/* Tasks overlap, so only its timeline tells whether a call in a task's time ran for it. */
static bool ran_for_task(const struct listing *listing, const struct candidate *task,
                         const struct candidate *inner)
{
    enum { ROUNDING_NS = 2000 };
    const struct session *session = inner->choice->session;
    struct slow_call call;
    if (task->choice != inner->choice ||
        task->call->start_ns > inner->call->start_ns + ROUNDING_NS ||
        kept_call_end_ns(task->call) + ROUNDING_NS < kept_call_end_ns(inner->call) ||
        task->call->channel == inner->call->channel || !decode(listing, task, &call)) {
        return false;
    }
    for (const struct span *span = call.spans.items; span < call.spans.items + call.spans.count;
         span++) {
        if (inner->choice->entry_of_zone[session_zone(session, span->zone)] == inner->entry &&
            session_channel(session, span->channel) == inner->call->channel &&
            call.start_ns + span->offset_ns - inner->call->start_ns + ROUNDING_NS <
                2 * (uint64_t)ROUNDING_NS) {
            return true;
        }
    }
    return false;
}

static bool encloses(const struct listing *listing, const struct candidate *outer,
                     const struct candidate *inner)
{
    const struct kept_call *a = outer->call, *b = inner->call;
    if (listing->inquiry->entries.items[outer->entry].flags & ZONE_TASK) {
        return ran_for_task(listing, outer, inner);
    }
    /* Of two that coincide, the inner one ended first, and so its zone was the first to be kept. */
    bool coincide = a->start_ns == b->start_ns && a->length_ns == b->length_ns;
    return outer->choice == inner->choice && a->channel == b->channel && a->thread == b->thread &&
           a->start_ns <= b->start_ns && kept_call_end_ns(a) >= kept_call_end_ns(b) &&
           (!coincide || outer > inner);
}

/* Whether the list has a call around it that says the same. */
static bool is_covered(const struct listing *listing, const struct candidate *inner, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct candidate *outer = &listing->candidates.items[listing->ranks[i].item];
        if (outer->excess_ns < inner->excess_ns * OUTER_SHARE) {
            break;
        }
        if (encloses(listing, outer, inner)) {
            return true;
        }
    }
    return false;
}

static bool is_wanted(struct listing *listing, struct candidate *candidate)
{
    const struct inquiry *inquiry = listing->inquiry;
    const struct query *query = inquiry->query;
    const struct entry *entry = &inquiry->entries.items[candidate->entry];
    const struct kept_call *call = candidate->call;
    if (query->recent_calls ? !(candidate->flags & CALL_RECENT)
                            : !candidate->flags && !call->is_over_limit) {
        return false;
    }
    candidate->excess_ns = as_real(call->length_ns);
    if (query->calls != CALLS_OVER_USUAL) {
        return query->calls == CALLS_OVER_LIMIT
                   ? call->is_over_limit
                   : query->calls == CALLS_OF_ZONE && candidate->entry == inquiry->selected;
    }
    if ((entry->flags & ZONE_WAIT) || !strcasestr(entry->name, query->filter)) {
        return false;
    }
    /* A rare command is trouble, but what ran once before the routine began is start-up. */
    uint64_t start_unix_ns = candidate->choice->session->hello.started_unix_ns + call->start_ns;
    if (!usual_call_is_known(&listing->usual, candidate->entry) &&
        start_unix_ns < listing->routine_unix_ns) {
        return false;
    }
    candidate->excess_ns = usual_call_excess_ns(&listing->usual, candidate->entry, call);
    return candidate->excess_ns > 0;
}

static uint64_t routine_unix_ns(struct listing *listing)
{
    uint64_t first_ns = UINT64_MAX;
    for (uint32_t i = 0; i < listing->candidates.count; i++) {
        const struct candidate *candidate = &listing->candidates.items[i];
        if (usual_call_is_known(&listing->usual, candidate->entry)) {
            first_ns = lesser(first_ns, candidate->choice->session->hello.started_unix_ns +
                                            kept_call_end_ns(candidate->call));
        }
    }
    return first_ns == UINT64_MAX ? 0 : first_ns;
}

static bool pick(struct listing *listing)
{
    uint32_t which = listing->inquiry->query->calls;
    listing->routine_unix_ns = which == CALLS_OVER_USUAL ? routine_unix_ns(listing) : 0;
    size_t count = 0;
    for (uint32_t i = 0; i < listing->candidates.count; i++) {
        struct candidate *candidate = &listing->candidates.items[i];
        if (is_wanted(listing, candidate)) {
            listing->ranks[count++] = ranking_item(candidate->excess_ns, NULL, i);
        }
    }
    struct ranked *picked = listing->ranks + count;
    ranking_sort(listing->ranks, picked, count);
    count = lesser(count, MAX_LISTED_CALLS);
    size_t most = which == CALLS_OVER_USUAL ? MAX_CALLS_OVER_USUAL : count;
    for (size_t i = 0; i < count && listing->count < most; i++) {
        if (which == CALLS_OF_ZONE ||
            !is_covered(listing, &listing->candidates.items[listing->ranks[i].item], count)) {
            picked[listing->count++] = listing->ranks[i];
        }
    }
    listing->ranks = picked;
    return !listing->inquiry->out_of_memory;
}

static uint64_t key_of(const struct listing *listing, const struct candidate *candidate)
{
    uint64_t zone = listing->inquiry->entries.items[candidate->entry].zone->key;
    return key_join(key_join(candidate->choice->session->hello.session, zone),
                    key_join(candidate->call->start_ns, candidate->call->channel));
}

/* A query is best known by the request that it was part of. */
static const char *note_around(const struct listing *listing, const struct candidate *inner)
{
    for (uint32_t i = 0; i < listing->candidates.count; i++) {
        struct slow_call outer;
        if (encloses(listing, &listing->candidates.items[i], inner) &&
            decode(listing, &listing->candidates.items[i], &outer) && *outer.note) {
            return outer.note;
        }
    }
    return "";
}

/* Of the many requests in a connection, the one that was slow says most. NULL where none was. */
static const char *note_within(const struct listing *listing, const struct candidate *outer,
                               double excess_ns)
{
    const char *note = NULL;
    for (uint32_t i = 0; i < listing->candidates.count; i++) {
        const struct candidate *inner = &listing->candidates.items[i];
        struct slow_call call;
        if (inner != outer && as_real(inner->call->length_ns) > excess_ns / 2 &&
            encloses(listing, outer, inner) && decode(listing, inner, &call) && *call.note) {
            note = inquiry_text(listing->inquiry, call.note);
            excess_ns = 2 * as_real(inner->call->length_ns);
        }
    }
    return note;
}

static bool has_notes_to_choose_from(const struct slow_call *call)
{
    for (size_t i = 0; i < call->notes.count; i++) {
        if (call->notes.items[i].depth == 0) {
            return false;
        }
    }
    return call->notes.count > 1;
}

static struct figures figures_of_inner(const struct inner_zone *inner, uint64_t measured)
{
    uint64_t sent = MEASURE_BIT(MEASURE_BLOCKED) | MEASURE_BIT(MEASURE_PREEMPTED) |
                    MEASURE_BIT(MEASURE_FAULTS) | MEASURE_BIT(MEASURE_LOCK_WAIT);
    struct figures figures = {
        .of = {as_real(inner->self_ns), as_real(inner->hier_ns), as_real(inner->calls)},
        .measured = measures_known(measured & sent) & ~SAMPLE_MEASURES};
    if (figures_have(&figures, QUANTITY_OF(MEASURE_LOCK_WAIT))) {
        figures.of[QUANTITY_OF(MEASURE_LOCK_WAIT)] = as_real(inner->lock_wait_ns);
    }
    if (figures_have(&figures, QUANTITY_OF(MEASURE_CPU))) {
        figures.of[QUANTITY_OF(MEASURE_BLOCKED)] = as_real(inner->blocked_ns);
        figures.of[QUANTITY_OF(MEASURE_PREEMPTED)] = as_real(inner->preempted_ns);
        figures.of[QUANTITY_OF(MEASURE_FAULTS)] = as_real(inner->faults);
        figures.of[QUANTITY_OF(MEASURE_CPU)] =
            as_real(excess(excess(inner->self_ns, inner->blocked_ns), inner->preempted_ns));
    }
    return figures;
}

/* The zone's channel is that of its longest span, and the task's own that of a long stall. */
static struct zone_of_task zone_of_task(struct inquiry *inquiry, const struct session *session,
                                        const struct slow_call *call, uint64_t zone)
{
    struct zone_of_task result = {
        .usual = figures_of_inner(&(struct inner_zone){0}, call->measured), .channel = "a thread"};
    for (size_t i = 0; i < call->usual.count; i++) {
        const struct inner_zone *usual = &call->usual.items[i];
        result.usual = usual->zone == zone ? figures_of_inner(usual, call->measured) : result.usual;
        result.usual_length_ns =
            usual->zone == call->zone ? as_real(usual->hier_ns) : result.usual_length_ns;
    }
    const struct span *longest = NULL;
    for (size_t i = 0; zone != call->zone && i < call->spans.count; i++) {
        const struct span *span = &call->spans.items[i];
        longest = span->zone == zone && (!longest || span->length_ns > longest->length_ns)
                      ? span
                      : longest;
    }
    const struct stall *stall = NULL;
    for (size_t i = 0; zone == call->zone && i < call->stalls.count; i++) {
        stall = !stall || call->stalls.items[i].length_ns > stall->length_ns
                    ? &call->stalls.items[i]
                    : stall;
    }
    if (longest || (stall && stall->length_ns > call->length_ns / 2)) {
        uint32_t channel = session_channel(session, longest ? longest->channel : stall->channel);
        result.channel = inquiry_text(inquiry, session->channels.items[channel].definition.name);
    }
    return result;
}

static bool add_inner_zones(struct listing *listing, const struct candidate *candidate,
                            const struct slow_call *call, struct slow_call_row *row)
{
    struct inquiry *inquiry = listing->inquiry;
    size_t count = call->zones.count;
    struct ranked ranks[2 * MAX_INNER_ZONES];
    uint32_t entries[MAX_INNER_ZONES];
    row->zones.items = inquiry_items(inquiry, count, sizeof *row->zones.items);
    bool is_task = row->zone.flags & ZONE_TASK;
    struct zone_of_task *of_task =
        is_task ? inquiry_scratch(inquiry, count, sizeof *of_task) : NULL;
    if (!row->zones.items || (is_task && !of_task)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        ranks[i] = ranking_item(as_real(call->zones.items[i].self_ns), NULL, i);
    }
    ranking_sort(ranks, ranks + count, count);
    for (size_t i = 0; i < count; i++) {
        const struct inner_zone *inner = &call->zones.items[ranks[i].item];
        const struct choice *choice = candidate->choice;
        entries[i] = choice->entry_of_zone[session_zone(choice->session, inner->zone)];
        row->zones.items[row->zones.count++] =
            (struct inner_zone_row){.zone = catalog_info(inquiry, entries[i]),
                                    .figures = figures_of_inner(inner, call->measured)};
        if (is_task) {
            of_task[i] = zone_of_task(inquiry, choice->session, call, inner->zone);
        }
    }
    return usual_call_judge(&listing->usual, candidate->choice, candidate->entry, call, entries,
                            of_task, row);
}

/* The first task to end had none before it to be compared with, so it takes the latest one's. */
static bool borrow_usual(const struct listing *listing, const struct candidate *task,
                         struct slow_call *call)
{
    const struct session *session = task->choice->session;
    const struct kept_call *latest = task->call;
    for (uint32_t i = 0; i < session->slow.zones.count; i++) {
        const struct slow_zone *slow = &session->slow.zones.items[i];
        bool is_same = task->choice->entry_of_zone[slow->zone] == task->entry;
        for (uint32_t k = 0; is_same && k < slow->calls.count; k++) {
            const struct kept_call *other = &slow->calls.items[k];
            latest = kept_call_end_ns(other) > kept_call_end_ns(latest) ? other : latest;
        }
    }
    struct slow_call lender;
    if (!slow_call_decode(latest->message, &lender, &listing->inquiry->model->decoding, NULL)) {
        return false;
    }
    call->usual = lender.usual;
    return true;
}

static bool fill_row(struct listing *listing, const struct candidate *candidate,
                     struct slow_call_row *row)
{
    struct inquiry *inquiry = listing->inquiry;
    const struct session *session = candidate->choice->session;
    struct slow_call call;
    if (!decode(listing, candidate, &call)) {
        return false;
    }
    *row = (struct slow_call_row){
        .key = key_of(listing, candidate),
        .zone = catalog_info(inquiry, candidate->entry),
        .flags = (call.flags & (CALL_OVER_LIMIT | CALL_ZONES_CUT)) | candidate->flags,
        .start_unix_ns = session->hello.started_unix_ns + call.start_ns,
        .length_ns = call.length_ns,
        .waiting_ns = call.waiting_ns,
        .pid = call.pid ? call.pid : session->hello.pid,
        .lane = {inquiry_text(inquiry,
                              session->channels.items[candidate->call->channel].definition.name),
                 call.thread},
        .note = inquiry_text(inquiry, call.note)};
    bool lacks_usual = (row->zone.flags & ZONE_TASK) && call.usual.count == 0;
    if ((lacks_usual && !borrow_usual(listing, candidate, &call)) ||
        !add_inner_zones(listing, candidate, &call, row)) {
        return false;
    }
    if (!(row->zone.flags & ZONE_TASK) && has_notes_to_choose_from(&call)) {
        const char *note =
            note_within(listing, candidate, as_real(row->length_ns) - row->verdict.usual_ns);
        row->note = note ? note : row->note;
    }
    row->note = *row->note ? row->note : inquiry_text(inquiry, note_around(listing, candidate));
    return true;
}

static bool fill_timeline(const struct listing *listing, const struct candidate *candidate,
                          struct timeline_row *row)
{
    struct inquiry *inquiry = listing->inquiry;
    const struct choice *choice = candidate->choice;
    struct slow_call call;
    if (!decode(listing, candidate, &call)) {
        return false;
    }
    *row = (struct timeline_row){.frame = {key_of(listing, candidate),
                                           choice->session->hello.started_unix_ns + call.start_ns,
                                           call.length_ns, 0},
                                 .process = (uint32_t)(choice - inquiry->choices.items),
                                 .flags = TIMELINE_OF_CALL,
                                 .length_ns = call.length_ns};
    struct timeline timeline = slow_call_timeline(&call);
    if (!timeline_row_fill_from(inquiry, choice, &timeline, row)) {
        return false;
    }
    /* The channel may have gone to another thread since. */
    if (row->lanes.count == 1) {
        row->lanes.items->thread = call.thread;
    }
    return true;
}

static bool write_window(struct listing *listing)
{
    struct inquiry *inquiry = listing->inquiry;
    const struct query *query = inquiry->query;
    struct answer *answer = inquiry->answer;
    uint32_t asked = NOWHERE;
    for (uint32_t i = 0; query->call && i < listing->count; i++) {
        asked = key_of(listing, &listing->candidates.items[listing->ranks[i].item]) == query->call
                    ? i
                    : asked;
    }
    size_t count = inquiry_window(inquiry, listing->count, asked, &answer->slow_call_window);
    size_t first = answer->slow_call_window.offset;
    bool has_rows = query->parts & PART_SLOW_CALLS;
    bool has_timelines = query->parts & PART_CALL_TIMELINES;
    answer->slow_calls.items =
        inquiry_items(inquiry, has_rows * count, sizeof(struct slow_call_row));
    if (has_timelines) {
        answer->timelines.items = inquiry_items(inquiry, count, sizeof(struct timeline_row));
        answer->timelines.count = 0;
    }
    for (size_t i = first; !inquiry->out_of_memory && i < first + count; i++) {
        const struct candidate *candidate = &listing->candidates.items[listing->ranks[i].item];
        bool is_asked = !query->call || i == (asked == NOWHERE ? first : asked);
        if ((has_rows && !fill_row(listing, candidate,
                                   &answer->slow_calls.items[answer->slow_calls.count++])) ||
            (has_timelines && is_asked &&
             !fill_timeline(listing, candidate,
                            &answer->timelines.items[answer->timelines.count++]))) {
            return false;
        }
    }
    answer->frame_zones.items = inquiry->frame_zones.items;
    answer->frame_zones.count = inquiry->frame_zones.count;
    return !inquiry->out_of_memory;
}

bool answer_slow_calls(struct inquiry *inquiry)
{
    struct listing listing = {.inquiry = inquiry};
    uint64_t now_unix_ns = latest_unix_ns(inquiry);
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        if (!add_candidates(&listing, &inquiry->choices.items[i], now_unix_ns)) {
            return false;
        }
    }
    return usual_calls_open(inquiry, &listing.usual) && flag_slowest(&listing) && pick(&listing) &&
           write_window(&listing);
}
