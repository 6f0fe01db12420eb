/* The lengths of calls and the slowest calls: merged, saved, told to the observer, and refused. */
#include "tests/unit/model/rig.h"

static bool try_lengths(struct program *program, uint32_t flags, uint64_t sequence, uint32_t zone,
                        struct call_bin bin)
{
    struct call_lengths lengths = {
        flags, sequence, 0, 0, {&(struct zone_lengths){zone, {&bin, 1}}, 1}};
    return try_send(program, MESSAGE_CALL_LENGTHS, &call_lengths_schema, &lengths);
}

static void send_lengths(struct program *program, uint32_t flags, uint64_t sequence, uint64_t calls)
{
    assert_true(try_lengths(program, flags, sequence, program->zones,
                            (struct call_bin){histogram_bin_of(MS), calls}));
}

static struct slow_call call_of(uint32_t zone, uint64_t length_ns)
{
    return (struct slow_call){.zone = zone, .channel = 1, .start_ns = 5, .length_ns = length_ns};
}

/* Its zone has another id in every other process, and its slowest call takes `id` ms. */
static void run_worker(struct rig *rig, uint32_t id)
{
    struct program *worker = program_start(rig, "worker", id);
    if (id % 2) {
        node_named(worker, ROOT, "set up");
    }
    uint32_t node = node_named(worker, ROOT, "request");
    FRAME(worker, (9 + id) * MS, {node, (9 + id) * MS, 10, id * MS});
    send_lengths(worker, 0, 1, 9);
    assert_true(
        try_lengths(worker, 0, 2, worker->zones, (struct call_bin){histogram_bin_of(id * MS), 1}));
    struct slow_call call = call_of(worker->zones, id * MS);
    call.note = "GET /";
    call.zones.items = &(struct inner_zone){worker->zones, 1, id * MS, id * MS, 0, 0, 0};
    call.spans.items = &(struct span){.channel = 1, .zone = worker->zones, .length_ns = id * MS};
    call.zones.count = call.spans.count = 1;
    send_message(worker, MESSAGE_SLOW_CALL, &slow_call_schema, &call);
    send_message(worker, MESSAGE_GOODBYE, &goodbye_schema, &(struct goodbye){worker->now_ns});
    program_disconnect(worker);
}

enum { WORKERS = 1000 };

static void assert_all_workers(struct rig *rig)
{
    const struct answer *answer =
        ASK(rig, .parts = PART_DETAIL | PART_SLOW_CALLS | PART_CALL_TIMELINES,
            .selection.process = "all", .zone_name = "request", .calls = CALLS_OF_ZONE);
    assert_true(answer->summary.processes.count < WORKERS / 2);
    const struct call_percentiles *percentiles = &answer->selected.per_call_ns;
    assert_int_equal(percentiles->count, 10 * WORKERS);
    assert_near(percentiles->at[CALL_P50], MS, 0.02);
    assert_near(percentiles->at[CALL_P99], 900 * MS, 0.02);
    assert_int_equal(answer->slow_calls.count, SLOWEST_CALLS);
    for (uint32_t i = 0; i < SLOWEST_CALLS; i++) {
        const struct slow_call_row *call = &answer->slow_calls.items[i];
        assert_int_equal(call->length_ns, (WORKERS - i) * MS);
        assert_int_equal(call->pid, WORKERS - i);
        assert_string_equal(call->note, "GET /");
        assert_string_equal(call->verdict.zone, "request");
        uint64_t zone = answer->timelines.items[i].spans.items->zone;
        assert_string_equal(answer->frame_zones.items[zone].name, "request");
    }
}

static void merged_processes_keep_them_and_so_does_what_is_saved(void **state)
{
    struct rig *rig = rig_with_memory(state, 8 * MIB);
    model_merge_ended(rig->model);
    /* The slowest end first, and so are the ones to be merged. */
    for (uint32_t id = WORKERS; id > 0; id--) {
        run_worker(rig, id);
    }
    assert_all_workers(rig);
    struct buffer saved = {0};
    rig_save(rig, "all", &saved, NULL, NULL);
    rig = rig_with_memory(state, 64 * MIB);
    rig_load(rig, buffer_bytes(&saved));
    rig_load(rig, buffer_bytes(&saved));
    assert_all_workers(rig);
    buffer_release(&saved);
}

/* A request that parses and then queries, each for so long. */
static void send_slow_request(struct program *server, uint64_t parse_ns, uint64_t query_ns)
{
    enum { REQUEST = 1, PARSE, QUERY };
    uint64_t length_ns = parse_ns + query_ns;
    struct slow_call call = call_of(REQUEST, length_ns);
    call.start_ns = server->now_ns;
    call.zones.items = (struct inner_zone[]){{REQUEST, 1, 0, length_ns, 0, 0, 0},
                                             {PARSE, 1, parse_ns, parse_ns, 0, 0, 0},
                                             {QUERY, 1, query_ns, query_ns, 0, 0, 0}};
    call.zones.count = query_ns ? 3 : 2;
    FRAME(server, length_ns, RUN(ROOT + REQUEST, 0, 1), RUN(ROOT + PARSE, parse_ns, 1),
          RUN(ROOT + QUERY, query_ns, query_ns > 0));
    assert_true(try_lengths(server, 0, server->sequence, REQUEST,
                            (struct call_bin){histogram_bin_of(length_ns), 1}));
    send_message(server, MESSAGE_SLOW_CALL, &slow_call_schema, &call);
}

static struct program *start_server(struct rig *rig)
{
    struct program *server = program_start(rig, "server", 1);
    uint32_t request = node_named(server, ROOT, "request");
    node_named(server, request, "parse");
    node_named(server, request, "query");
    return server;
}

