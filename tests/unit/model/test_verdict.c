/* The verdict on a frame, and the usual that it is measured against. */
#include "tests/unit/model/rig.h"

enum { HITCH = 100, MAIN = 2, WORKER = 3, MAIN_ROOT = 2, WORKER_ROOT = 3 };

/* What one node did in a frame, in ms. */
struct work {
    uint32_t node;
    double self, calls, blocked, preempted, faults;
};

#define WORKS(...) (struct work[]){__VA_ARGS__}, COUNT_OF(struct work, __VA_ARGS__)
#define PLAY(frames, ms, ...) play(frames, ms, WORKS(__VA_ARGS__))
#define SPAN(channel, node, from, to)                                                              \
    {                                                                                              \
        channel, zone_of[node], 0, (uint64_t)((from)*MS), (uint64_t)(((to) - (from)) * MS)         \
    }
#define TIMELINE(...)                                                                              \
    send_message(                                                                                  \
        game, MESSAGE_TIMELINE, &timeline_schema,                                                  \
        &(struct timeline){.number = game->number - 1, .spans = ITEMS(struct span, __VA_ARGS__)})

static struct rig *rig;
static struct program *game;
static uint32_t draw, load, join, job, zone_of[64];

static uint32_t add_node(uint32_t parent, const char *name, uint32_t flags)
{
    uint32_t zone = define_zone(game, (struct zone_definition){.name = name, .flags = flags});
    uint32_t node = define_node(game, parent, zone);
    zone_of[node] = zone;
    return node;
}

/* The thread that marks the frames is not the first. */
static void start(void **state, size_t memory_bytes)
{
    rig = rig_with_memory(state, memory_bytes);
    game = program_start(rig, "game", 1);
    define_channel(game, (struct channel_definition){.name = "game", .measured = ALL_MEASURES});
    define_channel(game, (struct channel_definition){.name = "worker", .measured = ALL_MEASURES});
    draw = add_node(MAIN_ROOT, "draw", 0);
    load = add_node(MAIN_ROOT, "load", 0);
    join = add_node(MAIN_ROOT, "join", ZONE_WAIT);
    job = add_node(WORKER_ROOT, "job", 0);
}

static void play(int frames, double ms, const struct work *works, size_t count)
{
    while (frames--) {
        struct sample samples[16];
        struct further_value further[48];
        struct frame frame = next_frame(game, (uint64_t)(ms * MS));
        frame.channel = MAIN;
        frame.measures = (struct measures){.samples = {samples, count}, .further.items = further};
        for (size_t i = 0; i < count; i++) {
            const struct work *work = &works[i];
            samples[i] = (struct sample){(int64_t)work->node - (i ? works[i - 1].node : 0),
                                         (uint64_t)(work->self * MS), (uint64_t)work->calls, 0};
            uint64_t values[MEASURE_COUNT] = {[MEASURE_BLOCKED] = (uint64_t)(work->blocked * MS),
                                              [MEASURE_PREEMPTED] =
                                                  (uint64_t)(work->preempted * MS),
                                              [MEASURE_FAULTS] = (uint64_t)work->faults};
            measures_add_further(&frame.measures, work->node, values);
        }
        send_message(game, MESSAGE_FRAME, &frame_schema, &frame);
    }
}

#define W(...)                                                                                     \
    {                                                                                              \
        .node = __VA_ARGS__                                                                        \
    }

static void play_usual(int frames)
{
    PLAY(frames, 10, W(draw, .self = 4, .calls = 1), W(load, .self = 2, .calls = 20),
         W(join, .self = 4, .calls = 1, .blocked = 4), W(job, .self = 4, .calls = 1),
         W(WORKER_ROOT, .self = 6, .blocked = 6));
}

static const struct verdict *assert_verdict(const char *zone, const char *channel,
                                            enum reason reason, const char *ending)
{
    const struct verdict *verdict =
        &ASK(rig, .scope = SCOPE_FRAME, .frame = game->number - 1)->summary.verdict;
    assert_non_null(strstr(verdict->sentence, "usual. "));
    assert_string_equal(strstr(verdict->sentence, "usual. ") + strlen("usual. "), ending);
    assert_string_equal(verdict->zone, zone);
    assert_string_equal(verdict->channel, channel);
    assert_int_equal(verdict->reason, reason);
    return verdict;
}

static void play_slow_load(struct work slow)
{
    play_usual(20);
    PLAY(1, 38, W(draw, .self = 4, .calls = 1), slow, W(join, .self = 4, .calls = 1, .blocked = 4));
}

