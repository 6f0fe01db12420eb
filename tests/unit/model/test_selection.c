/* Choosing processes, channels and threads, and what is told about them. */
#include "tests/unit/model/rig.h"

static double work_ns(void **state, struct selection selection, uint32_t scope)
{
    const struct answer *answer =
        ASK(*state, .parts = PART_ZONES, .selection = selection, .scope = scope, .smoothing = 1);
    return row_named(answer, "work")->figures.self_ns;
}

static void merged_sessions_add_their_totals_and_pool_their_frames(void **state)
{
    ASK_FAILS(*state, ANSWER_NO_SESSION, "no program", .parts = PART_ZONES);
    for (uint32_t id = 3; id >= 1; id--) {
        struct program *program = program_start(*state, id == 3 ? "editor" : "game", id);
        for (uint32_t i = 0; i < id; i++) {
            node_named(program, ROOT, "idle");
        }
        uint32_t work = node_named(program, ROOT, "work");
        for (int i = 0; i < 3; i++) {
            FRAME(program, 100 * id, RUN(work, 10 * id, 1));
        }
    }
    assert_exactly(work_ns(state, (struct selection){0}, SCOPE_RUN), 90);
    assert_exactly(work_ns(state, (struct selection){.process = "2"}, SCOPE_RUN), 60);
    assert_exactly(work_ns(state, (struct selection){.process = "all", .session = 1}, SCOPE_RUN),
                   30);
    assert_exactly(work_ns(state, (struct selection){.process = "all"}, SCOPE_SMOOTHED), 60);

    const struct answer *answer = ASK(*state, .parts = PART_ZONES | PART_PERCENTILES | PART_TREE,
                                      .selection.process = "game");
    assert_figures(row_named(answer, "work")->figures, 90, 90, 6);
    assert_exactly(row_named(answer, "work")->per_frame_ns.mean, 15);
    assert_int_equal(answer->summary.frame_ns.count, 4);
    assert_int_equal(answer->summary.processes.items[0].pid, 1);
    assert_int_equal(answer->summary.other_sessions, 1);
    assert_int_equal(answer->summary.channels.items[0].live, 2);
    assert_int_equal(answer->tree.count, 2);

    ASK_FAILS(*state, ANSWER_REFUSED, "one process", .selection.process = "game",
              .scope = SCOPE_FRAME);
    ASK_FAILS(*state, ANSWER_NOT_FOUND, "no session", .selection.session = 9);
    ASK_FAILS(*state, ANSWER_NOT_FOUND, "'audio'", .selection.channel = "audio");
    ASK_FAILS(*state, ANSWER_NOT_FOUND, "no thread", .selection.thread = 77);
    ASK_FAILS(*state, ANSWER_NOT_FOUND, "'chess'", .parts = PART_SESSIONS,
              .selection.process = "chess");
    assert_int_equal(answer->sessions.count, 3);
    assert_string_equal(answer->sessions.items[0].name, "editor");
}

static void a_process_that_has_ended_neither_leads_nor_stays_in_the_live_figures(void **state)
{
    struct program *server = program_start(*state, "store", 1);
    FRAME(server, 100, RUN(node_named(server, ROOT, "work"), 10, 1));
    struct program *saver = program_start(*state, "store", 2);
    FRAME(saver, 700, RUN(node_named(saver, ROOT, "work"), 700, 1));
    send_message(saver, MESSAGE_GOODBYE, &goodbye_schema, &(struct goodbye){1});
    program_disconnect(saver);
    assert_exactly(work_ns(state, (struct selection){.process = "store"}, SCOPE_SMOOTHED), 10);
    assert_exactly(work_ns(state, (struct selection){.process = "store"}, SCOPE_RUN), 710);
    assert_int_equal(ASK(*state, .selection.process = "store")->summary.frame.length_ns, 100);
}

static void sessions_tell_how_they_ended(void **state)
{
    struct program *programs[4];
    for (uint32_t i = 0; i < 4; i++) {
        programs[i] = program_start(*state, "game", 4 - i);
    }
    send_message(programs[SESSION_ENDED], MESSAGE_GOODBYE, &goodbye_schema, &(struct goodbye){1});
    program_disconnect(programs[SESSION_ENDED]);
    program_disconnect(programs[SESSION_LOST]);
    feed_close(programs[SESSION_CUT]->feed, true);
    programs[SESSION_CUT]->feed = NULL;
    const struct answer *answer = ASK(*state, .parts = PART_SESSIONS);
    for (uint32_t i = 0; i < 4; i++) {
        assert_int_equal(answer->sessions.items[i].state, i);
        assert_int_equal(answer->sessions.items[i].channels.count, i == SESSION_LIVE ? 2 : 1);
    }
}

static void channels_merge_by_name_and_a_thread_is_picked_by_id(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    struct channel_definition worker = {2, CHANNEL_LIVE, "worker", 20, 0, 0};
    uint32_t first = node_named(game, define_channel(game, worker), "work");
    worker.thread = 30;
    uint32_t second = node_named(game, define_channel(game, worker), "work");
    uint32_t own = node_named(game, ROOT, "work");
    for (int i = 0; i < 5; i++) {
        FRAME(game, 1000, RUN(first, 1, 1), RUN(second, 10, 1), RUN(own, 100, 1));
    }
    assert_exactly(work_ns(state, (struct selection){0}, SCOPE_RUN), 555);
    assert_exactly(work_ns(state, (struct selection){.channel = "worker"}, SCOPE_RUN), 55);
    assert_exactly(work_ns(state, (struct selection){.thread = 30}, SCOPE_RUN), 50);
    const struct answer *answer = ASK(*state, .parts = PART_SESSIONS);
    const struct channel_row *rows = answer->sessions.items[0].channels.items;
    assert_int_equal(answer->sessions.items[0].channels.count, 5);
    assert_true(rows[2].thread == 0 && rows[2].live == 2 && rows[4].thread == 30);

    worker = (struct channel_definition){2, CHANNEL_LIVE | CHANNEL_REUSED, "worker", 40, 5000, 0};
    send_message(game, MESSAGE_CHANNEL, &channel_definition_schema, &worker);
    for (int i = 1; i <= 2; i++) {
        FRAME(game, 1000, RUN(first, 2, 1));
        assert_exactly(work_ns(state, (struct selection){.thread = 40}, SCOPE_RUN), 2 * i);
        assert_true(answer->summary.kept_frames_only);
    }
}

