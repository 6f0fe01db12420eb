#include "server/model/query/locks.h"

#include "protocol/text.h"
#include "server/model/query/frames.h"
#include "server/model/query/stretch.h"
#include "server/model/store/identity.h"
#include "server/model/store/lock_totals.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct lock_sum {
    struct lock_row row;
    VECTOR(struct lock_party) parties[2]; /* waiters, then holders */
};

struct adding {
    struct inquiry *inquiry;
    const struct channel_zone *waiter; /* the only one that counts, or NULL */
    VECTOR(struct lock_sum) sums;
    struct key_index sum_of_name, party_of_key;
};

/* Its texts are the session's. */
static struct lock_party party_of(const struct inquiry *inquiry, const struct choice *choice,
                                  struct lock_side side)
{
    const struct session *session = choice->session;
    if (!side.channel) {
        return (struct lock_party){.zone = "", .lane.name = ""};
    }
    const struct channel_definition *channel =
        &session->channels.items[session_channel(session, side.channel)].definition;
    uint32_t entry = choice->entry_of_zone[lock_side_zone(session, side)];
    return (struct lock_party){.zone = inquiry->entries.items[entry].name,
                               .lane = {channel->name, channel->thread}};
}

static struct lock_party copy_party(struct inquiry *inquiry, struct lock_party party)
{
    party.zone = inquiry_text(inquiry, party.zone);
    party.lane.name = inquiry_text(inquiry, party.lane.name);
    return party;
}

/* Threads of one name are one party. */
static bool add_party(struct adding *adding, uint32_t lock, size_t side, struct lock_party party,
                      const struct lock_wait *wait)
{
    struct inquiry *inquiry = adding->inquiry;
    struct lock_sum *sum = &adding->sums.items[lock];
    uint64_t key = key_join(key_join(identity_of_text(party.zone), 2 * (uint64_t)lock + side),
                            identity_of_text(party.lane.name));
    if (!key_index_reserve(&adding->party_of_key, &inquiry->scratch, 1) ||
        !VECTOR_MAKE_ROOM(&inquiry->out, sum->parties[side])) {
        return false;
    }
    uint32_t at = key_index_intern(&adding->party_of_key, key, sum->parties[side].count);
    if (at >= sum->parties[side].count) {
        at = sum->parties[side].count++;
        party.lane.thread = 0;
        sum->parties[side].items[at] = copy_party(inquiry, party);
    }
    add_capped(&sum->parties[side].items[at].waits, wait->waits);
    sum->parties[side].items[at].wait_ns += as_real(wait->wait_ns);
    return true;
}

static bool add_wait(struct adding *adding, const struct choice *choice,
                     const struct lock_wait *wait)
{
    struct inquiry *inquiry = adding->inquiry;
    uint32_t channel = session_channel(choice->session, wait->waiter.channel);
    bool counts = adding->waiter
                      ? channel == adding->waiter->channel &&
                            lock_side_zone(choice->session, wait->waiter) == adding->waiter->zone
                      : !inquiry->narrowed || choice->channels[channel];
    if (!counts || !(wait->wait_ns | wait->waits)) {
        return true;
    }
    if (!key_index_reserve(&adding->sum_of_name, &inquiry->scratch, 1) ||
        !VECTOR_MAKE_ROOM(&inquiry->scratch, adding->sums)) {
        return false;
    }
    uint64_t key = identity_of_text(wait->lock);
    uint32_t at = key_index_intern(&adding->sum_of_name, key, adding->sums.count);
    if (at == adding->sums.count) {
        adding->sums.items[adding->sums.count++] =
            (struct lock_sum){.row = {.key = key, .name = inquiry_text(inquiry, wait->lock)}};
    }
    struct lock_row *row = &adding->sums.items[at].row;
    add_capped(&row->waits, wait->waits);
    row->wait_ns += as_real(wait->wait_ns);
    row->longest_ns = fmax(row->longest_ns, as_real(wait->longest_ns));
    return add_party(adding, at, 0, party_of(inquiry, choice, wait->waiter), wait) &&
           add_party(adding, at, 1, party_of(inquiry, choice, wait->holder), wait);
}

static bool add_frames(struct adding *adding, const struct choice *choice, struct series *series,
                       uint64_t number, uint64_t end)
{
    const struct kept_frame *frame;
    while (number < end && (frame = frames_from(series, number)) && frame->number < end) {
        struct message_parts parts;
        number = frame->number + 1;
        if (!frames_decode(adding->inquiry->model, frame->messages, &frame_schema, &parts)) {
            return false;
        }
        for (size_t i = 0; i < parts.count; i++) {
            const struct frame *part = (const struct frame *)parts.items + i;
            for (size_t k = 0; k < part->locks.count; k++) {
                if (!add_wait(adding, choice, &part->locks.items[k])) {
                    return false;
                }
            }
        }
    }
    return true;
}