static void the_reason_is_the_largest_part_of_the_excess(void **state)
{
    start(state, 64 * MIB);
    play_slow_load((struct work)W(load, .self = 30, .calls = 21, .faults = 100, .blocked = 1));
    assert_holds(assert_verdict(
                     "load", "game", REASON_COMPUTING,
                     "load on game computed for 26.6 ms longer, with 100 page faults instead of 0.")
                     ->sentence,
                 "Frame 20 took 38.0 ms, 28.0 more than usual.");
    play_slow_load((struct work)W(load, .self = 30, .calls = 300));
    assert_verdict("load", "game", REASON_MORE_CALLS,
                   "load on game took 28.0 ms longer, with 300 calls instead of 20.");
    play_slow_load((struct work)W(load, .self = 30, .calls = 20, .blocked = 27));
    assert_verdict("load", "game", REASON_BLOCKED, "load on game was blocked for 27.0 ms.");
    play_slow_load((struct work)W(load, .self = 30, .calls = 20, .faults = 20000));
    assert_verdict("load", "game", REASON_FAULTS,
                   "load on game took 28.0 ms longer, with 20000 page faults.");
    play_slow_load((struct work)W(load, .self = 30, .calls = 20, .preempted = 27));
    assert_verdict("load", "game", REASON_PREEMPTED,
                   "The machine was busy: game was preempted for 27.0 ms.");
}

static void a_busy_machine_does_not_hide_a_zone_that_is_at_fault_too(void **state)
{
    start(state, 64 * MIB);
    play_slow_load((struct work)W(load, .self = 30, .calls = 20, .preempted = 17));
    assert_verdict("load", "game", REASON_PREEMPTED,
                   "The machine was busy: game was preempted for 17.0 ms. "
                   "load on game computed for 11.0 ms longer.");
}

static bool is_shown_as_waiting(const char *name)
{
    return row_named(ASK(rig, .scope = SCOPE_RUN, .parts = PART_ZONES), name)->zone.flags &
           ZONE_WAIT;
}

static void functions_need_no_mark_to_be_waits(void **state)
{
    start(state, 64 * MIB);
    uint32_t idle = add_node(WORKER_ROOT, "next_job", ZONE_COMPILED);
    uint32_t await = add_node(MAIN_ROOT, "await_jobs", ZONE_COMPILED);
    PLAY(20, 10, W(draw, .self = 8, .calls = 1), W(job, .self = 2, .calls = 1),
         W(idle, .self = 8, .calls = 1, .blocked = 8),
         W(await, .self = 2, .calls = 1, .blocked = 2));
    PLAY(1, 40, W(draw, .self = 8, .calls = 1), W(job, .self = 32, .calls = 1),
         W(idle, .self = 8, .calls = 1, .blocked = 8),
         W(await, .self = 32, .calls = 1, .blocked = 32));
    TIMELINE(SPAN(MAIN, draw, 0, 8), SPAN(MAIN, await, 8, 40), SPAN(WORKER, job, 7.9, 39.9));
    assert_verdict("job", "worker", REASON_COMPUTING,
                   "job on worker computed for 30.0 ms longer, while game waited.");
    PLAY(1, 40, W(draw, .self = 8, .calls = 1), W(job, .self = 26, .calls = 1),
         W(idle, .self = 14, .calls = 1, .blocked = 14),
         W(await, .self = 32, .calls = 1, .blocked = 32));
    TIMELINE(SPAN(MAIN, draw, 0, 8), SPAN(MAIN, await, 8, 40), SPAN(WORKER, job, 8, 34));
    assert_verdict("await_jobs", "game", REASON_BLOCKED,
                   "await_jobs on game was blocked for 30.0 ms longer.");
    assert_true(is_shown_as_waiting("next_job"));
    assert_false(is_shown_as_waiting("await_jobs"));
    assert_false(is_shown_as_waiting("draw"));
}

static void a_function_that_mostly_sleeps_can_work_too(void **state)
{
    start(state, 64 * MIB);
    uint32_t loop = add_node(MAIN_ROOT, "loop", ZONE_COMPILED);
    PLAY(200, 10, W(job, .self = 1, .calls = 1), W(loop, .self = 10, .blocked = 10));
    PLAY(1, 40, W(job, .self = 31, .calls = 1), W(loop, .self = 40, .blocked = 10));
    assert_true(is_shown_as_waiting("loop"));
    assert_verdict("loop", "game", REASON_COMPUTING, "loop on game computed for 30.0 ms longer.");
    PLAY(1, 60, W(draw, .self = 42, .calls = 1, .preempted = 42),
         W(loop, .self = 18, .blocked = 18));
    assert_verdict("draw", "game", REASON_PREEMPTED,
                   "The machine was busy: game was preempted for 42.0 ms.");
}

static void the_usual_is_that_of_the_frames_just_before(void **state)
{
    start(state, 64 * MIB);
    PLAY(70, 1, W(draw, .self = 1, .calls = 1));
    PLAY(30, 16, W(draw, .self = 16, .calls = 1));
    PLAY(1, 27, W(draw, .self = 16, .calls = 1), W(load, .self = 11, .calls = 1));
    assert_exactly(
        assert_verdict("load", "game", REASON_COMPUTING, "load on game computed for 11.0 ms.")
            ->usual_ns,
        16 * MS);
    assert_string_equal(ASK(rig, .scope = SCOPE_FRAME, .frame = 99)->summary.verdict.sentence,
                        "Frame 99 took 16.0 ms, about as usual.");
}

