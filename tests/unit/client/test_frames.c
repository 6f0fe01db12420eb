/* Time is cut into frames. */
#include "client/os/time.h"
#include "client/runtime/tick_timing.h"
#include "client/send/collect.h"
#include "client/send/frames.h"
#include "tests/unit/client/rig.h"

#include <stdio.h>

TEST(a_zone_across_frames_gives_each_its_share)
{
    at(8);
    begin("a");
    at(10);
    mark(MARK_FRAME);
    at(20);
    mark(MARK_FRAME);
    at(23);
    end();
    at(30);
    mark(MARK_FRAME);
    struct answer frames[] = {ask_frame(0), ask_frame(1), ask_frame(2)};
    assert_row(frames[0], "a", 2, 2, 1);
    assert_row(frames[1], "a", 10, 10, 0);
    assert_row(frames[2], "a", 3, 3, 0);
    assert_int_equal(row_of(&frames[2], "a")->call_max_ns, 15000000);
}

TEST(a_channel_that_misses_a_sealing_does_not_lag)
{
    at(10);
    mark(MARK_FRAME);
    collect();
    rig.channel = open_channel("late");
    rig.channel->fold.cuts = 0;
    begin("a");
    at(13);
    end();
    at(20);
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "a", 3, 3, 1);
}

static void send_running_frame(void)
{
    send_all();
    struct buffer out = {0};
    assert_true(frames_write_running(rig.sender, &out));
    struct bytes message = {out.data + WIRE_LENGTH_BYTES, out.size - WIRE_LENGTH_BYTES};
    assert_true(feed_message(rig.feed, message, NULL, NULL));
    buffer_release(&out);
}

TEST(a_running_frame_outlives_a_crash_and_never_counts_twice)
{
    at(10);
    begin("a");
    at(13);
    end();
    at(40);
    send_running_frame();
    feed_close(rig.feed, false);
    rig.feed = NULL;
    struct answer lost;
    reader_answer(rig.reader, &(struct query){.parts = PART_ZONES, .scope = SCOPE_RUN}, &rig.arena,
                  &lost);
    assert_row(lost, "a", 3, 3, 1);
    at(100);
    reconnect(false);
    struct answer resumed = ask_run();
    assert_row(resumed, "a", 3, 3, 1);
    assert_int_equal(resumed.summary.frames, 1);
}

TEST(a_frame_too_large_to_send_while_it_runs_is_cut_early)
{
    at(10);
    send_running_frame();
    assert_false(rig.sender->has_large_frame);
    for (int i = 0; i <= RUNNING_FRAME_PATH_LIMIT; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        begin(name);
        end();
    }
    send_running_frame();
    at(20);
    assert_int_equal(sender_cut_automatically(rig.sender), (LARGE_FRAME_MS - 20) * NS_PER_MS);
    at(LARGE_FRAME_MS);
    assert_int_equal(sender_cut_automatically(rig.sender), LARGE_FRAME_MS * NS_PER_MS);
    send_all();
    at(2 * LARGE_FRAME_MS);
    assert_int_equal(sender_cut_automatically(rig.sender), LARGE_FRAME_MS * NS_PER_MS);
    send_all();
    assert_int_equal(sender_cut_automatically(rig.sender), AUTOMATIC_FRAME_MS * NS_PER_MS);
}

TEST(a_blocked_thread_is_cut_at_the_same_instant)
{
    struct channel *first = rig.channel;
    open_channel("worker");
    at(4);
    begin("wait");
    rig.channel = first;
    at(10);
    mark(MARK_FRAME);
    at(25);
    mark(MARK_FRAME);
    struct answer frames[] = {ask_frame(0), ask_frame(1)};
    assert_row(frames[0], "wait", 6, 6, 1);
    assert_row(frames[1], "wait", 15, 15, 0);
    assert_row(frames[1], "(outside)", 15, 15, 0);
}

TEST(an_event_published_after_its_cut_counts_in_the_next_frame)
{
    uint64_t late = ring_take(&rig.channel->ring);
    at(10);
    marks_add(rig.marks, MARK_FRAME, clock_exact());
    collect();
    ring_fill(&rig.channel->ring, late, ticks_at(9), event_about(EVENT_BEGIN, zone_named("a")));
    at(12);
    end();
    at(20);
    mark(MARK_FRAME);
    struct answer frames[] = {ask_frame(0), ask_frame(1)};
    assert_row(frames[0], "a", 0, 0, 0);
    assert_row(frames[1], "a", 2, 2, 1);
    assert_row(frames[1], "(outside)", 8, 8, 0);
}

TEST(a_mark_published_late_is_not_before_what_was_folded)
{
    begin("a");
    at(12);
    end();
    collect();
    marks_add(rig.marks, MARK_FRAME, ticks_at(10));
    struct answer frame = ask_frame(0);
    assert_int_equal(frame.summary.frame.length_ns, 12000000);
    assert_row(frame, "a", 12, 12, 1);
}

