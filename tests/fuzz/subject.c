#include "tests/fuzz/subject.h"

#include "protocol/bounds.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/target.h"
#include "viewer/source/answer_check.h"

#include <string.h>

/* Queries are cheap to write and dear to answer, which would starve the rest of the search. */
enum { MOST_QUERIES = 12, MOST_PAGES = 1000 };

size_t subject_memory_for(size_t input_size)
{
    return input_size % 3 ? AMPLE_MEMORY_BYTES : 4096 + input_size / 3 % 128 * 512;
}

void subject_open(struct subject *subject, size_t memory_bytes)
{
    *subject = (struct subject){.model = model_create(memory_bytes)};
    MUST(subject->model);
    subject->reader = reader_open(subject->model);
    MUST(subject->reader);
}

void subject_close(struct subject *subject)
{
    feed_close(subject->feed, false);
    reader_close(subject->reader);
    model_destroy(subject->model);
    arena_release(&subject->arena);
}

static void require_printable(const struct failure *failure)
{
    REQUIRE(*failure->text && !strpbrk(failure->text, "\033\r\n\a"), "a refusal is not one line");
}

static void connect_program(struct subject *subject)
{
    struct feed *earlier = subject->feed;
    subject->feed = feed_open(subject->model, &subject->hello, NULL);
    feed_close(earlier, false);
}

static void take_hello(struct subject *subject, struct bytes message)
{
    struct failure failure = {""};
    struct hello hello;
    if (greeting_read_hello(message, &hello, &subject->arena, &failure)) {
        subject->hello = hello;
        connect_program(subject);
    } else {
        require_printable(&failure);
    }
}

static void take_from_program(struct subject *subject, struct bytes message)
{
    struct failure failure = {""};
    if (subject->feed && !feed_message(subject->feed, message, NULL, &failure)) {
        require_printable(&failure);
        subject->refusal = subject->refusals++ ? subject->refusal : failure;
        connect_program(subject);
    }
}

void subject_take(struct subject *subject, struct bytes input)
{
    for (size_t queries = 0; input.size > 0 && queries < MOST_QUERIES;) {
        struct bytes message;
        struct query query;
        if ((input.data[0] == WIRE_MAGIC[0] && wire_take_magic(&input, NULL) != WIRE_READY) ||
            wire_take_message(&input, MAX_MESSAGE_BYTES, &message, NULL) != WIRE_READY) {
            return;
        }
        /* A copy, so that the sanitizer sees a read past its end, or after it is gone. */
        char *copy = malloc(message.size + !message.size);
        MUST(copy);
        message.data = memcpy(copy, message.data, message.size);
        if (wire_type(message) == MESSAGE_HELLO) {
            take_hello(subject, message);
        } else if (wire_type(message) != MESSAGE_QUERY) {
            take_from_program(subject, message);
        } else if (wire_decode(message, &query_schema, &query, &subject->arena, NULL)) {
            subject_ask(subject, &query);
            queries++;
        }
        free(copy);
    }
}

struct answer subject_ask(struct subject *subject, const struct query *query)
{
    struct arena arena = {.limit_bytes = AMPLE_MEMORY_BYTES};
    struct answer answer;
    struct buffer encoded = {0};
    reader_answer(subject->reader, query, &arena, &answer);
    MUST(wire_encode(&encoded, MESSAGE_ANSWER, &answer_schema, &answer));
    arena_release(&arena);

    struct failure failure;
    struct bytes message = {encoded.data + WIRE_LENGTH_BYTES, encoded.size - WIRE_LENGTH_BYTES};
    REQUIRE(answer_decode(message, &subject->arena, &answer, &failure), failure.text);
    REQUIRE(answer.status == ANSWER_OK || *answer.error, "a refusal names no cause");
    buffer_release(&encoded);
    return answer;
}

struct answer subject_survey(struct subject *subject)
{
    return subject_ask(subject, &(struct query){.parts = PART_ZONES | PART_PERCENTILES | PART_TREE,
                                                .selection.process = "all"});
}

void subject_ask_at_random(struct subject *subject, struct dice *dice, size_t count)
{
    struct answer seen = subject_survey(subject);
    for (size_t i = 0; i < count; i++) {
        struct query query = script_query(dice, &seen, &subject->arena);
        subject_ask(subject, &query);
    }
}

bool subject_save(struct subject *subject, struct buffer *out)
{
    struct query query = {.parts = PART_RECORDING, .selection.process = "all"};
    for (size_t pages = 0; pages == 0 || query.cursor != 0; pages++) {
        REQUIRE(pages < MOST_PAGES, "a recording has no last page");
        struct answer answer = subject_ask(subject, &query);
        if (answer.status != ANSWER_OK) {
            return false;
        }
        MUST(buffer_append(out, answer.recording.data, answer.recording.size));
        query.cursor = answer.next_cursor;
    }
    return true;
}
