/* A saved, rotated or archived session gives the same answers as the live one. */
#include "tests/unit/model/rig.h"

enum { ZONES = 30, GPU_ROOT = ROOT + ZONES + 1, AUDIO_ROOT = GPU_ROOT + 2, WORST = 703 };

static const uint32_t STATISTICS =
    PART_ZONES | PART_PERCENTILES | PART_DETAIL | PART_CALL_GRAPH | PART_TREE | PART_MESSAGES;

static struct program *start_game(struct rig *rig)
{
    struct program *game = program_start(rig, "game", 1);
    game->keeps_stream = true;
    assert_true(feed_write_head(game->feed, &game->stream));
    for (uint32_t i = 0; i < ZONES; i++) {
        char name[32];
        snprintf(name, sizeof name, "zone %u", i % 20);
        node_named(game, ROOT + i / 3, name);
    }
    node_named(game, define_channel(game, (struct channel_definition){.name = "GPU"}), "shade");
    node_named(game, define_channel(game, (struct channel_definition){.name = "audio"}), "mix");
    send_message(game, MESSAGE_COUNTER, &counter_definition_schema,
                 &(struct counter_definition){1, "entities"});
    return game;
}

/* Every 700th frame is a hitch with a timeline and a message; each is milder than the last. */
static void play_frame(struct program *game)
{
    uint64_t number = game->number;
    bool hitch = number % 700 == 3 && number > 3;
    struct run runs[ZONES];
    for (uint32_t i = 0; i < ZONES; i++) {
        runs[i] = (struct run){ROOT + 1 + i, 1000 + (number * 7919 + i * 104729) % 90000, 1, 900};
    }
    struct frame frame = next_frame(game, hitch ? 90 * MS - number : 16 * MS + runs[0].self_ns);
    struct counter_sample entities = {1, (double)number, 0, (double)number};
    struct remark message = {1, 5, "hitch", 0};
    struct recursion recursion = {ROOT + 1, 1, 2};
    frame.measures = (struct measures){.recursions = {&recursion, 1}, .counters = {&entities, 1}};
    frame.messages.items = &message;
    frame.messages.count = hitch;
    send_frame(game, frame, runs, ZONES - number % 3);
    if (hitch) {
        struct timeline timeline = {.number = number,
                                    .spans = ITEMS(struct span, {1, 1, 0, 0, number})};
        send_message(game, MESSAGE_TIMELINE, &timeline_schema, &timeline);
    }
    if (number >= 2) {
        frame = (struct frame){FRAME_LATE, ++game->sequence, .number = number - 2};
        send_frame(game, frame, RUNS(RUN(GPU_ROOT + 1, 500 + number % 17, 1)));
    }
    if (number % 10 == 0) {
        frame = (struct frame){0, ++game->sequence, 3, number / 10, game->now_ns, .length_ns = MS};
        send_frame(game, frame, RUNS(RUN(AUDIO_ROOT + 1, 77 + number % 7, 1)));
    }
}

static void play(struct program *game, int frames)
{
    while (frames--) {
        play_frame(game);
    }
}

static void say_goodbye(struct program *game)
{
    send_message(game, MESSAGE_GOODBYE, &goodbye_schema, &(struct goodbye){game->now_ns});
}

static void assert_same_statistics(struct rig *one, struct rig *other)
{
    struct query query = {.parts = STATISTICS, .zone_name = "zone 0"};
    assert_same_answer(one, other, query);
    query.scope = SCOPE_SMOOTHED;
    for (query.smoothing = 0; query.smoothing < 3; query.smoothing++) {
        assert_same_answer(one, other, query);
    }
}

static void assert_worst_frame_is_whole(struct rig *rig)
{
    const struct answer *answer =
        ASK(rig, .parts = PART_TIMELINES | PART_ZONES, .scope = SCOPE_FRAME, .seek = SEEK_WORST);
    assert_int_equal(answer->summary.frame.number, WORST);
    assert_int_equal(answer->summary.frame.marks, MARK_HITCH | MARK_TIMELINE | MARK_MESSAGE);
    assert_int_equal(answer->timelines.items[0].spans.items[0].length_ns, WORST);
    assert_exactly(row_named(answer, "shade")->figures.self_ns, 500 + (WORST + 2) % 17);
    ASK(rig, .scope = SCOPE_FRAME, .frame = WORST - 1);
    ASK(rig, .scope = SCOPE_FRAME, .frame = WORST + 1);
}

