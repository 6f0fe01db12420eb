#include "server/model/store/periods.h"

#include "server/model/store/account.h"
#include "server/model/store/period_sum.h"

#include <utlist.h>

/* With the rule of find_coarsest this keeps the minutes of more than a day apart. */
enum { MOST_PERIODS = 4096, AGED_SECONDS = 10 };

static const size_t PARTS_OF_MEMORY[PERIOD_KINDS] = {
    [PERIODS_OF_FRAMES] = 8, [PERIODS_OF_CALLS] = 4};

/* Each divides the next. Slots go by the clock, so that "14:02" is the edge of one. */
static const uint64_t SLOT_SECONDS[] = {1, AGED_SECONDS, 60, 600, 3600, 86400, UINT32_MAX};

static bool share_slot(const struct session *session, uint64_t a_ns, uint64_t b_ns,
                       uint64_t seconds)
{
    uint64_t started_ns = session->hello.started_unix_ns;
    return (started_ns + a_ns) / SECOND_NS / seconds == (started_ns + b_ns) / SECOND_NS / seconds;
}

static size_t period_cost(const struct period *period)
{
    return account_cost(sizeof *period) + account_cost(period->messages.size) +
           account_cost(period->frame_ns.page_count * sizeof *period->frame_ns.pages);
}

static void period_free(struct period *period, const struct pool *pool)
{
    histogram_free(&period->frame_ns, pool);
    pool_free(pool, (char *)period->messages.data, period->messages.size);
    pool_free(pool, period, sizeof *period);
}

static struct period *period_create(struct model *model, const struct period_sum *sum,
                                    struct bytes messages)
{
    const struct pool *pool = &model->frame_pool;
    struct period *period = pool_take_zeroed(pool, sizeof *period);
    if (!period) {
        return NULL;
    }
    period->extent = sum->extent;
    char *copy = messages.size ? pool_take(pool, messages.size) : NULL;
    if (copy) {
        period->messages =
            (struct bytes){memcpy(copy, messages.data, messages.size), messages.size};
    }
    if ((messages.size && !copy) || !histogram_merge(&period->frame_ns, pool, &sum->frame_ns)) {
        period_free(period, pool);
        return NULL;
    }
    return period;
}

static struct period *period_of_sum(struct period_sum *sum, enum period_kind kind)
{
    struct buffer encoded = {0};
    bool written = kind == PERIODS_OF_CALLS
                       ? period_sum_write_calls(sum, 0, &encoded)
                       : period_sum_write_frame(sum, (struct frame){0}, &encoded);
    struct period *period =
        written ? period_create(sum->session->model, sum, buffer_bytes(&encoded)) : NULL;
    buffer_release(&encoded);
    return period;
}

/* Before `next`, or with NULL at the end. */
static void list_insert(struct period_list *list, struct session *session, enum period_kind kind,
                        struct period *next, struct period *period)
{
    struct model *model = session->model;
    if (!period) {
        return;
    }
    if (!list->count++) {
        list->session = session;
        list->kind = kind;
        DL_APPEND(model->periods[kind].lists, list);
    }
    assert((!next || next->prev) && (!list->periods || list->periods->prev));
    DL_PREPEND_ELEM(list->periods, next, period);
    list->bytes += period_cost(period);
    model->periods[kind].bytes += period_cost(period);
    model->periods[kind].has_long_list |= list->count > MOST_PERIODS;
}

static void list_remove(struct period_list *list, struct period *period)
{
    struct model *model = list->session->model;
    assert(list->periods);
    DL_DELETE(list->periods, period);
    list->bytes -= period_cost(period);
    model->periods[list->kind].bytes -= period_cost(period);
    if (!--list->count) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in that list. */
        DL_DELETE(model->periods[list->kind].lists, list);
    }
}

static void list_drop(struct period_list *list, struct period *period)
{
    list_remove(list, period);
    period_free(period, &list->session->model->frame_pool);
}

void periods_forget(struct period_list *list)
{
    while (list->periods) {
        list_drop(list, list->periods);
    }
}