static void a_function_that_has_just_come_on_is_not_blamed_for_that(void **state)
{
    start(state, 64 * MIB);
    PLAY(40, 20, W(draw, .self = 20, .calls = 1));
    uint32_t function = define_node(
        game, draw,
        define_zone(game, (struct zone_definition){
                              .name = "f", .flags = ZONE_COMPILED, .since_ns = 800 * MS}));
    PLAY(8, 20, W(draw, .calls = 1), W(function, .self = 20, .calls = 1));
    PLAY(1, 35, W(draw, .calls = 1), W(load, .self = 15, .calls = 1),
         W(function, .self = 20, .calls = 1));
    assert_verdict("load", "game", REASON_COMPUTING, "load on game computed for 15.0 ms.");
}

static void play_long_wait(double job_ms)
{
    play_usual(20);
    PLAY(1, 36, W(draw, .self = 4, .calls = 1), W(load, .self = 2, .calls = 20),
         W(join, .self = 30, .calls = 1, .blocked = 30), W(job, .self = job_ms, .calls = 1),
         W(WORKER_ROOT, .self = 36 - job_ms, .blocked = 36 - job_ms));
}

static void only_a_thread_that_was_waited_for_is_blamed(void **state)
{
    start(state, 64 * MIB);
    play_usual(20);
    PLAY(1, 20, W(draw, .self = 14, .calls = 1), W(load, .self = 2, .calls = 20),
         W(join, .self = 4, .calls = 1, .blocked = 4), W(job, .self = 20, .calls = 1));
    assert_verdict("draw", "game", REASON_COMPUTING, "draw on game computed for 10.0 ms longer.");

    play_long_wait(30);
    const char *awaited = "job on worker computed for 26.0 ms longer, while game waited.";
    assert_verdict("job", "worker", REASON_COMPUTING, awaited);
    TIMELINE(SPAN(MAIN, join, 2, 32), SPAN(WORKER, job, 2, 32));
    assert_verdict("job", "worker", REASON_COMPUTING, awaited);
    assert_holds(ASK(rig, .scope = SCOPE_FRAME, .seek = SEEK_LATEST, .selection.channel = "main")
                     ->summary.verdict.sentence,
                 awaited);

    const char *unexplained = "join on game was blocked for 26.0 ms longer.";
    play_long_wait(34);
    TIMELINE(SPAN(MAIN, join, 2, 32), SPAN(WORKER, job, 2, 36));
    assert_verdict("join", "game", REASON_BLOCKED, unexplained);
    play_long_wait(20);
    TIMELINE(SPAN(MAIN, join, 2, 32), SPAN(WORKER, job, 0, 20));
    assert_verdict("join", "game", REASON_BLOCKED, unexplained);
}

static void the_gpu_is_not_blamed_for_a_wait_that_its_zone_was_open_across(void **state)
{
    enum { GPU = WORKER + 1 };
    start(state, 64 * MIB);
    struct channel_definition gpu = {.name = "GPU", .flags = CHANNEL_CUSTOM | CHANNEL_LATE};
    uint32_t scene = add_node(define_channel(game, gpu), "scene", ZONE_GPU);
    for (int is_across = 0; is_across < 2; is_across++) {
        play_usual(20);
        PLAY(1, 36, W(draw, .self = 4, .calls = 1), W(load, .self = 2, .calls = 20),
             W(join, .self = 30, .calls = 1, .blocked = 30), W(scene, .self = 30, .calls = 1));
        TIMELINE(SPAN(MAIN, join, 2, 32), SPAN(GPU, scene, 1 + 2 * is_across, 31 + 2 * is_across));
        if (is_across) {
            assert_verdict("join", "game", REASON_BLOCKED,
                           "join on game was blocked for 26.0 ms longer.");
        } else {
            assert_verdict("scene", "GPU", REASON_UNKNOWN,
                           "scene on GPU took 30.0 ms, while game waited.");
        }
    }
}

static void a_wait_is_followed_though_it_polls_or_blocks_in_a_zone_of_its_own(void **state)
{
    start(state, 64 * MIB);
    const char *awaited = "job on worker computed for 26.0 ms longer, while game waited.";
    play_long_wait(30);
    TIMELINE(SPAN(MAIN, join, 2, 9), SPAN(MAIN, join, 9, 12), SPAN(MAIN, join, 12, 15),
             SPAN(MAIN, join, 15, 18), SPAN(MAIN, join, 18, 21), SPAN(MAIN, join, 21, 24),
             SPAN(MAIN, join, 24, 27), SPAN(MAIN, join, 27, 30), SPAN(MAIN, join, 30, 32),
             SPAN(WORKER, job, 2, 32));
    assert_verdict("job", "worker", REASON_COMPUTING, awaited);

    uint32_t sleep = add_node(join, "sleep", 0);
    play_usual(40);
    PLAY(1, 36, W(draw, .self = 4, .calls = 1), W(load, .self = 2, .calls = 20),
         W(join, .calls = 1), W(job, .self = 30, .calls = 1),
         W(sleep, .self = 30, .calls = 1, .blocked = 30));
    TIMELINE(SPAN(MAIN, sleep, 2, 32), SPAN(MAIN, join, 2, 32), SPAN(WORKER, job, 2, 32));
    assert_verdict("job", "worker", REASON_COMPUTING, awaited);
}

