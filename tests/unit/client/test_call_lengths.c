/* Per-call percentiles, from the fold to the answer. */
#include "tests/unit/client/rig.h"

#include <math.h>
#include <stdlib.h>

static double now_ms;

static int set_up(void **state)
{
    now_ms = 0;
    int status = rig_set_up(state);
    rig.collect_flags = COLLECT_CALLS;
    return status;
}

static void call(const char *zone, double ms)
{
    begin(zone);
    at(now_ms += ms);
    end();
}

static void calls(const char *zone, int count, double ms)
{
    for (int i = 0; i < count; i++) {
        call(zone, ms);
    }
}

static struct call_percentiles percentiles_in(struct query query, const char *zone)
{
    query.parts = PART_ZONES | PART_CALL_PERCENTILES;
    mark(MARK_FRAME);
    struct answer answer = ask(query);
    return row_of(&answer, zone)->per_call_ns;
}

static struct call_percentiles percentiles(const char *zone)
{
    return percentiles_in((struct query){0}, zone);
}

static void assert_near(double ns, double ms)
{
    if (fabs(ns / 1e6 - ms) > ms * 0.02) {
        fail_msg("%f ms is not within 2%% of %f", ns / 1e6, ms);
    }
}

static int rising(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void each_is_within_two_percent_over_all_channels(void **state)
{
    (void)state;
    enum { CALLS = 20000 };
    static double lengths_ms[CALLS];
    struct channel *channels[] = {rig.channel, open_channel("worker")};
    unsigned seed = 1;
    for (size_t i = 0; i < CALLS; i++) {
        rig.channel = channels[i % 2];
        lengths_ms[i] = 0.001 * pow(10, 5.0 * pow(rand_r(&seed) / (double)RAND_MAX, 3));
        call("request", lengths_ms[i]);
        if (i % 3000 == 0) {
            mark(MARK_FRAME);
            send_all();
        }
    }
    qsort(lengths_ms, CALLS, sizeof *lengths_ms, rising);
    struct call_percentiles found = percentiles("request");
    assert_int_equal(found.count, CALLS);
    for (size_t i = 0; i < CALL_PERCENTILES; i++) {
        assert_near(found.at[i],
                    lengths_ms[(size_t)ceil(CALLS * CALL_PERCENTILE_ROWS[i].share) - 1]);
    }
    struct query of_one = {.selection.channel = "worker"};
    assert_int_equal(percentiles_in(of_one, "request").count, 0);
    calls("job", 3, 1);
    assert_int_equal(percentiles_in(of_one, "job").count, 3);
}

static void a_steady_zone_comes_out_exact(void **state)
{
    (void)state;
    calls("tick", 100, 3);
    assert_true(percentiles("tick").at[CALL_P50] == 3e6);
}

static void only_outermost_calls_count(void **state)
{
    (void)state;
    begin("walk");
    call("walk", 1);
    begin("visit");
    call("walk", 2);
    end();
    end();
    struct call_percentiles found = percentiles("walk");
    assert_int_equal(found.count, 1);
    assert_near(found.at[CALL_P50], 3);
}

static void a_discarded_frame_does_not_count(void **state)
{
    (void)state;
    calls("step", 5, 1);
    mark(MARK_FRAME);
    calls("step", 20, 100);
    collect();
    mark(MARK_DISCARD);
    calls("step", 5, 1);
    struct call_percentiles found = percentiles("step");
    assert_int_equal(found.count, 10);
    assert_near(found.at[CALL_P999], 1);
}

static void they_travel_once_a_second(void **state)
{
    (void)state;
    rig.collect_flags = 0;
    calls("step", 9, 100);
    assert_int_equal(percentiles("step").count, 0);
    calls("step", 2, 100);
    assert_int_equal(percentiles("step").count, 11);
    call("step", 100);
    assert_int_equal(percentiles("step").count, 11);
}

static void no_call_is_lost_or_counted_twice(void **state)
{
    (void)state;
    uint64_t count = 0;
    for (int round = 0; round < 8; round++) {
        calls("step", 10, 1 + round);
        count += 10;
        mark(MARK_FRAME);
        collect();
        if (round & 1) {
            backlog_trim(&rig.sender->backlog, rig.sender->backlog.end);
        }
        if (round & 2) {
            reconnect(round & 4);
        }
        assert_int_equal(percentiles("step").count, count);
    }
}

static void a_reset_hides_earlier_calls_from_that_reader(void **state)
{
    (void)state;
    calls("step", 50, 9);
    assert_int_equal(percentiles_in((struct query){.reset = true}, "step").count, 0);
    calls("step", 10, 1);
    assert_int_equal(percentiles("step").count, 10);
    assert_near(percentiles("step").at[CALL_P99], 1);
    assert_near(percentiles_in((struct query){.whole_run = true}, "step").at[CALL_P99], 9);
}

int main(void)
{
#define CALLS_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, rig_tear_down)
    const struct CMUnitTest tests[] = {
        CALLS_TEST(each_is_within_two_percent_over_all_channels),
        CALLS_TEST(a_steady_zone_comes_out_exact),
        CALLS_TEST(only_outermost_calls_count),
        CALLS_TEST(a_discarded_frame_does_not_count),
        CALLS_TEST(they_travel_once_a_second),
        CALLS_TEST(no_call_is_lost_or_counted_twice),
        CALLS_TEST(a_reset_hides_earlier_calls_from_that_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
