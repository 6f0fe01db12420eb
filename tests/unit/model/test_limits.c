/* The stated limits are reached, and the memory limit holds whatever comes. */
#include "tests/unit/model/rig.h"

#include <malloc.h>

/* Adds nodes in a tree with eight callees to a caller, and returns a run of each. */
static struct run *define_many(struct program *game, uint32_t zones, uint32_t count)
{
    for (uint32_t i = 0; i < zones; i++) {
        char name[32];
        snprintf(name, sizeof name, "zone %u", i);
        define_zone(game, (struct zone_definition){.name = name});
    }
    struct run *runs = arena_array(&game->runs, count, sizeof *runs);
    static struct node_definition nodes[MAX_SAMPLES_PER_MESSAGE];
    struct node_definitions part = {game->nodes + 1, {nodes, 0}};
    for (uint32_t i = 0; i < count; i++) {
        nodes[part.nodes.count++] = (struct node_definition){ROOT + i / 8, 1 + i % zones};
        runs[i] = (struct run){++game->nodes, 1000, 1, 1000};
        if (part.nodes.count == MAX_SAMPLES_PER_MESSAGE || i + 1 == count) {
            send_message(game, MESSAGE_NODES, &node_definitions_schema, &part);
            part = (struct node_definitions){game->nodes + 1, {nodes, 0}};
        }
    }
    return runs;
}

static double all_calls(struct rig *rig, const char *process)
{
    const struct answer *answer = ASK(rig, .parts = PART_ZONES, .selection.process = process);
    double calls = 0;
    for (size_t i = 0; i < answer->zones.count; i++) {
        calls += answer->zones.items[i].figures.calls;
    }
    return calls;
}

static void a_million_nodes_of_65536_zones_fit(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    const struct run *runs = define_many(game, 65536, 1000000);
    send_frame(game, next_frame(game, 1000 * MS), runs, 1000000);
    assert_exactly(all_calls(*state, ""), 1000000);
    const struct answer *answer = ASK(*state, .parts = PART_ZONES | PART_TREE | PART_CALL_GRAPH,
                                      .scope = SCOPE_FRAME, .zone_name = "zone 65535", .limit = 40);
    assert_int_equal(answer->zone_window.total, 65536);
    assert_int_equal(answer->tree_window.total, 1000001);
    assert_exactly(answer->tree.items[0].figures.hier_ns, 1000 * MS);
    assert_int_equal(answer->summary.problems.count, 0);
    ASK_FAILS(*state, ANSWER_REFUSED, "past the limit", .parts = PART_ZONES | PART_ROW_HISTORY,
              .axis.columns = 100);
}

