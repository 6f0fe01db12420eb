#include "protocol/answer.h"
#include "protocol/bounds.h"
#include "tests/unit/check.h"

#define LITERAL(text) ((struct bytes){text, sizeof(text) - 1})

static struct arena arena;
static struct buffer out;
static struct failure failure;

static int release(void **state)
{
    (void)state;
    arena_release(&arena);
    buffer_release(&out);
    return 0;
}

static struct bytes encoded(uint32_t type, const struct schema *schema, const void *value)
{
    out.size = 0;
    assert_true(wire_encode(&out, type, schema, value));
    struct bytes input = buffer_bytes(&out);
    struct bytes message = {0};
    assert_int_equal(wire_take_message(&input, MAX_MESSAGE_BYTES, &message, NULL), WIRE_READY);
    assert_int_equal(input.size, 0);
    assert_int_equal(wire_type(message), type);
    return message;
}

TEST(a_frame_has_the_documented_bytes)
{
    struct sample samples[] = {{3, 1000, 1, 1000}, {-2, 5, 0, 0}};
    struct frame frame = {.sequence = 7, .number = 6, .length_ns = 1005};
    frame.measures.samples.items = samples;
    frame.measures.samples.count = 2;
    struct bytes expected = LITERAL("\x9b\x0e\x00\x07\x00\x06\x00\xcd\x03\xed\x94\x98\x03\xcd\x03"
                                    "\xe8\x01\xcd\x03\xe8\xfe\x05\x00\x00\x90\x90\x90\x90\x00\x90");
    struct bytes message = encoded(MESSAGE_FRAME, &frame_schema, &frame);
    assert_int_equal(message.size, expected.size);
    assert_memory_equal(message.data, expected.data, expected.size);

    struct frame read;
    assert_true(wire_decode(message, &frame_schema, &read, &arena, &failure));
    assert_int_equal(read.length_ns, 1005);
    assert_int_equal(read.measures.samples.count, 2);
    assert_memory_equal(read.measures.samples.items, samples, sizeof samples);
}

TEST(an_answer_comes_back_as_it_went)
{
    double history[] = {0, -1.5, 1e300};
    struct zone_row rows[] = {{.zone = {.key = UINT64_MAX, .name = "a"}, .history = {history, 3}},
                              {.distorted = true, .over_median = {.self_ns = -3}}};
    struct answer sent = {.zones = {rows, 2}, .recording = {"\0\1", 2}, .next_cursor = 9};
    struct answer read;
    assert_true(wire_decode(encoded(MESSAGE_ANSWER, &answer_schema, &sent), &answer_schema, &read,
                            &arena, &failure));
    assert_int_equal(read.zones.count, 2);
    assert_int_equal(read.zones.items[0].zone.key, UINT64_MAX);
    assert_memory_equal(read.zones.items[0].history.items, history, sizeof history);
    assert_string_equal(read.zones.items[1].zone.name, "");
    assert_true(read.zones.items[1].distorted && read.zones.items[1].over_median.self_ns == -3);
    assert_memory_equal(read.recording.data, "\0\1", 2);
    assert_int_equal(read.next_cursor, 9);
}

TEST(unknown_fields_are_skipped_and_missing_ones_are_empty)
{
    struct counter_definition counter;
    struct bytes longer = LITERAL("\x97\x0d\x05\xa1x\x00\x81\x01\x92\xc0\x90\xd4\x01\x02\x80");
    assert_true(wire_decode(longer, &counter_definition_schema, &counter, &arena, &failure));
    assert_int_equal(counter.id, 5);
    assert_string_equal(counter.name, "x");
    assert_true(wire_decode(LITERAL("\x91\x0d"), &counter_definition_schema, &counter, &arena, 0));
    assert_int_equal(counter.id, 0);
    assert_string_equal(counter.name, "");
}

struct wider_nodes {
    uint32_t first_id;
    LIST(struct recursion) nodes;
};
INNER_SCHEMA(wider_nodes, FIELD(wider_nodes, first_id), PACKED_FIELD(wider_nodes, nodes, 2, 0));

TEST(a_packed_list_whose_items_grew_says_its_width_and_reads_both_ways)
{
    struct recursion wide[] = {{1, 2, 3}, {4, 5, 6}};
    struct node_definitions narrow;
    struct bytes message =
        encoded(MESSAGE_NODES, &wider_nodes_schema, &(struct wider_nodes){9, {wide, 2}});
    assert_memory_equal(message.data, "\x93\x0c\x09\x81\x03\x96\1\2\3\4\5\6", message.size);
    assert_true(wire_decode(message, &node_definitions_schema, &narrow, &arena, &failure));
    assert_int_equal(narrow.nodes.count, 2);
    assert_memory_equal(narrow.nodes.items, ((uint64_t[]){1, 2, 4, 5}), 4 * sizeof(uint64_t));

    struct wider_nodes read;
    assert_true(wire_decode(encoded(MESSAGE_NODES, &node_definitions_schema, &narrow),
                            &wider_nodes_schema, &read, &arena, &failure));
    assert_int_equal(read.nodes.count, 2);
    assert_memory_equal(read.nodes.items, ((uint64_t[]){1, 2, 0, 4, 5, 0}), sizeof wide);
}

