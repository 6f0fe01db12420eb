#include "server/model/store/lock_totals.h"

#include "server/model/store/identity.h"

enum { SUMS_IN_A_PART = 64 };

static uint64_t key_of_side(struct lock_side side)
{
    return (uint64_t)side.channel << 32 | side.zone;
}

/* NULL when memory has run out. Only merged sessions can come to the limit. */
static struct lock_total *total_for(struct session *session, struct lock_wait sum)
{
    struct key_index *index = &session->lock_total_of_key;
    uint64_t key = key_join(key_join(identity_of_text(sum.lock), key_of_side(sum.waiter)),
                            key_of_side(sum.holder));
    uint32_t at = key_index_find(index, key);
    if (at != NOWHERE) {
        return &session->lock_totals.items[at];
    }
    if (session->lock_totals.count >= 4 * MAX_LOCK_SUMS ||
        !key_index_reserve(index, &session->pool, 1) ||
        !VECTOR_MAKE_ROOM(&session->pool, session->lock_totals) ||
        !(sum.lock = pool_copy_text(&session->pool, sum.lock))) {
        return NULL;
    }
    at = key_index_intern(index, key, session->lock_totals.count++);
    session->lock_totals.items[at] =
        (struct lock_total){.sum = {.lock = sum.lock, .waiter = sum.waiter, .holder = sum.holder}};
    return &session->lock_totals.items[at];
}

void lock_totals_take(struct session *session, const struct lock_wait *sums, size_t count,
                      enum lock_total_change change, bool tells)
{
    const struct observer *observer = &session->model->observer;
    for (const struct lock_wait *sum = sums; count > 0; sum++, count--) {
        struct lock_total *total = total_for(session, *sum);
        if (!total) {
            session->unkept++;
            continue;
        }
        uint64_t before_ns = total->sum.wait_ns;
        if (change == LOCKS_REPLACE) {
            total->sum.wait_ns = total->sum.waits = 0;
        }
        total->sum.wait_ns = lesser(total->sum.wait_ns + sum->wait_ns, MAX_TIME_NS);
        total->sum.waits = lesser(total->sum.waits + sum->waits, MAX_TIME_NS);
        raise_to(&total->sum.longest_ns, sum->longest_ns);
        if (tells && observer->lock) {
            observer->lock(observer->context, &total->observer_slot, session->hello.name, sum->lock,
                           excess(total->sum.wait_ns, before_ns));
        }
    }
}

/* What was defined after memory ran out has no definition to write. */
static bool is_defined(const struct session *session, struct lock_side side)
{
    return side.channel < session->channels.count && side.zone + 1ULL < session->zones.count;
}

bool lock_totals_write(const struct session *session, struct buffer *out)
{
    struct lock_wait sums[SUMS_IN_A_PART];
    struct snapshot part = {
        .flags = STREAM_MORE, .sequence = session->totals_sequence, .locks.items = sums};
    for (uint32_t i = 0; i < session->lock_totals.count; i++) {
        struct lock_wait sum = sums[part.locks.count] = session->lock_totals.items[i].sum;
        part.locks.count += is_defined(session, sum.waiter) && is_defined(session, sum.holder);
        if (part.locks.count == SUMS_IN_A_PART || i + 1 == session->lock_totals.count) {
            if (!wire_encode(out, MESSAGE_SNAPSHOT, &snapshot_schema, &part)) {
                return false;
            }
            part.locks.count = 0;
        }
    }
    return true;
}

void lock_totals_merge(struct session *into, const struct session *from, const uint32_t *zone_ids,
                       const uint32_t *channels)
{
    for (uint32_t i = 0; i < from->lock_totals.count; i++) {
        struct lock_wait sum = from->lock_totals.items[i].sum;
        struct lock_side *sides[] = {&sum.waiter, &sum.holder};
        for (size_t k = 0; k < 2; k++) {
            struct lock_side side = *sides[k];
            *sides[k] =
                (struct lock_side){side.channel ? channels[session_channel(from, side.channel)] : 0,
                                   side.zone ? zone_ids[session_zone(from, side.zone)] : 0};
        }
        lock_totals_take(into, &sum, 1, LOCKS_ADD, false);
    }
}

void lock_totals_forget(struct session *session)
{
    for (uint32_t i = 0; i < session->lock_totals.count; i++) {
        pool_free_text(&session->pool, session->lock_totals.items[i].sum.lock);
    }
    VECTOR_FREE(&session->pool, session->lock_totals);
    key_index_free(&session->lock_total_of_key, &session->pool);
}
