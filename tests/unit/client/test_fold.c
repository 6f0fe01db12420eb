/* Zones become figures. */
#include "client/fold/functions.h"
#include "client/os/lock.h"
#include "tests/unit/client/rig.h"

TEST(one_zone_in_one_frame_is_one_row)
{
    at(1);
    begin("a");
    at(3);
    end();
    at(10);
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_int_equal(run.zones.count, 1);
    assert_int_equal(run.summary.frames, 1);
    assert_row(run, "a", 2, 2, 1);
    assert_row(run, "(outside)", 8, 8, 0);
}

TEST(nested_zones_and_one_zone_under_two_callers)
{
    begin("a");
    at(1);
    begin("shared");
    at(3);
    end();
    at(4);
    end();
    begin("b");
    begin("shared");
    at(9);
    end();
    end();
    at(10);
    mark(MARK_FRAME);
    struct answer run =
        ask((struct query){.parts = PART_ZONES | PART_CALL_GRAPH, .zone_name = "shared"});
    assert_row(run, "a", 2, 4, 1);
    assert_row(run, "b", 0, 5, 1);
    assert_row(run, "shared", 7, 7, 2);
    assert_int_equal(row_of(&run, "shared")->call_max_ns, 5000000);
    assert_int_equal(run.callers.count, 2);
    assert_int_equal(run.callers.items[0].figures.hier_ns, 5000000);
}

TEST(direct_recursion_counts_once_and_stays_in_one_node)
{
    for (int round = 0; round < 2; round++) {
        at(10 * round);
        begin("a");
        at(10 * round + 1);
        begin("a");
        begin("a");
        at(10 * round + 3);
        end();
        end();
        at(10 * round + 4);
        end();
    }
    mark(MARK_FRAME);
    struct answer run = ask((struct query){.parts = PART_ZONES | PART_TREE});
    assert_row(run, "a", 8, 8, 6);
    assert_int_equal(row_of(&run, "a")->recursion, 3);
    assert_int_equal(row_of(&run, "a")->call_max_ns, 4000000);
    assert_int_equal(run.tree.count, 2);
}

TEST(mutual_recursion_counts_each_instant_once)
{
    begin("a");
    at(1);
    begin("b");
    at(2);
    begin("a");
    at(4);
    begin("b");
    at(7);
    end();
    end();
    end();
    at(8);
    end();
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "a", 4, 8, 2);
    assert_row(run, "b", 4, 6, 2);
}

TEST(a_leave_closes_what_a_jump_skipped)
{
    begin("a");
    uint64_t middle = begin("a");
    begin("a");
    begin("b");
    at(2);
    leave(middle);
    begin("c");
    at(3);
    end();
    end();
    leave(middle);
    end();
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "a", 0, 3, 3);
    assert_row(run, "b", 2, 2, 1);
    assert_int_equal(problem_count(PROBLEM_UNCLOSED_ZONE), 2);
    assert_int_equal(problem_count(PROBLEM_UNMATCHED_END), 2);
}

TEST(a_token_is_not_taken_for_that_of_the_same_slot_a_lap_later)
{
    uint64_t outer = begin("outer");
    for (uint64_t i = 1; i < ring_capacity(&rig.channel->ring); i++) {
        put(EVENT_MARK, 0);
        collect();
    }
    uint64_t skipped = begin("skipped");
    assert_ptr_equal(ring_slot(&rig.channel->ring, event_payload(outer)),
                     ring_slot(&rig.channel->ring, event_payload(skipped)));
    at(1);
    leave(outer);
    at(3);
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "outer", 0, 1, 1);
}

TEST(a_made_up_token_ends_nothing)
{
    const uint64_t tokens[] = {EVENT_BEGIN, 1234567, UINT64_C(1) << 63, UINT64_MAX};
    for (size_t i = 0; i < sizeof tokens / sizeof *tokens; i++) {
        leave(tokens[i]);
        begin("a");
        leave(tokens[i]);
        at((double)i + 1);
        end();
    }
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "a", 4, 4, 4);
    assert_int_equal(problem_count(PROBLEM_UNMATCHED_END), 8);
}

TEST(paused_time_is_in_no_zone_of_the_users)
{
    begin("a");
    at(1);
    put(EVENT_PAUSE, PAUSE_OWN_COST);
    at(3);
    put(EVENT_RESUME, PAUSE_OWN_COST);
    at(4);
    put(EVENT_PAUSE, PAUSE_UNBOUND);
    at(8);
    put(EVENT_RESUME, PAUSE_UNBOUND);
    at(9);
    end();
    at(10);
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "a", 3, 3, 1);
    assert_int_equal(row_of(&run, "a")->call_max_ns, 3000000);
    assert_row(run, "(iprof)", 2, 2, 0);
    assert_row(run, "(outside)", 5, 5, 0);
}

TEST(our_own_cost_ends_even_if_its_end_is_lost)
{
    put(EVENT_PAUSE, PAUSE_OWN_COST);
    at(1);
    begin("a");
    at(3);
    end();
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "(iprof)", 1, 1, 0);
    assert_row(run, "a", 2, 2, 1);
}

