/* Made-up readings of a thread's CPU time, through the fold and the wire into the model. */
#include "client/fold/stalls.h"
#include "tests/unit/client/rig.h"

static struct cpu_reading reading;

static void put_reading(bool is_first)
{
    reading.at = reading.cpu_at = clock_now();
    assert_true(ring_put_long(&rig.channel->ring, reading.at,
                              event_body(EVENT_CPU_READING, is_first),
                              (struct bytes){(const char *)&reading, sizeof reading}));
}

/* Sets the clock, and says what the thread has done since its last reading. */
static void read_at(double ms, double ran_ms, struct thread_counts counts)
{
    at(ms);
    reading.cpu_ns += (uint64_t)(ran_ms * 1e6);
    reading.counts.blocks += counts.blocks;
    reading.counts.preemptions += counts.preemptions;
    reading.counts.faults += counts.faults;
    put_reading(false);
}

static int set_up(void **state)
{
    rig_set_up(state);
    rig.sender->splits_time = true;
    sender_calibrate(rig.sender);
    rig.sender->hitches.policy.mode = TIMELINE_ALL;
    hitches_publish(&rig.sender->hitches, rig.marks, 1);
    /* The counts are about to wrap around. */
    reading = (struct cpu_reading){
        .cpu_ns = 1, .counts = {UINT32_MAX, UINT32_MAX, UINT32_MAX}, .thread = 100};
    put_reading(true);
    return 0;
}

#define assert_split(answer, name, cpu_ms, blocked_ms, preempted_ms)                               \
    do {                                                                                           \
        const struct figures *figures = &row_of(&(answer), name)->figures;                         \
        assert_true(figures_have(figures, QUANTITY_OF(MEASURE_CPU)));                              \
        assert_float_equal(figures->of[QUANTITY_OF(MEASURE_CPU)] / 1e6, cpu_ms, 1e-4);             \
        assert_float_equal(figures->of[QUANTITY_OF(MEASURE_BLOCKED)] / 1e6, blocked_ms, 1e-4);     \
        assert_float_equal(figures->of[QUANTITY_OF(MEASURE_PREEMPTED)] / 1e6, preempted_ms, 1e-4); \
    } while (0)

static struct answer ask_all(uint32_t scope, uint64_t frame)
{
    return ask(
        (struct query){.parts = PART_ZONES | PART_TIMELINES, .scope = scope, .frame = frame});
}

TEST(the_switches_tell_blocked_from_preempted)
{
    begin("sleeps");
    read_at(10, 2, (struct thread_counts){.blocks = 1});
    end();
    begin("shares");
    read_at(20, 4, (struct thread_counts){.preemptions = 2, .faults = 7});
    end();
    begin("does both");
    read_at(1020, 0.5, (struct thread_counts){.blocks = 1, .preemptions = 1});
    end();
    read_at(1025, 1, (struct thread_counts){.blocks = 1});
    mark(MARK_FRAME);
    struct answer answer = ask_all(SCOPE_RUN, 0);
    assert_split(answer, "sleeps", 2, 8, 0);
    assert_split(answer, "shares", 4, 0, 6);
    assert_split(answer, "does both", 0.5, 999, 0.5);
    assert_split(answer, "(outside)", 1, 4, 0);
    assert_int_equal(row_of(&answer, "shares")->figures.of[QUANTITY_OF(MEASURE_FAULTS)], 7);
}

TEST(time_off_goes_to_the_longest_gaps_first)
{
    const char *zones[] = {"short", "longest", "long", "last"};
    const double ends_ms[] = {0.010, 0.050, 0.080, 0.085};
    /* In the second round the paths exist, and the quick loop takes the events. */
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 4; i++) {
            begin(zones[i]);
            at(round * 0.085 + ends_ms[i]);
            if (i == 3) {
                read_at((round + 1) * 0.085, 0.035, (struct thread_counts){.blocks = 2});
            }
            end();
        }
    }
    mark(MARK_FRAME);
    struct answer answer = ask_all(SCOPE_RUN, 0);
    assert_split(answer, "longest", 0, 0.080, 0);
    assert_split(answer, "long", 0.040, 0.020, 0);
    assert_split(answer, "short", 0.020, 0, 0);
    assert_split(answer, "last", 0.010, 0, 0);
}

