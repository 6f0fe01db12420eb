#include "server/daemon/resident.h"

#include <malloc.h>

enum {
    CHECK_EVERY_MS = 100,
    MMAP_THRESHOLD_BYTES = 128 << 10,
    TOLERANCE_DIVISOR = 32,
    TRIM_COST_DIVISOR = 50, /* trimming takes at most this fraction of the time */
};

static size_t resident_bytes(void)
{
    size_t bytes = 0;
    uv_resident_set_memory(&bytes);
    return bytes;
}

static void reserve_overhead(struct resident_guard *guard)
{
    struct model *model = guard->hub->model;
    size_t counted = model_health(model).used_bytes - guard->reserved_bytes;
    size_t resident = resident_bytes();
    size_t overhead = resident > counted ? resident - counted : 0;
    size_t most = guard->hub->memory_bytes / 2;
    overhead = overhead < most ? overhead : most;
    if (overhead < guard->reserved_bytes) {
        model_unreserve(model, guard->reserved_bytes - overhead);
    } else if (!model_reserve(model, overhead - guard->reserved_bytes)) {
        return;
    }
    guard->reserved_bytes = overhead;
}

static void on_check(uv_timer_t *timer)
{
    struct resident_guard *guard = timer->data;
    size_t limit = guard->hub->memory_bytes;
    uint64_t start_ns = uv_hrtime();
    if (start_ns < guard->next_trim_ns || resident_bytes() <= limit + limit / TOLERANCE_DIVISOR) {
        return;
    }
    malloc_trim(0);
    reserve_overhead(guard);
    guard->next_trim_ns = start_ns + (uv_hrtime() - start_ns) * TRIM_COST_DIVISOR;
}

void resident_guard_start(struct resident_guard *guard, struct hub *hub)
{
    /* Left alone, the threshold rises to 32 MiB, and large buffers then leave holes in the heap. */
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
    *guard = (struct resident_guard){.hub = hub};
    reserve_overhead(guard);
    uv_timer_init(&hub->loop, &guard->timer);
    guard->timer.data = guard;
    uv_timer_start(&guard->timer, on_check, CHECK_EVERY_MS, CHECK_EVERY_MS);
}