/* Sets the clock to the last tick, of a sampled clock, before `ms`. */
static void at_last_tick(struct tick_timing *timing, uint64_t *due_ns, double ms)
{
    while ((double)*due_ns <= ms * 1e6) {
        timing->last_ns = *due_ns;
        *due_ns += tick_timing_next_wait_ns(timing);
    }
    at((double)timing->last_ns / 1e6);
}

TEST(on_the_sampled_clock_a_frames_first_zone_gets_its_share)
{
    enum { FRAMES = 4000, FRAME_MS = 16 };
    const double first_ms = 0.3;
    struct tick_timing timing = tick_timing_start(1, 0, 0);
    uint64_t due_ns = 0;
    for (int start_ms = 0; start_ms < FRAMES * FRAME_MS; start_ms += FRAME_MS) {
        begin("first");
        at_last_tick(&timing, &due_ns, start_ms + first_ms);
        end();
        begin("rest");
        at_last_tick(&timing, &due_ns, start_ms + FRAME_MS);
        end();
        put(EVENT_MARK,
            marks_add(rig.marks, MARK_FRAME, ticks_at(start_ms + FRAME_MS)) | MARK_IS_SAMPLED);
    }
    at(FRAMES * FRAME_MS);
    struct answer run = ask_run();
    assert_float_equal(row_of(&run, "first")->figures.self_ns / 1e6 / FRAMES, first_ms, 0.01);
    assert_float_equal(row_of(&run, "rest")->figures.self_ns / 1e6 / FRAMES, FRAME_MS - first_ms,
                       0.07);
}

TEST(a_discarded_frame_leaves_no_trace)
{
    at(9);
    begin("open");
    at(10);
    mark(MARK_FRAME);
    begin("dropped");
    at(50);
    end();
    mark(MARK_DISCARD);
    at(53);
    end();
    at(60);
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_int_equal(run.summary.frames, 2);
    assert_int_equal(run.summary.duration_ns, 20000000);
    assert_int_equal(run.zones.count, 1);
    assert_row(run, "open", 4, 4, 1);
    assert_int_equal(row_of(&run, "open")->call_max_ns, 4000000);
}

TEST(a_slow_start_up_is_in_the_totals_but_is_no_hitch)
{
    begin("load");
    at(100);
    collect();
    at(200);
    collect();
    at(290);
    end();
    mark(MARK_FRAME);
    for (int i = 1; i <= 10; i++) {
        at(290 + 10 * i);
        mark(MARK_FRAME);
    }
    struct answer run = ask_run();
    assert_row(run, "load", 290, 290, 1);
    assert_int_equal(run.summary.frames, 11);
    assert_false(run.summary.automatic_frames);
    assert_int_equal(run.summary.hitches, 0);
    assert_int_equal(run.summary.frame_ns.max, 10000000);
    struct answer first = ask_frame(0);
    assert_row(first, "load", 90, 90, 0);
}

TEST(a_program_with_no_frames_gets_automatic_ones)
{
    begin("a");
    at(99);
    collect();
    at(100);
    collect();
    at(200);
    collect();
    at(230);
    mark(MARK_LAST);
    struct answer run = ask_run();
    assert_true(run.summary.automatic_frames);
    assert_int_equal(run.summary.frames, 3);
    assert_row(run, "a", 230, 230, 1);
    assert_int_equal(row_of(&run, "a")->call_max_ns, 230000000);
}

TEST(the_unfinished_frame_counts_in_the_totals_only)
{
    at(10);
    mark(MARK_FRAME);
    begin("a");
    at(15);
    mark(MARK_LAST);
    struct answer run = ask_run();
    assert_int_equal(run.summary.frames, 1);
    assert_row(run, "a", 5, 5, 1);
    assert_int_equal(row_of(&run, "a")->per_frame_ns.count, 0);
}

TEST(a_channel_with_its_own_frames_is_a_series)
{
    struct channel *first = rig.channel;
    open_channel("audio");
    for (int i = 0; i < 5; i++) {
        begin("mix");
        at(3 * i + 1);
        end();
        at(3 * i + 3);
        put(EVENT_OWN_FRAME, 0);
    }
    rig.channel = first;
    at(16);
    mark(MARK_FRAME);
    struct answer audio = ask((struct query){.parts = PART_ZONES, .selection.channel = "audio"});
    assert_int_equal(audio.summary.frames, 5);
    assert_int_equal(audio.summary.frame_ns.max, 3000000);
    assert_row(audio, "mix", 5, 5, 5);
    assert_int_equal(ask_run().summary.frames, 1);
}