/* Nothing inside a program asks for a stretch. */
static bool keeps_periods(const struct session *session)
{
    return !session->model->embedded_history_bytes;
}

/* Sums up the frames of one slot from `position` on, as far as `most`, and returns where it ends.
 */
static uint32_t age_frames(struct series *series, uint32_t position, uint32_t most,
                           uint64_t seconds)
{
    uint64_t start_ns = series_frame_at(series, position)->start_ns;
    uint32_t end = position + 1;
    while (end < most &&
           share_slot(series->session, start_ns, series_frame_at(series, end)->start_ns, seconds)) {
        end++;
    }
    series->aged_end = series_frame_at(series, end - 1)->number + 1;
    struct arena arena = {0}, decoding = {0};
    struct pool pool = pool_of_arena(&arena);
    struct period_sum sum = period_sum_open(series->session, &pool);
    for (; position < end; position++) {
        period_sum_add_frame(&sum, series_frame_at(series, position), series->aged_end, &decoding);
    }
    list_insert(&series->aged, series->session, PERIODS_OF_FRAMES, NULL,
                period_of_sum(&sum, PERIODS_OF_FRAMES));
    arena_release(&arena);
    arena_release(&decoding);
    return end;
}

void periods_age_oldest(struct series *series)
{
    /* An archive has every frame. The newer half is left alone, as late values may still come. */
    if (keeps_periods(series->session) && !series->session->model->archive.replay &&
        series_frame_at(series, 0)->number >= series->aged_end) {
        age_frames(series, 0, series->history_count / 2, AGED_SECONDS);
    }
}

void periods_unnumber(struct series *series)
{
    for (uint32_t at = series_position(series, series->aged_end);
         keeps_periods(series->session) && at < series->history_count;) {
        at = age_frames(series, at, series->history_count, 1);
    }
    while (series->aged.periods) {
        struct period *period = series->aged.periods;
        list_remove(&series->aged, period);
        list_insert(&series->unnumbered, series->session, PERIODS_OF_FRAMES, NULL, period);
    }
    series->aged_end = 0;
}

static struct period *period_of_messages(struct session *session, struct period_extent extent,
                                         struct bytes before, struct bytes encoded, bool bare)
{
    struct buffer messages = {0};
    bool joined = buffer_append(&messages, before.data, before.size) &&
                  (bare ? wire_append(&messages, encoded)
                        : buffer_append(&messages, encoded.data, encoded.size));
    struct period *period =
        joined ? period_create(session->model, &(struct period_sum){.extent = extent},
                               buffer_bytes(&messages))
               : NULL;
    buffer_release(&messages);
    return period;
}

void periods_note_frame(struct series *series, const struct message_parts *parts, bool numbered)
{
    const struct frame *frame = parts->items;
    uint64_t end_ns = frame->start_ns + frame->length_ns;
    raise_to(&series->session->measured_until_ns, end_ns);
    /* The frame that was running when a connection broke comes again whole, or is discarded. */
    struct period_list *list = &series->unnumbered;
    struct period *last = list->periods ? list->periods->prev : NULL;
    if (last && (last->is_provisional ? last->extent.start_ns <= frame->start_ns
                                      : last->extent.first >= frame->sequence &&
                                            last->extent.start_ns == frame->start_ns)) {
        list_drop(list, last);
    }
    if (!numbered && keeps_periods(series->session)) {
        struct period_extent extent = {frame->start_ns,
                                       end_ns,
                                       frame->start_ns,
                                       frame->start_ns,
                                       .first = frame->sequence,
                                       .count = 1,
                                       .length_ns = frame->length_ns};
        list_insert(list, series->session, PERIODS_OF_FRAMES, NULL,
                    period_of_messages(series->session, extent, (struct bytes){0}, parts->encoded,
                                       parts->bare));
    }
}

static bool holds_message(struct bytes messages, struct bytes wanted)
{
    return memmem(messages.data, messages.size, wanted.data, wanted.size) != NULL;
}

