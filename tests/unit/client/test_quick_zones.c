/* The quick loop for zones must give what the fold's own steps give, for random events. */
#include "client/fold/call_counts.h"
#include "client/fold/fold.h"
#include "client/fold/functions.h"
#include "tests/unit/check.h"

#include <stdlib.h>

enum { ZONES = 4, DEEPEST = 7, EVENTS = 1 << 14, RING_EVENTS = 2 * EVENTS, SEEDS = 40 };
enum { FRAME_BYTES = 32 };

struct run {
    struct marks marks;
    struct fold fold;
    struct ring ring;
    struct event events[RING_EVENTS];
    struct buffer lengths, captured;
};

static struct run slow, quick;
static struct chunks sites;
static uint64_t random_state;

static unsigned below(unsigned limit)
{
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return (unsigned)(random_state >> 33) % limit;
}

static void place_site(void)
{
    static const char return_address;
    static const struct function_source source = {.sites = &sites};
    function_source = &source;
    assert_true(chunks_reserve(&sites, SITE_SHAPE, FIRST_SITE));
    *call_site_at(&sites, FIRST_SITE) =
        (struct call_site){.key = (uint32_t)function_key(100),
                           .entry_to_exit = (uint32_t)(event_body(EVENT_ENTER, FIRST_SITE) ^
                                                       event_body(EVENT_EXIT, 1)),
                           .frame_bytes = FRAME_BYTES,
                           .function_return = &return_address,
                           .is_placed = true};
}

static uint64_t any_begin(void)
{
    static const char *const texts[ZONES] = {"a", "b", "c", "d"};
    struct zone_definition zone = {.name = texts[below(ZONES)]};
    return event_about(EVENT_BEGIN, names_intern(NAME_DYNAMIC_ZONE, &zone, true));
}

static void put_reading(struct ring *ring, struct cpu_reading *reading, uint64_t now)
{
    bool is_first = reading->thread == 0;
    reading->cpu_ns += (now - reading->at) / (1 + below(3));
    reading->at = reading->cpu_at = now;
    reading->counts.blocks += below(2);
    reading->counts.preemptions += below(2);
    reading->counts.faults += below(3);
    reading->thread = 1;
    ring_put_long(ring, now, event_body(EVENT_CPU_READING, is_first),
                  (struct bytes){(const char *)reading, sizeof *reading});
}

static void write_events(struct run *run, bool has_functions)
{
    static _Alignas(16) char stack[4096];
    struct ring *ring = &run->ring;
    struct cpu_reading reading = {0};
    uint64_t ends[DEEPEST + 1], now = 1000;
    unsigned depth = 0;
    while (ring_head(ring) < EVENTS) {
        now += below(4) == 0 ? 0 : below(30) ? below(300) : below(200000);
        uint64_t stamp = below(20) ? now : now - below(500);
        unsigned choice = below(1000);
        if (choice < 4) {
            marks_add(&run->marks, below(4) ? MARK_FRAME : MARK_DISCARD, now);
        } else if (choice < 6) {
            put_reading(ring, &reading, now);
        } else if (choice < 8) {
            ring_put(ring, stamp, event_body(EVENT_PAUSE, PAUSE_OWN_COST));
            ring_put(ring, now += below(999), event_body(EVENT_RESUME, PAUSE_OWN_COST));
        } else if (choice < 12) {
            ring_put(ring, stamp, event_body(EVENT_END, 0)); /* whatever is open, if anything */
        } else if (choice < 16 && depth > 0) {
            depth--; /* an end that is skipped */
        } else if (choice < 500 && depth < DEEPEST) {
            const char *frame = stack + sizeof stack - (depth + 1) * FRAME_BYTES;
            if (has_functions && below(8) == 0) {
                ring_put(ring, stamp, function_event(EVENT_ENTER, frame, FIRST_SITE));
                ends[++depth] = function_event(EVENT_EXIT, frame, 1);
            } else {
                uint64_t token = ring_put(ring, stamp, any_begin());
                ends[++depth] = below(3) ? event_leave(token) : event_body(EVENT_END, 0);
            }
        } else if (depth > 0) {
            ring_put(ring, stamp, ends[depth--]);
        }
    }
    marks_add(&run->marks, MARK_LAST, now + 1);
}

