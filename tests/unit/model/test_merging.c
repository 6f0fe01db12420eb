/* Ended processes that are merged, and what answers say is missing. */
#include "tests/unit/model/rig.h"

static void say_goodbye(struct program *program)
{
    send_message(program, MESSAGE_GOODBYE, &goodbye_schema, &(struct goodbye){program->now_ns});
    program_disconnect(program);
}

static struct program *run_tool(struct rig *rig, uint32_t id)
{
    struct program *tool = program_start(rig, id % 2 ? "cc" : "ld", id);
    uint32_t own = node_named(tool, ROOT, id % 3 ? "parse" : "link");
    uint32_t work = node_named(tool, own, "work");
    for (uint64_t i = 0; i < 3; i++) {
        FRAME(tool, (5 + id % 7) * MS, RUN(ROOT, MS, 0), RUN(own, MS, 1),
              {work, (1 + id % 5) * MS, 2, id});
    }
    return tool;
}

static void run_tools(struct rig *rig, uint32_t first, uint32_t count)
{
    for (uint32_t id = first; id < first + count; id++) {
        say_goodbye(run_tool(rig, id));
    }
}

static struct rig *merging_rig(void **state, size_t bytes)
{
    struct rig *rig = rig_with_memory(state, bytes);
    model_merge_ended(rig->model);
    return rig;
}

#define ASK_ALL(rig) ASK(rig, .parts = PART_ZONES | PART_PERCENTILES, .selection.process = "all")

static void assert_same_totals(struct rig *rig, struct rig *whole, const char *process)
{
    struct query query = {.parts = PART_ZONES | PART_PERCENTILES | PART_TREE,
                          .selection.process = process};
    const struct answer *answer = ask(rig, query, ANSWER_OK);
    const struct answer *expected = ask(whole, query, ANSWER_OK);
    assert_true(answer->summary.processes.count < expected->summary.processes.count / 2);
    assert_null(summary_missing(&answer->summary, true));
    assert_int_equal(answer->summary.frames, expected->summary.frames);
    assert_exactly(answer->summary.duration_ns, expected->summary.duration_ns);
    assert_exactly(answer->summary.frame_ns.p95, expected->summary.frame_ns.p95);
    assert_int_equal(answer->tree.count, expected->tree.count);
    for (size_t i = 0; i < expected->tree.count; i++) {
        assert_int_equal(answer->tree.items[i].path, expected->tree.items[i].path);
        assert_memory_equal(&answer->tree.items[i].figures, &expected->tree.items[i].figures,
                            sizeof(struct figures));
    }
    const struct zone_row *work = row_named(answer, "work"), *right = row_named(expected, "work");
    assert_exactly(work->call_max_ns, right->call_max_ns);
    assert_int_equal(work->per_frame_ns.count, right->per_frame_ns.count);
    assert_exactly(work->per_frame_ns.p50, right->per_frame_ns.p50);
    assert_near(work->heat, right->heat, 1e-9);
}

static void merged_processes_give_the_totals_of_kept_ones(void **state)
{
    struct rig *rig = merging_rig(state, 2 * MIB), whole, loaded;
    rig_open(&whole, 256 * MIB);
    run_tools(rig, 1, 1000);
    run_tools(&whole, 1, 1000);
    assert_same_totals(rig, &whole, "all");
    assert_int_equal(summary_process_count(&rig->answer.summary), 1000);
    assert_same_totals(rig, &whole, "cc");

    struct buffer saved = {0};
    rig_save(rig, "all", &saved, NULL, NULL);
    rig_open(&loaded, 256 * MIB);
    rig_load(&loaded, buffer_bytes(&saved));
    assert_same_totals(&loaded, &whole, "all");
    buffer_release(&saved);
    rig_close(&loaded);
    rig_close(&whole);
}

