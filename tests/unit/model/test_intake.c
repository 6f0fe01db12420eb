/* What the stream's messages do: each frame counts once, and bad ones are refused whole. */
#include "tests/unit/model/rig.h"

static double total_calls(void **state)
{
    return row_named(ASK(*state, .parts = PART_ZONES), "work")->figures.calls;
}

static void automatic_frames_count_until_the_first_mark(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    for (int i = 0; i < 8; i++) {
        struct frame frame = next_frame(game, (i == 7 ? 900 : 100) * MS);
        frame.flags = FRAME_AUTOMATIC;
        send_frame(game, frame, RUNS(RUN(work, 50 * MS, 1)));
    }
    const struct answer *answer = ASK(*state, .scope = SCOPE_FRAME, .frame = 7);
    assert_true(answer->summary.automatic_frames);
    assert_int_equal(answer->summary.frames, 8);
    assert_int_equal(answer->summary.hitches, 0);

    game->number = 0;
    FRAME(game, 30 * MS, RUN(work, 3 * MS, 1));
    FRAME(game, 10 * MS, RUN(work, 2 * MS, 1));
    struct frame last = next_frame(game, 70 * MS);
    last.flags = FRAME_UNFINISHED;
    send_frame(game, last, RUNS(RUN(work, 60 * MS, 1)));
    answer = ASK(*state, .parts = PART_ZONES | PART_PERCENTILES | PART_FRAMES);
    assert_false(answer->summary.automatic_frames);
    assert_int_equal(answer->summary.frames, 2);
    assert_int_equal(answer->frames.count, 2);
    assert_exactly(answer->summary.duration_ns, 1710 * MS);
    assert_exactly(answer->summary.frame_ns.max, 10 * MS);
    assert_figures(row_named(answer, "work")->figures, 465 * MS, 465 * MS, 11);
    assert_exactly(row_named(answer, "work")->per_frame_ns.max, 2 * MS);
    answer = ASK(*state, .parts = PART_ZONES, .scope = SCOPE_SMOOTHED, .smoothing = 1);
    assert_exactly(row_named(answer, "work")->figures.self_ns, 2 * MS);
}

static void a_discarded_frame_is_no_gap_and_no_decay(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    for (int i = 0; i < 4; i++) {
        game->now_ns += 5000 * MS;
        FRAME(game, 800 * MS, RUN(work, i < 3 ? 1000 : 0, 1));
    }
    const struct answer *answer =
        ASK(*state, .parts = PART_ZONES, .scope = SCOPE_SMOOTHED, .smoothing = 1);
    assert_near(row_named(answer, "work")->figures.self_ns, 100, 1e-9);
    assert_exactly(answer->summary.duration_ns, 3200 * MS);
    assert_int_equal(answer->summary.lost_frames, 0);
}

static void a_snapshot_replaces_the_totals_and_its_backlog_fills_the_history(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    FRAME(game, 10, RUN(work, 5, 1));
    FRAME(game, 10, RUN(work, 5, 1));
    struct feed *old = game->feed;
    program_connect(game);
    assert_false(feed_message(old, (struct bytes){"\x91\x63", 2}, &game->receipt, &game->failure));
    assert_holds(game->failure.text, "newer connection");
    feed_close(old, false);
    assert_int_equal(feed_last_sequence(game->feed), 2);

    game->zones = game->nodes = game->channels = 0;
    define_channel(game, (struct channel_definition){.name = "renamed"});
    node_named(game, ROOT, "work");
    send_snapshot(game, 10, (struct series_total){0, 10, 0, 100}, RUNS(RUN(work, 50, 10)));
    for (int repeat = 0; repeat < 2; repeat++) {
        game->sequence = game->number = 7;
        for (int i = 7; i < 12; i++) {
            FRAME(game, 10, RUN(work, 5, 1));
        }
    }
    send_snapshot(game, 11, (struct series_total){0, 11, 0, 110}, RUNS(RUN(work, 55, 11)));

    const struct answer *answer =
        ASK(*state, .parts = PART_ZONES | PART_PERCENTILES | PART_GRAPH, .axis.columns = 12);
    assert_figures(row_named(answer, "work")->figures, 60, 60, 12);
    assert_int_equal(row_named(answer, "work")->per_frame_ns.count, 6);
    assert_int_equal(answer->summary.frames, 12);
    assert_int_equal(answer->summary.lost_frames, 5);
    assert_exactly(answer->summary.duration_ns, 120);
    assert_int_equal(answer->summary.processes.items[0].state, SESSION_LIVE);
    assert_string_equal(answer->summary.channels.items[0].name, "renamed");
    assert_int_equal(answer->columns.items[1].frame.marks, 0);
    assert_int_equal(answer->columns.items[2].frame.marks, MARK_GAP | MARK_EMPTY);
    assert_int_equal(answer->columns.items[7].frame.marks, MARK_GAP);
    assert_int_equal(answer->columns.items[8].frame.marks, 0);
}

