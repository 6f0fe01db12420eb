#include "tests/unit/recording/script.h"

#include "tests/unit/check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct hello script_hello(uint64_t session)
{
    return (struct hello){WIRE_VERSION, ROLE_PROGRAM, "", session, 0, "desk", 7, "./game", 1,
                          "game"};
}

void script_definitions(struct buffer *out)
{
    struct zone_definition zone = {.id = 1, .name = "work"};
    struct channel_definition channel = {.id = 1, .name = "main"};
    struct node_definition pairs[] = {{0, 1}, {1, 1}};
    struct node_definitions nodes = {1, {pairs, 2}};
    assert_true(wire_encode(out, MESSAGE_ZONE, &zone_definition_schema, &zone));
    assert_true(wire_encode(out, MESSAGE_CHANNEL, &channel_definition_schema, &channel));
    assert_true(wire_encode(out, MESSAGE_NODES, &node_definitions_schema, &nodes));
}

void script_frame(struct buffer *out, uint64_t number)
{
    struct sample sample = {2, number + 1, 1, number + 1};
    struct frame frame = {.sequence = number + 1,
                          .number = number,
                          .start_ns = number * (number + 1) / 2,
                          .length_ns = number + 1,
                          .measures.samples = {&sample, 1}};
    assert_true(wire_encode(out, MESSAGE_FRAME, &frame_schema, &frame));
}

void script_goodbye(struct buffer *out)
{
    assert_true(wire_encode(out, MESSAGE_GOODBYE, &goodbye_schema, &(struct goodbye){0}));
}

int enter_folder(void **state)
{
    *state = strdup("/tmp/iprof-test-XXXXXX");
    return *state && mkdtemp(*state) ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int leave_folder(void **state)
{
    int result = chdir("/") | nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

void write_file(const char *path, const char *data, size_t size)
{
    unlink(path);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void loaded_open(struct loaded *loaded, const struct recording_options *options,
                 size_t memory_bytes)
{
    *loaded = (struct loaded){.model = model_create(memory_bytes)};
    loaded->reader = reader_open(loaded->model);
    loaded->recording = recording_load(loaded->model, options, &loaded->failure);
}

void loaded_close(struct loaded *loaded)
{
    reader_close(loaded->reader);
    model_destroy(loaded->model);
    if (loaded->recording) {
        recording_close(loaded->recording);
    }
    arena_release(&loaded->arena);
}

struct figures loaded_figures(struct loaded *loaded, struct query query)
{
    struct answer answer;
    query.parts = PART_ZONES;
    arena_reset(&loaded->arena);
    reader_answer(loaded->reader, &query, &loaded->arena, &answer);
    if (answer.status != ANSWER_OK) {
        fail_msg("%s", answer.error);
    }
    return answer.zones.count ? answer.zones.items[0].figures : (struct figures){0};
}