/* With no pass of the worker, and twice as many events as the ring should come to hold. */
static void assert_ring_grows_to(uint64_t events)
{
    for (uint64_t i = 0; i < events; i++) {
        begin("a");
        end();
    }
    at(1);
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "a", 0, 0, events);
    assert_int_equal(ring_capacity(&rig.channel->ring), events);
}

TEST(a_full_ring_is_folded_by_its_writer_and_loses_nothing)
{
    assert_ring_grows_to(MAX_RING_EVENTS);
}

TEST(a_writer_needs_no_lock_once_another_fold_has_made_room)
{
    collect();
    uint64_t room = ring_room(&rig.channel->ring);
    assert_true(channel_lock_unless_room(rig.channel, room + 1));
    /* That took the lock, so it now looks as if the worker had it. */
    assert_false(channel_lock_unless_room(rig.channel, room));
    os_unlock(&rig.channel->lock);
}

TEST(a_handler_that_interrupts_an_edge_keeps_its_zones)
{
    at(1);
    uint64_t interrupted = ring_take(&rig.channel->ring);
    begin("handler");
    at(2);
    end();
    collect();
    ring_fill(&rig.channel->ring, interrupted, ticks_at(1),
              event_about(EVENT_BEGIN, zone_named("a")));
    at(5);
    end();
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "a", 3, 4, 1);
    assert_row(run, "handler", 1, 1, 1);
}

TEST(an_edge_that_is_never_finished_is_given_up)
{
    mark(MARK_FRAME);
    ring_take(&rig.channel->ring);
    begin("a");
    at(1);
    end();
    at(1000);
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "a", 1, 1, 1);
    assert_int_equal(problem_count(PROBLEM_INTERRUPTED_EDGE), 1);
}

TEST(past_the_depth_limit_self_time_and_calls_stay_exact)
{
    for (int i = 0; i < PATH_DEPTH_LIMIT + 6; i++) {
        begin(i % 2 ? "odd" : "even");
    }
    at(2);
    mark(MARK_FRAME);
    struct answer run = ask_run();
    assert_row(run, "odd", 2, 2, PATH_DEPTH_LIMIT / 2 + 3);
    assert_row(run, "(overflow)", 0, 2, 0);
    assert_int_equal(row_of(&run, "even")->figures.calls, PATH_DEPTH_LIMIT / 2 + 3);
}

TEST(threads_in_turn_share_one_channel_and_its_nodes)
{
    for (int i = 0; i < 100; i++) {
        at(i * 0.5);
        open_channel("thread");
        begin("task");
        name_channel("worker");
        at(i * 0.5 + 0.25);
        put(EVENT_RELEASE, 0);
        channels_give_back(rig.channel);
    }
    marks_add(rig.marks, MARK_FRAME, clock_exact());
    struct answer run = ask((struct query){.parts = PART_ZONES, .selection.channel = "worker"});
    assert_row(run, "task", 25, 25, 100);
    assert_int_equal(COUNT(struct catalog_node, rig.sender->catalog.nodes), 5);
}

TEST(a_late_channel_that_was_cut_while_being_opened_keeps_its_own_time)
{
    rig.channel = channels_take(rig.marks, NULL, CHANNEL_LATE);
    at(10);
    marks_add(rig.marks, MARK_FRAME, clock_exact());
    collect();
    at(0);
    put(EVENT_OWNER, CHANNEL_LATE);
    name_channel("GPU");
    begin("draw");
    at(3);
    end();
    put(EVENT_OWN_FRAME, 0);
    at(20);
    struct answer run = ask_run();
    assert_row(run, "draw", 3, 3, 1);
}

static void resolve_nothing(void)
{
}

TEST(with_sampled_functions_a_ring_grows_once_more)
{
    static const struct function_source source = {.resolve = resolve_nothing};
    function_source = &source;
    assert_ring_grows_to(SAMPLED_RING_EVENTS);
    function_source = NULL;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(one_zone_in_one_frame_is_one_row),
        RIG_TEST(nested_zones_and_one_zone_under_two_callers),
        RIG_TEST(direct_recursion_counts_once_and_stays_in_one_node),
        RIG_TEST(mutual_recursion_counts_each_instant_once),
        RIG_TEST(a_leave_closes_what_a_jump_skipped),
        RIG_TEST(a_token_is_not_taken_for_that_of_the_same_slot_a_lap_later),
        RIG_TEST(a_made_up_token_ends_nothing),
        RIG_TEST(paused_time_is_in_no_zone_of_the_users),
        RIG_TEST(our_own_cost_ends_even_if_its_end_is_lost),
        RIG_TEST(a_full_ring_is_folded_by_its_writer_and_loses_nothing),
        RIG_TEST(a_writer_needs_no_lock_once_another_fold_has_made_room),
        RIG_TEST(a_handler_that_interrupts_an_edge_keeps_its_zones),
        RIG_TEST(an_edge_that_is_never_finished_is_given_up),
        RIG_TEST(past_the_depth_limit_self_time_and_calls_stay_exact),
        RIG_TEST(threads_in_turn_share_one_channel_and_its_nodes),
        RIG_TEST(a_late_channel_that_was_cut_while_being_opened_keeps_its_own_time),
        RIG_TEST(with_sampled_functions_a_ring_grows_once_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
