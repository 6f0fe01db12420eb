#include "client/base/clock.h"
#include "client/base/sampling.h"
#include "client/os/time.h"
#include "client/runtime/tick_timing.h"
#include "tests/unit/check.h"

#define US UINT64_C(1000)

struct machine {
    struct tick_timing timing;
    uint64_t now_ns;
    uint64_t frame_ns;
};

static struct machine start(uint64_t frame_ns)
{
    return (struct machine){tick_timing_start(1, 0, 0), 0, frame_ns};
}

/* Runs for `ms`, with every tick late by `delay_ns`. Returns how many ticks that were. */
static unsigned run(struct machine *machine, uint64_t ms, uint64_t delay_ns)
{
    unsigned ticks = 0;
    for (uint64_t end_ns = machine->now_ns + ms * NS_PER_MS; machine->now_ns < end_ns; ticks++) {
        machine->now_ns += tick_timing_next_wait_ns(&machine->timing) + delay_ns;
        tick_timing_update(&machine->timing, machine->now_ns, delay_ns,
                           machine->now_ns / machine->frame_ns);
    }
    return ticks;
}

static void test_small_delays_are_forgiven(void **state)
{
    (void)state;
    struct machine machine = start(16 * NS_PER_MS);
    assert_in_range(run(&machine, 10000, 4 * US), 38000, 41000);
    run(&machine, 1, 10 * NS_PER_MS);
    assert_false(machine.timing.handed_over);
}

static void test_late_ticks_hand_over_until_they_are_on_time(void **state)
{
    (void)state;
    struct machine machine = start(16 * NS_PER_MS);
    run(&machine, 200, 100 * US);
    assert_true(machine.timing.handed_over);
    run(&machine, 500, 0);
    assert_true(machine.timing.handed_over);
    run(&machine, 300, 0);
    assert_false(machine.timing.handed_over);
}

static void test_short_frames_get_more_ticks_or_the_exact_clock(void **state)
{
    (void)state;
    struct machine machine = start(2 * NS_PER_MS);
    assert_in_range(run(&machine, 1000, 0), 9000, 11000);
    assert_false(machine.timing.handed_over);
    machine = start(500 * US);
    run(&machine, 50, 0);
    assert_true(machine.timing.handed_over);
}

static void test_a_program_without_frames_gets_fewer_ticks_until_it_marks_one(void **state)
{
    (void)state;
    struct machine machine = start(UINT64_MAX);
    assert_in_range(run(&machine, 200, 0), 750, 850);
    run(&machine, 100, 0);
    assert_in_range(run(&machine, 60000, 0), 59000, 61000);
    machine.frame_ns = 16 * NS_PER_MS;
    run(&machine, 50, 0);
    assert_false(machine.timing.handed_over);
    assert_in_range(run(&machine, 1000, 0), 3800, 4200);
}

static void test_time_stands_between_ticks_and_never_after_them(void **state)
{
    (void)state;
    clock_init();
    sampling_tick(os_monotonic_ns(), 3600 * NS_PER_S, false);
    uint64_t ticked = clock_now();
    sampling_help();
    assert_true(clock_exact() > ticked && clock_now() == ticked);

    sampling_tick(os_monotonic_ns() - NS_PER_S, US, false);
    ticked = clock_now();
    sampling_help();
    assert_true(clock_now() > ticked);
    assert_true(sampling_take_delay_ns(os_monotonic_ns()) > NS_PER_S / 2);

    sampling_tick(os_monotonic_ns() - NS_PER_S, US, true);
    sampling_help();
    assert_true(atomic_load(&clock_word) <= CLOCK_READ_SYSTEM);
    sampling_tick(os_monotonic_ns(), US, false);
    sampling_stop();
    assert_true(atomic_load(&clock_word) <= CLOCK_READ_SYSTEM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_small_delays_are_forgiven),
        cmocka_unit_test(test_late_ticks_hand_over_until_they_are_on_time),
        cmocka_unit_test(test_short_frames_get_more_ticks_or_the_exact_clock),
        cmocka_unit_test(test_a_program_without_frames_gets_fewer_ticks_until_it_marks_one),
        cmocka_unit_test(test_time_stands_between_ticks_and_never_after_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
