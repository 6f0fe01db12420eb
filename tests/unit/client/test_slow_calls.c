/* The slowest calls, from the fold to the answer. */
#include "tests/unit/client/rig.h"

#include <stdio.h>
#include <stdlib.h>

enum { MINUTE_MS = 60 * 1000 };

static double now_ms;

static int set_up(void **state)
{
    now_ms = 0;
    int status = rig_set_up(state);
    rig.collect_flags = COLLECT_CALLS;
    return status;
}

static void spend(double ms)
{
    at(now_ms += ms);
}

static void call(const char *zone, double ms)
{
    begin(zone);
    spend(ms);
    end();
}

static void calls(const char *zone, int count, double ms)
{
    for (int i = 0; i < count; i++) {
        call(zone, ms);
    }
}

static void wait_in(const char *zone, double ms)
{
    put_about(EVENT_BEGIN,
              names_intern(NAME_STATIC_ZONE,
                           &(struct zone_definition){.name = zone, .flags = ZONE_WAIT}, true));
    spend(ms);
    end();
}

static void note(const char *text)
{
    channel_make_room(rig.channel, event_slots(strlen(text) + 1) + 1);
    assert_true(ring_put_long(&rig.channel->ring, clock_now(), event_body(EVENT_TEXT, TEXT_NOTE),
                              (struct bytes){text, strlen(text) + 1}));
}

static struct answer listed(struct query query)
{
    query.parts = PART_SLOW_CALLS | PART_CALL_TIMELINES;
    mark(MARK_AUTOMATIC);
    struct answer answer = ask(query);
    assert_int_equal(answer.status, ANSWER_OK);
    return answer;
}

static struct answer slowest(const char *zone)
{
    return listed((struct query){.calls = CALLS_OF_ZONE, .zone_name = zone});
}

static struct answer over_usual(void)
{
    return listed((struct query){.calls = CALLS_OVER_USUAL});
}

/* "9 8 3", in whole ms. */
static void assert_lengths(struct answer answer, const char *expected)
{
    char text[256] = "";
    for (size_t i = 0; i < answer.slow_calls.count; i++) {
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%u", i ? " " : "",
                 (unsigned)(answer.slow_calls.items[i].length_ns / 1000000));
    }
    assert_string_equal(text, expected);
}

static struct figures inside(const struct slow_call_row *call, const char *zone)
{
    for (size_t i = 0; i < call->zones.count; i++) {
        if (strcmp(call->zones.items[i].zone.name, zone) == 0) {
            return call->zones.items[i].figures;
        }
    }
    return (struct figures){0};
}

static void serve(const char *text, int queries, double query_ms)
{
    begin("request");
    note(text);
    call("parse", 1);
    calls("query", queries, query_ms);
    end();
}

static void a_call_has_its_time_note_zones_timeline_and_verdict(void **state)
{
    (void)state;
    for (int i = 0; i < 100; i++) {
        serve(i == 50 ? "GET /slow" : "GET /", 1, i == 50 ? 252 : 2);
        collect();
    }
    struct answer answer = slowest("request");
    const struct slow_call_row *first = answer.slow_calls.items;
    assert_lengths(answer, "253 3 3 3 3 3 3 3");
    assert_int_equal(first->start_unix_ns, 150000000);
    assert_string_equal(first->lane.name, "main");
    assert_int_equal(first->lane.thread, 100);
    assert_string_equal(first->note, "GET /slow");
    assert_true(inside(first, "request").hier_ns == 253e6 && inside(first, "parse").self_ns == 1e6);
    assert_string_equal(first->verdict.sentence, "This call of request took 253 ms, 250 more than "
                                                 "usual. query on main took 250 ms.");
    assert_string_equal(first[1].verdict.zone, "");
    const struct timeline_row *timeline = answer.timelines.items;
    const struct span *spans = timeline->spans.items;
    assert_int_equal(timeline->spans.count, 3);
    assert_string_equal(answer.frame_zones.items[spans[2].zone].name, "query");
    assert_true(spans[2].depth == 1 && spans[2].offset_ns == 1000000 && spans[0].depth == 0);
    assert_string_equal(timeline->notes.items->text, "GET /slow");
    assert_string_equal(slowest("query").slow_calls.items->note, "GET /slow");
}