static void a_saved_session_has_the_figures_of_frames_that_aged_out(void **state)
{
    struct rig *live = rig_with_memory(state, 3 * MIB);
    struct program *game = start_game(live);
    play(game, 5000);
    say_goodbye(game);
    assert_true(ASK(live, .parts = STATISTICS)->summary.first_kept_frame > WORST + 2);
    ASK_FAILS(live, ANSWER_NOT_FOUND, "aged out", .scope = SCOPE_FRAME, .frame = WORST + 2);
    assert_worst_frame_is_whole(live);

    struct buffer saved = {0};
    rig_save(live, "", &saved, NULL, NULL);
    assert_null(memmem(saved.data, saved.size, "a secret", 8));
    struct rig loaded;
    rig_open(&loaded, 64 * MIB);
    for (int times = 0; times < 2; times++) {
        rig_load(&loaded, buffer_bytes(&saved));
        assert_same_statistics(live, &loaded);
        assert_worst_frame_is_whole(&loaded);
    }
    assert_same_answer(live, &loaded,
                       (struct query){.parts = PART_GRAPH | PART_COUNTERS, .axis = {50, 4, 0}});
    rig_close(&loaded);
    buffer_release(&saved);
}

static void saving_a_live_session_gives_one_instant(void **state)
{
    struct rig still;
    rig_open(&still, 64 * MIB);
    struct program *stopped = start_game(&still);
    play(stopped, 8000);
    program_disconnect(stopped);

    struct program *game = start_game(*state);
    play(game, 8000);
    struct buffer saved = {0};
    assert_true(rig_save(*state, "all", &saved, play_frame, game) > 2);
    struct rig loaded;
    rig_open(&loaded, 64 * MIB);
    rig_load(&loaded, buffer_bytes(&saved));
    assert_same_statistics(&still, &loaded);
    assert_same_answer(&still, &loaded,
                       (struct query){.parts = STATISTICS, .selection.channel = "audio"});
    assert_same_answer(
        &still, &loaded,
        (struct query){.parts = STATISTICS, .scope = SCOPE_RANGE, .last_frame = 9000});
    rig_close(&loaded);
    rig_close(&still);
    buffer_release(&saved);
}

static void rotated_pieces_stand_alone_and_merge_once(void **state)
{
    struct program *game = start_game(*state);
    play(game, 2102);
    struct buffer first = game->stream;
    game->stream = (struct buffer){0};
    assert_true(feed_write_head(game->feed, &game->stream));
    play(game, 50);
    say_goodbye(game);

    struct rig loaded;
    rig_open(&loaded, 64 * MIB);
    rig_load(&loaded, buffer_bytes(&first));
    rig_load(&loaded, buffer_bytes(&game->stream));
    rig_load(&loaded, buffer_bytes(&first));
    assert_same_statistics(*state, &loaded);
    rig_close(&loaded);

    rig_open(&loaded, 64 * MIB);
    rig_load(&loaded, buffer_bytes(&game->stream));
    assert_worst_frame_is_whole(&loaded);
    const struct answer *alone = ASK(&loaded, .parts = STATISTICS);
    const struct answer *live = ASK(*state, .parts = STATISTICS);
    assert_int_equal(alone->summary.first_kept_frame, 2102);
    assert_int_equal(alone->summary.hitches, 3);
    assert_int_equal(alone->summary.lost_frames, 0);
    assert_memory_equal(&alone->summary.frame_ns, &live->summary.frame_ns,
                        sizeof live->summary.frame_ns);
    const struct zone_row *row = row_named(live, "zone 4");
    assert_exactly(row_named(alone, "zone 4")->figures.hier_ns, row->figures.hier_ns);
    assert_exactly(row_named(alone, "zone 4")->per_frame_ns.p95, row->per_frame_ns.p95);
    assert_exactly(row_named(alone, "zone 4")->heat, row->heat);
    rig_close(&loaded);
    buffer_release(&first);
}

enum { ARCHIVED_FRAMES = 20000, INDEX_STEP = 16 };

