/* Single frames: seeks, hitches and their causes, the graph, timelines, counters and messages. */
#include "tests/unit/model/rig.h"

static void send_timeline(struct program *game)
{
    struct timeline timeline = {.flags = STREAM_MORE | TIMELINE_CUT,
                                .number = game->number - 1,
                                .spans = ITEMS(struct span, {2, 1, 0, 0, 50}, {1, 2, 1, 10, 5},
                                               {1, 2, 1, 0, 5}, {1, 1, 0, 0, 900}),
                                .notes = ITEMS(struct remark, {2, 3, "rock.png", 0})};
    send_message(game, MESSAGE_TIMELINE, &timeline_schema, &timeline);
    timeline = (struct timeline){.number = timeline.number,
                                 .spans = ITEMS(struct span, {1, 2, 1, 500, 100})};
    send_message(game, MESSAGE_TIMELINE, &timeline_schema, &timeline);
}

/* 100 frames of 16 ms. In frame 20 a rare zone runs, in 50 the wait is long, in 80 the work. */
static int set_up(void **state)
{
    rig_set_up(state);
    struct program *game = program_start(*state, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    uint32_t wait = define_node(
        game, ROOT,
        define_zone(game, (struct zone_definition){.name = "wait", .flags = ZONE_WAIT}));
    uint32_t load = node_named(
        game, define_channel(game, (struct channel_definition){.name = "loader"}), "load");
    send_message(game, MESSAGE_COUNTER, &counter_definition_schema,
                 &(struct counter_definition){1, "entities"});
    for (uint64_t i = 0; i < 100; i++) {
        uint64_t work_ns = (i == 0 ? 500 : i == 80 ? 30 : 10) * MS + (i == 50 ? 1000 : 0);
        uint64_t wait_ns = (i == 20 ? 37 : i == 50 ? 46 : 6) * MS;
        struct frame frame = next_frame(game, work_ns + wait_ns);
        struct counter_sample entities = {1, (double)i, (double)i - 1, (double)i + 1};
        struct remark message = {1, 7, i == 20 ? "loading" : "done", 0};
        frame.measures.counters.items = &entities;
        frame.measures.counters.count = i % 30 == 5;
        frame.messages.items = &message;
        frame.messages.count = i == 20 || i == 21;
        struct run runs[] = {RUN(work, work_ns, 1), RUN(wait, wait_ns, 1), RUN(load, 30 * MS, 1)};
        send_frame(game, frame, runs, i == 20 ? 3 : 2);
        if (i == 20 || i == 60) {
            send_timeline(game);
        }
    }
    return 0;
}

static uint64_t seek(void **state, uint32_t how, uint64_t from, int64_t step)
{
    return ASK(*state, .scope = SCOPE_FRAME, .seek = how, .frame = from, .step = step)
        ->summary.frame.number;
}

static void seeks_find_their_frame_and_stay_put_at_the_ends(void **state)
{
    assert_int_equal(seek(state, SEEK_EXACT, 0, 0), 0);
    assert_int_equal(seek(state, SEEK_LATEST, 0, 0), 99);
    assert_int_equal(seek(state, SEEK_STEP, 10, -3), 7);
    assert_int_equal(seek(state, SEEK_STEP, 10, INT64_MIN), 0);
    assert_int_equal(seek(state, SEEK_STEP, 10, INT64_MAX), 99);
    assert_int_equal(seek(state, SEEK_STEP, UINT64_MAX, 0), 99);
    assert_int_equal(seek(state, SEEK_WORST, 0, 0), 50);
    assert_int_equal(seek(state, SEEK_WORST, 0, 2), 80);
    assert_int_equal(seek(state, SEEK_HITCH, 0, 1), 20);
    assert_int_equal(seek(state, SEEK_HITCH, 80, -1), 50);
    assert_int_equal(seek(state, SEEK_HITCH, 20, -1), 20);
    assert_int_equal(seek(state, SEEK_TIMELINE, 20, 1), 60);
    assert_int_equal(seek(state, SEEK_TIMELINE, 70, 1), 70);
    assert_int_equal(ASK(*state, .parts = 0)->summary.hitches, 3);
    ASK_FAILS(*state, ANSWER_NOT_FOUND, "the last is frame 99", .scope = SCOPE_FRAME, .frame = 100);
}

static void assert_culprit(void **state, uint64_t frame, const char *name, uint64_t excess_ns)
{
    const struct answer *answer =
        ASK(*state, .parts = PART_ZONES, .scope = SCOPE_FRAME, .frame = frame);
    assert_int_equal(answer->summary.culprit, row_named(answer, name)->zone.key);
    assert_exactly(row_named(answer, name)->over_median.self_ns, excess_ns);
}

static void waiting_is_blamed_only_when_no_work_explains_the_hitch(void **state)
{
    assert_culprit(state, 20, "load", 30 * MS);
    assert_culprit(state, 50, "wait", 40 * MS);
    assert_culprit(state, 80, "work", 20 * MS);
    assert_int_equal(ASK(*state, .scope = SCOPE_FRAME, .frame = 7)->summary.culprit, 0);
}

static void a_range_adds_up_its_frames(void **state)
{
    const struct answer *answer = ASK(*state, .parts = PART_ZONES | PART_FRAMES,
                                      .scope = SCOPE_RANGE, .frame = 22, .last_frame = 19);
    assert_figures(row_named(answer, "wait")->figures, 55 * MS, 55 * MS, 4);
    assert_int_equal(answer->summary.scope_frames, 4);
    assert_exactly(answer->summary.scope_ns, 95 * MS);
    assert_int_equal(answer->frames.count, 4);
    const struct frame_row *hitch = &answer->frames.items[1];
    assert_int_equal(hitch->cells.count, 3);
    assert_string_equal(answer->frame_zones.items[hitch->cells.items[1].zone].name, "load");
    const uint64_t ends[][2] = {{19, 21}, {19, 23}, {10, 30}, {11, 30}, {90, 95}};
    for (size_t i = 0; i < 5; i++) {
        ASK(*state, .parts = PART_ZONES, .scope = SCOPE_RANGE, .frame = ends[i][0],
            .last_frame = ends[i][1]);
        assert_exactly(row_named(answer, "work")->figures.calls, ends[i][1] - ends[i][0] + 1);
    }
    ASK_FAILS(*state, ANSWER_NOT_FOUND, "no frame 200", .scope = SCOPE_RANGE, .frame = 200,
              .last_frame = 300);
}

static void a_column_shows_its_worst_frame_and_all_marks(void **state)
{
    const struct answer *answer =
        ASK(*state, .parts = PART_GRAPH | PART_ZONES | PART_ROW_HISTORY | PART_COUNTERS,
            .axis = {5, 32, 0}, .row_columns = 2, .zone_name = "wait");
    const struct column *columns = answer->columns.items;
    assert_int_equal(columns[0].frame.marks, MARK_EMPTY);
    assert_int_equal(columns[1].frame.marks,
                     MARK_STARTUP | MARK_HITCH | MARK_TIMELINE | MARK_MESSAGE);
    assert_int_equal(columns[2].frame.number, 50);
    assert_int_equal(columns[2].frame.start_unix_ns, STARTED_NS + (50 * 16 + 490 + 31) * MS);
    assert_exactly(columns[2].zone_value, 46 * MS);
    assert_exactly(columns[3].zone_value, 6 * MS);
    assert_int_equal(row_named(answer, "work")->history.count, 2);
    assert_exactly(row_named(answer, "work")->history.items[0], 30 * MS);

    const struct counter_row *counter = &answer->counters.items[0];
    assert_true(counter->last == 95 && counter->min == 4 && counter->max == 96);
    assert_memory_equal(counter->history.items, ((double[]){0, 0, 35, 65, 95}), 5 * sizeof(double));
    ASK(*state, .parts = PART_COUNTERS | PART_GRAPH, .scope = SCOPE_FRAME, .frame = 34,
        .axis = {2, 0, 21});
    assert_exactly(answer->counters.items[0].last, 5);
    assert_int_equal(answer->columns.items[1].frame.number, 20);
}

static void messages_come_newest_first(void **state)
{
    const struct answer *answer = ASK(*state, .parts = PART_MESSAGES, .offset = 1);
    assert_true(answer->message_window.total == 2 && answer->messages.count == 1);
    const struct message_row *row = &answer->messages.items[0];
    assert_string_equal(row->text, "loading");
    assert_string_equal(row->channel, "main");
    assert_true(row->frame == 20 && row->unix_ns == STARTED_NS + (20 * 16 + 490) * MS + 7);
}

static void a_timeline_is_sorted_windowed_and_thinned(void **state)
{
    const struct answer *answer = ASK(*state, .parts = PART_TIMELINES);
    assert_int_equal(answer->timelines.count, 2);
    const struct timeline_row *row = answer->timelines.items;
    const struct span sorted[] = {{0, 0, 0, 0, 900},
                                  {0, 1, 1, 0, 5},
                                  {0, 1, 1, 10, 5},
                                  {0, 1, 1, 500, 100},
                                  {1, 0, 0, 0, 50}};
    assert_int_equal(row->spans.count, 5);
    assert_memory_equal(row->spans.items, sorted, sizeof sorted);
    assert_int_equal(row->flags, TIMELINE_CUT);
    assert_string_equal(answer->frame_zones.items[1].name, "wait");
    assert_string_equal(row->lanes.items[row->notes.items[0].channel].name, "loader");
    assert_string_equal(row->messages.items[0].text, "loading");

    row = ASK(*state, .parts = PART_TIMELINES, .scope = SCOPE_FRAME, .frame = 60,
              .selection.channel = "main", .window_length_ns = 400, .resolution_ns = 20)
              ->timelines.items;
    assert_true(row->lanes.count == 1 && row->notes.count == 0 && row->spans.count == 2);
    assert_int_equal(row->spans.items[1].length_ns, 15);
    ASK(*state, .parts = PART_TIMELINES, .scope = SCOPE_FRAME, .frame = 59);
    assert_int_equal(answer->timelines.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeks_find_their_frame_and_stay_put_at_the_ends),
        cmocka_unit_test(waiting_is_blamed_only_when_no_work_explains_the_hitch),
        cmocka_unit_test(a_range_adds_up_its_frames),
        cmocka_unit_test(a_column_shows_its_worst_frame_and_all_marks),
        cmocka_unit_test(messages_come_newest_first),
        cmocka_unit_test(a_timeline_is_sorted_windowed_and_thinned),
    };
    return cmocka_run_group_tests(tests, set_up, rig_tear_down);
}