static void a_call_with_nothing_inside_travels_as_its_head_and_arrives_whole(void **state)
{
    (void)state;
    call("leaf", 7);
    struct answer answer = slowest("leaf");
    struct figures own = inside(answer.slow_calls.items, "leaf");
    assert_true(own.calls == 1 && own.self_ns == 7e6 && own.hier_ns == 7e6);
    assert_int_equal(answer.timelines.items->spans.count, 1);
    assert_int_equal(answer.timelines.items->spans.items->length_ns, 7000000);
    assert_in_range(rig.sender->slow.held_bytes, 1, 56);
}

static void a_rare_zone_can_be_the_furthest_over(void **state)
{
    (void)state;
    calls("get", 20, 1);
    call("get", 3);
    call("keys", 130);
    assert_string_equal(over_usual().slow_calls.items->zone.name, "keys");
}

static void no_time_counts_twice_past_the_limit_on_depth(void **state)
{
    (void)state;
    enum { DEPTH = PATH_DEPTH_LIMIT + 40 };
    begin("top");
    for (int i = 0; i < DEPTH; i++) {
        begin(i % 2 ? "odd" : "even");
    }
    spend(20);
    for (int i = 0; i <= DEPTH; i++) {
        end();
    }
    const struct slow_call_row *top = slowest("top").slow_calls.items;
    assert_true(inside(top, "odd").self_ns + inside(top, "even").self_ns == 20e6);
    assert_true(top->flags & CALL_ZONES_CUT);
}

static void more_calls_are_a_reason(void **state)
{
    (void)state;
    for (int i = 0; i < 20; i++) {
        serve("", i == 7 ? 40 : 2, 1);
    }
    const struct verdict *verdict = &over_usual().slow_calls.items->verdict;
    assert_int_equal(verdict->reason, REASON_MORE_CALLS);
    assert_non_null(strstr(verdict->sentence, "with 40 calls instead of 2"));
}

enum { TREE_ZONES = 5 };
static const char *const TREE_NAMES[TREE_ZONES] = {"a", "b", "c", "d", "e"};

struct expected {
    double self_ms[TREE_ZONES], hier_ms[TREE_ZONES], calls[TREE_ZONES];
    int open[TREE_ZONES];
};

/* NOLINTNEXTLINE(misc-no-recursion) */
static void grow(struct expected *expected, unsigned *seed, int depth)
{
    int zone = rand_r(seed) % TREE_ZONES;
    double start_ms = now_ms, own_ms = rand_r(seed) % 3;
    begin(TREE_NAMES[zone]);
    expected->open[zone]++;
    for (int i = depth < 3 ? rand_r(seed) % 4 : 0; i > 0; i--) {
        grow(expected, seed, depth + 1);
    }
    spend(own_ms);
    end();
    expected->self_ms[zone] += own_ms;
    expected->calls[zone]++;
    expected->hier_ms[zone] += --expected->open[zone] ? 0 : now_ms - start_ms;
}

/* Many times what the log holds, below a zone that never ends. Some calls have no length. */
static void the_zones_inside_are_exact_however_many_calls_ran(void **state)
{
    (void)state;
    unsigned seed = 3;
    begin("loop");
    for (int trees = 1; trees < 40000; trees = trees < 10000 ? trees * 7 : trees + 2000) {
        struct expected before = {0}, expected = {0};
        for (int i = 0; i < 300; i++) {
            grow(&before, &seed, 0);
        }
        spend(1);
        begin("job");
        note("mine");
        for (int i = 0; i < trees; i++) {
            grow(&expected, &seed, 0);
            if (i % 1000 == 999) {
                note("mine");
                collect();
            }
        }
        spend(1);
        end();
        struct answer answer = slowest("job");
        const struct slow_call_row *job = answer.slow_calls.items;
        for (size_t i = 0; i < TREE_ZONES; i++) {
            struct figures found = inside(job, TREE_NAMES[i]);
            assert_int_equal((uint64_t)found.calls, (uint64_t)expected.calls[i]);
            assert_int_equal((uint64_t)found.self_ns, (uint64_t)(expected.self_ms[i] * 1e6));
            assert_int_equal((uint64_t)found.hier_ns, (uint64_t)(expected.hier_ms[i] * 1e6));
        }
        assert_true(inside(job, "job").self_ns == 1e6);
        assert_string_equal(job->note, "mine");
        assert_int_equal(!!(answer.timelines.items->flags & TIMELINE_CUT), trees >= 49);
    }
    assert_true(rig.channel->fold.calls.entries.capacity <= 1 << 20);
}

