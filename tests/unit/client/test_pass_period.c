#include "client/fold/ring.h"
#include "client/os/time.h"
#include "client/runtime/pass_period.h"
#include "tests/unit/check.h"

static uint64_t pass_after(struct pass_period *period, uint64_t elapsed_ns, struct load load)
{
    return pass_period_next_ns(period, period->pass_ns + elapsed_ns, &load);
}

static uint64_t period_after_2_ms(unsigned cpus, struct load load)
{
    return pass_after(&(struct pass_period){.cpus = cpus, .period_ns = PASS_NS}, 2 * NS_PER_MS,
                      load);
}

static struct load full_rings(uint64_t count)
{
    return (struct load){.events = count * MAX_RING_EVENTS, .most_events = MAX_RING_EVENTS};
}

static void test_the_next_pass_finds_the_ring_half_full(void **state)
{
    (void)state;
    assert_int_equal(period_after_2_ms(2, full_rings(1)), NS_PER_MS);
    assert_int_equal(period_after_2_ms(2, (struct load){.events = 99, .most_events = 99}), PASS_NS);
}

static void test_one_empty_pass_does_not_put_it_to_sleep(void **state)
{
    (void)state;
    struct pass_period period = {.cpus = 2, .period_ns = PASS_NS};
    pass_after(&period, 2 * NS_PER_MS, full_rings(1));
    assert_in_range(pass_after(&period, 1000, (struct load){0}), NS_PER_MS, 3 * NS_PER_MS);
    for (int i = 0; i < 5; i++) {
        pass_after(&period, period.period_ns, (struct load){0});
    }
    assert_int_equal(period.period_ns, PASS_NS);
}

static void test_woken_by_a_writer_it_comes_back_soon(void **state)
{
    (void)state;
    struct pass_period period = {.cpus = 2, .period_ns = PASS_NS};
    pass_period_restart(&period);
    assert_true(pass_after(&period, PASS_NS / 2, full_rings(1)) < NS_PER_MS / 4);
}

static void test_without_a_free_core_writers_fold_for_themselves(void **state)
{
    (void)state;
    assert_int_equal(period_after_2_ms(1, full_rings(1)), PASS_NS);
    assert_int_equal(period_after_2_ms(2, full_rings(2)), PASS_NS);
    assert_int_equal(period_after_2_ms(3, full_rings(2)), NS_PER_MS);
}

static void test_it_hurries_for_what_only_it_can_empty(void **state)
{
    (void)state;
    struct load realtime = {.most_realtime_events = REALTIME_RING_EVENTS};
    assert_int_equal(period_after_2_ms(1, realtime), NS_PER_MS);
    assert_int_equal(period_after_2_ms(1, (struct load){.marks = MARK_CAPACITY / 4}), NS_PER_MS);
}

static void test_it_wakes_once_for_a_steady_frame(void **state)
{
    (void)state;
    struct pass_period period = {.cpus = 2};
    pass_period_expect_frame(&period, NS_PER_S, 16 * NS_PER_MS, 2 * NS_PER_MS);
    uint64_t sleep_ns = pass_period_until_frame_ns(&period, NS_PER_S);
    assert_in_range(sleep_ns, 14 * NS_PER_MS + 1, 16 * NS_PER_MS);
    assert_int_equal(pass_period_until_frame_ns(&period, NS_PER_S + sleep_ns), FRAME_GLANCE_NS);

    pass_period_expect_frame(&period, NS_PER_S, NS_PER_MS, 0);
    assert_int_equal(pass_period_until_frame_ns(&period, NS_PER_S), FRAME_GLANCE_NS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_next_pass_finds_the_ring_half_full),
        cmocka_unit_test(test_one_empty_pass_does_not_put_it_to_sleep),
        cmocka_unit_test(test_woken_by_a_writer_it_comes_back_soon),
        cmocka_unit_test(test_without_a_free_core_writers_fold_for_themselves),
        cmocka_unit_test(test_it_hurries_for_what_only_it_can_empty),
        cmocka_unit_test(test_it_wakes_once_for_a_steady_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