static void parts_count_only_when_the_last_has_come(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    FRAME(game, 10, RUN(work, 5, 1));
    struct frame last = next_frame(game, 10);
    struct frame first = last;
    first.flags = STREAM_MORE;
    for (int attempt = 0; attempt < 2; attempt++) {
        program_disconnect(game);
        program_connect(game);
        send_frame(game, first, RUNS(RUN(work, 5, 1)));
        assert_false(game->receipt.whole || game->receipt.ended_frame);
        assert_exactly(total_calls(state), 1);
    }
    send_frame(game, last, RUNS(RUN(ROOT, 5, 0)));
    assert_true(game->receipt.whole && game->receipt.ended_frame && game->receipt.number == 1);
    assert_exactly(total_calls(state), 2);
}

static void late_samples_join_the_frame_that_issued_them(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t gpu = define_channel(
        game, (struct channel_definition){.flags = CHANNEL_LATE | CHANNEL_CUSTOM, .name = "GPU"});
    uint32_t work = node_named(game, gpu, "work");
    for (uint64_t i = 0; i < 6; i++) {
        FRAME(game, 10 * MS, RUN(ROOT, 10 * MS, 0));
        ASK(*state, .scope = SCOPE_RANGE, .last_frame = 9);
        if (i >= 2) {
            struct frame late = {
                .flags = FRAME_LATE, .sequence = ++game->sequence, .number = i - 2};
            send_frame(game, late, RUNS(RUN(work, 100 + i - 2, 1)));
            send_frame(game, late, RUNS(RUN(work, 100 + i - 2, 1)));
        }
    }
    assert_exactly(total_calls(state), 4);
    const struct answer *answer =
        ASK(*state, .parts = PART_ZONES | PART_PERCENTILES, .scope = SCOPE_FRAME, .frame = 2);
    assert_figures(row_named(answer, "work")->figures, 102, 102, 1);
    assert_exactly(row_named(answer, "work")->per_frame_ns.mean, 102);
    assert_exactly(answer->summary.duration_ns, 60 * MS);
    answer = ASK(*state, .parts = PART_ZONES, .scope = SCOPE_RANGE, .last_frame = 9);
    assert_figures(row_named(answer, "work")->figures, 406, 406, 4);
    answer = ASK(*state, .parts = PART_ZONES, .scope = SCOPE_SMOOTHED);
    assert_figures(row_named(answer, "work")->figures, 103, 103, 1);
}

static void assert_refused(struct program *program, uint32_t type, const struct schema *schema,
                           const void *value, const char *words)
{
    assert_false(try_send(program, type, schema, value));
    assert_holds(program->failure.text, words);
    program_disconnect(program);
    program_connect(program);
}