static void start_up_does_not_hide_the_last_ten_minutes(void **state)
{
    (void)state;
    calls("request", 9, 100);
    for (int minute = 1; minute <= 30; minute++) {
        spend(MINUTE_MS);
        /* Ever faster, so that the oldest are the ones to have been outdone by none. */
        calls("request", 9, 1);
        call("request", 50 - minute);
        collect();
    }
    const char *expected = "100 100 100 100 100 100 100 100 29 28 27 26 25 24 23 22";
    assert_lengths(slowest("request"), expected);
    reconnect(false);
    assert_lengths(slowest("request"), expected);
    reconnect(true);
    backlog_trim(&rig.sender->backlog, rig.sender->backlog.end);
    assert_lengths(slowest("request"), expected);
    assert_lengths(listed((struct query){
                       .calls = CALLS_OF_ZONE, .zone_name = "request", .recent_calls = true}),
                   "29 28 27 26 25 24 23 22");
}

static void the_zones_with_the_longest_calls_are_kept_whatever_waits(void **state)
{
    (void)state;
    enum { ZONES = 3 * MAX_SLOW_ZONES };
    char name[32];
    for (int i = 0; i < ZONES; i++) {
        snprintf(name, sizeof name, "wait %d", i);
        wait_in(name, 50);
        snprintf(name, sizeof name, "zone %d", i * 7 % ZONES);
        calls(name, 8, 0.001 * (1 + i * 7 % ZONES));
        collect();
    }
    for (int i = ZONES - 256; i < ZONES; i += 15) {
        snprintf(name, sizeof name, "zone %d", i);
        assert_int_equal(slowest(name).slow_calls.count, 8);
    }
    assert_int_equal(slowest("zone 0").slow_calls.count, 0);
}

static void idle_waits_are_not_trouble(void **state)
{
    (void)state;
    call("start-up", 900);
    for (int i = 0; i < 40; i++) {
        begin("turn");
        wait_in("epoll", i % 8 ? 20 : 700);
        end();
        begin("request");
        call("parse", i == 9 ? 30 : 1);
        wait_in("database", i == 20 ? 60 : 0.25);
        end();
    }
    struct answer answer = over_usual();
    assert_string_equal(answer.slow_calls.items[0].verdict.zone, "database");
    assert_int_equal(answer.slow_calls.items[0].verdict.reason, REASON_BLOCKED);
    assert_string_equal(answer.slow_calls.items[1].zone.name, "request");
    assert_string_equal(answer.slow_calls.items[1].verdict.zone, "parse");
    assert_true(answer.slow_calls.count < 3 || answer.slow_calls.items[2].length_ns < 2000000);
    assert_int_equal(slowest("epoll").slow_calls.items->length_ns, 700000000);
}

static void a_request_that_mostly_waits_is_no_idle_loop(void **state)
{
    (void)state;
    for (int i = 0; i < 40; i++) {
        wait_in("accept", 2);
        begin("request");
        wait_in("database", i == 20 ? 500 : 1);
        spend(0.25);
        end();
    }
    assert_int_equal(over_usual().slow_calls.items->length_ns, 500250000);
}