static void mark_from_another_thread(double ms)
{
    at(ms);
    marks_add(rig.marks, MARK_FRAME, clock_exact());
}

TEST(a_wait_across_marks_gives_each_frame_its_share)
{
    begin("waits");
    mark_from_another_thread(10);
    mark_from_another_thread(30);
    read_at(40, 4, (struct thread_counts){.blocks = 1});
    end();
    mark(MARK_FRAME);
    struct answer answer = ask_all(SCOPE_FRAME, 1);
    assert_split(answer, "waits", 2, 18, 0);
    assert_int_equal(answer.timelines.count, 1);
    assert_int_equal(answer.timelines.items->stalls.count, 1);
    const struct stall *stall = answer.timelines.items->stalls.items;
    assert_int_equal(stall->measure, MEASURE_BLOCKED);
    assert_in_range(stall->length_ns, 17999990, 18000010);
    assert_int_equal(stall->offset_ns + stall->length_ns, 20000000);
    answer = ask_all(SCOPE_RUN, 0);
    assert_split(answer, "waits", 4, 36, 0);
}

TEST(what_was_read_from_outside_is_not_counted_again)
{
    begin("waits");
    mark_from_another_thread(10);
    at(12);
    channel_drain(rig.channel, 0, 0);
    struct cpu_reading outside = reading;
    outside.at = outside.cpu_at = clock_now();
    outside.counts.blocks++;
    stalls_take_outside_reading(&rig.channel->fold, outside, true);
    struct answer answer = ask_all(SCOPE_FRAME, 0);
    assert_split(answer, "waits", 0, 10, 0);
    read_at(20, 1, (struct thread_counts){.blocks = 1});
    end();
    mark(MARK_FRAME);
    answer = ask_all(SCOPE_RUN, 0);
    assert_split(answer, "waits", 1, 19, 0);
}

TEST(a_thread_that_wakes_and_ends_during_a_pass_keeps_its_wait)
{
    begin("waits");
    mark_from_another_thread(10);
    uint64_t head = ring_head(&rig.channel->ring);
    read_at(20, 2, (struct thread_counts){.blocks = 1});
    end();
    channel_cut_through(rig.channel, head, 1, 0);
    struct answer answer = ask_all(SCOPE_FRAME, 0);
    assert_split(answer, "waits", 1, 9, 0);
}

TEST(a_fiber_is_blocked_until_a_thread_runs_it)
{
    put(EVENT_PAUSE, PAUSE_UNBOUND);
    rig.channel = channels_take(rig.marks, NULL, CHANNEL_CUSTOM);
    put(EVENT_OWNER, CHANNEL_CUSTOM);
    name_channel("fiber");
    mark_from_another_thread(10);
    send_all();
    at(15);
    put_reading(true);
    begin("job");
    read_at(18, 3, (struct thread_counts){0});
    end();
    put(EVENT_PAUSE, PAUSE_UNBOUND);
    mark_from_another_thread(20);
    struct answer answer = ask_all(SCOPE_RUN, 0);
    assert_split(answer, "job", 3, 0, 0);
    assert_split(answer, "(outside)", 0, 17, 0);
}

#define STALL_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STALL_TEST(the_switches_tell_blocked_from_preempted),
        STALL_TEST(time_off_goes_to_the_longest_gaps_first),
        STALL_TEST(a_wait_across_marks_gives_each_frame_its_share),
        STALL_TEST(what_was_read_from_outside_is_not_counted_again),
        STALL_TEST(a_thread_that_wakes_and_ends_during_a_pass_keeps_its_wait),
        STALL_TEST(a_fiber_is_blocked_until_a_thread_runs_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
