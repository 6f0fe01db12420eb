#include "server/model/store/slow_calls.h"

#include "server/model/store/checks.h"

static bool check_inner_zone(const struct session *session, const struct inner_zone *inner,
                             struct failure *failure)
{
    return check_known("zone", inner->zone, session->defined.zones, failure) &&
           check_size("figure of a slow call",
                      inner->calls | inner->self_ns | inner->hier_ns | inner->blocked_ns |
                          inner->preempted_ns | inner->faults | inner->lock_wait_ns,
                      failure);
}

static bool check_call(const struct session *session, const struct slow_call *call,
                       struct failure *failure)
{
    for (size_t i = 0; i < call->zones.count; i++) {
        if (!check_inner_zone(session, &call->zones.items[i], failure)) {
            return false;
        }
    }
    struct timeline timeline = slow_call_timeline(call);
    return check_timeline(session, &(struct message_parts){.items = &timeline, .count = 1},
                          failure) &&
           check_known("zone", call->zone, session->defined.zones, failure) &&
           check_known("channel", call->channel, session->defined.channels, failure) &&
           check_size("start of a call", call->start_ns, failure) &&
           check_size("length of a call", call->length_ns, failure);
}

static bool is_wait(const struct session *session, uint32_t zone)
{
    return session->zones.items[zone].definition.flags & ZONE_WAIT;
}

static void free_call(struct session *session, const struct kept_call *call)
{
    session->slow.over_limit_count -= call->is_over_limit;
    pool_free(&session->pool, (char *)call->message.data, call->message.size);
}

static void free_calls(struct session *session, struct slow_zone *slow)
{
    for (uint32_t i = 0; i < slow->calls.count; i++) {
        free_call(session, &slow->calls.items[i]);
    }
    VECTOR_FREE(&session->pool, slow->calls);
}

static uint64_t longest_ns(const struct slow_zone *slow)
{
    return slow->calls.count ? slow->calls.items[0].length_ns : 0;
}

/* At the limit the zone takes the place of the one whose longest call is shortest, or gets none. */
static struct slow_zone *place_for(struct session *session, uint32_t zone, uint64_t length_ns)
{
    /* A pass of its own, as weighing the rivals reads memory that is long out of the cache. */
    for (uint32_t i = 0; i < session->slow.zones.count; i++) {
        if (session->slow.zones.items[i].zone == zone) {
            return &session->slow.zones.items[i];
        }
    }
    struct slow_zone *weakest = NULL;
    uint32_t rivals = 0;
    for (uint32_t i = 0; i < session->slow.zones.count; i++) {
        struct slow_zone *slow = &session->slow.zones.items[i];
        if (is_wait(session, slow->zone) == is_wait(session, zone)) {
            rivals++;
            weakest = !weakest || longest_ns(slow) < longest_ns(weakest) ? slow : weakest;
        }
    }
    if (weakest && rivals >= (is_wait(session, zone) ? MAX_SLOW_WAIT_ZONES : MAX_SLOW_ZONES)) {
        if (length_ns <= longest_ns(weakest)) {
            return NULL;
        }
        free_calls(session, weakest);
    } else if (VECTOR_MAKE_ROOM(&session->pool, session->slow.zones)) {
        weakest = &session->slow.zones.items[session->slow.zones.count++];
    } else {
        session->unkept++;
        return NULL;
    }
    *weakest = (struct slow_zone){.zone = zone};
    return weakest;
}

static void sift(struct session *session, struct slow_zone *slow)
{
    struct call_sieve sieve = {.now_ns = slow_calls_now_ns(session)};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < slow->calls.count; i++) {
        const struct kept_call *call = &slow->calls.items[i];
        if (call_sieve_keeps(&sieve, kept_call_end_ns(call)) || call->is_over_limit) {
            slow->calls.items[kept++] = *call;
        } else {
            free_call(session, call);
        }
    }
    slow->calls.count = kept;
}

static void release_oldest_over_limit(struct session *session)
{
    struct slow_zone *owner = NULL;
    struct kept_call *oldest = NULL;
    for (uint32_t i = 0; i < session->slow.zones.count; i++) {
        struct slow_zone *slow = &session->slow.zones.items[i];
        for (uint32_t k = 0; k < slow->calls.count; k++) {
            struct kept_call *call = &slow->calls.items[k];
            if (call->is_over_limit && (!oldest || call->start_ns < oldest->start_ns)) {
                oldest = call;
                owner = slow;
            }
        }
    }
    assert(oldest);
    oldest->is_over_limit = false;
    session->slow.over_limit_count--;
    sift(session, owner);
}

static uint64_t wait_inside_ns(const struct session *session, const struct slow_call *call)
{
    uint64_t wait_ns = 0;
    for (size_t i = 0; i < call->zones.count; i++) {
        const struct inner_zone *inner = &call->zones.items[i];
        add_capped(&wait_ns,
                   is_wait(session, session_zone(session, inner->zone)) ? inner->self_ns : 0);
    }
    return wait_ns;
}