static void run_frames(int first, int count)
{
    for (int i = first; i < first + count; i++) {
        begin("a");
        at(10 * i + 1);
        end();
        at(10 * i + 10);
        mark(MARK_FRAME);
    }
}

TEST(a_counter_without_a_value_does_not_spoil_a_snapshot)
{
    struct zone_definition wanted = {.name = "bodies"};
    assert_int_equal(
        catalog_counter_id(&rig.sender->catalog, names_intern(NAME_COUNTER, &wanted, true)), 1);
    begin("step");
    at(2);
    end();
    mark(MARK_FRAME);
    struct answer answer = ask_run();
    assert_row(answer, "step", 2, 2, 1);
}

TEST(reconnecting_counts_nothing_twice)
{
    run_frames(0, 5);
    send_all();
    run_frames(5, 5);
    for (int restarted = 0; restarted < 2; restarted++) {
        reconnect(restarted);
        struct answer run = ask_run();
        assert_row(run, "a", 10, 10, 10);
        assert_int_equal(row_of(&run, "a")->per_frame_ns.count, 9);
        assert_int_equal(run.summary.lost_frames, 0);
    }
}

TEST(frames_that_leave_the_backlog_are_a_gap_and_stay_in_the_totals)
{
    enum { FRAMES = 100000 };
    run_frames(0, 5);
    send_all();
    run_frames(5, FRAMES - 5);
    struct answer run = ask_run();
    assert_row(run, "a", FRAMES, FRAMES, FRAMES);
    assert_int_equal(run.summary.frames, FRAMES);
    assert_in_range(run.summary.lost_frames, 1, FRAMES / 2);
    assert_int_equal(run.summary.frame_ns.count + run.summary.lost_frames, FRAMES - 1);
}

TEST(only_slow_frames_and_the_worst_so_far_send_their_timelines)
{
    run_frames(0, 100);
    collect();
    begin("a");
    at(1002);
    begin("b");
    at(1030);
    end();
    at(1040);
    mark(MARK_FRAME);
    end();
    at(1050);
    mark(MARK_FRAME);
    struct answer all = ask((struct query){.parts = PART_TIMELINES});
    assert_int_equal(all.timelines.count, MAX_WORST_FRAMES + 1);
    const struct timeline_row *timeline = all.timelines.items + MAX_WORST_FRAMES;
    assert_int_equal(timeline->frame.number, 100);
    assert_int_equal(timeline->spans.count, 2);
    assert_int_equal(timeline->spans.items[0].length_ns, 40000000);
    assert_int_equal(timeline->spans.items[1].depth, 1);
    assert_int_equal(timeline->spans.items[1].offset_ns, 2000000);
    assert_int_equal(timeline->spans.items[1].length_ns, 28000000);
}

TEST(a_worse_hitch_gets_through_when_the_rate_is_used_up)
{
    struct hitches hitches = {.policy = {TIMELINE_OVER, 1000}};
    struct frame frame = {.number = 1, .length_ns = 5000};
    struct mark slow = {.spans = KEEP_ALL};
    assert_true(hitches_allow_spans(&hitches, &frame, slow));
    hitches_spend(&hitches, &frame, 100 << 20);
    assert_false(hitches_allow_spans(&hitches, &frame, slow));
    frame.length_ns++;
    assert_true(hitches_allow_spans(&hitches, &frame, slow));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_zone_across_frames_gives_each_its_share),
        RIG_TEST(a_channel_that_misses_a_sealing_does_not_lag),
        RIG_TEST(a_running_frame_outlives_a_crash_and_never_counts_twice),
        RIG_TEST(a_frame_too_large_to_send_while_it_runs_is_cut_early),
        RIG_TEST(a_blocked_thread_is_cut_at_the_same_instant),
        RIG_TEST(an_event_published_after_its_cut_counts_in_the_next_frame),
        RIG_TEST(a_mark_published_late_is_not_before_what_was_folded),
        RIG_TEST(on_the_sampled_clock_a_frames_first_zone_gets_its_share),
        RIG_TEST(a_discarded_frame_leaves_no_trace),
        RIG_TEST(a_slow_start_up_is_in_the_totals_but_is_no_hitch),
        RIG_TEST(a_program_with_no_frames_gets_automatic_ones),
        RIG_TEST(the_unfinished_frame_counts_in_the_totals_only),
        RIG_TEST(a_channel_with_its_own_frames_is_a_series),
        RIG_TEST(a_counter_without_a_value_does_not_spoil_a_snapshot),
        RIG_TEST(reconnecting_counts_nothing_twice),
        RIG_TEST(frames_that_leave_the_backlog_are_a_gap_and_stay_in_the_totals),
        RIG_TEST(only_slow_frames_and_the_worst_so_far_send_their_timelines),
        RIG_TEST(a_worse_hitch_gets_through_when_the_rate_is_used_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