/* Given one event at a time, the quick loop leaves each to the general step. */
static void fold_program(struct run *run, unsigned seed)
{
    memset(run, 0, sizeof *run);
    run->marks.ns_per_tick = run->marks.ticks_per_ns = 1;
    run->marks.keep_all_over_ticks = run->marks.keep_longest_over_ticks = 500000;
    place_site();
    assert_true(fold_init(&run->fold, &run->marks, 1));
    run->fold.extras.span_limit = seed % 3 ? EVENTS : 64;
    fold_stack(&run->fold)->path = run->fold.owner.root =
        paths_root(&run->fold.paths, &unnamed_name);
    ring_start(&run->ring, run->events, RING_EVENTS, 1);
    random_state = seed;
    write_events(run, seed % 2);
    uint64_t head = ring_head(&run->ring), mark_count = run->marks.count;
    /* So the slow run never knows that the next frame is kept, and carries no lengths over. */
    run->marks.count = run == &slow ? 0 : mark_count;
    while (run->fold.tail < head) {
        uint64_t step = run == &slow ? 1 : 1 + below(below(2) ? 8 : 3000);
        fold_events(&run->fold, &run->ring,
                    (struct fold_bounds){.head = smaller(run->fold.tail + step, head),
                                         .horizon = UINT64_MAX,
                                         .mark_count = mark_count,
                                         .last_cut = UINT64_MAX});
        if (below(4) == 0) {
            assert_true(call_counts_hand_over(&run->fold, &run->lengths, &run->captured));
        }
    }
    run->marks.count = mark_count;
    fold_cut_through(&run->fold, mark_count);
    assert_true(call_counts_hand_over(&run->fold, &run->lengths, &run->captured));
    for (size_t i = 0; i < RING_EVENTS; i++) {
        assert_int_equal(event_read_body(&run->events[i]), 0);
    }
}

static int compare_tallies(const void *left, const void *right)
{
    return (int)((const struct tally *)left)->path - (int)((const struct tally *)right)->path;
}

static int compare_first_words(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Paths can become active in another order. */
static void sort_slices(struct buffer *slices)
{
    for (size_t at = 0; at < slices->size;) {
        struct slice *slice = (void *)(slices->data + at);
        qsort(slice_tallies(slice), slice->tally_count, sizeof(struct tally), compare_tallies);
        qsort(slice_further(slice), slice->further_count, sizeof(struct further_tally),
              compare_first_words);
        at += slice_size(slice);
    }
}

static void compare_slices(void)
{
    sort_slices(&slow.fold.slices);
    sort_slices(&quick.fold.slices);
    assert_true(slow.fold.slices.size > 0);
    assert_int_equal(quick.fold.slices.size, slow.fold.slices.size);
    for (size_t at = 0; at < slow.fold.slices.size;) {
        struct slice *wanted = (void *)(slow.fold.slices.data + at);
        struct slice *got = (void *)(quick.fold.slices.data + at);
        assert_int_equal(got->end, wanted->end);
        assert_int_equal(got->open_depth, wanted->open_depth);
        assert_int_equal(slice_size(got), slice_size(wanted));
        assert_memory_equal(got + 1, wanted + 1, slice_size(wanted) - sizeof *wanted);
        at += slice_size(wanted);
    }
}

static void sum_lengths(struct buffer *lengths)
{
    struct length_count *all = ITEMS(struct length_count, *lengths);
    size_t count = COUNT(struct length_count, *lengths), last = 0;
    assert_true(count > 0);
    qsort(all, count, sizeof *all, compare_first_words);
    for (size_t i = 1; i < count; i++) {
        if (all[i].key == all[last].key) {
            all[last].calls += all[i].calls;
        } else {
            all[++last] = all[i];
        }
    }
    lengths->size = (last + 1) * sizeof *all;
}

static void release(struct run *run)
{
    fold_release(&run->fold);
    buffer_release(&run->lengths);
    buffer_release(&run->captured);
    paths_forget_all();
}

TEST(random_events_give_the_same_frames_and_lengths)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        fold_program(&slow, seed);
        fold_program(&quick, seed);
        compare_slices();
        sum_lengths(&slow.lengths);
        sum_lengths(&quick.lengths);
        assert_int_equal(quick.lengths.size, slow.lengths.size);
        assert_memory_equal(quick.lengths.data, slow.lengths.data, slow.lengths.size);
        release(&slow);
        release(&quick);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_events_give_the_same_frames_and_lengths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
