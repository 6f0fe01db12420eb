/* A model, a program that feeds it encoded messages with set times, and a viewer that asks. */
#ifndef TESTS_UNIT_MODEL_RIG_H
#define TESTS_UNIT_MODEL_RIG_H

#include "protocol/bounds.h"
#include "server/model/model.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MS UINT64_C(1000000)
#define MIB ((size_t)1 << 20)
#define STARTED_NS UINT64_C(1700000000000000000)

struct rig {
    struct model *model;
    struct reader *reader;
    struct arena arena;
    struct answer answer;
    struct program *programs;
};

/* It starts with channel 1, "main", whose root is node 1. */
struct program {
    struct program *older;
    struct rig *rig;
    struct hello hello;
    struct feed *feed;
    uint32_t zones, channels, nodes;
    uint64_t sequence, number, now_ns;
    struct receipt receipt;
    struct failure failure;
    struct arena runs; /* for a test to keep its runs in */
    bool keeps_stream;
    struct buffer stream; /* all that it sent, if it keeps that */
};

enum { ROOT = 1 };

/* What one node did in a frame. */
struct run {
    uint32_t node;
    uint64_t self_ns, calls, longest_ns;
};

#define COUNT_OF(type, ...) (sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define ITEMS(type, ...)                                                                           \
    {                                                                                              \
        (type[]){__VA_ARGS__}, COUNT_OF(type, __VA_ARGS__)                                         \
    }
#define RUNS(...) (struct run[]){__VA_ARGS__}, COUNT_OF(struct run, __VA_ARGS__)
#define RUN(node, self_ns, calls)                                                                  \
    {                                                                                              \
        node, self_ns, calls, 0                                                                    \
    }

/* The program's next marked frame. */
#define FRAME(program, length_ns, ...)                                                             \
    send_frame(program, next_frame(program, length_ns), RUNS(__VA_ARGS__))

/* Asks, and expects ANSWER_OK. The answer lasts until the next. */
#define ASK(rig, ...) ask(rig, (struct query){__VA_ARGS__}, ANSWER_OK)
#define ASK_FAILS(rig, status, words, ...)                                                         \
    assert_holds(ask(rig, (struct query){__VA_ARGS__}, status)->error, words)

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)

#define assert_near(value, expected, tolerance)                                                    \
    do {                                                                                           \
        double value_ = (double)(value), expected_ = (double)(expected);                           \
        if (!(fabs(value_ - expected_) <= fabs(expected_) * (tolerance))) {                        \
            fail_msg("%s is %.17g, not %.17g", #value, value_, expected_);                         \
        }                                                                                          \
    } while (0)
#define assert_exactly(value, expected) assert_near(value, expected, 0)
#define assert_figures(figures, self, hier, call_count)                                            \
    do {                                                                                           \
        assert_exactly((figures).self_ns, self);                                                   \
        assert_exactly((figures).hier_ns, hier);                                                   \
        assert_exactly((figures).calls, call_count);                                               \
    } while (0)

void assert_holds(const char *text, const char *words);

int rig_set_up(void **state);
int rig_tear_down(void **state);
void rig_open(struct rig *rig, size_t memory_bytes);
void rig_close(struct rig *rig);

/* Closes the rig, and opens it again with this limit. */
struct rig *rig_with_memory(void **state, size_t memory_bytes);

/* Feeds a recording, and closes its feeds. */
void rig_load(struct rig *rig, struct bytes recording);

/* Appends the chosen sessions' recording, calling `between` after each page. Returns the pages. */
size_t rig_save(struct rig *rig, const char *process, struct buffer *out,
                void (*between)(struct program *), struct program *program);

/* `id` is its session and pid, and a higher one starts later. */
struct program *program_start(struct rig *rig, const char *name, uint32_t id);
void program_connect(struct program *program);
void program_disconnect(struct program *program);

bool try_send(struct program *program, uint32_t type, const struct schema *schema,
              const void *value);
void send_message(struct program *program, uint32_t type, const struct schema *schema,
                  const void *value);

/* These return the new id; for a channel, that of its root node. */
uint32_t define_zone(struct program *program, struct zone_definition zone);
uint32_t define_node(struct program *program, uint32_t parent, uint32_t zone);
uint32_t define_channel(struct program *program, struct channel_definition channel);

/* A node, with a zone definition of its own. */
uint32_t node_named(struct program *program, uint32_t parent, const char *name);

struct frame next_frame(struct program *program, uint64_t length_ns);
void send_frame(struct program *program, struct frame frame, const struct run *runs, size_t count);
void send_snapshot(struct program *program, uint64_t sequence, struct series_total total,
                   const struct run *runs, size_t count);

/* The answer has been through the wire format. */
const struct answer *ask(struct rig *rig, struct query query, enum answer_status status);

/* Among the zones and the own rows; it must be there. */
const struct zone_row *row_named(const struct answer *answer, const char *name);
uint64_t problem_count(const struct answer *answer, const char *kind);

/* Asserts that both rigs give the same answer: the same integers and texts, and reals to 1e-9. */
void assert_same_answer(struct rig *one, struct rig *other, struct query query);

#endif