#define REFUSED(type, name, words, ...)                                                            \
    assert_refused(game, type, &name##_schema, &(struct name){__VA_ARGS__}, words)

static void bad_definitions_are_refused_with_their_cause(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    REFUSED(MESSAGE_ZONE, zone_definition, "zone 3 is defined out of order", .id = 3);
    REFUSED(MESSAGE_ZONE, zone_definition, "out of order", .id = 0);
    REFUSED(MESSAGE_ZONE, zone_definition, "past the limit", .id = MAX_ZONES + 1);
    REFUSED(MESSAGE_ZONE, zone_definition, "unknown kind", .id = 2, .kind = ZONE_OUTSIDE);
    REFUSED(MESSAGE_CHANNEL, channel_definition, "past the limit", .id = MAX_CHANNELS + 1);
    REFUSED(MESSAGE_CHANNEL, channel_definition, "absurd", .id = 1, .since_ns = UINT64_MAX);
    REFUSED(MESSAGE_COUNTER, counter_definition, "past the limit", .id = MAX_COUNTERS + 1);
#define NODE_REFUSED(words, id, parent, zone)                                                      \
    REFUSED(MESSAGE_NODES, node_definitions, words, id,                                            \
            ITEMS(struct node_definition, {parent, zone}))
    NODE_REFUSED("not an earlier node", 3, 3, 1);
    NODE_REFUSED("unknown zone 2", 3, 1, 2);
    NODE_REFUSED("unknown channel 2", 3, 0, 2);
    NODE_REFUSED("second root", 3, 0, 1);
    NODE_REFUSED("past the limit", MAX_NODES + 1, 1, 1);
    for (int depth = 2; depth <= MAX_NODE_DEPTH; depth++) {
        work = node_named(game, work, depth % 2 ? "work" : "rest");
    }
    NODE_REFUSED("deeper than the limit", work + 1, work, 1);
    FRAME(game, 9, RUN(work, 9, 1));
    const struct answer *answer = ASK(*state, .parts = PART_ZONES | PART_TREE);
    assert_figures(row_named(answer, "work")->figures, 0, 9, 0);
    assert_int_equal(answer->tree.count, MAX_NODE_DEPTH + 1);
}

static void bad_frames_are_refused_and_change_nothing(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    FRAME(game, 10, RUN(work, 5, 1));
#define FRAME_REFUSED(words, ...)                                                                  \
    REFUSED(MESSAGE_FRAME, frame, words, .sequence = 2, .number = 1, __VA_ARGS__)
#define SAMPLES(...) .measures.samples = ITEMS(struct sample, {work, 1, 1, 1}, {__VA_ARGS__})
    FRAME_REFUSED("unknown node 3", SAMPLES(1, 0, 0, 0));
    FRAME_REFUSED("unknown node", SAMPLES(INT64_MIN, 0, 0, 0));
    FRAME_REFUSED("absurd self time", SAMPLES(0, MAX_TIME_NS + 1, 0, 0));
    FRAME_REFUSED("absurd number of calls", SAMPLES(0, 0, UINT64_MAX, 0));
    FRAME_REFUSED("absurd length", .length_ns = UINT64_MAX);
    FRAME_REFUSED("unknown series 2", .series = 2);
    FRAME_REFUSED("unknown node 9", .measures.recursions = ITEMS(struct recursion, {9, 1, 1}));
    FRAME_REFUSED("unknown counter",
                  .measures.counters = ITEMS(struct counter_sample, {1, 0, 0, 0}));
    FRAME_REFUSED("unknown channel", .messages = ITEMS(struct remark, {2, 0, "", 0}));
    REFUSED(MESSAGE_FRAME, frame, "absurd frame number", .sequence = 2, .number = UINT64_MAX);
    REFUSED(MESSAGE_FRAME, frame, "comes after", .sequence = 2, SAMPLES(0, 0, 0, 0));
    REFUSED(MESSAGE_FRAME, frame, "sequence number 0", .number = 1);
    REFUSED(MESSAGE_SNAPSHOT, snapshot, "unknown node", .sequence = 9, SAMPLES(7, 0, 0, 0));
    REFUSED(MESSAGE_TIMELINE, timeline, "unknown zone",
            .spans = ITEMS(struct span, {1, 2, 0, 0, 0}));
    REFUSED(MESSAGE_HEARTBEAT, heartbeat, "unknown node",
            .open_zones = ITEMS(struct open_zone, {3, 0}));
    struct frame part = {.flags = STREAM_MORE, .sequence = 7, .number = 1};
    send_frame(game, part, RUNS(RUN(work, 1, 1)));
    FRAME_REFUSED("continued by another", .flags = 0);
    send_frame(game, part, RUNS(RUN(work, 1, 1)));
    REFUSED(MESSAGE_SNAPSHOT, snapshot, "before the last part", .sequence = 9);

    send_message(game, MESSAGE_SNAPSHOT, &snapshot_schema,
                 &(struct snapshot){.flags = STREAM_MORE, .sequence = 8});
    REFUSED(MESSAGE_SNAPSHOT, snapshot, "continued by another", .sequence = 9);

    send_message(game, 99, &goodbye_schema, &(struct goodbye){0});
    assert_false(feed_message(game->feed, (struct bytes){"GET /", 5}, &game->receipt, NULL));
    assert_exactly(total_calls(state), 1);
}

static void the_largest_times_never_wrap_around(void **state)
{
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    for (int i = 0; i < 9; i++) {
        game->now_ns = MAX_TIME_NS;
        struct run huge = {work, MAX_TIME_NS, MAX_TIME_NS, MAX_TIME_NS};
        FRAME(game, MAX_TIME_NS, huge, huge, huge, huge);
    }
    for (uint32_t scope = SCOPE_RUN; scope <= SCOPE_RANGE; scope++) {
        const struct answer *answer =
            ASK(*state, .parts = PART_RECORDING - 1, .scope = scope, .last_frame = UINT64_MAX);
        assert_figures(row_named(answer, "work")->figures, MAX_TIME_NS, MAX_TIME_NS, MAX_TIME_NS);
        assert_exactly(answer->summary.duration_ns, MAX_TIME_NS);
    }
}

struct heard {
    struct figures work;
    uint64_t frames, slots;
    double counter;
};

static void hear_zone(void *context, void **slot, const char *process, const struct zone_info *zone,
                      const struct figures *added)
{
    struct heard *heard = context;
    assert_string_equal(process, "game");
    heard->slots += !*slot;
    *slot = heard;
    if (strcmp(zone->name, "work") == 0) {
        heard->work.self_ns += added->self_ns;
        heard->work.hier_ns += added->hier_ns;
        heard->work.calls += added->calls;
    }
}

static void hear_frame(void *context, void **slot, const char *process, uint64_t length_ns)
{
    (void)slot, (void)process;
    ((struct heard *)context)->frames += length_ns;
}

static void hear_counter(void *context, void **slot, const char *process, const char *name,
                         double last, uint32_t unit)
{
    (void)unit;
    (void)slot, (void)process, (void)name;
    ((struct heard *)context)->counter = last;
}

static void the_observer_hears_each_addition_once(void **state)
{
    struct rig *rig = *state;
    struct heard heard = {0};
    model_set_observer(rig->model,
                       (struct observer){hear_zone, hear_frame, hear_counter, &heard, NULL});
    struct program *game = program_start(rig, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    uint32_t inner = node_named(game, work, "inner");
    send_message(game, MESSAGE_COUNTER, &counter_definition_schema,
                 &(struct counter_definition){1, "entities"});
    FRAME(game, 10, RUN(work, 5, 1), RUN(inner, 2, 1));
    send_snapshot(game, 2, (struct series_total){0, 2, 0, 20},
                  RUNS(RUN(work, 10, 2), RUN(inner, 4, 2)));
    FRAME(game, 10, RUN(work, 5, 1), RUN(inner, 2, 1));
    struct frame frame = next_frame(game, 30);
    frame.measures = (struct measures){.counters = ITEMS(struct counter_sample, {1, 8, 8, 8})};
    send_frame(game, frame, RUNS(RUN(work, 1, 1)));
    send_snapshot(game, 3, (struct series_total){0, 3, 0, 50}, RUNS(RUN(work, 3, 1)));
    assert_figures(heard.work, 11, 15, 3);
    assert_int_equal(heard.frames, 40);
    assert_int_equal(heard.slots, 2);
    assert_exactly(heard.counter, 8);
}

static void totals_that_move_to_a_caller_are_new_to_no_observer_and_no_reset(void **state)
{
    struct rig *rig = *state;
    struct heard heard = {0};
    model_set_observer(rig->model,
                       (struct observer){hear_zone, hear_frame, hear_counter, &heard, NULL});
    struct program *game = program_start(rig, "game", 1);
    struct zone_definition off = {.name = "f", .flags = ZONE_COMPILED};
    off.id = define_zone(game, off);
    uint32_t zone = define_zone(game, (struct zone_definition){.name = "work"});
    uint32_t outer = node_named(game, ROOT, "outer");
    uint32_t function = define_node(game, outer, off.id);
    uint32_t work = define_node(game, function, zone);
    FRAME(game, 100, RUN(outer, 1, 1), RUN(function, 20, 7), RUN(work, 50, 5));
    ASK(rig, .reset = true);
    FRAME(game, 100, RUN(outer, 1, 1), RUN(function, 2, 1), RUN(work, 5, 1));

    off.flags |= ZONE_SWITCHED_OFF;
    send_message(game, MESSAGE_ZONE, &zone_definition_schema, &off);
    uint32_t moved = define_node(game, outer, zone);
    send_snapshot(game, 2, (struct series_total){0, 2, 0, 200},
                  RUNS(RUN(outer, 24, 2), RUN(moved, 55, 6)));
    assert_figures(heard.work, 55, 55, 6);
    const struct answer *answer = ASK(rig, .parts = PART_ZONES);
    assert_figures(row_named(answer, "work")->figures, 5, 5, 1);
    assert_figures(row_named(answer, "outer")->figures, 3, 8, 1);
}

static void a_session_that_was_evicted_is_not_heard_twice(void **state)
{
    struct rig *rig = rig_with_memory(state, 4 * MIB);
    struct heard heard = {0};
    model_set_observer(rig->model,
                       (struct observer){hear_zone, hear_frame, hear_counter, &heard, NULL});
    for (uint64_t sent = 3; sent <= 9; sent += 3) {
        /* Each connection has a snapshot, its whole backlog, and then one new frame. */
        struct program *game = program_start(rig, "game", 1);
        uint32_t work = node_named(game, ROOT, "work");
        send_snapshot(game, sent - 1, (struct series_total){0, sent - 1, 0, 10 * (sent - 1)},
                      RUNS(RUN(work, 5 * (sent - 1), sent - 1)));
        for (uint64_t i = 0; i < sent; i++) {
            FRAME(game, 10, RUN(work, 5, 1));
        }
        assert_figures(heard.work, 5 * sent, 5 * sent, sent);
        assert_int_equal(heard.frames, 10 * (sent - 1));
        program_disconnect(game);
        assert_false(model_reserve(rig->model, 4 * MIB));
        assert_int_equal(model_health(rig->model).evicted_sessions, sent / 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(automatic_frames_count_until_the_first_mark),
        RIG_TEST(a_discarded_frame_is_no_gap_and_no_decay),
        RIG_TEST(a_snapshot_replaces_the_totals_and_its_backlog_fills_the_history),
        RIG_TEST(parts_count_only_when_the_last_has_come),
        RIG_TEST(late_samples_join_the_frame_that_issued_them),
        RIG_TEST(bad_definitions_are_refused_with_their_cause),
        RIG_TEST(bad_frames_are_refused_and_change_nothing),
        RIG_TEST(the_largest_times_never_wrap_around),
        RIG_TEST(the_observer_hears_each_addition_once),
        RIG_TEST(totals_that_move_to_a_caller_are_new_to_no_observer_and_no_reset),
        RIG_TEST(a_session_that_was_evicted_is_not_heard_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
