#include "tests/unit/check.h"
#include "viewer/source/answer_check.h"

struct sound {
    struct answer answer;
    struct session_row process;
    struct zone_info zone;
    struct zone_row row;
    struct tree_row tree[2];
    struct frame_row frame;
    struct frame_cell cell;
    struct timeline_row timeline;
    struct lane lane;
    struct span span;
    struct crossing crossing;
    struct remark note;
    struct open_zone_row open_zone;
};

#define HOLD(list, item) ((list).items = &(item), (list).count = 1)

static void make_sound(struct sound *s)
{
    *s = (struct sound){.tree[1].depth = 1};
    HOLD(s->answer.summary.processes, s->process);
    HOLD(s->answer.zones, s->row);
    HOLD(s->answer.tree_zones, s->zone);
    HOLD(s->answer.frame_zones, s->zone);
    HOLD(s->answer.frames, s->frame);
    HOLD(s->answer.timelines, s->timeline);
    HOLD(s->answer.open_zones, s->open_zone);
    HOLD(s->frame.cells, s->cell);
    HOLD(s->timeline.lanes, s->lane);
    HOLD(s->timeline.spans, s->span);
    HOLD(s->timeline.crossings, s->crossing);
    HOLD(s->timeline.notes, s->note);
    s->answer.tree.items = s->tree;
    s->answer.tree.count = s->answer.tree_window.total = 2;
    s->answer.zone_window.total = 1;
}

#define assert_refused(change, cause)                                                              \
    do {                                                                                           \
        struct sound s;                                                                            \
        struct failure failure;                                                                    \
        make_sound(&s);                                                                            \
        assert_true(answer_check(&s.answer, &failure));                                            \
        (change);                                                                                  \
        assert_false(answer_check(&s.answer, &failure));                                           \
        assert_contains(failure.text, cause);                                                      \
    } while (0)

TEST(every_index_enum_and_depth_is_checked)
{
    assert_refused(s.answer.status = 4, "status");
    assert_refused(s.process.state = 99, "session state");
    assert_refused(s.zone.kind = 5, "zone kind");
    assert_refused(s.row.zone.color = 1 << 24, "colour");
    assert_refused(s.answer.selected.zone.kind = 5, "zone kind");
    assert_refused(s.answer.zone_window.offset = UINT32_MAX, "window");
    assert_refused(s.tree[1].zone = 1, "zone in the tree");
    assert_refused(s.tree[1].depth = 2, "depth in the tree");
    assert_refused(s.tree[0].depth = UINT32_MAX, "depth in the tree");
    assert_refused(s.cell.zone = 1, "zone in a frame");
    assert_refused(s.frame.frame.length_ns = UINT64_MAX, "frame length");
    assert_refused(s.timeline.process = 1, "process of a timeline");
    assert_refused(s.span.channel = 1, "lane of a span");
    assert_refused(s.span.zone = 1, "zone of a span");
    assert_refused(s.span.depth = UINT64_MAX, "depth of a span");
    assert_refused(s.span.length_ns = UINT64_MAX, "time of a span");
    assert_refused(s.crossing.span = 1, "crossing");
    assert_refused(s.note.channel = 1, "lane of a note");
    assert_refused(s.open_zone.depth = UINT32_MAX, "depth of an open zone");
}

TEST(a_decoded_answer_outlives_its_message)
{
    struct buffer encoded = {0};
    struct answer answer = {.recording = {"page", 4}};
    assert_true(wire_encode(&encoded, MESSAGE_ANSWER, &answer_schema, &answer));
    struct bytes message = {encoded.data + WIRE_LENGTH_BYTES, encoded.size - WIRE_LENGTH_BYTES};
    struct arena arena = {0};
    assert_true(answer_decode(message, &arena, &answer, NULL));
    memset(encoded.data, 0, encoded.size);
    assert_memory_equal(answer.recording.data, "page", 4);
    assert_int_equal(arena.limit_bytes, 0);
    arena_release(&arena);
    buffer_release(&encoded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_index_enum_and_depth_is_checked),
        cmocka_unit_test(a_decoded_answer_outlives_its_message),
    };
    return cmocka_run_group_tests_name("answer check", tests, NULL, NULL);
}