static bool add_totals(struct adding *adding, const struct choice *choice)
{
    const struct baseline *baseline = choice->baseline;
    for (uint32_t i = 0; i < choice->session->lock_totals.count; i++) {
        struct lock_wait wait = choice->session->lock_totals.items[i].sum;
        if (baseline && i < baseline->lock_count) {
            wait.wait_ns = excess(wait.wait_ns, baseline->locks[i].wait_ns);
            wait.waits = excess(wait.waits, baseline->locks[i].waits);
            wait.longest_ns = lesser(wait.longest_ns, wait.wait_ns);
        }
        if (!add_wait(adding, choice, &wait)) {
            return false;
        }
    }
    return true;
}

static bool add_choice(struct adding *adding, const struct choice *choice)
{
    struct inquiry *inquiry = adding->inquiry;
    if (choice->session->lock_totals.count == 0) {
        return true;
    }
    if (choice->stretch) {
        const struct series_stretch *stretch = &choice->stretch->series[0];
        inquiry->answer->locks_are_partial |= stretch->has_aged;
        return add_frames(adding, choice, choice->session->series.items[0], stretch->first,
                          stretch->end);
    }
    if (inquiry->query->scope == SCOPE_FRAME || inquiry->query->scope == SCOPE_RANGE) {
        return add_frames(adding, choice, choice->axis, inquiry->first, inquiry->last + 1);
    }
    return add_totals(adding, choice);
}

static int compare_parties(const void *left, const void *right)
{
    const struct lock_party *a = left, *b = right;
    return a->wait_ns != b->wait_ns ? (a->wait_ns < b->wait_ns ? 1 : -1) : strcmp(a->zone, b->zone);
}

static int compare_locks(const void *left, const void *right)
{
    const struct lock_row *a = left, *b = right;
    return a->wait_ns != b->wait_ns ? (a->wait_ns < b->wait_ns ? 1 : -1) : strcmp(a->name, b->name);
}

/* NULL for none, and when memory has run out. */
static struct lock_row *rank(const struct adding *adding)
{
    size_t count = adding->sums.count;
    struct lock_row *rows = count ? inquiry_items(adding->inquiry, count, sizeof *rows) : NULL;
    for (size_t i = 0; rows && i < count; i++) {
        const struct lock_sum *sum = &adding->sums.items[i];
        for (size_t side = 0; side < 2; side++) {
            qsort(sum->parties[side].items, sum->parties[side].count, sizeof(struct lock_party),
                  compare_parties);
        }
        rows[i] = sum->row;
        rows[i].waiters.items = sum->parties[0].items;
        rows[i].waiters.count = sum->parties[0].count;
        rows[i].holders.items = sum->parties[1].items;
        rows[i].holders.count = sum->parties[1].count;
    }
    if (rows) {
        qsort(rows, count, sizeof *rows, compare_locks);
    }
    return rows;
}

const struct lock_row *locks_most_awaited(struct inquiry *inquiry,
                                          const struct channel_zone *waiter)
{
    struct adding adding = {.inquiry = inquiry, .waiter = waiter};
    return inquiry->query->scope == SCOPE_FRAME && add_choice(&adding, inquiry->leading)
               ? rank(&adding)
               : NULL;
}

const struct lock_row *locks_only_awaited(struct inquiry *inquiry, const struct choice *choice,
                                          const struct entry *waiter, double shortest_ns)
{
    struct adding adding = {.inquiry = inquiry};
    const struct session *session = choice->session;
    for (uint32_t i = 0; i < session->lock_totals.count; i++) {
        const struct lock_wait *sum = &session->lock_totals.items[i].sum;
        uint32_t entry = choice->entry_of_zone[lock_side_zone(session, sum->waiter)];
        if (&inquiry->entries.items[entry] == waiter && as_real(sum->longest_ns) >= shortest_ns &&
            !add_wait(&adding, choice, sum)) {
            return NULL;
        }
    }
    struct lock_row *lock = adding.sums.count == 1 ? rank(&adding) : NULL;
    if (lock && lock->holders.count > 1) {
        lock->holders.count = 0;
    }
    return lock;
}

