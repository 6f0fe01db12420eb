/* The sums that stay when frames age out. */
#include "tests/unit/model/rig.h"

#define MINUTE (60000 * MS)
#define FIRST_MINUTE_NS (MINUTE - STARTED_NS % MINUTE) /* of the clock */

enum { PATHS = 200, FRAMES_IN_A_MINUTE = 12 };

static const struct answer *ask_minutes(struct rig *rig, uint64_t from, uint64_t to)
{
    return ASK(rig, .parts = PART_ZONES, .scope = SCOPE_STRETCH,
               .from = {AFTER_START, FIRST_MINUTE_NS + from * MINUTE},
               .to = {AFTER_START, FIRST_MINUTE_NS + to * MINUTE});
}

/* In each frame of minute M, every path has M + 1 calls. */
static void play(struct rig *rig, uint64_t minutes)
{
    struct program *program = program_start(rig, "shop", 1);
    FRAME(program, FIRST_MINUTE_NS, RUN(ROOT, FIRST_MINUTE_NS, 0));
    struct run runs[PATHS];
    for (uint32_t i = 0; i < PATHS; i++) {
        char name[16];
        snprintf(name, sizeof name, "zone %u", i);
        runs[i].node = node_named(program, ROOT, name);
    }
    for (uint64_t frame = 0; frame < minutes * FRAMES_IN_A_MINUTE; frame++) {
        for (uint32_t i = 0; i < PATHS; i++) {
            runs[i] =
                (struct run){runs[i].node, 20 * MS, frame / FRAMES_IN_A_MINUTE + 1, MS + frame};
        }
        send_frame(program, next_frame(program, MINUTE / FRAMES_IN_A_MINUTE), runs, PATHS);
    }
}

static void a_day_can_be_asked_about_by_the_minute(void **state)
{
    struct rig *rig = rig_with_memory(state, 64 * MIB);
    play(rig, 1440);
    assert_true(ask_minutes(rig, 0, 1)->summary.stretch.has_aged);
    for (uint64_t minute = 0; minute < 1440; minute += 53) {
        const struct answer *answer = ask_minutes(rig, minute, minute + 1);
        const struct zone_row *row = row_named(answer, "zone 7");
        assert_figures(row->figures, 240 * MS, 240 * MS, (minute + 1) * FRAMES_IN_A_MINUTE);
        assert_exactly(row->call_max_ns, MS + (minute + 1) * FRAMES_IN_A_MINUTE - 1);
        assert_exactly(answer->summary.frame_ns.max, (double)MINUTE / FRAMES_IN_A_MINUTE);
        assert_string_equal(answer->summary.missing_from_totals, "");
    }
}

static void with_little_memory_they_get_coarser_and_lose_nothing(void **state)
{
    struct rig *rig = rig_with_memory(state, 2 * MIB);
    play(rig, 300);
    assert_true(model_health(rig->model).used_bytes <= 2 * MIB);
    assert_exactly(row_named(ask_minutes(rig, 0, 300), "zone 7")->figures.calls,
                   FRAMES_IN_A_MINUTE * 300 * 301 / 2.0);
    const struct summary *summary = &ask_minutes(rig, 20, 21)->summary;
    assert_true(summary->scope_ns > MINUTE);
    assert_exactly(summary->stretch.to_ns - summary->stretch.from_ns, summary->scope_ns);
}

static void a_saved_stretch_tells_of_the_frames_that_had_aged_out(void **state)
{
    struct rig *rig = rig_with_memory(state, 8 * MIB);
    play(rig, 300);
    const uint64_t ends[] = {10, 300}; /* with none of its frames kept, and with some */
    for (size_t i = 0; i < 2; i++) {
        struct buffer saved = {0};
        uint64_t cursor = 0;
        do {
            const struct answer *page =
                ASK(rig, .parts = PART_RECORDING, .cursor = cursor, .scope = SCOPE_STRETCH,
                    .from = {AFTER_START, FIRST_MINUTE_NS},
                    .to = {AFTER_START, FIRST_MINUTE_NS + ends[i] * MINUTE});
            assert_true(buffer_append(&saved, page->recording.data, page->recording.size));
            cursor = page->next_cursor;
        } while (cursor);
        struct rig loaded;
        rig_open(&loaded, 64 * MIB);
        rig_load(&loaded, buffer_bytes(&saved));
        const struct summary *summary = &ASK(&loaded, .scope = SCOPE_RUN)->summary;
        assert_int_equal(summary->frames, ask_minutes(rig, 0, ends[i])->summary.frames);
        assert_false(summary->automatic_frames);
        assert_holds(summary_missing(summary, true), "aged out");
        assert_in_range(summary->lost_frames, 1, summary->frames - i);
        rig_close(&loaded);
        buffer_release(&saved);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_saved_stretch_tells_of_the_frames_that_had_aged_out),
        RIG_TEST(a_day_can_be_asked_about_by_the_minute),
        RIG_TEST(with_little_memory_they_get_coarser_and_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
