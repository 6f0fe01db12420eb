#include "client/base/clock.h"

#include "client/base/problems.h"
#include "client/os/time.h"

enum clock_source { SOURCE_COUNTER, SOURCE_SYSTEM, SOURCE_SET };

#define TRUSTED_AFTER_NS (1 * NS_PER_MS)
#define JUMP_NS (100 * NS_PER_MS)

/* A line of its own, as every edge reads it. */
_Alignas(CACHE_LINE_BYTES) _Atomic uint64_t clock_word;
extern _Atomic uint64_t iprof_internal_clock_word
    __attribute__((alias("clock_word"), visibility("default")));

_Alignas(CACHE_LINE_BYTES) _Atomic uint64_t clock_detour;

/* Its release store publishes the two below to the acquire in current_source. */
static _Atomic int source;
static struct clock_reading system_base;
static double system_ticks_per_ns;

static _Atomic bool has_sampled; /* relaxed */

static int current_source(void)
{
    return atomic_load_explicit(&source, memory_order_acquire);
}

static void use_system_clock(struct clock_reading base, double ticks_per_ns)
{
    clock_start_detour();
    system_base = base;
    system_ticks_per_ns = ticks_per_ns;
    atomic_store_explicit(&source, SOURCE_SYSTEM, memory_order_release);
    atomic_store_explicit(&clock_word, CLOCK_READ_SYSTEM, memory_order_release);
}

void clock_init(void)
{
    if (current_source() == SOURCE_COUNTER && !cpu_counter_is_steady()) {
        uint64_t now_ns = os_monotonic_ns();
        use_system_clock((struct clock_reading){now_ns, now_ns}, 1);
    }
}

void clock_set(uint64_t ns)
{
    clock_start_detour();
    atomic_store_explicit(&clock_word, ns, memory_order_release);
    atomic_store_explicit(&source, SOURCE_SET, memory_order_release);
}

uint64_t clock_exact(void)
{
    int now_using = current_source();
    if (now_using == SOURCE_COUNTER) {
        return cpu_counter();
    }
    if (now_using == SOURCE_SET) {
        return atomic_load_explicit(&clock_word, memory_order_acquire);
    }
    double elapsed_ns = (double)(os_monotonic_ns() - system_base.ns);
    return system_base.ticks + (uint64_t)(elapsed_ns * system_ticks_per_ns);
}

static bool replace_word(uint64_t old_word, uint64_t word)
{
    return atomic_compare_exchange_strong_explicit(&clock_word, &old_word, word,
                                                   memory_order_release, memory_order_relaxed);
}

void clock_sample(bool may_start)
{
    uint64_t word = atomic_load_explicit(&clock_word, memory_order_acquire);
    if (current_source() != SOURCE_SET && (may_start || word > CLOCK_READ_SYSTEM)) {
        if (word <= CLOCK_READ_SYSTEM) {
            atomic_store_explicit(&has_sampled, true, memory_order_relaxed);
            clock_start_detour();
        }
        replace_word(word, clock_exact());
    }
}

bool clock_has_sampled(void)
{
    return atomic_load_explicit(&has_sampled, memory_order_relaxed);
}

void clock_stop_sampling(void)
{
    uint64_t word;
    int now_using;
    do {
        word = atomic_load_explicit(&clock_word, memory_order_acquire);
        now_using = current_source();
    } while (
        word > CLOCK_READ_SYSTEM && now_using != SOURCE_SET &&
        !replace_word(word, now_using == SOURCE_COUNTER ? CLOCK_READ_COUNTER : CLOCK_READ_SYSTEM));
}

/* The tightest of three tries, in case the thread was interrupted between the two clocks. */
static struct clock_reading read_both(void)
{
    struct clock_reading best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = clock_exact();
        uint64_t ns = os_monotonic_ns();
        uint64_t width = clock_exact() - before;
        if (width <= tightest) {
            tightest = width;
            best = (struct clock_reading){before + width / 2, ns};
        }
    }
    return best;
}

void calibration_start(struct calibration *calibration)
{
    struct clock_reading now = read_both();
    double ns_per_tick = current_source() == SOURCE_SYSTEM ? 1 / system_ticks_per_ns : 1;
    *calibration = (struct calibration){.first = now, .last = now, .ns_per_tick = ns_per_tick};
}

static bool handle_jump(struct calibration *calibration, struct clock_reading now)
{
    double elapsed_ns = (double)(now.ns - calibration->last.ns);
    double counted_ns =
        (double)(int64_t)(now.ticks - calibration->last.ticks) * calibration->ns_per_tick;
    double allowed_ns = JUMP_NS + elapsed_ns / 100;
    if (counted_ns < elapsed_ns + allowed_ns && counted_ns > elapsed_ns - allowed_ns) {
        return false;
    }
    uint64_t expected = calibration->last.ticks + (uint64_t)(elapsed_ns / calibration->ns_per_tick);
    if (counted_ns > elapsed_ns) {
        calibration->jumped_ticks = now.ticks - expected;
    } else {
        now.ticks = expected;
    }
    use_system_clock(now, 1 / calibration->ns_per_tick);
    problem_add(PROBLEM_CLOCK_JUMP, 1);
    return true;
}

void calibration_update(struct calibration *calibration)
{
    if (current_source() != SOURCE_COUNTER) {
        return;
    }
    struct clock_reading now = read_both();
    bool trusted = calibration->last.ns - calibration->first.ns > TRUSTED_AFTER_NS;
    if ((trusted && handle_jump(calibration, now)) || now.ticks <= calibration->first.ticks) {
        return;
    }
    calibration->last = now;
    calibration->ns_per_tick =
        (double)(now.ns - calibration->first.ns) / (double)(now.ticks - calibration->first.ticks);
}

uint64_t calibration_cycles_per_second(const struct calibration *calibration, bool *estimated)
{
    enum { TRIAL_CYCLES = 1 << 14 };
    *estimated = !CPU_COUNTER_COUNTS_CYCLES || current_source() != SOURCE_COUNTER;
    if (!*estimated) {
        return (uint64_t)(NS_PER_S / calibration->ns_per_tick);
    }
    uint64_t start_ns = os_monotonic_ns();
    cpu_spend_cycles(TRIAL_CYCLES);
    return TRIAL_CYCLES * NS_PER_S / (os_monotonic_ns() - start_ns + 1);
}
