#include "server/model/store/history.h"

#include "server/model/store/account.h"
#include "server/model/store/sample_sum.h"

#include <utlist.h>

static const size_t EARLIER_BYTES = RECENT_FRAMES * sizeof(struct kept_frame *);

uint32_t series_position(const struct series *series, uint64_t number)
{
    uint32_t low = 0;
    uint32_t high = series->history_count;
    if (!high || number <= series_frame_at(series, 0)->number) {
        return 0;
    }
    if (number > series_frame_at(series, high - 1)->number) {
        return high;
    }
    /* Without gaps the number gives the position. */
    uint64_t guess = number - series_frame_at(series, 0)->number;
    if (guess < high && series_frame_at(series, (uint32_t)guess)->number == number) {
        return (uint32_t)guess;
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (series_frame_at(series, middle)->number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Of two frames, the nearer in that direction; on a tie, `best`. */
static struct kept_frame *nearer(struct kept_frame *best, struct kept_frame *other, uint64_t number,
                                 bool forward)
{
    if (!other || (forward ? other->number < number : other->number > number)) {
        return best;
    }
    return !best || (forward ? other->number < best->number : other->number > best->number) ? other
                                                                                            : best;
}

static struct kept_frame *series_worst_near(const struct series *series, uint64_t number,
                                            bool forward)
{
    struct kept_frame *best = NULL;
    for (uint32_t i = 0; i < series->worst_count; i++) {
        best = nearer(best, series->worst[i].frame, number, forward);
        best = nearer(best, series->worst[i].before, number, forward);
        best = nearer(best, series->worst[i].after, number, forward);
    }
    return best;
}

const struct kept_frame *series_worst_to_save(const struct series *series, uint64_t number,
                                              size_t earlier)
{
    struct kept_frame *best = series_worst_near(series, number, true);
    for (const struct worst_frame *worst = series->worst;
         worst < series->worst + series->worst_count; worst++) {
        for (size_t i = 0; worst->earlier && i < earlier; i++) {
            best = nearer(best, worst->earlier[i], number, true);
        }
    }
    return best;
}

const struct kept_frame *series_before_worst(const struct series *series, uint64_t worst,
                                             uint64_t number)
{
    for (uint32_t i = 0; worst - 1 - number < RECENT_FRAMES && i < series->worst_count; i++) {
        if (series->worst[i].frame->number == worst && series->worst[i].earlier) {
            return series->worst[i].earlier[worst - 1 - number];
        }
    }
    return NULL;
}

static struct kept_frame *frame_near(const struct series *series, uint64_t number, bool forward)
{
    /* Unless a recording's head has brought newer ones, no worst frame comes after the latest. */
    struct kept_frame *latest = series->latest;
    if (latest && number >= latest->number && latest->number + 1 >= series->received_end) {
        return forward && number > latest->number ? NULL : latest;
    }
    uint32_t position = series_position(series, number);
    struct kept_frame *best = NULL;
    if (position < series->history_count) {
        best = nearer(NULL, series_frame_at(series, position), number, forward);
    }
    if (best && best->number == number) {
        return best;
    }
    if (position) {
        best = nearer(best, series_frame_at(series, position - 1), number, forward);
    }
    best = nearer(best, latest, number, forward);
    return nearer(best, series_worst_near(series, number, forward), number, forward);
}

struct kept_frame *series_frame_from(const struct series *series, uint64_t number)
{
    return frame_near(series, number, true);
}

struct kept_frame *series_frame_until(const struct series *series, uint64_t number)
{
    return frame_near(series, number, false);
}

static void free_ring(struct series *series)
{
    pool_free(&series->session->model->frame_pool, series->history,
              series->history_capacity * sizeof(struct kept_frame *));
    series->history = NULL;
    series->history_start = series->history_capacity = 0;
}

static bool resize_ring(struct series *series, uint32_t capacity)
{

    struct kept_frame **ring =
        pool_take(&series->session->model->frame_pool, capacity * sizeof(struct kept_frame *));
    if (!ring) {
        return false;
    }
    for (uint32_t i = 0; i < series->history_count; i++) {
        ring[i] = series_frame_at(series, i);
    }
    free_ring(series);
    series->history = ring;
    series->history_capacity = capacity;
    return true;
}

void series_keep(struct series *series, struct kept_frame *frame)
{
    struct model *model = series->session->model;
    kept_frame_release(series->latest, &model->frame_pool);
    series->latest = kept_frame_hold(frame);

    uint32_t capacity = series->history_capacity;
    if (series->history_count == capacity && capacity <= UINT32_MAX / 2) {
        resize_ring(series, capacity ? 2 * capacity : 16);
    }
    if (series->history_count == series->history_capacity && series->history_count) {
        series_evict_oldest(series);
    }
    if (series->history_count == series->history_capacity) {
        return;
    }
    uint32_t end = series->history_start + series->history_count++;
    series->history[end & (series->history_capacity - 1)] = kept_frame_hold(frame);
    frame->series = series;
    DL_APPEND(model->frames, frame);
    model->history_bytes += kept_frame_cost(frame);
}

static size_t subtotal_size(uint32_t node_count)
{
    return sizeof(struct subtotal) + node_count * sizeof(struct node_totals);
}

static void subtotal_forget(struct kept_frame *frame)
{
    struct series *series = frame->series;
    struct model *model = series->session->model;
    if (frame->subtotal) {
        size_t size = subtotal_size(frame->subtotal->node_count);
        series->subtotal = series->subtotal == frame->subtotal ? NULL : series->subtotal;
        model->history_bytes -= account_cost(size);
        pool_free(&model->frame_pool, frame->subtotal, size);
        frame->subtotal = NULL;
    }
}

void series_evict_oldest(struct series *series)
{
    struct session *session = series->session;
    struct model *model = session->model;
    struct kept_frame *frame = series_frame_at(series, 0);
    for (uint32_t i = 0; i < frame->counter_count; i++) {
        if (frame->counters[i].counter <= session->counters.count) {
            struct known_counter *counter =
                &session->counters.items[frame->counters[i].counter - 1];
            counter->aged = frame->counters[i].last;
            counter->aged_is_guess = false;
        }
    }
    subtotal_forget(frame);
    DL_DELETE(model->frames, frame);
    model->history_bytes -= kept_frame_cost(frame);
    frame->series = NULL;
    kept_frame_release(frame, &model->frame_pool);
    series->history_start = (series->history_start + 1) & (series->history_capacity - 1);
    if (!--series->history_count) {
        free_ring(series);
    }
}

void series_drop_least_worst(struct series *series)
{
    const struct pool *pool = &series->session->model->frame_pool;
    assert(series->worst_count);
    const struct worst_frame *least = &series->worst[--series->worst_count];
    kept_frame_release(least->frame, pool);
    kept_frame_release(least->before, pool);
    kept_frame_release(least->after, pool);
    for (size_t i = 0; least->earlier && i < RECENT_FRAMES; i++) {
        kept_frame_release(least->earlier[i], pool);
    }
    pool_free(pool, least->earlier, EARLIER_BYTES);
}

static struct kept_frame *earlier_frame(const struct series *series, uint64_t number)
{
    struct kept_frame *frame = series->digested[number % RECENT_FRAMES];
    frame = frame && frame->number == number ? frame : series_frame_until(series, number);
    return frame && frame->number == number ? frame : NULL;
}

/*
 * As many as all the worst frames together can have in a sixteenth of the memory. Those of all
 * programs that run share a quarter, or they would crowd out the totals of programs that have
 * ended.
 */
static struct kept_frame **hold_earlier(const struct series *series, const struct kept_frame *frame)
{
    struct model *model = series->session->model;
    struct kept_frame **earlier =
        frame->marks & MARK_HITCH ? pool_take_zeroed(&model->frame_pool, EARLIER_BYTES) : NULL;
    size_t shares = 4 * model->health.live_sessions;
    size_t room = model->health.limit_bytes / (shares > 16 ? shares : 16) / MAX_WORST_FRAMES;
    for (size_t i = 0; earlier && i < lesser(RECENT_FRAMES, frame->number); i++) {
        struct kept_frame *before = earlier_frame(series, frame->number - 1 - i);
        size_t cost = before ? kept_frame_cost(before) : 0;
        earlier[i] = cost <= room ? kept_frame_hold(before) : NULL;
        room = excess(room, cost);
    }
    return earlier;
}

static void rank_frame(struct series *series, struct kept_frame *frame)
{
    struct kept_frame *previous = frame->number ? earlier_frame(series, frame->number - 1) : NULL;
    /* Only a frame that is long enough to be ranked can be waiting for its neighbour. */
    uint32_t count = series->worst_count;
    if (previous && count && previous->length_ns >= series->worst[count - 1].frame->length_ns) {
        for (uint32_t i = 0; i < count; i++) {
            if (series->worst[i].frame->number == previous->number && !series->worst[i].after) {
                series->worst[i].after = kept_frame_hold(frame);
            }
        }
    }
    if (frame->marks & MARK_STARTUP) {
        return;
    }
    /* Automatic frames differ only by the timer's jitter, so large ones are worth little memory. */
    size_t affordable = series->session->model->health.limit_bytes / 32 / kept_frame_cost(frame);
    if (count == MAX_WORST_FRAMES || (!series->marked && count > affordable)) {
        if (frame->length_ns <= series->worst[count - 1].frame->length_ns) {
            return;
        }
        series_drop_least_worst(series);
    }
    struct kept_frame **earlier = hold_earlier(series, frame);
    uint32_t rank = series->worst_count++;
    for (; rank && series->worst[rank - 1].frame->length_ns < frame->length_ns; rank--) {
        series->worst[rank] = series->worst[rank - 1];
    }
    series->worst[rank] =
        (struct worst_frame){kept_frame_hold(frame), kept_frame_hold(previous), NULL, earlier};
}

void series_rank_frame(struct series *series, struct kept_frame *frame, bool of_digest)
{
    rank_frame(series, frame);
    if (of_digest) {
        struct kept_frame **slot = &series->digested[frame->number % RECENT_FRAMES];
        kept_frame_release(*slot, &series->session->model->frame_pool);
        *slot = kept_frame_hold(frame);
    }
}

void series_forget_worst(struct series *series)
{
    while (series->worst_count) {
        series_drop_least_worst(series);
    }
    for (size_t i = 0; i < RECENT_FRAMES; i++) {
        kept_frame_release(series->digested[i], &series->session->model->frame_pool);
        series->digested[i] = NULL;
    }
}

void series_forget_history(struct series *series)
{
    struct model *model = series->session->model;
    while (series->history_count) {
        series_evict_oldest(series);
    }
    kept_frame_release(series->latest, &model->frame_pool);
    series->latest = NULL;
    series->history_end = series->late_number = series->refilled.count = 0;
    series->first_number = UINT64_MAX;
    series->group_bits = 0;
    VECTOR_FREE(&series->session->pool, series->overview);
}

/* One begins after this many samples for each node, so idle nodes add nothing to the cost. */
enum { SAMPLES_PER_NODE = 48 };

static void begin_subtotal(struct kept_frame *frame)
{
    struct series *series = frame->series;
    struct model *model = series->session->model;
    uint32_t node_count = series->session->nodes.count;
    struct subtotal *subtotal = pool_take_zeroed(&model->frame_pool, subtotal_size(node_count));
    if (!subtotal) {
        return;
    }
    subtotal->first = subtotal->end = frame->number;
    subtotal->node_count = node_count;
    series->subtotal = frame->subtotal = subtotal;
    model->history_bytes += account_cost(subtotal_size(node_count));
}

/* Fails where nodes have been defined since it began. */
static bool add_parts(const struct session *session, struct subtotal *subtotal,
                      const struct message_parts *parts)
{
    const struct frame *frames = parts->items;
    bool has_room = subtotal->node_count == session->nodes.count;
    for (size_t i = 0; has_room && i < parts->count; i++) {
        node_totals_add_measures(session, &frames[i].measures, subtotal->nodes);
    }
    return has_room;
}

void subtotal_add_frame(struct kept_frame *frame, const struct message_parts *parts)
{
    struct series *series = frame->series;
    /* Nothing inside a program asks for more than one frame. */
    if (!series || series->session->model->embedded_history_bytes) {
        return;
    }
    for (size_t i = 0; i < parts->count; i++) {
        series->samples_since_subtotal += ((struct frame *)parts->items)[i].measures.samples.count;
    }
    if (series->samples_since_subtotal >=
        (uint64_t)SAMPLES_PER_NODE * series->session->nodes.count) {
        series->samples_since_subtotal = 0;
        begin_subtotal(frame);
    }
    struct subtotal *subtotal = series->subtotal;
    if (subtotal && subtotal->end == frame->number && add_parts(series->session, subtotal, parts)) {
        subtotal->end++;
        add_capped(&subtotal->length_ns, frame->length_ns);
        frame->place_in_subtotal = subtotal->end - subtotal->first;
    }
}

void subtotal_amend_frame(const struct kept_frame *frame, const struct message_parts *parts)
{
    if (!frame->series || !frame->place_in_subtotal) {
        return;
    }
    uint64_t first = frame->number + 1 - frame->place_in_subtotal;
    struct kept_frame *owner =
        series_frame_at(frame->series, series_position(frame->series, first));
    if (owner->number == first && owner->subtotal &&
        !add_parts(frame->series->session, owner->subtotal, parts)) {
        subtotal_forget(owner);
    }
}