TEST(names_are_cut_between_characters)
{
    char name[MAX_NAME_BYTES + 8] = "b";
    memset(name + 1, 'a', MAX_NAME_BYTES - 2);
    memcpy(name + MAX_NAME_BYTES - 1, "\xe2\x82\xac", 4);
    struct counter_definition counter = {1, name};
    assert_true(wire_decode(encoded(MESSAGE_COUNTER, &counter_definition_schema, &counter),
                            &counter_definition_schema, &counter, &arena, &failure));
    assert_int_equal(strlen(counter.name), MAX_NAME_BYTES - 1);
}

TEST(malformed_messages_are_refused_with_the_cause)
{
    const struct {
        struct bytes message;
        const char *cause;
    } cases[] = {
        {LITERAL("\x93\x0c\x01\xdd\xff\xff\xff\xff"), "nodes claims more items"},
        {LITERAL("\x93\x0c\x01\x91\x01"), "nodes ends in the middle of an item"},
        {LITERAL("\x93\x0c\x01\x92\x01\xa0"), "nodes has the wrong type"},
        {LITERAL("\x93\x0c\x01\x92\x01\x90"), "nodes has the wrong type"},
        {LITERAL("\x93\x0c\x01\x81\x00\x90"), "nodes has the wrong type"},
        {LITERAL("\x93\x0c\x01\x81\x00\x02"), "nodes has the wrong type"},
        {LITERAL("\x93\x0c\x01\x81\x02\x81\x02\x90"), "nodes has the wrong type"},
        {LITERAL("\x93\x0c\x01\x81\x03\x92\x01\x01"), "nodes ends in the middle of an item"},
        {LITERAL("\x93\x0c\x01\x81\xcd\x01\x00\x90"), "nodes has wider items"},
        {LITERAL("\x92\x0c\xff"), "first_id has the wrong type or is out of range"},
        {LITERAL("\x92\x0c\xcd\x01"), "ends in the middle of a value"},
        {LITERAL("\x91\x0c\x00"), "bytes after its end"},
        {LITERAL("\x92\x0c\xc1"), "not msgpack"},
        {LITERAL("\x90"), "has no type"},
        {LITERAL("\x0c"), "the message has the wrong type"},
        {LITERAL("\x94\x0c\x01\x90\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91"
                 "\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x01"),
         "nested too deeply"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct node_definitions nodes;
        assert_false(
            wire_decode(cases[i].message, &node_definitions_schema, &nodes, &arena, &failure));
        assert_contains(failure.text, cases[i].cause);
    }
}

TEST(framing_waits_for_whole_messages_and_refuses_early)
{
    struct bytes message;
    struct bytes input = LITERAL("\x89ipr");
    assert_int_equal(wire_take_magic(&input, &failure), WIRE_INCOMPLETE);
    input = LITERAL("G");
    assert_int_equal(wire_take_magic(&input, &failure), WIRE_INVALID);
    input = LITERAL("\0\0\0\2x");
    assert_int_equal(wire_take_message(&input, 2, &message, &failure), WIRE_INCOMPLETE);
    assert_int_equal(wire_take_message(&input, 1, &message, &failure), WIRE_INVALID);
}

TEST(another_version_is_named_whatever_follows_it)
{
    struct hello hello;
    struct welcome welcome;
    assert_false(greeting_read_hello(LITERAL("\x93\x01\x09\x80"), &hello, &arena, &failure));
    assert_contains(failure.text, "protocol version 9");
    assert_contains(failure.text, "has version 1");
    assert_false(greeting_read_welcome(LITERAL("\x93\x03\x09\xa0"), &welcome, &failure));
    assert_contains(failure.text, "protocol version 9");
    assert_false(greeting_read_welcome(LITERAL("\x93\x03\x01\xa3no\x1b"), &welcome, &failure));
    assert_string_equal(failure.text, "refused: no\\x1b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_has_the_documented_bytes),
        cmocka_unit_test(an_answer_comes_back_as_it_went),
        cmocka_unit_test(unknown_fields_are_skipped_and_missing_ones_are_empty),
        cmocka_unit_test(a_packed_list_whose_items_grew_says_its_width_and_reads_both_ways),
        cmocka_unit_test(names_are_cut_between_characters),
        cmocka_unit_test(malformed_messages_are_refused_with_the_cause),
        cmocka_unit_test(framing_waits_for_whole_messages_and_refuses_early),
        cmocka_unit_test(another_version_is_named_whatever_follows_it),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
