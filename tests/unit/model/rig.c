#include "tests/unit/model/rig.h"

void assert_holds(const char *text, const char *words)
{
    if (!strstr(text, words)) {
        fail_msg("'%s' does not say '%s'", text, words);
    }
}

void rig_open(struct rig *rig, size_t memory_bytes)
{
    *rig = (struct rig){.model = model_create(memory_bytes)};
    assert_non_null(rig->model);
    rig->reader = reader_open(rig->model);
    assert_non_null(rig->reader);
}

void rig_close(struct rig *rig)
{
    while (rig->programs) {
        struct program *program = rig->programs;
        rig->programs = program->older;
        program_disconnect(program);
        buffer_release(&program->stream);
        arena_release(&program->runs);
        free(program);
    }
    reader_close(rig->reader);
    model_destroy(rig->model);
    arena_release(&rig->arena);
}

int rig_set_up(void **state)
{
    static struct rig rig;
    rig_open(&rig, DEFAULT_MEMORY_MIB * MIB);
    *state = &rig;
    return 0;
}

int rig_tear_down(void **state)
{
    rig_close(*state);
    return 0;
}

struct rig *rig_with_memory(void **state, size_t memory_bytes)
{
    rig_close(*state);
    rig_open(*state, memory_bytes);
    return *state;
}

void rig_load(struct rig *rig, struct bytes recording)
{
    struct feed *feed = NULL;
    struct failure failure;
    struct bytes message;
    while (recording.size) {
        bool starts = recording.data[0] == WIRE_MAGIC[0];
        assert_true(!starts || wire_take_magic(&recording, NULL) == WIRE_READY);
        assert_int_equal(wire_take_message(&recording, MAX_MESSAGE_BYTES, &message, NULL),
                         WIRE_READY);
        struct hello hello;
        struct receipt receipt;
        if (starts) {
            feed_close(feed, false);
            assert_true(greeting_read_hello(message, &hello, &rig->arena, NULL));
            feed = feed_open(rig->model, &hello, NULL);
            assert_non_null(feed);
        } else if (!feed_message(feed, message, &receipt, &failure)) {
            fail_msg("%s", failure.text);
        }
    }
    feed_close(feed, false);
}

size_t rig_save(struct rig *rig, const char *process, struct buffer *out,
                void (*between)(struct program *), struct program *program)
{
    size_t pages = 0;
    uint64_t cursor = 0;
    do {
        const struct answer *answer =
            ASK(rig, .parts = PART_RECORDING, .selection.process = process, .cursor = cursor);
        assert_true(buffer_append(out, answer->recording.data, answer->recording.size));
        cursor = answer->next_cursor;
        pages++;
        if (between) {
            between(program);
        }
    } while (cursor);
    return pages;
}

void program_connect(struct program *program)
{
    program->feed = feed_open(program->rig->model, &program->hello, &program->failure);
    assert_non_null(program->feed);
}

void program_disconnect(struct program *program)
{
    feed_close(program->feed, false);
    program->feed = NULL;
}

struct program *program_start(struct rig *rig, const char *name, uint32_t id)
{
    struct program *program = malloc(sizeof *program);
    if (!program) {
        abort();
    }
    *program = (struct program){.older = rig->programs,
                                .rig = rig,
                                .hello = {.version = WIRE_VERSION,
                                          .role = ROLE_PROGRAM,
                                          .token = "a secret",
                                          .session = id,
                                          .host = "desk",
                                          .pid = id,
                                          .command = "./game --level 3",
                                          .started_unix_ns = STARTED_NS + id - 1,
                                          .name = name}};
    rig->programs = program;
    program_connect(program);
    define_channel(
        program, (struct channel_definition){.flags = CHANNEL_LIVE, .name = "main", .thread = id});
    return program;
}

static struct bytes without_length(const struct buffer *encoded)
{
    return (struct bytes){encoded->data + WIRE_LENGTH_BYTES, encoded->size - WIRE_LENGTH_BYTES};
}

bool try_send(struct program *program, uint32_t type, const struct schema *schema,
              const void *value)
{
    struct buffer encoded = {0};
    assert_true(wire_encode(&encoded, type, schema, value));
    if (program->keeps_stream) {
        assert_true(buffer_append(&program->stream, encoded.data, encoded.size));
    }
    bool taken =
        feed_message(program->feed, without_length(&encoded), &program->receipt, &program->failure);
    buffer_release(&encoded);
    return taken;
}