struct lock_wait_row locks_wait_row(struct inquiry *inquiry, const struct choice *choice,
                                    const struct lock_wait *wait)
{
    return (struct lock_wait_row){
        .lock = inquiry_text(inquiry, wait->lock),
        .waiter = copy_party(inquiry, party_of(inquiry, choice, wait->waiter)),
        .holder = copy_party(inquiry, party_of(inquiry, choice, wait->holder)),
        .offset_ns = wait->offset_ns,
        .length_ns = wait->wait_ns};
}

/* The wait that keeps this one's holder from letting go, or NULL. */
static const struct lock_wait *holders_wait(const struct heartbeat *heartbeat,
                                            const struct lock_wait *wait)
{
    for (size_t i = 0; (wait->flags & LOCK_WAIT_IS_STUCK) && i < heartbeat->locks.count; i++) {
        if (heartbeat->locks.items[i].waiter.channel == wait->holder.channel) {
            return &heartbeat->locks.items[i];
        }
    }
    return NULL;
}

static bool is_in_cycle(const struct heartbeat *heartbeat, const struct lock_wait *wait)
{
    const struct lock_wait *next = holders_wait(heartbeat, wait);
    for (size_t steps = 0; next && next != wait && steps < heartbeat->locks.count; steps++) {
        next = holders_wait(heartbeat, next);
    }
    return next == wait;
}

struct problem locks_deadlock(struct inquiry *inquiry, const struct choice *choice,
                              const struct heartbeat *heartbeat)
{
    struct problem problem = {"deadlock", 0, ""};
    char text[MAX_NAME_BYTES];
    size_t used = 0;
    for (size_t i = 0; i < heartbeat->locks.count && !problem.count; i++) {
        const struct lock_wait *first = &heartbeat->locks.items[i];
        const struct lock_wait *wait = is_in_cycle(heartbeat, first) ? first : NULL;
        for (; wait && (wait != first || !problem.count); wait = holders_wait(heartbeat, wait)) {
            const char *waiter = party_of(inquiry, choice, wait->waiter).lane.name;
            const char *holder = party_of(inquiry, choice, wait->holder).lane.name;
            if (used + 256 < sizeof text) {
                used += (size_t)snprintf(text + used, sizeof text - used,
                                         "%s%.*s waits for \"%.*s\", which %.*s holds",
                                         used ? "; " : "", (int)text_cut_length(waiter, 60), waiter,
                                         (int)text_cut_length(wait->lock, 80), wait->lock,
                                         (int)text_cut_length(holder, 60), holder);
            }
            problem.count = 1;
        }
    }
    problem.explanation = problem.count ? inquiry_text(inquiry, text) : "";
    return problem;
}

static int compare_waits(const void *left, const void *right)
{
    const struct lock_wait_row *a = left, *b = right;
    return a->is_deadlocked != b->is_deadlocked
               ? b->is_deadlocked - a->is_deadlocked
               : (a->length_ns < b->length_ns) - (a->length_ns > b->length_ns);
}

static bool answer_present_waits(struct inquiry *inquiry)
{
    VECTOR(struct lock_wait_row) rows = {0};
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        struct heartbeat heartbeat;
        arena_reset(&inquiry->model->decoding);
        if (!session_read_heartbeat(choice->session, &inquiry->model->decoding, &heartbeat)) {
            return false;
        }
        for (size_t k = 0; k < heartbeat.locks.count; k++) {
            const struct lock_wait *wait = &heartbeat.locks.items[k];
            bool is_deadlocked = is_in_cycle(&heartbeat, wait);
            if (!is_deadlocked &&
                (choice->session->said_goodbye ||
                 !choice->channels[session_channel(choice->session, wait->waiter.channel)])) {
                continue;
            }
            if (!VECTOR_MAKE_ROOM(&inquiry->out, rows)) {
                return false;
            }
            rows.items[rows.count] = locks_wait_row(inquiry, choice, wait);
            rows.items[rows.count++].is_deadlocked = is_deadlocked;
        }
    }
    if (rows.items) {
        qsort(rows.items, rows.count, sizeof *rows.items, compare_waits);
    }
    inquiry->answer->lock_waits.items = rows.items;
    inquiry->answer->lock_waits.count = rows.count;
    return true;
}

bool answer_locks(struct inquiry *inquiry)
{
    struct adding adding = {.inquiry = inquiry};
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        if (!add_choice(&adding, &inquiry->choices.items[i])) {
            return false;
        }
    }
    inquiry->answer->locks.items = rank(&adding);
    inquiry->answer->locks.count = inquiry->answer->locks.items ? adding.sums.count : 0;
    return answer_present_waits(inquiry);
}