/* A tenth of the stated history, in a tenth of the default memory. */
static void a_minute_of_200_nodes_fits_in_51_mib(void **state)
{
    struct rig *rig = rig_with_memory(state, DEFAULT_MEMORY_MIB * MIB / 10);
    struct program *game = program_start(rig, "game", 1);
    struct run *runs = define_many(game, 200, 200);
    for (int i = 0; i < 200; i++) {
        runs[i] = (struct run){runs[i].node, 80000, 1000, 80000};
    }
    for (int i = 0; i < 3600; i++) {
        send_frame(game, next_frame(game, 16 * MS), runs, 200);
    }
    assert_int_equal(ASK(rig, .parts = PART_ZONES)->summary.first_kept_frame, 0);
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void old_frames_and_ended_sessions_make_room(void **state)
{
    struct rig *rig = rig_with_memory(state, 4 * MIB);
    size_t heap_before = heap_bytes();
    struct program *game = program_start(rig, "game", 1);
    const struct run *runs = define_many(game, 20, 50);
    for (uint32_t i = 0; i < 6000; i++) {
        send_frame(game, next_frame(game, (i < 40 ? 100 + i : 16) * MS), runs, 50);
        struct program *job = program_start(rig, "job", 2 + i);
        FRAME(job, MS, RUN(node_named(job, ROOT, "work"), 5, 1));
        program_disconnect(job);
        rig->programs = job->older;
        free(job);
        assert_true(model_health(rig->model).used_bytes <= 4 * MIB);
    }
    assert_true(heap_bytes() <= heap_before + 4 * MIB + MIB / 8);
    struct model_health health = model_health(rig->model);
    assert_true(health.live_sessions == 1 && health.ended_sessions > 100);
    assert_int_equal(health.ended_sessions + health.evicted_sessions, 6000);
    assert_int_equal(problem_count(ASK(rig, .selection.process = "all"), "evicted_sessions"),
                     health.evicted_sessions);
    assert_exactly(all_calls(rig, "game"), 6000 * 50);
    for (int rank = 0; rank < 32; rank++) {
        const struct answer *answer = ASK(rig, .selection.session = 1, .scope = SCOPE_FRAME,
                                          .seek = SEEK_WORST, .step = rank);
        assert_int_equal(answer->summary.frame.number, 39 - rank);
        assert_in_range(answer->summary.first_kept_frame, 1000, 5900);
    }
    assert_int_equal(ASK(rig, .selection.session = 1, .scope = SCOPE_FRAME, .seek = SEEK_STEP,
                         .frame = 9, .step = -5)
                         ->summary.frame.number,
                     7);
}

static void full_memory_overflows_new_nodes_and_refuses_new_sessions(void **state)
{
    struct rig *rig = rig_with_memory(state, 4 * MIB);
    struct program *game = program_start(rig, "game", 1);
    const struct run *runs = define_many(game, 20, 40000);
    uint32_t late = node_named(game, define_channel(game, (struct channel_definition){0}), "late");
    for (int i = 0; i < 8; i++) {
        send_frame(game, next_frame(game, MS), runs + i * 5000, 5000);
    }
    FRAME(game, MS, RUN(late, 5, 1));
    assert_exactly(all_calls(rig, ""), 40001);
    uint64_t overflowed = problem_count(&rig->answer, "collector_overflow");
    assert_in_range(overflowed, 1000, 30000);
    assert_exactly(row_named(&rig->answer, "(overflow)")->figures.calls, overflowed - 1);

    struct buffer head = {0};
    struct rig loaded;
    assert_true(feed_write_head(game->feed, &head));
    rig_open(&loaded, 64 * MIB);
    rig_load(&loaded, buffer_bytes(&head));
    assert_exactly(all_calls(&loaded, ""), 40001);
    rig_close(&loaded);
    buffer_release(&head);

    struct feed *feeds[100];
    struct failure failure;
    size_t count = 0;
    while (count < 100 && (feeds[count] = feed_open(
                               rig->model, &(struct hello){.session = 2 + count}, &failure))) {
        count++;
    }
    assert_in_range(count, 0, 99);
    assert_holds(failure.text, "out of memory for another session");
    while (count) {
        feed_close(feeds[--count], false);
    }
    program_disconnect(game);
    program_start(rig, "next", 1000);
}

static void huge_worst_frames_give_way_to_the_totals(void **state)
{
    struct rig *rig = rig_with_memory(state, 6 * MIB);
    struct program *game = program_start(rig, "game", 1);
    const struct run *runs = define_many(game, 20, 20000);
    for (uint64_t i = 0; i < 60; i++) {
        send_frame(game, next_frame(game, MS + i % 50), runs, 20000);
    }
    assert_exactly(all_calls(rig, ""), 60 * 20000);
    assert_int_not_equal(problem_count(&rig->answer, "collector_memory"), 0);
    assert_int_equal(ASK(rig, .scope = SCOPE_FRAME, .seek = SEEK_WORST)->summary.frame.number, 49);
}

static void empty_snapshots_of_many_nodes_are_soon_refused(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    define_many(game, 20, 50000);
    int count = 0;
    while (count < 1000 &&
           try_send(game, MESSAGE_SNAPSHOT, &snapshot_schema, &(struct snapshot){0})) {
        count++;
    }
    assert_in_range(count, 50, 200);
    assert_holds(game->failure.text, "too many snapshots");
}

static void endless_parts_and_messages_are_bounded(void **state)
{
    struct rig *rig = rig_with_memory(state, 4 * MIB);
    struct program *game = program_start(rig, "game", 1);
    struct remark remarks[250];
    for (int i = 0; i < 250; i++) {
        remarks[i] = (struct remark){1, (uint64_t)i, "said", 0};
    }
    for (int i = 0; i < 20; i++) {
        struct frame frame = next_frame(game, MS);
        frame.messages.items = remarks;
        frame.messages.count = 250;
        send_frame(game, frame, NULL, 0);
    }
    const struct answer *answer = ASK(rig, .parts = PART_MESSAGES, .limit = 1);
    assert_int_equal(answer->message_window.total, 4096);
    assert_int_equal(answer->messages.items[0].unix_ns, STARTED_NS + 19 * MS + 249);

    struct frame part = {STREAM_MORE, 99, .number = 99, .messages = {remarks, 250}};
    int parts = 0;
    while (parts < 10000 && try_send(game, MESSAGE_FRAME, &frame_schema, &part)) {
        parts++;
    }
    assert_holds(game->failure.text, "out of memory for a message");
    assert_false(model_reserve(rig->model, 4 * MIB));
    assert_true(model_reserve(rig->model, 3 * MIB));
    model_unreserve(rig->model, 3 * MIB);
}

static void a_small_arena_gives_a_refusal_and_a_warm_one_does_not_grow(void **state)
{
    struct rig *rig = *state;
    struct program *game = program_start(rig, "game", 1);
    const struct run *runs = define_many(game, 20, 200);
    for (int i = 0; i < 5; i++) {
        send_frame(game, next_frame(game, MS), runs, 200);
    }
    struct query query = {.parts = PART_RECORDING - 1, .zone_name = "zone 1", .axis.columns = 9};
    struct answer answer = {.status = ANSWER_REFUSED};
    for (size_t limit = 8; answer.status != ANSWER_OK; limit += 64) {
        struct arena arena = {.limit_bytes = limit};
        reader_answer(rig->reader, &query, &arena, &answer);
        assert_true(answer.status == ANSWER_OK ? answer.tree.count == 201
                                               : strstr(answer.error, "out of memory") != NULL);
        arena_release(&arena);
    }
    size_t used[4];
    for (int i = 0; i < 4; i++) {
        arena_reset(&rig->arena);
        reader_answer(rig->reader, &query, &rig->arena, &answer);
        used[i] = model_health(rig->model).used_bytes + rig->arena.held_bytes;
    }
    assert_int_equal(used[2], used[3]);
}

static void the_frames_before_many_programs_hitches_do_not_evict_an_ended_one(void **state)
{
    struct rig *rig = rig_with_memory(state, 32 * MIB);
    struct program *job = program_start(rig, "job", 1);
    FRAME(job, MS, RUN(node_named(job, ROOT, "work"), 5, 1));
    program_disconnect(job);
    enum { GAMES = 24, NODES = 50 };
    struct program *games[GAMES];
    const struct run *runs[GAMES];
    for (uint32_t i = 0; i < GAMES; i++) {
        games[i] = program_start(rig, "game", 2 + i);
        runs[i] = define_many(games[i], NODES, NODES);
    }
    for (uint32_t i = 0; i < 1500 * GAMES; i++) {
        struct program *game = games[i % GAMES];
        uint64_t length_ns = (game->number % 40 == 39 ? 100 : 16) * MS;
        send_frame(game, next_frame(game, length_ns), runs[i % GAMES], NODES);
    }
    assert_int_equal(model_health(rig->model).evicted_sessions, 0);
    assert_exactly(all_calls(rig, "job"), 1);
}

/* Its worst frames lie apart, so each holds two more. */
static void run_game(struct rig *rig, uint32_t id)
{
    enum { NODES = 100 };
    struct program *game = program_start(rig, "game", id);
    const struct run *runs = define_many(game, NODES, NODES);
    for (uint64_t i = 0; i < 200; i++) {
        send_frame(game, next_frame(game, 16 * MS + (i % 4 == 1 ? i : 0)), runs, NODES);
    }
    program_disconnect(game);
}

static uint64_t worst_frame_of(struct rig *rig, uint32_t session, int rank)
{
    return ASK(rig, .selection.session = session, .scope = SCOPE_FRAME, .seek = SEEK_WORST,
               .step = rank)
        ->summary.frame.number;
}

static void ended_programs_give_up_their_lesser_worst_frames_before_their_totals(void **state)
{
    struct rig *rig = rig_with_memory(state, 16 * MIB);
    uint32_t id = 0;
    while (id < 40) {
        run_game(rig, ++id);
    }
    assert_int_equal(model_health(rig->model).evicted_sessions, 0);
    assert_exactly(all_calls(rig, "game"), 40 * 200 * 100);
    assert_int_equal(worst_frame_of(rig, 1, 0), 197);
    /* Then the oldest go whole, and the newest still has all. */
    while (id < 200) {
        run_game(rig, ++id);
    }
    uint64_t evicted = model_health(rig->model).evicted_sessions;
    assert_true(evicted > 0);
    assert_false(model_has_session(rig->model, evicted));
    assert_true(model_has_session(rig->model, evicted + 1));
    assert_int_equal(worst_frame_of(rig, id, MAX_WORST_FRAMES - 1),
                     197 - 4 * (MAX_WORST_FRAMES - 1));
}

static void a_small_ended_program_outlasts_its_frames(void **state)
{
    struct rig *rig = rig_with_memory(state, 16 * MIB);
    run_game(rig, 1);
    assert_true(model_reserve(rig->model, 15 * MIB));
    assert_exactly(all_calls(rig, "game"), 200 * 100);
    model_unreserve(rig->model, 15 * MIB);
}

static void a_stretch_that_reaches_into_an_evicted_run_is_incomplete(void **state)
{
    struct rig *rig = rig_with_memory(state, 16 * MIB);
    run_game(rig, 1);
    size_t all = 16 * MIB - MIB / 16;
    assert_true(model_reserve(rig->model, all));
    model_unreserve(rig->model, all);
    assert_int_equal(model_health(rig->model).evicted_sessions, 1);
    struct program *game = program_start(rig, "game", 2);
    uint32_t work = node_named(game, ROOT, "work");
    for (int i = 0; i < 10; i++) {
        FRAME(game, 1000 * MS, RUN(work, MS, 1));
    }
    send_message(game, MESSAGE_GOODBYE, &goodbye_schema, &(struct goodbye){game->now_ns});
    for (uint64_t seconds = 1; seconds <= 5; seconds += 4) {
        const struct answer *answer = ASK(rig, .scope = SCOPE_STRETCH,
                                          .from = {AFTER_EPOCH, STARTED_NS + seconds * 1000 * MS});
        assert_string_equal(answer->summary.missing_from_totals,
                            seconds == 1 ? "some processes were left out for lack of memory" : "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(ended_programs_give_up_their_lesser_worst_frames_before_their_totals),
        RIG_TEST(a_million_nodes_of_65536_zones_fit),
        RIG_TEST(a_minute_of_200_nodes_fits_in_51_mib),
        RIG_TEST(old_frames_and_ended_sessions_make_room),
        RIG_TEST(the_frames_before_many_programs_hitches_do_not_evict_an_ended_one),
        RIG_TEST(full_memory_overflows_new_nodes_and_refuses_new_sessions),
        RIG_TEST(huge_worst_frames_give_way_to_the_totals),
        RIG_TEST(empty_snapshots_of_many_nodes_are_soon_refused),
        RIG_TEST(endless_parts_and_messages_are_bounded),
        RIG_TEST(a_small_arena_gives_a_refusal_and_a_warm_one_does_not_grow),
        RIG_TEST(a_small_ended_program_outlasts_its_frames),
        RIG_TEST(a_stretch_that_reaches_into_an_evicted_run_is_incomplete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