void send_message(struct program *program, uint32_t type, const struct schema *schema,
                  const void *value)
{
    if (!try_send(program, type, schema, value)) {
        fail_msg("%s", program->failure.text);
    }
}

uint32_t define_zone(struct program *program, struct zone_definition zone)
{
    zone.id = ++program->zones;
    send_message(program, MESSAGE_ZONE, &zone_definition_schema, &zone);
    return zone.id;
}

uint32_t define_node(struct program *program, uint32_t parent, uint32_t zone)
{
    struct node_definitions nodes = {++program->nodes,
                                     ITEMS(struct node_definition, {parent, zone})};
    send_message(program, MESSAGE_NODES, &node_definitions_schema, &nodes);
    return program->nodes;
}

uint32_t define_channel(struct program *program, struct channel_definition channel)
{
    channel.id = ++program->channels;
    send_message(program, MESSAGE_CHANNEL, &channel_definition_schema, &channel);
    return define_node(program, 0, channel.id);
}

uint32_t node_named(struct program *program, uint32_t parent, const char *name)
{
    return define_node(
        program, parent,
        define_zone(program, (struct zone_definition){.name = name, .file = "game.c", .line = 7}));
}

struct frame next_frame(struct program *program, uint64_t length_ns)
{
    struct frame frame = {.sequence = ++program->sequence,
                          .number = program->number++,
                          .start_ns = program->now_ns,
                          .length_ns = length_ns};
    program->now_ns += length_ns;
    return frame;
}

static void fill_samples(struct measures *measures, const struct run *runs, size_t count)
{
    static struct sample samples[MAX_SAMPLES_PER_MESSAGE];
    for (size_t i = 0; i < count; i++) {
        int64_t step = (int64_t)runs[i].node - (i ? runs[i - 1].node : 0);
        samples[i] = (struct sample){step, runs[i].self_ns, runs[i].calls, runs[i].longest_ns};
    }
    measures->samples.items = samples;
    measures->samples.count = count;
}

void send_frame(struct program *program, struct frame frame, const struct run *runs, size_t count)
{
    struct frame part = frame;
    part.flags |= STREAM_MORE;
    for (; count > MAX_SAMPLES_PER_MESSAGE; count -= MAX_SAMPLES_PER_MESSAGE) {
        fill_samples(&part.measures, runs, MAX_SAMPLES_PER_MESSAGE);
        send_message(program, MESSAGE_FRAME, &frame_schema, &part);
        runs += MAX_SAMPLES_PER_MESSAGE;
    }
    fill_samples(&frame.measures, runs, count);
    send_message(program, MESSAGE_FRAME, &frame_schema, &frame);
}

void send_snapshot(struct program *program, uint64_t sequence, struct series_total total,
                   const struct run *runs, size_t count)
{
    struct snapshot snapshot = {.sequence = sequence, .series = {&total, 1}};
    fill_samples(&snapshot.measures, runs, count);
    send_message(program, MESSAGE_SNAPSHOT, &snapshot_schema, &snapshot);
}

const struct answer *ask(struct rig *rig, struct query query, enum answer_status status)
{
    struct arena arena = {0};
    struct buffer encoded = {0};
    reader_answer(rig->reader, &query, &arena, &rig->answer);
    assert_true(wire_encode(&encoded, MESSAGE_ANSWER, &answer_schema, &rig->answer));
    arena_release(&arena);

    arena_reset(&rig->arena);
    struct bytes message = without_length(&encoded);
    message.data = memcpy(arena_array(&rig->arena, message.size, 1), message.data, message.size);
    buffer_release(&encoded);
    assert_true(wire_decode(message, &answer_schema, &rig->answer, &rig->arena, NULL));
    if (rig->answer.status != status) {
        fail_msg("the status is %u, not %u: %s", rig->answer.status, status, rig->answer.error);
    }
    return &rig->answer;
}

const struct zone_row *row_named(const struct answer *answer, const char *name)
{
    for (size_t i = 0; i < answer->zones.count + answer->own_rows.count; i++) {
        const struct zone_row *row = i < answer->zones.count
                                         ? &answer->zones.items[i]
                                         : &answer->own_rows.items[i - answer->zones.count];
        if (strcmp(row->zone.name, name) == 0) {
            return row;
        }
    }
    fail_msg("no row is named '%s'", name);
    abort();
}

uint64_t problem_count(const struct answer *answer, const char *kind)
{
    for (size_t i = 0; i < answer->summary.problems.count; i++) {
        if (strcmp(answer->summary.problems.items[i].kind, kind) == 0) {
            return answer->summary.problems.items[i].count;
        }
    }
    return 0;
}
