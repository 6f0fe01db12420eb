/* The real fold, wire and model, with a clock that the test sets. Times are in ms. */
#ifndef TESTS_UNIT_CLIENT_RIG_H
#define TESTS_UNIT_CLIENT_RIG_H

#include "client/base/problems.h"
#include "client/fold/channel.h"
#include "client/send/cursor.h"
#include "server/model/model.h"
#include "tests/unit/check.h"

#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

struct rig {
    struct marks *marks;
    struct sender *sender;
    struct channel *channel; /* where events go; "main" at first */
    struct cursor cursor;
    unsigned collect_flags;
    size_t sent_bytes;
    struct model *model;
    struct feed *feed;
    struct reader *reader;
    struct arena arena;
};

extern struct rig rig;

int rig_set_up(void **state);
int rig_tear_down(void **state);

uint64_t ticks_at(double ms);
void at(double ms);
struct name *zone_named(const char *name);
uint64_t put(enum event_kind kind, uint64_t payload);
uint64_t put_about(enum event_kind kind, const struct name *name);

struct channel *open_channel(const char *name);
void name_channel(const char *name);
uint64_t begin(const char *zone);
void end(void);
void leave(uint64_t token);
void mark(enum mark_kind kind);

/* One pass of the worker with no collector, and one with. */
void collect(void);
void send_all(void);
void reconnect(bool to_new_collector);

/* Each first sends all. */
struct answer ask(struct query query);
struct answer ask_run(void);
struct answer ask_frame(uint64_t number);

const struct zone_row *row_of(const struct answer *answer, const char *name);

#define assert_row(answer, name, self_ms, hier_ms, call_count)                                     \
    do {                                                                                           \
        const struct figures *figures = &row_of(&(answer), name)->figures;                         \
        assert_int_equal((uint64_t)figures->self_ns, (uint64_t)((self_ms)*1e6));                   \
        assert_int_equal((uint64_t)figures->hier_ns, (uint64_t)((hier_ms)*1e6));                   \
        assert_int_equal((uint64_t)figures->calls, call_count);                                    \
    } while (0)

#endif
