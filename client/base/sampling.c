#include "client/base/sampling.h"

#include "client/base/clock.h"
#include "client/os/time.h"

/* A sleep ends this much later than asked even on an idle machine. */
#define ON_TIME_NS (NS_PER_MS / 10)

/* Relaxed: a race only makes a tick more, or counts a delay twice. */
static _Atomic uint64_t due_ns; /* 0 without a ticker */
static _Atomic uint64_t interval_ns, delay_ns;

static uint64_t delay_past(uint64_t due, uint64_t now_ns)
{
    return now_ns > due + ON_TIME_NS ? now_ns - due - ON_TIME_NS : 0;
}

void sampling_tick(uint64_t now_ns, uint64_t wait_ns, bool hand_over)
{
    if (hand_over) {
        clock_stop_sampling();
    } else {
        clock_sample(true);
    }
    atomic_store_explicit(&interval_ns, wait_ns, memory_order_relaxed);
    atomic_store_explicit(&due_ns, now_ns + wait_ns, memory_order_relaxed);
}

void sampling_stop(void)
{
    atomic_store_explicit(&due_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&delay_ns, 0, memory_order_relaxed);
    clock_stop_sampling();
}

uint64_t sampling_take_delay_ns(uint64_t now_ns)
{
    return atomic_exchange_explicit(&delay_ns, 0, memory_order_relaxed) +
           delay_past(atomic_load_explicit(&due_ns, memory_order_relaxed), now_ns);
}

void sampling_help(void)
{
    uint64_t due = atomic_load_explicit(&due_ns, memory_order_relaxed);
    uint64_t now_ns = due ? os_monotonic_ns() : 0;
    uint64_t next = now_ns + atomic_load_explicit(&interval_ns, memory_order_relaxed);
    if (now_ns > due + ON_TIME_NS / 2 &&
        atomic_compare_exchange_strong_explicit(&due_ns, &due, next, memory_order_relaxed,
                                                memory_order_relaxed)) {
        atomic_fetch_add_explicit(&delay_ns, delay_past(due, now_ns), memory_order_relaxed);
        clock_sample(false);
    }
}
