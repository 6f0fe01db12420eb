/* Valid streams and queries, made at random, for the fuzzers to start from. */
#ifndef TESTS_FUZZ_SCRIPT_H
#define TESTS_FUZZ_SCRIPT_H

#include "protocol/query.h"
#include "tests/fuzz/dice.h"

/* Appends a greeting and all that a program with this session id sends in so many frames. */
void script_program(struct dice *dice, uint64_t session, uint32_t frames, struct buffer *out);

struct answer;

/* It can name the zones and paths of `seen`, which may be NULL, and points into `arena`. */
struct query script_query(struct dice *dice, const struct answer *seen, struct arena *arena);

#endif