/* Returns false where memory ran out. */
static bool keep(struct session *session, const struct slow_call *call, struct bytes message)
{
    struct kept_call kept = {.start_ns = call->start_ns,
                             .length_ns = call->length_ns,
                             .wait_ns = wait_inside_ns(session, call),
                             .channel = session_channel(session, call->channel),
                             .thread = call->thread,
                             .is_over_limit = call->flags & CALL_OVER_LIMIT};
    raise_to(&session->slow.newest_ns, lesser(kept_call_end_ns(&kept), MAX_TIME_NS));
    struct slow_zone *slow = place_for(session, session_zone(session, call->zone), call->length_ns);
    if (!slow) {
        return true;
    }
    uint32_t at = 0;
    for (; at < slow->calls.count && slow->calls.items[at].length_ns >= kept.length_ns; at++) {
        const struct kept_call *other = &slow->calls.items[at];
        if (other->length_ns == kept.length_ns && other->start_ns == kept.start_ns &&
            other->channel == kept.channel && other->thread == kept.thread) {
            return true;
        }
    }
    char *copy = VECTOR_MAKE_ROOM(&session->pool, slow->calls)
                     ? pool_take(&session->pool, message.size)
                     : NULL;
    if (!copy) {
        return false;
    }
    kept.message = (struct bytes){memcpy(copy, message.data, message.size), message.size};
    memmove(slow->calls.items + at + 1, slow->calls.items + at,
            (slow->calls.count++ - at) * sizeof kept);
    slow->calls.items[at] = kept;
    session->slow.over_limit_count += kept.is_over_limit;
    sift(session, slow);
    if (session->slow.over_limit_count > MAX_CALLS_OVER_LIMIT) {
        release_oldest_over_limit(session);
    }
    return true;
}

bool slow_calls_take(struct session *session, struct bytes message, struct failure *failure)
{
    struct slow_call call;
    if (!slow_call_decode(message, &call, &session->model->scratch, failure) ||
        !check_call(session, &call, failure)) {
        return false;
    }
    session->unkept += !keep(session, &call, message);
    return true;
}

bool slow_calls_write(const struct session *session, struct buffer *out)
{
    bool written = true;
    for (uint32_t i = 0; i < session->slow.zones.count; i++) {
        const struct slow_zone *slow = &session->slow.zones.items[i];
        for (uint32_t k = 0; written && k < slow->calls.count; k++) {
            written = wire_append(out, slow->calls.items[k].message);
        }
    }
    return written;
}

uint64_t slow_calls_now_ns(const struct session *session)
{
    uint64_t now_ns = session->slow.newest_ns;
    /* The heartbeat of merged sessions is on the time of one of them. */
    raise_to(&now_ns, session->merged_count ? 0 : session->heartbeat_ns);
    return now_ns;
}

struct renumbering {
    const struct session *from, *into;
    const uint32_t *zone_ids, *channels;
    bool is_whole; /* everything has had an id in `into` */
};

static uint32_t new_zone(struct renumbering *ids, uint64_t zone)
{
    uint32_t id = ids->zone_ids[session_zone(ids->from, zone)];
    ids->is_whole &= check_known("zone", id, ids->into->defined.zones, NULL);
    return id;
}

static uint32_t new_channel(struct renumbering *ids, uint64_t channel)
{
    uint32_t id = ids->channels[session_channel(ids->from, channel)];
    ids->is_whole &= id != 0;
    return id;
}

static void renumber(struct renumbering *ids, struct slow_call *call)
{
    call->zone = new_zone(ids, call->zone);
    call->channel = new_channel(ids, call->channel);
    call->pid = call->pid ? call->pid : ids->from->hello.pid;
    add_capped(&call->start_ns, ids->from->hello.started_unix_ns);
    call->start_ns = excess(call->start_ns, ids->into->hello.started_unix_ns);
    for (size_t i = 0; i < call->zones.count; i++) {
        call->zones.items[i].zone = new_zone(ids, call->zones.items[i].zone);
    }
    for (size_t i = 0; i < call->spans.count; i++) {
        call->spans.items[i].zone = new_zone(ids, call->spans.items[i].zone);
        call->spans.items[i].channel = new_channel(ids, call->spans.items[i].channel);
    }
    for (size_t i = 0; i < call->stalls.count; i++) {
        call->stalls.items[i].channel = new_channel(ids, call->stalls.items[i].channel);
    }
    for (size_t i = 0; i < call->notes.count; i++) {
        call->notes.items[i].channel = new_channel(ids, call->notes.items[i].channel);
    }
}

bool slow_calls_merge(struct session *into, const struct session *from, const uint32_t *zone_ids,
                      const uint32_t *channels)
{
    struct arena *decoding = &into->model->decoding;
    struct buffer encoded = {0};
    bool kept = true;
    for (uint32_t i = 0; i < from->slow.zones.count; i++) {
        const struct slow_zone *slow = &from->slow.zones.items[i];
        for (uint32_t k = 0; kept && k < slow->calls.count; k++) {
            struct renumbering ids = {from, into, zone_ids, channels, true};
            struct slow_call call;
            arena_reset(decoding);
            kept = slow_call_decode(slow->calls.items[k].message, &call, decoding, NULL);
            if (kept) {
                renumber(&ids, &call);
                encoded.size = 0;
                kept = ids.is_whole && slow_call_encode(&encoded, &call) &&
                       keep(into, &call,
                            (struct bytes){encoded.data + WIRE_LENGTH_BYTES,
                                           encoded.size - WIRE_LENGTH_BYTES});
            }
        }
    }
    buffer_release(&encoded);
    return kept;
}

void slow_calls_forget(struct session *session)
{
    for (uint32_t i = 0; i < session->slow.zones.count; i++) {
        free_calls(session, &session->slow.zones.items[i]);
    }
    VECTOR_FREE(&session->pool, session->slow.zones);
}