void periods_add_calls(struct session *session, const struct call_lengths *lengths,
                       struct bytes message)
{
    enum { MOST_BYTES_OF_ONE_SEQUENCE = 4 << 20 };
    struct period_list *list = &session->call_periods;
    struct period *last = list->periods ? list->periods->prev : NULL;
    /* Several messages can share a sequence, and a backlog or a recording can repeat any. */
    bool continues = last && last->extent.first == lengths->sequence && last->extent.count == 1 &&
                     last->messages.size < MOST_BYTES_OF_ONE_SEQUENCE && last->messages.size &&
                     !holds_message(last->messages, message);
    if (!keeps_periods(session) || (last && lengths->sequence < last->extent.end && !continues)) {
        return;
    }
    uint64_t middle_ns = (lengths->start_ns + lengths->end_ns) / 2;
    struct period_extent extent = {lengths->start_ns, lengths->end_ns,       middle_ns, middle_ns,
                                   lengths->sequence, lengths->sequence + 1, .count = 1};
    list_insert(list, session, PERIODS_OF_CALLS, NULL,
                period_of_messages(session, extent, continues ? last->messages : (struct bytes){0},
                                   message, true));
    if (continues) {
        list_drop(list, last);
    }
}

/* The first of the neighbours whose common slot is shortest for its age, and that slot's length. */
static struct period *find_coarsest(const struct period_list *list, uint64_t *seconds)
{
    enum { LAST_LEVEL = sizeof SLOT_SECONDS / sizeof *SLOT_SECONDS - 1 };
    struct period *best = NULL;
    uint64_t best_score = 0;
    uint64_t newest_ns = list->periods->prev->extent.last_ns;
    for (struct period *period = list->periods; period->next; period = period->next) {
        uint64_t age_ns = excess(newest_ns, period->extent.first_ns);
        for (size_t level = 0; level <= LAST_LEVEL; level++) {
            uint64_t score = age_ns / SLOT_SECONDS[level];
            if (best && score <= best_score) {
                break;
            }
            if (level == LAST_LEVEL ||
                share_slot(list->session, period->extent.first_ns, period->next->extent.last_ns,
                           SLOT_SECONDS[level])) {
                best = period;
                best_score = score;
                *seconds = SLOT_SECONDS[level];
            }
        }
    }
    return best;
}

/* It always leaves the list with fewer periods. */
static void coarsen(struct period_list *list)
{
    uint64_t seconds = 1;
    struct period *first = find_coarsest(list, &seconds);
    if (!first) {
        periods_forget(list);
        return;
    }
    struct period *end = first->next->next;
    while (end && share_slot(list->session, first->extent.first_ns, end->extent.last_ns, seconds)) {
        end = end->next;
    }
    struct arena arena = {0}, decoding = {0};
    struct pool pool = pool_of_arena(&arena);
    struct period_sum sum = period_sum_open(list->session, &pool);
    while (first != end) {
        struct period *added = first;
        first = first->next;
        period_sum_add_period(&sum, added, list->kind, &decoding);
        list_drop(list, added);
    }
    list_insert(list, list->session, list->kind, end, period_of_sum(&sum, list->kind));
    arena_release(&arena);
    arena_release(&decoding);
}

static bool coarsen_largest(struct model *model, enum period_kind kind)
{
    struct period_list *largest = model->periods[kind].lists;
    for (struct period_list *list = largest; list; list = list->next) {
        largest = list->bytes > largest->bytes ? list : largest;
    }
    if (largest) {
        coarsen(largest);
    }
    return largest != NULL;
}

void periods_settle(struct model *model)
{
    for (enum period_kind kind = 0; kind < PERIOD_KINDS; kind++) {
        while (model->periods[kind].has_long_list) {
            struct period_list *list = model->periods[kind].lists;
            while (list && list->count <= MOST_PERIODS) {
                list = list->next;
            }
            model->periods[kind].has_long_list = list != NULL;
            if (list) {
                coarsen(list);
            }
        }
        while (model->periods[kind].bytes > model->health.limit_bytes / PARTS_OF_MEMORY[kind]) {
            coarsen_largest(model, kind);
        }
    }
}

bool periods_shed(struct model *model)
{
    return coarsen_largest(model, PERIODS_OF_CALLS) || coarsen_largest(model, PERIODS_OF_FRAMES);
}