static void a_long_cpp_name_keeps_its_class_and_method(void **state)
{
    start(state, 64 * MIB);
    const char *name = "std::vector<std::pair<int, Body>, Allocator<std::pair<int, Body>>> "
                       "World<Shape>::collide(int)";
    uint32_t collide = add_node(MAIN_ROOT, name, 0);
    play_slow_load((struct work)W(collide, .self = 30, .calls = 1));
    assert_verdict(name, "game", REASON_COMPUTING, "World::collide on game computed for 30.0 ms.");
}

static void a_thread_that_fills_every_frame_is_not_what_was_waited_for(void **state)
{
    start(state, 64 * MIB);
    PLAY(20, 10, W(join, .self = 10, .calls = 1, .blocked = 10), W(job, .self = 10, .calls = 4));
    PLAY(1, 40, W(join, .self = 40, .calls = 1, .blocked = 40), W(job, .self = 40, .calls = 30));
    assert_verdict("join", "game", REASON_BLOCKED, "join on game was blocked for 30.0 ms longer.");
}

static void a_job_that_moves_between_threads_keeps_its_usual(void **state)
{
    start(state, 64 * MIB);
    uint32_t own_job = add_node(MAIN_ROOT, "job", 0);
    play_usual(20);
    PLAY(1, 38, W(draw, .self = 4, .calls = 1), W(load, .self = 2, .calls = 20),
         W(own_job, .self = 32, .calls = 8));
    assert_verdict("job", "game", REASON_MORE_CALLS,
                   "job on game took 28.0 ms longer, with 8 calls instead of 1.");
}

static void a_job_in_a_pool_is_held_against_its_usual_on_all_threads(void **state)
{
    start(state, 64 * MIB);
    uint32_t own_job = add_node(MAIN_ROOT, "job", 0);
    PLAY(8, 1, W(own_job, .self = 0.2, .calls = 2));
    for (int i = 0; i < 23; i++) {
        PLAY(1, 4, W(i % 2 ? own_job : job, .self = 4, .calls = 2));
    }
    PLAY(1, 24, W(own_job, .self = 24, .calls = 12));
    assert_verdict("job", "game", REASON_MORE_CALLS,
                   "job on game took 20.0 ms longer, with 12 calls instead of 2.");
}

static void a_fiber_is_part_of_the_thread_that_runs_it(void **state)
{
    start(state, 64 * MIB);
    uint32_t fiber = define_channel(game, (struct channel_definition){.name = "fiber",
                                                                      .flags = CHANNEL_CUSTOM,
                                                                      .measured = ALL_MEASURES});
    uint32_t script = add_node(fiber, "script", 0);
    PLAY(20, 2, W(MAIN_ROOT, .self = 2, .blocked = 2), W(script, .self = 2, .calls = 1));
    PLAY(1, 30, W(MAIN_ROOT, .self = 30, .blocked = 30), W(script, .self = 30, .calls = 1));
    assert_verdict("script", "fiber", REASON_COMPUTING,
                   "script on fiber computed for 28.0 ms longer.");
    PLAY(1, 30, W(MAIN_ROOT, .self = 30, .blocked = 30),
         W(script, .self = 30, .calls = 1, .preempted = 28));
    assert_verdict("script", "fiber", REASON_PREEMPTED,
                   "The machine was busy: fiber was preempted for 28.0 ms.");
    PLAY(1, 30, W(MAIN_ROOT, .self = 30, .blocked = 2), W(script, .self = 30, .calls = 1));
    assert_verdict("(outside)", "game", REASON_COMPUTING,
                   "Code in no zone on game computed for 28.0 ms longer.");
}

static void time_in_no_zone_is_placed_between_zones(void **state)
{
    start(state, 64 * MIB);
    play_usual(20);
    PLAY(1, 30, W(MAIN_ROOT, .self = 20), W(draw, .self = 4, .calls = 1),
         W(load, .self = 2, .calls = 20), W(join, .self = 4, .calls = 1, .blocked = 4));
    assert_verdict("(outside)", "game", REASON_COMPUTING,
                   "Code in no zone on game computed for 20.0 ms.");
    TIMELINE(SPAN(MAIN, draw, 26, 30), SPAN(MAIN, load, 0, 2), SPAN(MAIN, join, 2, 6));
    assert_verdict("(outside)", "game", REASON_COMPUTING,
                   "Code in no zone on game, between join and draw, computed for 20.0 ms.");
}

static void what_nothing_explains_a_third_of_is_spread(void **state)
{
    start(state, 64 * MIB);
    uint32_t sound = add_node(MAIN_ROOT, "sound", 0);
    play_usual(20);
    PLAY(1, 22, W(MAIN_ROOT, .self = 2), W(draw, .self = 7.5, .calls = 1),
         W(load, .self = 5.25, .calls = 20), W(join, .self = 4.25, .calls = 1, .blocked = 4),
         W(sound, .self = 3, .calls = 1));
    assert_verdict(
        "", "", REASON_UNKNOWN,
        "That is spread over many zones, led by draw +3.5 ms, load +3.3 ms, sound +3.0 ms.");
}

