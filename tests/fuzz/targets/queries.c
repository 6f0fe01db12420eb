/* What viewers send, to a model that holds three programs. */
#include "protocol/bounds.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/subject.h"
#include "tests/fuzz/target.h"

enum { MOST_QUERIES = 6 };

/* The model is filled once: queries change only their reader, and each input gets a new one. */
static struct subject new_viewer(void)
{
    static struct subject filled;
    if (!filled.model) {
        struct dice dice = {.seed = 1};
        struct buffer streams = {0};
        script_program(&dice, 1, 30, &streams);
        script_program(&dice, 2, 0, &streams);
        script_program(&dice, 3, 80, &streams);
        subject_open(&filled, AMPLE_MEMORY_BYTES);
        subject_take(&filled, buffer_bytes(&streams));
        REQUIRE(filled.refusals == 0, filled.refusal.text);
        buffer_release(&streams);
    }
    struct subject viewer = {.model = filled.model, .reader = reader_open(filled.model)};
    MUST(viewer.reader);
    return viewer;
}

static void dismiss(struct subject *viewer)
{
    reader_close(viewer->reader);
    arena_release(&viewer->arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct subject viewer = new_viewer();
    struct bytes input = {(const char *)data, size};
    struct bytes message;
    for (size_t i = 0; i < MOST_QUERIES &&
                       wire_take_message(&input, MAX_MESSAGE_BYTES, &message, NULL) == WIRE_READY;
         i++) {
        struct query query;
        if (wire_decode(message, &query_schema, &query, &viewer.arena, NULL)) {
            subject_ask(&viewer, &query);
        }
    }
    dismiss(&viewer);
    return 0;
}

void target_write_seed(uint64_t number, struct buffer *out)
{
    struct dice dice = {.seed = number};
    struct subject viewer = new_viewer();
    struct answer seen = subject_survey(&viewer);
    for (uint64_t i = 0; i <= number % 2; i++) {
        struct query query = script_query(&dice, &seen, &viewer.arena);
        MUST(wire_encode(out, MESSAGE_QUERY, &query_schema, &query));
    }
    dismiss(&viewer);
}