struct shelf {
    const struct buffer *stream;
    size_t offsets[ARCHIVED_FRAMES / INDEX_STEP];
    size_t visits;
};

static void replay(void *context, uint64_t session, uint32_t series, uint64_t from_number,
                   bool (*visit)(void *visitor, struct bytes message), void *visitor)
{
    struct shelf *shelf = context;
    assert_int_equal(session, 1);
    size_t offset = shelf->offsets[series ? 0 : from_number / INDEX_STEP];
    struct bytes rest = {shelf->stream->data + offset, shelf->stream->size - offset};
    struct bytes message;
    while (wire_take_message(&rest, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY &&
           visit(visitor, message)) {
        shelf->visits++;
    }
}

static void assert_same_frames(struct rig *whole, struct rig *small)
{
    struct query query = {.parts = PART_FRAMES | PART_TIMELINES | PART_COUNTERS,
                          .scope = SCOPE_FRAME};
    const int64_t steps[] = {1, -1, 1500, -1500};
    for (query.seek = SEEK_EXACT; query.seek <= SEEK_TIMELINE; query.seek++) {
        for (size_t i = 0; i < 4; i++) {
            query.frame = 1234 + 2000 * i;
            query.step = steps[i];
            const struct answer *expected = ask(whole, query, ANSWER_OK);
            const struct answer *answer = ask(small, query, ANSWER_OK);
            assert_int_equal(answer->summary.frame.number, expected->summary.frame.number);
            assert_int_equal(answer->summary.frame.marks, expected->summary.frame.marks);
            assert_int_equal(answer->timelines.count, expected->timelines.count);
            assert_exactly(answer->counters.items[0].last, expected->counters.items[0].last);
            const struct frame_row *row = expected->frames.items;
            assert_int_equal(answer->frames.items[0].cells.count, row->cells.count);
            assert_memory_equal(answer->frames.items[0].cells.items, row->cells.items,
                                row->cells.count * sizeof *row->cells.items);
        }
    }
}

static void every_archived_frame_is_reachable_in_flat_memory(void **state)
{
    static struct shelf shelf;
    struct rig small;
    rig_open(&small, 3 * MIB);
    struct program *game = start_game(*state);
    for (int i = 0; i < ARCHIVED_FRAMES / INDEX_STEP; i++) {
        shelf.offsets[i] = game->stream.size;
        play(game, INDEX_STEP);
    }
    say_goodbye(game);
    shelf.stream = &game->stream;
    model_set_archive(small.model, (struct archive){replay, &shelf});
    rig_load(&small, buffer_bytes(&game->stream));

    assert_same_statistics(*state, &small);
    assert_same_frames(*state, &small);
    struct query graph = {.parts = PART_GRAPH | PART_ZONES | PART_ROW_HISTORY | PART_COUNTERS,
                          .zone_name = "shade",
                          .axis = {40, 1, 2120}};
    assert_same_answer(*state, &small, graph);
    graph.axis = (struct axis){20, 1024, 0};
    shelf.visits = 0;
    assert_same_answer(*state, &small, graph);
    assert_in_range(shelf.visits, 0, ARCHIVED_FRAMES / 2);
    assert_same_answer(
        *state, &small,
        (struct query){.parts = PART_TREE, .scope = SCOPE_RANGE, .frame = 5, .last_frame = 19990});
    assert_same_answer(*state, &small, (struct query){.parts = PART_TIMELINES});

    uint64_t next = 0;
    uint64_t cursor = 0;
    do {
        const struct answer *page = ASK(&small, .parts = PART_FRAMES, .cursor = cursor);
        for (size_t i = 0; i < page->frames.count; i++) {
            assert_int_equal(page->frames.items[i].frame.number, next++);
        }
        cursor = page->next_cursor;
        assert_true(model_health(small.model).used_bytes <= 3 * MIB);
    } while (cursor);
    assert_int_equal(next, ARCHIVED_FRAMES);
    rig_close(&small);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_saved_session_has_the_figures_of_frames_that_aged_out),
        RIG_TEST(saving_a_live_session_gives_one_instant),
        RIG_TEST(rotated_pieces_stand_alone_and_merge_once),
        RIG_TEST(every_archived_frame_is_reachable_in_flat_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
