/* The quick loops must give what the fold's own steps give, for a made-up program's events. */
#include "client/fold/fold.h"
#include "client/fold/stack.h"
#include "client/fold/unwind.h"
#include "tests/unit/check.h"

enum { FUNCTIONS = 5, DEEPEST = 6, EVENTS = 1 << 16, RING_EVENTS = 2 * EVENTS };

struct program {
    unsigned events_in_a_tick;
    unsigned jumps_in_1000;
};

struct run {
    struct marks marks;
    struct fold fold;
    struct ring ring;
    struct event events[RING_EVENTS];
};

static struct run slow, quick;
static struct chunks sites;

static uint32_t frame_bytes(unsigned function)
{
    return 16 * (function + 1);
}

static uint32_t site_of(unsigned caller, unsigned function)
{
    return FIRST_SITE + caller * FUNCTIONS + function;
}

static int place_sites(void **state)
{
    (void)state;
    static const char return_addresses[FUNCTIONS * FUNCTIONS];
    static const struct function_source source = {.sites = &sites};
    function_source = &source;
    assert_true(chunks_reserve(&sites, SITE_SHAPE, FUNCTIONS * FUNCTIONS));
    for (unsigned i = 0; i < FUNCTIONS * FUNCTIONS; i++) {
        unsigned caller = i / FUNCTIONS, function = i % FUNCTIONS;
        uint32_t number = site_of(caller, function);
        *call_site_at(&sites, number) =
            (struct call_site){.key = (uint32_t)function_key(100 + function),
                               .entry_to_exit = (uint32_t)(event_body(EVENT_ENTER, number) ^
                                                           event_body(EVENT_EXIT, 1 + function)),
                               .scope = (1 + function) << SCOPE_SHIFT,
                               .caller_scope = (1 + caller) << SCOPE_SHIFT,
                               .frame_bytes = frame_bytes(function),
                               .function_return = &return_addresses[i],
                               .is_placed = true};
    }
    return 0;
}

static void write_events(struct ring *ring, struct program program)
{
    static _Alignas(16) char stack[4096];
    struct {
        unsigned function;
        const char *frame;
    } calls[DEEPEST + 1] = {{0, stack + sizeof stack}};
    unsigned depth = 0;
    uint64_t random = 1;
    for (unsigned i = 0; i < EVENTS; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        unsigned choice = (unsigned)(random >> 40);
        uint64_t stamp = 1 + i / program.events_in_a_tick * 7;
        if (depth > 1 && choice / 100 % 1000 < program.jumps_in_1000) {
            depth = 1;
        }
        if (depth == 0 || (depth < DEEPEST && choice % 2)) {
            unsigned function = choice / 2 % FUNCTIONS;
            uint32_t site = site_of(calls[depth].function, function);
            depth++;
            calls[depth].function = function;
            calls[depth].frame = calls[depth - 1].frame - frame_bytes(function);
            ring_put(ring, stamp, function_event(EVENT_ENTER, calls[depth].frame, site));
        } else {
            bool jumps_to_hook = depth > 1 && calls[depth].function == 0;
            ring_put(ring, stamp,
                     function_event(EVENT_EXIT, calls[depth - jumps_to_hook].frame,
                                    1 + calls[depth].function) |
                         (jumps_to_hook ? EXIT_IS_TAIL_CALL : 0));
            depth--;
        }
    }
}

static void fold_program(struct run *run, struct program program)
{
    assert_true(fold_init(&run->fold, &run->marks, 1));
    run->fold.extras.span_limit = EVENTS;
    fold_stack(&run->fold)->path = paths_root(&run->fold.paths, &unnamed_name);
    ring_start(&run->ring, run->events, RING_EVENTS, 1);
    write_events(&run->ring, program);
    if (run == &quick) {
        fold_events(&run->fold, &run->ring,
                    (struct fold_bounds){.head = ring_head(&run->ring), .horizon = UINT64_MAX});
    }
    for (; run == &slow && run->fold.tail <= EVENTS; run->fold.tail++) {
        struct event *event = ring_slot(&run->ring, run->fold.tail);
        uint64_t body = event_read_body(event);
        stack_advance(&run->fold, event_read_stamp(event));
        (event_kind_of(body) == EVENT_ENTER ? unwind_enter : unwind_exit)(&run->fold, body);
        event_clear(event);
    }
    assert_int_equal(run->fold.tail, 1 + EVENTS);
    for (size_t i = 0; i < RING_EVENTS; i++) {
        assert_int_equal(event_read_body(&run->events[i]), 0);
    }
}

static void compare_folds(struct program program)
{
    fold_program(&slow, program);
    fold_program(&quick, program);
    assert_int_equal(quick.fold.paths.items.size, slow.fold.paths.items.size);
    assert_int_equal(fold_depth(&quick.fold), fold_depth(&slow.fold));
    assert_true(COUNT(struct path, slow.fold.paths.items) > 1000);
    for (uint32_t i = 1; i < COUNT(struct path, slow.fold.paths.items); i++) {
        const struct path *got = paths_at(&quick.fold.paths, i);
        const struct path *wanted = paths_at(&slow.fold.paths, i);
        assert_int_equal(got->key, wanted->key);
        assert_int_equal(got->parent, wanted->parent);
        assert_true(got->active);
        assert_memory_equal(&got->tally, &wanted->tally, sizeof got->tally);
    }
}

static int release_folds(void **state)
{
    (void)state;
    fold_release(&slow.fold);
    fold_release(&quick.fold);
    return 0;
}

TEST(on_the_exact_clock)
{
    compare_folds((struct program){.events_in_a_tick = 1, .jumps_in_1000 = 5});
}

TEST(on_the_sampled_clock)
{
    compare_folds((struct program){.events_in_a_tick = 5000, .jumps_in_1000 = 5});
}

TEST(calls_between_two_ticks_leave_no_spans)
{
    compare_folds((struct program){.events_in_a_tick = 3000});
    const struct buffer *spans = &quick.fold.extras.spans;
    assert_true(spans->size > 0);
    for (size_t i = 0; i < COUNT(struct kept_span, *spans); i++) {
        assert_true(ITEMS(struct kept_span, *spans)[i].length > 0);
    }
}

TEST(what_the_hooks_cost_goes_from_self_times_to_iprof)
{
    struct program program = {.events_in_a_tick = 1};
    fold_program(&slow, program);
    function_edge_ticks = 5;
    fold_program(&quick, program);
    function_edge_ticks = 0;
    uint64_t in_functions = 0, all = 0;
    for (uint32_t i = 1; i < COUNT(struct path, quick.fold.paths.items); i++) {
        const struct path *path = paths_at(&quick.fold.paths, i);
        in_functions += key_is_function(path->key) ? path->tally.self : 0;
        all += path->tally.self;
    }
    /* Events are 7 ticks apart. The first call of each path is not corrected. */
    assert_int_equal(all, quick.fold.now);
    assert_in_range(in_functions, EVENTS * 3 / 2,
                    EVENTS * 2 + 5 * COUNT(struct path, slow.fold.paths.items));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(on_the_exact_clock, release_folds),
        cmocka_unit_test_teardown(on_the_sampled_clock, release_folds),
        cmocka_unit_test_teardown(calls_between_two_ticks_leave_no_spans, release_folds),
        cmocka_unit_test_teardown(what_the_hooks_cost_goes_from_self_times_to_iprof, release_folds),
    };
    return cmocka_run_group_tests(tests, place_sites, NULL);
}
