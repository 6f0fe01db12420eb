/* Where each channel's time went: in the query's scope, and along the frame axis. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"

#include <stdlib.h>

enum { MAX_HISTORY_VALUES = 1 << 20 };

struct thread {
    struct thread_row row;
    const struct choice *choice;
    uint32_t channel;
    double quantities[QUANTITY_COUNT];
    uint64_t lacking;
};

static bool is_work(const struct session *session, const struct channel_zone *channel_zone)
{
    return channel_zone->zone != OUTSIDE_ZONE &&
           !(session->zones.items[channel_zone->zone].definition.flags & ZONE_WAIT);
}

/* `threads` has a place for each of the session's channels. */
static void add_up(const struct choice *choice, struct thread *threads)
{
    const struct session *session = choice->session;
    for (uint32_t i = 0; i < session->channels.count; i++) {
        const struct channel_definition *channel = &session->channels.items[i].definition;
        uint32_t id = channel->flags & CHANNEL_CUSTOM ? 0 : channel->thread;
        threads[i] = (struct thread){
            .row = {.name = channel->name, .thread = id, .session = session->hello.session},
            .choice = choice,
            .channel = i};
    }
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        const struct channel_zone *channel_zone = session_channel_zone_of(session, i);
        struct thread *thread = &threads[channel_zone->channel];
        choice_add_node(choice, i, false, thread->quantities, &thread->lacking);
        thread->row.working_ns +=
            is_work(session, channel_zone) ? choice->nodes[i].sums[NODE_SELF] : 0;
    }
}

static bool is_main(const struct session *session, const struct channel_definition *channel)
{
    return (channel->thread == session->hello.pid && !(channel->flags & CHANNEL_CUSTOM)) ||
           strcmp(channel->name, "main") == 0;
}

int channels_compare(const struct session *session, uint32_t one, uint32_t other)
{
    const struct channel_definition *a = &session->channels.items[one].definition;
    const struct channel_definition *b = &session->channels.items[other].definition;
    int by_role = is_main(session, b) - is_main(session, a);
    by_role = by_role ? by_role : !!(a->flags & CHANNEL_LATE) - !!(b->flags & CHANNEL_LATE);
    int by_name = strverscmp(a->name, b->name);
    return by_role ? by_role : by_name ? by_name : (one > other) - (one < other);
}

static int compare(const void *one, const void *other)
{
    const struct thread *a = one;
    const struct thread *b = other;
    return a->choice != b->choice ? (a->choice > b->choice ? -1 : 1)
                                  : channels_compare(a->choice->session, a->channel, b->channel);
}

static void set_shares(struct thread_row *row, size_t at, const uint64_t *working,
                       const uint64_t *idle)
{
    enum { BLOCKED = QUANTITY_OF(MEASURE_BLOCKED), PREEMPTED = QUANTITY_OF(MEASURE_PREEMPTED) };
    double whole_ns = as_real(working[QUANTITY_SELF]) + as_real(idle[QUANTITY_SELF]);
    if (whole_ns > 0) {
        row->working.items[at] = as_real(working[QUANTITY_SELF]) / whole_ns;
        row->blocked.items[at] = (as_real(working[BLOCKED]) + as_real(idle[BLOCKED])) / whole_ns;
        row->preempted.items[at] =
            (as_real(working[PREEMPTED]) + as_real(idle[PREEMPTED])) / whole_ns;
    } else {
        row->working.items[at] = -1;
    }
}

/* They are all of the session that has the axis. Each gets two rows of sums: working, and idle. */
static bool add_histories(struct inquiry *inquiry, struct thread *threads, size_t count)
{
    const struct session *session = inquiry->leading->session;
    size_t columns = inquiry->columns.count;
    uint32_t *place_of_channel =
        inquiry_scratch(inquiry, session->channels.count, sizeof(uint32_t));
    struct frame_sums sums;
    if (!place_of_channel || !frame_sums_open(inquiry, inquiry->leading, 2 * count, &sums)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        struct thread_row *row = &threads[i].row;
        place_of_channel[threads[i].channel] = (uint32_t)i + 1;
        row->working.items = inquiry_items(inquiry, columns, sizeof(double));
        row->blocked.items = inquiry_items(inquiry, columns, sizeof(double));
        row->preempted.items = inquiry_items(inquiry, columns, sizeof(double));
        row->working.count = row->blocked.count = row->preempted.count = columns;
    }
    sums.with_further = true;
    for (uint32_t i = 0; i < session->channel_zones.count; i++) {
        const struct channel_zone *channel_zone = &session->channel_zones.items[i];
        uint32_t place = place_of_channel[channel_zone->channel];
        sums.row_of_channel_zone[i] =
            place ? 2 * (place - 1) + !is_work(session, channel_zone) : NOWHERE;
    }
    for (size_t at = 0; at < columns && !inquiry->out_of_memory; at++) {
        const struct frame_info *frame = &inquiry->columns.items[at].frame;
        frame_sums_take(&sums, frame->marks & MARK_EMPTY
                                   ? NULL
                                   : frames_exactly(inquiry->leading->axis, frame->number));
        for (size_t i = 0; i < count; i++) {
            set_shares(&threads[i].row, at, sums.rows[2 * i], sums.rows[2 * i + 1]);
        }
    }
    return !inquiry->out_of_memory;
}

bool answer_threads(struct inquiry *inquiry)
{
    uint64_t most = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        raise_to(&most, inquiry->choices.items[i].session->channels.count);
    }
    struct thread *of_session = inquiry_scratch(inquiry, most, sizeof *of_session);
    VECTOR(struct thread) threads = {0};
    for (size_t i = 0; of_session && i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        add_up(choice, of_session);
        for (uint32_t k = 0; k < choice->session->channels.count; k++) {
            if (of_session[k].quantities[QUANTITY_SELF] < 0.5) {
                continue;
            }
            if (!VECTOR_MAKE_ROOM(&inquiry->scratch, threads)) {
                return false;
            }
            threads.items[threads.count++] = of_session[k];
        }
    }
    struct thread_row *rows = inquiry_items(inquiry, threads.count, sizeof *rows);
    if (!of_session || !rows || !threads.count) {
        return of_session && rows;
    }
    qsort(threads.items, threads.count, sizeof *threads.items, compare);

    struct window window;
    size_t shown = inquiry_window(inquiry, threads.count, NOWHERE, &window);
    shown = lesser(shown, MAX_HISTORY_VALUES / (inquiry->columns.count + 1));
    while (shown && threads.items[window.offset + shown - 1].choice != inquiry->leading) {
        shown--;
    }
    if (shown && !add_histories(inquiry, threads.items + window.offset, shown)) {
        return false;
    }
    for (uint32_t i = 0; i < threads.count; i++) {
        const struct thread *thread = &threads.items[i];
        rows[i] = thread->row;
        rows[i].name = inquiry_text(inquiry, thread->row.name);
        rows[i].figures = inquiry_figures_of(inquiry, thread->quantities, thread->lacking);
    }
    inquiry->answer->threads.items = rows;
    inquiry->answer->threads.count = threads.count;
    return true;
}