static void a_path_and_an_edge_have_their_own_usual(void **state)
{
    start(state, 64 * MIB);
    uint32_t from_draw = add_node(draw, "sort", 0);
    uint32_t from_load = add_node(load, "sort", 0);
    PLAY(9, 5, W(draw, .calls = 1), W(load, .calls = 1), W(from_draw, .self = 4, .calls = 1),
         W(from_load, .self = 1, .calls = 1));
    PLAY(1, 25, W(draw, .calls = 1), W(load, .calls = 1), W(from_draw, .self = 4, .calls = 1),
         W(from_load, .self = 21, .calls = 3));
    const struct answer *answer = ASK(rig, .parts = PART_ZONES | PART_TREE | PART_CALL_GRAPH,
                                      .scope = SCOPE_FRAME, .frame = 9, .zone_name = "sort");
    assert_figures(row_named(answer, "sort")->over_median, 20 * MS, 20 * MS, 2);
    assert_figures(answer->callers.items[0].over_median, 20 * MS, 20 * MS, 2);
    assert_figures(answer->callers.items[1].over_median, 0, 0, 0);
    assert_int_equal(answer->tree.count, 5);
    assert_figures(answer->tree.items[1].over_median, 0, 20 * MS, 0);
    assert_figures(answer->tree.items[2].over_median, 20 * MS, 20 * MS, 2);
    assert_figures(answer->tree.items[4].over_median, 0, 0, 0);
}

static void a_hitch_keeps_its_verdict_when_it_has_aged_out_and_when_it_is_saved(void **state)
{
    start(state, 8 * MIB);
    for (int i = 0; i < HITCH; i++) {
        PLAY(1, 2 + i / 10.0, W(draw, .self = 2 + i / 10.0, .calls = 1));
    }
    PLAY(1, 50, W(draw, .self = 50, .calls = 1));
    struct query worst = {.scope = SCOPE_FRAME, .seek = SEEK_WORST};
    const char *sentence =
        "Frame 100 took 50.0 ms, 39.6 more than usual. draw on game computed for 39.6 ms longer.";
    assert_string_equal(ask(rig, worst, ANSWER_OK)->summary.verdict.sentence, sentence);
    PLAY(40000, 20, W(draw, .self = 20, .calls = 1));
    assert_string_equal(ask(rig, worst, ANSWER_OK)->summary.verdict.sentence, sentence);
    assert_true(rig->answer.summary.first_kept_frame > HITCH);

    struct buffer saved = {0};
    struct rig loaded;
    rig_save(rig, "all", &saved, NULL, NULL);
    rig_open(&loaded, 8 * MIB);
    rig_load(&loaded, buffer_bytes(&saved));
    assert_string_equal(ask(&loaded, worst, ANSWER_OK)->summary.verdict.sentence, sentence);
    rig_close(&loaded);
    buffer_release(&saved);
}

static void busy_and_cost_go_by_cpu_time(void **state)
{
    start(state, 64 * MIB);
    PLAY(1, 100, W(draw, .self = 40, .calls = 100000, .blocked = 10), W(join, .self = 40),
         W(MAIN_ROOT, .self = 20, .preempted = 10), W(job, .self = 100, .blocked = 100));
    struct heartbeat heartbeat = {
        .clock = "exact", .zone_cost_ns = 100, .process_cpu_ns = 80 * MS, .own_cpu_ns = 10 * MS};
    send_message(game, MESSAGE_HEARTBEAT, &heartbeat_schema, &heartbeat);
    const struct summary *summary = &ASK(rig, .parts = 0)->summary;
    assert_exactly(summary->cost_share, 0.25);
    assert_exactly(summary->channels.items[MAIN - 1].busy_share, 0.4);
    assert_exactly(summary->channels.items[WORKER - 1].busy_share, 0);
}

static void a_zone_that_allocates_between_two_ticks_is_in_its_frame(void **state)
{
    start(state, 64 * MIB);
    struct further_value further[MEASURE_COUNT];
    struct frame frame = next_frame(game, MS / 2);
    frame.measures = (struct measures){.samples = ITEMS(struct sample, {job, 0, 0, 0}),
                                       .further.items = further};
    measures_add_further(&frame.measures, job, (uint64_t[MEASURE_COUNT]){[MEASURE_ALLOCS] = 7});
    send_message(game, MESSAGE_FRAME, &frame_schema, &frame);
    const struct answer *answer =
        ASK(rig, .parts = PART_FRAMES, .quantities = ITEMS(uint64_t, QUANTITY_OF(MEASURE_ALLOCS)));
    assert_int_equal(answer->frames.items->values.count, 1);
    assert_int_equal(answer->frames.items->values.items[0], 7);
    answer = ASK(rig, .parts = PART_ZONES, .scope = SCOPE_FRAME);
    assert_exactly(row_named(answer, "job")->figures.of[QUANTITY_OF(MEASURE_ALLOCS)], 7);
}

static void work_that_is_a_little_late_is_blamed_for_the_tick_that_it_missed(void **state)
{
    start(state, 64 * MIB);
    PLAY(20, 16, W(draw, .self = 13, .calls = 1), W(join, .self = 3, .calls = 1, .blocked = 3));
    PLAY(1, 32, W(draw, .self = 17, .calls = 1), W(join, .self = 15, .calls = 1, .blocked = 15));
    assert_verdict("draw", "game", REASON_COMPUTING,
                   "draw on game computed for 4.0 ms longer, so join waited for a later tick.");
    /* It was in time, and then the wait is for no tick. */
    PLAY(1, 32, W(draw, .self = 14, .calls = 1), W(join, .self = 18, .calls = 1, .blocked = 18));
    assert_verdict("join", "game", REASON_BLOCKED, "join on game was blocked for 15.0 ms longer.");
    PLAY(1, 64, W(draw, .self = 17, .calls = 1), W(join, .self = 47, .calls = 1, .blocked = 47));
    assert_verdict("join", "game", REASON_BLOCKED, "join on game was blocked for 44.0 ms longer.");
}

