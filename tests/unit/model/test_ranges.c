/* Long ranges, which are read from subtotals, equal the sums of their frames. */
#include "tests/unit/model/rig.h"

enum { FRAMES = 6000, LATE_BY = 3 };

static bool is_lost(uint64_t number)
{
    return number % 700 == 699;
}

static uint64_t self_ns_of(uint64_t number)
{
    return 1 + number * 7919 % 1009;
}

/* With gaps, late samples, and now and then a node that is first seen in a late frame. */
static void play(struct rig *rig)
{
    struct program *game = program_start(rig, "game", 1);
    uint32_t work = node_named(game, ROOT, "work");
    uint32_t gpu =
        define_channel(game, (struct channel_definition){0, CHANNEL_LATE, "GPU", 0, 0, 0});
    uint32_t shade = node_named(game, gpu, "shade");
    for (uint64_t number = 0; number < FRAMES; number++) {
        struct frame frame = next_frame(game, 2000);
        if (!is_lost(number)) {
            send_frame(game, frame, RUNS({work, self_ns_of(number), 1, self_ns_of(number)}));
        }
        shade = number % 900 == 450 ? node_named(game, gpu, "shade") : shade;
        if (number >= LATE_BY && !is_lost(number - LATE_BY)) {
            struct frame late = {
                .flags = FRAME_LATE, .sequence = ++game->sequence, .number = number - LATE_BY};
            send_frame(game, late, RUNS(RUN(shade, 5, 1)));
        }
    }
}

static void assert_range(struct rig *rig, uint64_t first, uint64_t last)
{
    uint64_t frames = 0, self_ns = 0, longest_ns = 0;
    for (uint64_t number = first; number <= last; number++) {
        uint64_t ns = is_lost(number) ? 0 : self_ns_of(number);
        frames += ns > 0;
        self_ns += ns;
        longest_ns = ns > longest_ns ? ns : longest_ns;
    }
    const struct answer *answer =
        ASK(rig, .parts = PART_ZONES, .scope = SCOPE_RANGE, .frame = first, .last_frame = last);
    assert_int_equal(answer->summary.scope_frames, frames);
    assert_exactly(answer->summary.scope_ns, 2000 * frames);
    assert_figures(row_named(answer, "work")->figures, self_ns, self_ns, frames);
    assert_exactly(row_named(answer, "work")->call_max_ns, longest_ns);
    assert_figures(row_named(answer, "shade")->figures, 5 * frames, 5 * frames, frames);
}

static void assert_ranges(struct rig *rig)
{
    uint64_t oldest = ASK(rig, .parts = 0)->summary.first_kept_frame;
    uint64_t newest = FRAMES - 1 - LATE_BY;
    assert_range(rig, oldest, newest);
    for (uint64_t first = oldest; first + 1 < newest; first += 211) {
        assert_range(rig, first, first + 1 + first * 31 % (newest - first));
    }
}

static void any_range_is_the_sum_of_its_frames(void **state)
{
    play(*state);
    assert_ranges(*state);
}

static void also_once_frames_age_out(void **state)
{
    struct rig *rig = rig_with_memory(state, MIB);
    play(rig);
    assert_true(ASK(rig, .parts = 0)->summary.first_kept_frame > 1000);
    model_shed_frames(rig->model, MIB / 4);
    assert_ranges(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(any_range_is_the_sum_of_its_frames),
        RIG_TEST(also_once_frames_age_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
