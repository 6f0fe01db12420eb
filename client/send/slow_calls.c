#include "client/send/slow_calls.h"

#include "client/base/array.h"
#include "client/base/order.h"
#include "client/base/problems.h"
#include "client/os/memory.h"

#include <assert.h>
#include <string.h>

enum {
    /* The most that the sieve keeps, and one that it has yet to see. */
    MOST_HELD = SLOWEST_CALLS * (1 + RECENT_MINUTES) + 1,
    MAX_OVER_LIMIT_BYTES = 256 << 10, /* of one sending */
    TOLERATED_WASTE_BYTES = 16 << 10,
    RECORD_NS = 1000 * 1000, /* a shorter call is no hurry */
};

/* The message follows it, with its length. */
struct held_call {
    uint64_t length_ns, end_ns;
    uint32_t message_size;
    bool is_new;
};

struct slow_zone {
    struct name *name;
    uint32_t count;
    uint32_t offsets[MOST_HELD]; /* into `messages`, longest call first */
};

void slow_calls_init(struct slow_calls *slow)
{
    *slow = (struct slow_calls){
        .zones = MAPPED_BUFFER, .messages = MAPPED_BUFFER, .over_limit = MAPPED_BUFFER};
}

void slow_calls_release(struct slow_calls *slow)
{
    buffer_release(&slow->zones);
    buffer_release(&slow->messages);
    buffer_release(&slow->over_limit);
}

static struct held_call *held_at(const struct slow_calls *slow, uint32_t offset)
{
    return (struct held_call *)(void *)(slow->messages.data + offset);
}