static void nested_calls_of_one_length_are_all_kept(void **state)
{
    (void)state;
    enum { LAYERS = 40, LEAVES = 200 };
    char name[32];
    for (int request = 0; request < 12; request++) {
        for (int i = 0; i < LAYERS + LEAVES; i++) {
            snprintf(name, sizeof name, "zone %d", i);
            i < LAYERS ? begin(name) : call(name, 0.001);
        }
        spend(10 + request);
        for (int i = 0; i < LAYERS; i++) {
            end();
        }
    }
    assert_lengths(slowest("zone 0"), "21 20 19 18 17 16 15 14");
    assert_lengths(slowest("zone 39"), "21 20 19 18 17 16 15 14");
}

static void of_too_many_calls_in_a_frame_the_longest_stay(void **state)
{
    (void)state;
    enum { ZONES = 4000 };
    char name[32];
    for (int i = 0; i < ZONES; i++) {
        snprintf(name, sizeof name, "zone %d", ZONES - 1 - i);
        calls(name, 8, 1 + 0.00001 * (ZONES - i));
    }
    assert_int_equal(slowest("zone 3999").slow_calls.count, 8);
    assert_int_equal(slowest("zone 3744").slow_calls.count, 8);
    assert_true(rig.channel->fold.calls.captured.capacity <= 8 << 20);
}

static void a_discarded_frame_neither_shows_nor_hides_calls(void **state)
{
    (void)state;
    mark(MARK_FRAME);
    calls("step", 20, 100);
    collect();
    mark(MARK_DISCARD);
    calls("step", 2, 3);
    mark(MARK_FRAME);
    assert_lengths(slowest("step"), "3 3");
}

static void every_call_over_the_limit_is_kept(void **state)
{
    (void)state;
    atomic_store(&rig.marks->keep_calls_over_ns, 20000000);
    for (int i = 0; i < 30; i++) {
        serve("", 1, i % 2 ? 60 - i : 5);
        wait_in("epoll", 100);
    }
    assert_lengths(listed((struct query){.calls = CALLS_OVER_LIMIT}),
                   "60 58 56 54 52 50 48 46 44 42 40 38 36 34 32");
    assert_int_equal(slowest("query").slow_calls.count, 15);
}

/* Each is then the slowest so far. */
static void memory_is_flat_while_calls_get_ever_slower(void **state)
{
    (void)state;
    size_t held[2] = {0};
    mark(MARK_FRAME);
    for (int i = 1; i <= 40000; i++) {
        call("ramp", i * 1e-4);
        if (i == 20000 || i == 40000) {
            collect();
            held[i / 40000] = rig.channel->fold.calls.captured.capacity;
        }
    }
    mark(MARK_FRAME);
    assert_lengths(slowest("ramp"), "4 3 3 3 3 3 3 3");
    assert_int_equal(held[0], held[1]);
    assert_true(rig.sender->slow.messages.size < 32 << 10);
}

int main(void)
{
#define CALLS_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, rig_tear_down)
    const struct CMUnitTest tests[] = {
        CALLS_TEST(a_call_has_its_time_note_zones_timeline_and_verdict),
        CALLS_TEST(a_call_with_nothing_inside_travels_as_its_head_and_arrives_whole),
        CALLS_TEST(a_rare_zone_can_be_the_furthest_over),
        CALLS_TEST(no_time_counts_twice_past_the_limit_on_depth),
        CALLS_TEST(more_calls_are_a_reason),
        CALLS_TEST(the_zones_inside_are_exact_however_many_calls_ran),
        CALLS_TEST(start_up_does_not_hide_the_last_ten_minutes),
        CALLS_TEST(the_zones_with_the_longest_calls_are_kept_whatever_waits),
        CALLS_TEST(idle_waits_are_not_trouble),
        CALLS_TEST(a_request_that_mostly_waits_is_no_idle_loop),
        CALLS_TEST(nested_calls_of_one_length_are_all_kept),
        CALLS_TEST(of_too_many_calls_in_a_frame_the_longest_stay),
        CALLS_TEST(a_discarded_frame_neither_shows_nor_hides_calls),
        CALLS_TEST(every_call_over_the_limit_is_kept),
        CALLS_TEST(memory_is_flat_while_calls_get_ever_slower),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
