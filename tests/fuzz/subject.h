/* A model under test, with one viewer. Every answer must be one that a real viewer would accept. */
#ifndef TESTS_FUZZ_SUBJECT_H
#define TESTS_FUZZ_SUBJECT_H

#include "server/model/model.h"
#include "tests/fuzz/dice.h"

enum { AMPLE_MEMORY_BYTES = 64 << 20 };

struct subject {
    struct model *model;
    struct reader *reader;
    struct feed *feed;
    struct hello hello; /* of the feed */
    struct arena arena; /* what hellos, queries and answers point into, until it is closed */
    size_t refusals;
    struct failure refusal; /* the first */
};

/* Mostly ample; else so little that frames, nodes or whole sessions have to go. */
size_t subject_memory_for(size_t input_size);

void subject_open(struct subject *subject, size_t memory_bytes);
void subject_close(struct subject *subject);

/* Takes greetings, streams and queries in any order. A refused program connects again. */
void subject_take(struct subject *subject, struct bytes input);

struct answer subject_ask(struct subject *subject, const struct query *query);

/* The zones and call tree of all processes, for script_query to choose from. */
struct answer subject_survey(struct subject *subject);

void subject_ask_at_random(struct subject *subject, struct dice *dice, size_t count);

/* Appends a recording of all processes. Returns false where the model refuses. */
bool subject_save(struct subject *subject, struct buffer *out);

#endif