static size_t held_size(const struct held_call *held)
{
    return sizeof *held +
           (held->message_size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

static uint64_t longest_ns(const struct slow_calls *slow, const struct slow_zone *zone)
{
    return zone->count ? held_at(slow, zone->offsets[0])->length_ns : 0;
}

/* The zone whose longest call is shortest, once those of that kind have used up their places. */
static struct slow_zone *weakest_zone(const struct slow_calls *slow, uint32_t wait_flag)
{
    struct slow_zone *weakest = NULL;
    size_t rivals = 0;
    for (size_t i = 0; i < COUNT(struct slow_zone, slow->zones); i++) {
        struct slow_zone *zone = ITEMS(struct slow_zone, slow->zones) + i;
        if ((zone->name->definition.flags & ZONE_WAIT) == wait_flag) {
            rivals++;
            weakest =
                !weakest || longest_ns(slow, zone) < longest_ns(slow, weakest) ? zone : weakest;
        }
    }
    return rivals >= (wait_flag ? MAX_SLOW_WAIT_ZONES : MAX_SLOW_ZONES) ? weakest : NULL;
}

static struct slow_zone *place_for(struct slow_calls *slow, struct name *name, uint64_t length_ns)
{
    uint32_t number = atomic_load_explicit(&name->slow_zone, memory_order_relaxed);
    uint32_t wait_flag = name->definition.flags & ZONE_WAIT;
    if (number || (!wait_flag && length_ns < slow->new_zone_ns)) {
        return number ? ITEMS(struct slow_zone, slow->zones) + number - 1 : NULL;
    }
    struct slow_zone *zone = weakest_zone(slow, wait_flag);
    if (zone) {
        slow->new_zone_ns = wait_flag ? slow->new_zone_ns : longest_ns(slow, zone) + 1;
        if (length_ns <= longest_ns(slow, zone)) {
            return NULL;
        }
        for (uint32_t i = 0; i < zone->count; i++) {
            slow->held_bytes -= held_size(held_at(slow, zone->offsets[i]));
        }
        atomic_store_explicit(&zone->name->slow_zone, 0, memory_order_relaxed);
    } else if (!(zone = array_extend(&slow->zones, sizeof *zone))) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return NULL;
    }
    zone->name = name;
    zone->count = 0;
    atomic_store_explicit(&name->slow_zone,
                          (uint32_t)(zone - ITEMS(struct slow_zone, slow->zones)) + 1,
                          memory_order_relaxed);
    return zone;
}

static void sift(struct slow_calls *slow, struct slow_zone *zone)
{
    struct call_sieve sieve = {0};
    for (uint32_t i = 0; i < zone->count; i++) {
        sieve.now_ns = larger(sieve.now_ns, held_at(slow, zone->offsets[i])->end_ns);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < zone->count; i++) {
        const struct held_call *held = held_at(slow, zone->offsets[i]);
        if (call_sieve_keeps(&sieve, held->end_ns)) {
            zone->offsets[kept++] = zone->offsets[i];
        } else {
            slow->held_bytes -= held_size(held);
        }
    }
    zone->count = kept;
    assert(kept < MOST_HELD);
}

static void drop_waste(struct slow_calls *slow)
{
    struct buffer dense = MAPPED_BUFFER;
    if (slow->messages.size < 2 * slow->held_bytes + TOLERATED_WASTE_BYTES ||
        !buffer_reserve(&dense, slow->held_bytes)) {
        return;
    }
    for (size_t i = 0; i < COUNT(struct slow_zone, slow->zones); i++) {
        struct slow_zone *zone = ITEMS(struct slow_zone, slow->zones) + i;
        for (uint32_t k = 0; k < zone->count; k++) {
            const struct held_call *held = held_at(slow, zone->offsets[k]);
            zone->offsets[k] = (uint32_t)dense.size;
            buffer_append(&dense, held, held_size(held));
        }
    }
    buffer_release(&slow->messages);
    slow->messages = dense;
}

/* Puts it at the end of `messages`. */
static bool encode(struct slow_calls *slow, const struct slow_call *call, bool is_new)
{
    size_t offset = slow->messages.size;
    if (!array_extend(&slow->messages, sizeof(struct held_call)) ||
        !slow_call_encode(&slow->messages, call) ||
        !buffer_reserve(&slow->messages, sizeof(uint64_t))) {
        slow->messages.size = offset;
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return false;
    }
    struct held_call *held = held_at(slow, (uint32_t)offset);
    *held = (struct held_call){call->length_ns, call->start_ns + call->length_ns,
                               (uint32_t)(slow->messages.size - offset - sizeof *held), is_new};
    slow->messages.size = offset + held_size(held);
    slow->held_bytes += held_size(held);
    return true;
}

void slow_calls_offer(struct slow_calls *slow, struct name *zone, const struct slow_call *call)
{
    bool is_on_its_way = (call->flags & CALL_OVER_LIMIT) &&
                         slow->over_limit.size < MAX_OVER_LIMIT_BYTES &&
                         slow_call_encode(&slow->over_limit, call);
    slow->has_news = true;
    struct slow_zone *place = place_for(slow, zone, call->length_ns);
    uint32_t offset = (uint32_t)slow->messages.size;
    if (!place || !encode(slow, call, !is_on_its_way)) {
        return;
    }
    uint32_t at = place->count++;
    for (; at > 0 && held_at(slow, place->offsets[at - 1])->length_ns < call->length_ns; at--) {
        place->offsets[at] = place->offsets[at - 1];
    }
    place->offsets[at] = offset;
    slow->has_record |= at == 0 && call->length_ns > RECORD_NS;
    sift(slow, place);
    drop_waste(slow);
}

enum wanted { ALL_HELD, NEW_ONES, NEW_RECORDS };

static bool write_held(const struct slow_calls *slow, enum wanted wanted, struct buffer *out)
{
    for (size_t i = 0; i < COUNT(struct slow_zone, slow->zones); i++) {
        const struct slow_zone *zone = ITEMS(struct slow_zone, slow->zones) + i;
        uint32_t count = wanted == NEW_RECORDS ? longest_ns(slow, zone) > RECORD_NS : zone->count;
        for (uint32_t k = 0; k < count; k++) {
            struct held_call *held = held_at(slow, zone->offsets[k]);
            if ((held->is_new || wanted == ALL_HELD) &&
                !buffer_append(out, held + 1, held->message_size)) {
                return false;
            }
            held->is_new &= wanted == ALL_HELD;
        }
    }
    return true;
}

void slow_calls_write_news(struct slow_calls *slow, bool only_urgent, struct buffer *out)
{
    if (slow->over_limit.size && buffer_append(out, slow->over_limit.data, slow->over_limit.size)) {
        slow->over_limit.size = 0;
    }
    bool is_written =
        !slow->has_news || write_held(slow, only_urgent ? NEW_RECORDS : NEW_ONES, out);
    slow->has_news = only_urgent || !is_written || slow->over_limit.size;
    slow->has_record = false;
}

bool slow_calls_write_all(const struct slow_calls *slow, struct buffer *out)
{
    return write_held(slow, ALL_HELD, out);
}