static void one_huge_call_does_not_change_what_is_usual_in_another(void **state)
{
    struct rig *rig = *state;
    struct program *server = start_server(rig);
    send_slow_request(server, 5 * MS, 10000 * MS);
    for (int i = 0; i < 100; i++) {
        send_slow_request(server, 5 * MS, 5 * MS);
    }
    send_slow_request(server, 5 * MS, 9 * MS);
    const struct answer *answer =
        ASK(rig, .parts = PART_SLOW_CALLS, .zone_name = "request", .calls = CALLS_OF_ZONE);
    const double excess_ns[] = {9995 * MS, 4 * MS};
    for (size_t i = 0; i < 2; i++) {
        const struct slow_call_row *call = &answer->slow_calls.items[i];
        assert_string_equal(call->verdict.zone, "query");
        assert_near(call->verdict.excess_ns, excess_ns[i], 0.03);
        assert_near(call->zones.items[1].usual_self_ns, 5 * MS, 0.03);
    }
}

static void hear_calls(void *heard, void **slot, const char *process, const struct zone_info *zone,
                       double length_ns, uint64_t count)
{
    (void)slot, (void)process, (void)zone;
    assert_near(length_ns, MS, 0.02);
    *(uint64_t *)heard += count;
}

static void the_observer_hears_each_call_once_across_evictions(void **state)
{
    struct rig *rig = rig_with_memory(state, 4 * MIB);
    uint64_t heard = 0;
    model_set_observer(rig->model, (struct observer){.calls = hear_calls, .context = &heard});
    for (uint64_t sent = 3; sent <= 12; sent += 3) {
        /* Each connection has the totals, its whole backlog, and then one new stretch. */
        struct program *server = program_start(rig, "server", 1);
        node_named(server, ROOT, "request");
        for (int connection = 0; connection < 2; connection++) {
            send_lengths(server, LENGTHS_ARE_TOTALS, sent - 1, 10 * (sent - 1));
            for (uint64_t sequence = 1; sequence <= sent; sequence++) {
                send_lengths(server, 0, sequence, 10);
            }
        }
        assert_int_equal(heard, 10 * sent);
        program_disconnect(server);
        assert_false(model_reserve(rig->model, 4 * MIB));
    }
}

static void what_names_no_zone_or_is_absurd_is_refused(void **state)
{
    for (uint32_t fault = 0; fault < 7; fault++) {
        struct program *server = program_start(*state, "server", 1 + fault);
        node_named(server, ROOT, "request");
        struct slow_call call = call_of(fault == 3 ? 2 : 1, fault == 4 ? UINT64_MAX : MS);
        call.zones.items = &(struct inner_zone){.zone = fault == 5 ? 0 : 1};
        call.spans.items = &(struct span){.channel = fault == 6 ? 2 : 1, .zone = 1};
        call.zones.count = call.spans.count = 1;
        struct call_bin bin = {fault == 0 ? -1 : 1, fault == 1 ? UINT64_MAX : 1};
        assert_int_equal(try_lengths(server, 0, 1, fault == 2 ? 2 : 1, bin), fault > 2);
        assert_false(try_send(server, MESSAGE_SLOW_CALL, &slow_call_schema, &call));
    }
}

static void what_few_calls_have_is_not_usual_and_leaves_the_rest_alone(void **state)
{
    struct program *server = start_server(*state);
    for (int i = 0; i < 1000; i++) {
        send_slow_request(server, MS, i % 10 ? 0 : 20 * MS);
    }
    const struct slow_call_row *call =
        ASK(*state, .parts = PART_SLOW_CALLS, .zone_name = "request", .calls = CALLS_OF_ZONE)
            ->slow_calls.items;
    assert_string_equal(call->verdict.zone, "query");
    assert_int_not_equal(call->verdict.reason, REASON_MORE_CALLS);
    assert_exactly(call->verdict.excess_ns, 20 * MS);
    assert_near(call->zones.items[1].usual_self_ns, MS, 0.03);
}

/* No lengths have come, as in a program's first second. */
static void a_connection_has_the_note_of_its_slow_request(void **state)
{
    struct program *server = program_start(*state, "server", 1);
    uint32_t request = node_named(server, node_named(server, ROOT, "connection"), "request");
    FRAME(server, 50 * MS, RUN(request - 1, MS, 1), RUN(request, 49 * MS, 2));
    struct slow_call inner = call_of(2, 48 * MS), outer = call_of(1, 50 * MS);
    inner.start_ns += MS;
    inner.note = "slow";
    outer.note = "quick";
    outer.notes.items = (struct remark[]){{1, 0, "quick", 1}, {1, MS, "slow", 1}};
    outer.notes.count = 2;
    send_message(server, MESSAGE_SLOW_CALL, &slow_call_schema, &inner);
    send_message(server, MESSAGE_SLOW_CALL, &slow_call_schema, &outer);
    const struct answer *answer = ASK(*state, .parts = PART_SLOW_CALLS, .calls = CALLS_OVER_USUAL);
    assert_int_equal(answer->slow_calls.count, 1);
    assert_string_equal(answer->slow_calls.items->zone.name, "connection");
    assert_string_equal(answer->slow_calls.items->note, "slow");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(merged_processes_keep_them_and_so_does_what_is_saved),
        RIG_TEST(one_huge_call_does_not_change_what_is_usual_in_another),
        RIG_TEST(the_observer_hears_each_call_once_across_evictions),
        RIG_TEST(what_names_no_zone_or_is_absurd_is_refused),
        RIG_TEST(what_few_calls_have_is_not_usual_and_leaves_the_rest_alone),
        RIG_TEST(a_connection_has_the_note_of_its_slow_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