static void a_worker_is_blamed_though_it_lingers_or_works_in_no_zone(void **state)
{
    start(state, 64 * MIB);
    play_long_wait(32);
    TIMELINE(SPAN(MAIN, join, 2, 32), SPAN(WORKER, job, 2, 34));
    assert_verdict("job", "worker", REASON_COMPUTING,
                   "job on worker computed for 28.0 ms longer, while game waited.");

    uint32_t idle = add_node(WORKER_ROOT, "idle", ZONE_WAIT);
    for (int is_awaited = 0; is_awaited < 2; is_awaited++) {
        play_usual(40);
        PLAY(1, 36, W(draw, .self = 4, .calls = 1), W(load, .self = 2, .calls = 20),
             W(join, .self = 30, .calls = 1, .blocked = 30), W(job, .self = 4, .calls = 1),
             W(WORKER_ROOT, .self = 28, .blocked = 2));
        TIMELINE(SPAN(MAIN, join, 2, 32), SPAN(WORKER, job, 2, 6),
                 SPAN(WORKER, idle, is_awaited ? 32.1 : 35, 36));
        const struct answer *answer = ASK(rig, .scope = SCOPE_FRAME, .frame = game->number - 1);
        assert_string_equal(answer->summary.verdict.channel, is_awaited ? "worker" : "game");
    }
}

static void a_worker_that_got_more_jobs_is_blamed_and_one_that_never_rests_is_not(void **state)
{
    start(state, 64 * MIB);
    for (int rests = 0; rests < 2; rests++) {
        PLAY(40, 10, W(join, .self = 10, .calls = 1, .blocked = 10), W(job, .self = 9, .calls = 1));
        PLAY(1, 30, W(join, .self = 30, .calls = 1, .blocked = 30), W(job, .self = 29, .calls = 3));
        double first = rests ? 0.5 : 0, pause = rests ? 0 : 0.5;
        TIMELINE(SPAN(MAIN, join, 0.4, 29.6), SPAN(WORKER, job, first, 10 - pause),
                 SPAN(WORKER, job, 10, 20 - pause), SPAN(WORKER, job, 20, 30 - first));
        const struct verdict *verdict =
            &ASK(rig, .scope = SCOPE_FRAME, .frame = game->number - 1)->summary.verdict;
        assert_string_equal(verdict->zone, rests ? "job" : "join");
        assert_int_equal(verdict->reason, rests ? REASON_MORE_CALLS : REASON_BLOCKED);
    }
}

static void a_mixer_that_works_in_bursts_is_not_blamed(void **state)
{
    start(state, 64 * MIB);
    PLAY(20, 10, W(join, .self = 10, .calls = 1, .blocked = 10), W(job, .self = 6, .calls = 6));
    PLAY(1, 20, W(join, .self = 20, .calls = 1, .blocked = 20), W(job, .self = 12, .calls = 12));
    struct span spans[13] = {SPAN(MAIN, join, 0, 19.9)};
    for (int i = 0; i < 12; i++) {
        int from = (i < 6 ? 3 : 7) + i;
        spans[1 + i] = (struct span)SPAN(WORKER, job, from, from + 1);
    }
    send_message(game, MESSAGE_TIMELINE, &timeline_schema,
                 &(struct timeline){.number = game->number - 1, .spans = {spans, 13}});
    assert_verdict("join", "game", REASON_BLOCKED, "join on game was blocked for 10.0 ms longer.");
}

static void a_job_is_blamed_though_the_wait_has_a_further_stage(void **state)
{
    start(state, 64 * MIB);
    PLAY(20, 11, W(join, .self = 11, .calls = 1, .blocked = 11), W(job, .self = 2, .calls = 1));
    PLAY(1, 34, W(join, .self = 34, .calls = 1, .blocked = 34), W(job, .self = 25, .calls = 1));
    TIMELINE(SPAN(MAIN, join, 0, 34), SPAN(WORKER, job, 0, 25));
    assert_verdict("job", "worker", REASON_COMPUTING,
                   "job on worker computed for 23.0 ms longer, while game waited.");
}

static void a_pool_is_blamed_though_it_rests_between_two_phases(void **state)
{
    start(state, 64 * MIB);
    PLAY(20, 10, W(join, .self = 6, .calls = 2, .blocked = 6), W(job, .self = 6, .calls = 6));
    PLAY(1, 16, W(join, .self = 12, .calls = 2, .blocked = 12), W(job, .self = 12, .calls = 12));
    struct span spans[14] = {SPAN(MAIN, join, 1, 7.1), SPAN(MAIN, join, 9, 15.1)};
    for (int i = 0; i < 12; i++) {
        int from = (i < 6 ? 1 : 3) + i;
        spans[2 + i] = (struct span)SPAN(WORKER, job, from, from + 1);
    }
    send_message(game, MESSAGE_TIMELINE, &timeline_schema,
                 &(struct timeline){.number = game->number - 1, .spans = {spans, 14}});
    assert_verdict(
        "job", "worker", REASON_MORE_CALLS,
        "job on worker took 6.0 ms longer, with 12 calls instead of 6, while game waited.");
}

