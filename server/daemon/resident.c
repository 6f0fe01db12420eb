#include "server/daemon/resident.h"

#include <malloc.h>

enum {
    CHECK_EVERY_MS = 100,
    MMAP_THRESHOLD_BYTES = 128 << 10,
    USUAL_QUERY_BYTES = 3500 << 10,
    /* Fractions of the limit. */
    CHECK_EVERY_INPUT_DIVISOR = 128,
    TOLERANCE_DIVISOR = 32,
    URGENCY_DIVISOR = 16,
    /* Unless it is urgent, trimming takes at most this fraction of the time. */
    TRIM_COST_DIVISOR = 50,
};

static size_t resident_bytes(void)
{
    size_t bytes = 0;
    uv_resident_set_memory(&bytes);
    return bytes;
}

/* A query works on top of what is kept, and the margin of a small limit has too little room for it.
 */
static size_t query_room_bytes(const struct resident_guard *guard)
{
    size_t margin = guard->hub->memory_bytes / 8;
    return USUAL_QUERY_BYTES > margin ? USUAL_QUERY_BYTES - margin : 0;
}

static size_t overhead_bytes(const struct resident_guard *guard, size_t resident)
{
    size_t counted = model_health(guard->hub->model).used_bytes - guard->reserved_bytes;
    size_t overhead = (resident > counted ? resident - counted : 0) + query_room_bytes(guard);
    size_t most = guard->hub->memory_bytes / 2;
    return overhead < most ? overhead : most;
}

static void reserve(struct resident_guard *guard, size_t bytes)
{
    if (bytes < guard->reserved_bytes) {
        model_unreserve(guard->hub->model, guard->reserved_bytes - bytes);
    } else if (!model_reserve(guard->hub->model, bytes - guard->reserved_bytes)) {
        return;
    }
    guard->reserved_bytes = bytes;
}

static void check(struct resident_guard *guard)
{
    size_t limit = guard->hub->memory_bytes - query_room_bytes(guard);
    size_t resident = resident_bytes();
    size_t overhead = overhead_bytes(guard, resident);
    uint64_t start_ns = uv_hrtime();
    bool may_trim = start_ns >= guard->next_trim_ns || resident > limit + limit / URGENCY_DIVISOR;
    if (resident > limit + limit / TOLERANCE_DIVISOR && may_trim) {
        malloc_trim(0);
        guard->next_trim_ns = start_ns + (uv_hrtime() - start_ns) * TRIM_COST_DIVISOR;
        reserve(guard, overhead_bytes(guard, resident_bytes()));
    } else if (overhead + limit / TOLERANCE_DIVISOR < guard->reserved_bytes) {
        reserve(guard, overhead + limit / TOLERANCE_DIVISOR);
    }
}

static void after_turn(uv_check_t *handle)
{
    struct resident_guard *guard = handle->data;
    const struct hub *hub = guard->hub;
    if (uv_now(handle->loop) - guard->checked_at_ms >= CHECK_EVERY_MS ||
        hub->received_bytes - guard->checked_at_received_bytes >=
            hub->memory_bytes / CHECK_EVERY_INPUT_DIVISOR) {
        guard->checked_at_ms = uv_now(handle->loop);
        guard->checked_at_received_bytes = hub->received_bytes;
        check(guard);
    }
}

void resident_guard_start(struct resident_guard *guard, struct hub *hub)
{
    if (mallinfo2().arena == 0) {
        return; /* another malloc is in use, such as a sanitizer's, whose overhead is not ours */
    }
    /* Left alone, the threshold rises to 32 MiB, and large buffers then leave holes in the heap. */
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
    *guard = (struct resident_guard){.hub = hub};
    reserve(guard, overhead_bytes(guard, resident_bytes()));
    uv_check_init(&hub->loop, &guard->after_turn);
    guard->after_turn.data = guard;
    uv_check_start(&guard->after_turn, after_turn);
}
