#include "client/runtime/realtime.h"

#include "client/base/problems.h"
#include "protocol/bounds.h"

/* The room that each kind of event leaves. */
enum {
    ROOM_AFTER_AN_END = 0,
    ROOM_AFTER_AN_ORDINARY_PAUSE = 4,
    ROOM_AFTER_A_CHANGE = REALTIME_DEPTH_LIMIT + 1,
    ROOM_AFTER_A_TEXT = ROOM_AFTER_A_CHANGE + 1024,
    ROOM_AFTER_A_BEGIN = ROOM_AFTER_A_TEXT + MAX_NAME_BYTES / 8 + 2,
};

static uint64_t put(struct channel *channel, uint64_t stamp, uint64_t body, uint64_t room_to_leave)
{
    struct ring *ring = &channel->ring;
    uint64_t position = ring_room(ring) > room_to_leave ? ring_put(ring, stamp, body) : 0;
    /* An ordinary channel comes here too, when its thread binds a real-time one. */
    if (channel->strict) {
        ring_close(ring);
    }
    return position;
}

static uint64_t put_or_drop(struct channel *channel, uint64_t stamp, uint64_t body, uint64_t room)
{
    uint64_t position = put(channel, stamp, body, room);
    if (position == 0) {
        problem_add(PROBLEM_REALTIME_DROP, 1);
    }
    return position;
}

/* A dropped call has its depth among the dropped ones for an index. Real ones are far larger. */
static uint64_t begin(struct channel *channel, uint64_t stamp, uint64_t body)
{
    bool can_nest =
        channel->realtime.dropped_depth == 0 && channel->realtime.depth < REALTIME_DEPTH_LIMIT;
    uint64_t token = put_or_drop(channel, stamp, body, can_nest ? ROOM_AFTER_A_BEGIN : UINT32_MAX);
    if (token == 0) {
        return ring_token(++channel->realtime.dropped_depth);
    }
    channel->realtime.tokens[channel->realtime.depth++ % REALTIME_DEPTH_LIMIT] = token;
    return token;
}

static void end(struct channel *channel, uint64_t stamp, uint64_t body)
{
    bool by_token = event_kind_of(body) == EVENT_LEAVE;
    uint64_t index = event_payload(body);
    uint32_t *dropped = &channel->realtime.dropped_depth;
    if (*dropped > 0 && (!by_token || index - 1 < *dropped)) {
        *dropped = (by_token ? (uint32_t)index : *dropped) - 1;
        return;
    }
    uint32_t depth = channel->realtime.depth;
    while (by_token && depth > 0 &&
           channel->realtime.tokens[(depth - 1) % REALTIME_DEPTH_LIMIT] != ring_token(index)) {
        depth--;
    }
    if (depth == 0) {
        problem_add(PROBLEM_UNMATCHED_END, 1);
        return;
    }
    *dropped = 0;
    channel->realtime.depth = depth - 1;
    put_or_drop(channel, stamp, body, ROOM_AFTER_AN_END);
}

bool realtime_put_long(struct channel *channel, uint64_t stamp, uint64_t body, struct bytes data)
{
    bool fits = ring_room(&channel->ring) >= ROOM_AFTER_A_TEXT + event_slots(data.size) &&
                ring_put_long(&channel->ring, stamp, body, data);
    problem_add(PROBLEM_REALTIME_DROP, !fits);
    return fits;
}

uint64_t realtime_put(struct channel *channel, uint64_t stamp, uint64_t body)
{
    switch (event_kind_of(body)) {
    case EVENT_BEGIN:
    case EVENT_CONTINUE:
        return begin(channel, stamp, body);
    case EVENT_END:
    case EVENT_LEAVE:
        end(channel, stamp, body);
        return 0;
    case EVENT_RESUME:
        /* A pause leaves room for it, so that no channel stays suspended for want of a slot. */
        return put(channel, stamp, body, channel->realtime.depth);
    case EVENT_PAUSE:
        /* An ordinary channel folds for its ends, so it need keep no room for them. */
        if (!(channel->flags & CHANNEL_REALTIME)) {
            return put(channel, stamp, body, ROOM_AFTER_AN_ORDINARY_PAUSE);
        }
        /* With no zone open, nothing is lost by it. */
        return channel->realtime.depth == 0
                   ? put(channel, stamp, body, ROOM_AFTER_A_CHANGE)
                   : put_or_drop(channel, stamp, body, ROOM_AFTER_A_CHANGE);
    case EVENT_MARK:
        return put(channel, stamp, body, ROOM_AFTER_A_TEXT);
    default:
        return put_or_drop(channel, stamp, body, ROOM_AFTER_A_CHANGE);
    }
}