static void a_thread_of_every_frame_is_not_blamed_for_a_wait_that_grew_by_another_time(void **state)
{
    start(state, 64 * MIB);
    uint32_t idle = add_node(WORKER_ROOT, "idle", ZONE_WAIT);
    PLAY(20, 14, W(join, .self = 14, .calls = 1, .blocked = 14), W(job, .self = 1, .calls = 1));
    PLAY(1, 31, W(join, .self = 31, .calls = 1, .blocked = 31), W(job, .self = 23, .calls = 1));
    TIMELINE(SPAN(MAIN, join, 0, 31), SPAN(WORKER, job, 0, 23), SPAN(WORKER, idle, 23, 31));
    assert_verdict("join", "game", REASON_BLOCKED, "join on game was blocked for 17.0 ms longer.");
}

static void a_renderer_that_missed_the_vsync_is_blamed(void **state)
{
    start(state, 64 * MIB);
    uint32_t idle = add_node(WORKER_ROOT, "idle", ZONE_WAIT);
    PLAY(20, 14, W(join, .self = 14, .calls = 1, .blocked = 14), W(job, .self = 1, .calls = 1));
    PLAY(1, 31, W(join, .self = 31, .calls = 1, .blocked = 31), W(job, .self = 23, .calls = 1));
    TIMELINE(SPAN(MAIN, join, 0, 31), SPAN(WORKER, job, 0, 23), SPAN(WORKER, idle, 23, 30.9));
    assert_verdict("job", "worker", REASON_COMPUTING,
                   "job on worker computed for 22.0 ms longer, while game waited.");
}

static void a_long_job_is_blamed_in_the_frame_that_waits_for_its_end(void **state)
{
    start(state, 64 * MIB);
    PLAY(20, 10, W(draw, .self = 10, .calls = 1), W(job, .self = 10));
    PLAY(1, 40, W(draw, .self = 10, .calls = 1), W(join, .self = 30, .calls = 1, .blocked = 30),
         W(job, .self = 35));
    TIMELINE(SPAN(MAIN, join, 5, 35.1), SPAN(WORKER, job, 0, 35));
    assert_verdict("job", "worker", REASON_COMPUTING,
                   "job on worker computed for 25.0 ms longer, while game waited.");
}

static void a_long_usual_wait_does_not_excuse_a_thread_that_stopped_early(void **state)
{
    start(state, 64 * MIB);
    PLAY(20, 16, W(draw, .self = 1, .calls = 1), W(join, .self = 15, .calls = 1, .blocked = 15));
    PLAY(1, 33, W(draw, .self = 1, .calls = 1), W(join, .self = 32, .calls = 1, .blocked = 32),
         W(job, .self = 28, .calls = 1));
    TIMELINE(SPAN(MAIN, join, 0.5, 32.5), SPAN(WORKER, job, 2, 30));
    assert_verdict("join", "game", REASON_BLOCKED, "join on game was blocked for 17.0 ms longer.");
}

static void a_worker_is_blamed_though_it_cleans_up_or_loses_its_processor(void **state)
{
    start(state, 64 * MIB);
    uint32_t clean_up = add_node(job, "clean up", 0);
    const char *awaited = "job on worker computed for 26.0 ms longer, while game waited.";
    play_long_wait(30);
    TIMELINE(SPAN(MAIN, join, 2, 32), SPAN(WORKER, clean_up, 32, 36), SPAN(WORKER, job, 2, 36));
    assert_verdict("job", "worker", REASON_COMPUTING, awaited);
    play_long_wait(30);
    send_message(game, MESSAGE_TIMELINE, &timeline_schema,
                 &(struct timeline){
                     .number = game->number - 1,
                     .spans = ITEMS(struct span, SPAN(MAIN, join, 2, 32), SPAN(WORKER, job, 2, 36)),
                     .stalls = ITEMS(struct stall, {WORKER, MEASURE_PREEMPTED, 32 * MS, 4 * MS})});
    assert_verdict("job", "worker", REASON_COMPUTING, awaited);
}

static void one_slow_call_among_many_empty_ones_is_not_more_calls(void **state)
{
    start(state, 64 * MIB);
    play_slow_load((struct work)W(load, .self = 30, .calls = 300));
    TIMELINE(SPAN(MAIN, load, 4, 32));
    assert_verdict("load", "game", REASON_COMPUTING, "load on game computed for 27.9 ms longer.");
    play_slow_load((struct work)W(load, .self = 30, .calls = 300));
    TIMELINE(SPAN(MAIN, load, 5, 31), SPAN(MAIN, load, 4, 32));
    assert_verdict("load", "game", REASON_MORE_CALLS,
                   "load on game took 28.0 ms longer, with 300 calls instead of 20.");
}