static void a_channel_with_its_own_frames_is_a_series_of_its_own(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t drawn = node_named(game, ROOT, "work");
    uint32_t audio = define_channel(game, (struct channel_definition){.name = "audio"});
    uint32_t mixed = node_named(game, audio, "work");
    for (uint64_t i = 0; i < 12; i++) {
        struct frame frame = {
            .sequence = ++game->sequence, .series = 2, .number = i, .length_ns = 3 * MS};
        send_frame(game, frame, RUNS(RUN(mixed, 7, 1)));
        if (i % 3 == 0) {
            FRAME(game, 9 * MS, RUN(drawn, 100, 1));
        }
    }
    struct selection picked = {.channel = "audio"};
    assert_exactly(work_ns(state, (struct selection){0}, SCOPE_RUN), 484);
    assert_near(work_ns(state, (struct selection){0}, SCOPE_SMOOTHED), 100, 1e-9);
    assert_near(work_ns(state, picked, SCOPE_SMOOTHED), 7, 1e-9);
    assert_int_equal(ASK(*state, .parts = 0)->summary.frames, 4);
    const struct answer *answer =
        ASK(*state, .selection = picked, .scope = SCOPE_FRAME, .frame = 11);
    assert_int_equal(answer->summary.frames, 12);
    assert_exactly(answer->summary.frame_ns.p50, 3 * MS);
    assert_true(answer->summary.channels.items[0].own_frames);
}

static void a_stalled_program_shows_its_open_zones(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t load = node_named(game, ROOT, "load");
    uint32_t read = node_named(game, load, "read");
    FRAME(game, 16 * MS, RUN(load, MS, 1));
    struct heartbeat heartbeat = {.now_ns = 100 * MS,
                                  .marked_ns = 16 * MS,
                                  .problems = ITEMS(struct problem, {"unmatched_end", 2, "why"}),
                                  .open_zones =
                                      ITEMS(struct open_zone, {load, 15 * MS}, {read, 20 * MS})};
    send_message(game, MESSAGE_HEARTBEAT, &heartbeat_schema, &heartbeat);
    assert_int_equal(ASK(*state, .parts = 0)->summary.stalled_ns, 0);
    heartbeat.now_ns = 3016 * MS;
    send_message(game, MESSAGE_HEARTBEAT, &heartbeat_schema, &heartbeat);

    const struct answer *answer = ASK(*state, .parts = PART_OPEN_ZONES);
    assert_int_equal(answer->summary.stalled_ns, 3000 * MS);
    assert_int_equal(problem_count(answer, "unmatched_end"), 2);
    assert_int_equal(answer->open_zones.count, 2);
    const struct open_zone_row *inner = &answer->open_zones.items[1];
    assert_string_equal(inner->zone.name, "read");
    assert_string_equal(inner->lane.name, "main");
    assert_true(inner->depth == 1 && inner->open_ns == 2996 * MS);
    program_disconnect(game);
    assert_int_equal(ASK(*state, .parts = 0)->summary.stalled_ns, 0);
}

static void absurd_queries_are_refused(void **state)
{
    static uint64_t keys[100000];
    program_start(*state, "game", 1);
    ASK_FAILS(*state, ANSWER_REFUSED, "scope", .scope = 5);
    ASK_FAILS(*state, ANSWER_REFUSED, "smoothing", .smoothing = 3);
    ASK_FAILS(*state, ANSWER_REFUSED, "seek", .seek = 6);
    ASK_FAILS(*state, ANSWER_REFUSED, "quantity", .quantity = 3);
    ASK_FAILS(*state, ANSWER_REFUSED, "columns", .axis.columns = UINT32_MAX);
    ASK_FAILS(*state, ANSWER_REFUSED, "open paths", .open_paths = {keys, 100000});
    ASK_FAILS(*state, ANSWER_REFUSED, "not a number", .min_share = NAN);
    ASK_FAILS(*state, ANSWER_REFUSED, "in order", .parts = PART_RECORDING, .cursor = 5);
    ASK_FAILS(*state, ANSWER_NOT_FOUND, "no frame", .scope = SCOPE_FRAME, .seek = SEEK_WORST);
    const struct answer *answer =
        ASK(*state, .parts = PART_RECORDING - 1, .axis = {9, UINT32_MAX, UINT64_MAX},
            .offset = UINT32_MAX, .limit = UINT32_MAX, .cursor = UINT64_MAX);
    assert_int_equal(answer->columns.items[8].frame.marks, MARK_EMPTY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(merged_sessions_add_their_totals_and_pool_their_frames),
        RIG_TEST(a_process_that_has_ended_neither_leads_nor_stays_in_the_live_figures),
        RIG_TEST(sessions_tell_how_they_ended),
        RIG_TEST(channels_merge_by_name_and_a_thread_is_picked_by_id),
        RIG_TEST(a_channel_with_its_own_frames_is_a_series_of_its_own),
        RIG_TEST(a_stalled_program_shows_its_open_zones),
        RIG_TEST(absurd_queries_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