static void a_merged_process_that_comes_back_counts_once(void **state)
{
    struct rig *rig = merging_rig(state, 2 * MIB);
    struct program *first = run_tool(rig, 1);
    say_goodbye(first);
    run_tools(rig, 2, 399);
    assert_false(model_has_session(rig->model, 1));

    program_connect(first);
    first->zones = first->nodes = 0;
    first->channels = 0;
    define_channel(first, (struct channel_definition){.name = "main"});
    uint32_t work = node_named(first, node_named(first, ROOT, "parse"), "work");
    send_snapshot(first, 3, (struct series_total){.frames = 3}, RUNS(RUN(work, 6 * MS, 6)));
    FRAME(first, MS, RUN(work, MS, 5));
    say_goodbye(first);
    assert_exactly(row_named(ASK_ALL(rig), "work")->figures.calls, 400 * 6 + 5);
    assert_null(summary_missing(&rig->answer.summary, false));

    program_connect(first);
    send_snapshot(first, 9, (struct series_total){.frames = 9}, RUNS(RUN(work, 9 * MS, 99)));
    say_goodbye(first);
    assert_holds(summary_missing(&ASK_ALL(rig)->summary, false), "went on after it was merged");
}

static void a_reset_holds_for_processes_that_are_merged_later(void **state)
{
    struct rig *rig = merging_rig(state, 2 * MIB);
    run_tools(rig, 1, 50);
    ASK(rig, .reset = true, .selection.process = "all");
    run_tools(rig, 51, 500);
    assert_exactly(row_named(ASK_ALL(rig), "work")->figures.calls, 500 * 6);
    assert_int_equal(rig->answer.summary.frames, 500 * 3);
}

static void a_missing_goodbye_is_known_also_after_merging(void **state)
{
    struct rig *rig = merging_rig(state, 2 * MIB);
    struct program *killed = run_tool(rig, 1);
    assert_holds(summary_missing(&ASK_ALL(rig)->summary, false), "cc 1 is still running");
    program_disconnect(killed);
    assert_holds(summary_missing(&ASK_ALL(rig)->summary, false), "cc 1 ended without a goodbye");
    run_tools(rig, 2, 399);
    assert_holds(summary_missing(&ASK_ALL(rig)->summary, false), "merged processes ended without");
    assert_null(summary_missing(&ASK(rig, .selection.process = "ld")->summary, true));
}

static void evicted_processes_are_missing_from_their_name_and_from_all(void **state)
{
    struct rig *rig = rig_with_memory(state, 2 * MIB);
    run_tools(rig, 1, 400);
    assert_holds(summary_missing(&ASK_ALL(rig)->summary, false), "left out");
    assert_holds(summary_missing(&ASK(rig, .selection.process = "cc")->summary, false), "left out");
    assert_null(summary_missing(&ASK(rig, .selection.process = "400")->summary, true));
}

static void lost_frames_leave_the_totals_whole_and_dropped_zones_do_not(void **state)
{
    struct program *tool = run_tool(*state, 1);
    tool->number += 2;
    FRAME(tool, MS, RUN(ROOT, MS, 0));
    say_goodbye(tool);
    assert_null(summary_missing(&ASK_ALL(*state)->summary, false));
    assert_holds(summary_missing(&ASK_ALL(*state)->summary, true), "2 of the frames of cc 1");

    program_connect(tool);
    struct heartbeat heartbeat = {.clock = "exact",
                                  .problems = ITEMS(struct problem, {"bad_name", 1, "harmless"},
                                                    {"realtime_drop", 1, "dropped"})};
    send_message(tool, MESSAGE_HEARTBEAT, &heartbeat_schema, &heartbeat);
    say_goodbye(tool);
    assert_string_equal(summary_missing(&ASK_ALL(*state)->summary, false),
                        "dropped (realtime_drop)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(merged_processes_give_the_totals_of_kept_ones),
        RIG_TEST(a_merged_process_that_comes_back_counts_once),
        RIG_TEST(a_reset_holds_for_processes_that_are_merged_later),
        RIG_TEST(a_missing_goodbye_is_known_also_after_merging),
        RIG_TEST(evicted_processes_are_missing_from_their_name_and_from_all),
        RIG_TEST(lost_frames_leave_the_totals_whole_and_dropped_zones_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