static void a_wait_inside_a_job_is_blamed_and_an_idle_one_is_not(void **state)
{
    start(state, 64 * MIB);
    uint32_t fence = add_node(job, "fence", ZONE_WAIT);
    for (int is_in_job = 0; is_in_job < 2; is_in_job++) {
        play_usual(40);
        PLAY(1, 36, W(draw, .self = 4, .calls = 1), W(load, .self = 2, .calls = 20),
             W(join, .self = 30, .calls = 1, .blocked = 30), W(job, .self = 4, .calls = 1),
             W(fence, .self = 26, .calls = 1, .blocked = 26));
        TIMELINE(SPAN(MAIN, join, 2, 32), SPAN(WORKER, fence, 6, 31.9),
                 SPAN(WORKER, job, 2, is_in_job ? 32 : 6));
        const struct answer *answer = ASK(rig, .scope = SCOPE_FRAME, .frame = game->number - 1);
        assert_string_equal(answer->summary.verdict.zone, is_in_job ? "fence" : "join");
    }
}

static void a_burst_of_a_rare_zone_is_more_calls(void **state)
{
    start(state, 64 * MIB);
    uint32_t spawn = add_node(MAIN_ROOT, "spawn", 0);
    play_slow_load((struct work)W(spawn, .self = 30, .calls = 300));
    assert_verdict("spawn", "game", REASON_MORE_CALLS,
                   "spawn on game took 30.0 ms longer, with 300 calls instead of 0.");
    TIMELINE(SPAN(MAIN, spawn, 4, 33));
    assert_verdict("spawn", "game", REASON_COMPUTING, "spawn on game computed for 30.0 ms.");
}

static void a_thread_that_mostly_waits_is_not_the_busiest(void **state)
{
    start(state, 64 * MIB);
    PLAY(3, 10, W(join, .self = 9, .calls = 1, .blocked = 9), W(job, .self = 2, .calls = 1));
    const struct answer *answer = ASK(rig, .parts = PART_TREE);
    assert_string_equal(answer->tree_zones.items[answer->tree.items[0].zone].name, "worker");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_reason_is_the_largest_part_of_the_excess),
        RIG_TEST(a_busy_machine_does_not_hide_a_zone_that_is_at_fault_too),
        RIG_TEST(functions_need_no_mark_to_be_waits),
        RIG_TEST(a_function_that_mostly_sleeps_can_work_too),
        RIG_TEST(the_usual_is_that_of_the_frames_just_before),
        RIG_TEST(only_a_thread_that_was_waited_for_is_blamed),
        RIG_TEST(the_gpu_is_not_blamed_for_a_wait_that_its_zone_was_open_across),
        RIG_TEST(a_function_that_has_just_come_on_is_not_blamed_for_that),
        RIG_TEST(a_wait_is_followed_though_it_polls_or_blocks_in_a_zone_of_its_own),
        RIG_TEST(a_long_cpp_name_keeps_its_class_and_method),
        RIG_TEST(a_thread_that_fills_every_frame_is_not_what_was_waited_for),
        RIG_TEST(a_job_that_moves_between_threads_keeps_its_usual),
        RIG_TEST(a_job_in_a_pool_is_held_against_its_usual_on_all_threads),
        RIG_TEST(a_fiber_is_part_of_the_thread_that_runs_it),
        RIG_TEST(time_in_no_zone_is_placed_between_zones),
        RIG_TEST(what_nothing_explains_a_third_of_is_spread),
        RIG_TEST(a_path_and_an_edge_have_their_own_usual),
        RIG_TEST(a_hitch_keeps_its_verdict_when_it_has_aged_out_and_when_it_is_saved),
        RIG_TEST(a_zone_that_allocates_between_two_ticks_is_in_its_frame),
        RIG_TEST(busy_and_cost_go_by_cpu_time),
        RIG_TEST(work_that_is_a_little_late_is_blamed_for_the_tick_that_it_missed),
        RIG_TEST(a_worker_is_blamed_though_it_lingers_or_works_in_no_zone),
        RIG_TEST(a_worker_that_got_more_jobs_is_blamed_and_one_that_never_rests_is_not),
        RIG_TEST(a_mixer_that_works_in_bursts_is_not_blamed),
        RIG_TEST(a_job_is_blamed_though_the_wait_has_a_further_stage),
        RIG_TEST(a_pool_is_blamed_though_it_rests_between_two_phases),
        RIG_TEST(a_thread_of_every_frame_is_not_blamed_for_a_wait_that_grew_by_another_time),
        RIG_TEST(a_renderer_that_missed_the_vsync_is_blamed),
        RIG_TEST(a_long_job_is_blamed_in_the_frame_that_waits_for_its_end),
        RIG_TEST(a_long_usual_wait_does_not_excuse_a_thread_that_stopped_early),
        RIG_TEST(a_worker_is_blamed_though_it_cleans_up_or_loses_its_processor),
        RIG_TEST(one_slow_call_among_many_empty_ones_is_not_more_calls),
        RIG_TEST(a_wait_inside_a_job_is_blamed_and_an_idle_one_is_not),
        RIG_TEST(a_burst_of_a_rare_zone_is_more_calls),
        RIG_TEST(a_thread_that_mostly_waits_is_not_the_busiest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
