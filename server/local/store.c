#include "server/local/store.h"

#include "client/runtime/tap.h"

#include <stdlib.h>

enum { MEMORY_BYTES = DEFAULT_MEMORY_MIB << 20, HISTORY_BYTES = 16 << 20 };

static struct store {
    uint64_t session;
    struct model *model;
    struct feed *feed;
    struct store_reader shared;
    bool was_glanced_at;   /* since it last prepared */
    struct store *parents; /* only so that leak checkers can reach it */
} store;

static bool open_model(uint64_t session)
{
    if (store.session != session) {
        /* A forked child's copy may have been half changed, so it is left as it lies. */
        struct store *parents = store.model ? malloc(sizeof store) : NULL;
        if (parents) {
            *parents = store;
        }
        store = (struct store){.session = session, .parents = parents};
    }
    if (!store.model) {
        store.model = model_create(MEMORY_BYTES);
        if (store.model) {
            model_embed(store.model, HISTORY_BYTES);
        }
    }
    return store.model;
}

/* The old feed is closed last, so that the session never counts as ended and is never evicted. */
static bool take_hello(struct bytes message)
{
    struct arena arena = {0};
    struct hello hello;
    struct feed *feed = greeting_read_hello(message, &hello, &arena, NULL)
                            ? feed_open(store.model, &hello, NULL)
                            : NULL;
    arena_release(&arena);
    if (feed) {
        feed_close(store.feed, false);
        store.feed = feed;
    }
    return feed;
}

static bool take_message(struct bytes message, const struct frame *frame)
{
    if (!frame && wire_type(message) == MESSAGE_HELLO) {
        return take_hello(message);
    }
    return store.feed && (frame ? feed_decoded_frame(store.feed, message, frame)
                                : feed_message(store.feed, message, NULL, NULL));
}

bool store_take(uint64_t session, struct bytes stream, const struct frame *frame)
{
    bool taken = open_model(session);
    for (struct bytes message; taken && stream.size > 0; frame = NULL) {
        taken = wire_take_message(&stream, SIZE_MAX, &message, NULL) == WIRE_READY &&
                take_message(message, stream.size == 0 ? frame : NULL);
    }
    return taken;
}

void store_prepare(uint64_t session)
{
    if (store.session == session && store.was_glanced_at) {
        store.was_glanced_at = false;
        model_stock_up(store.model);
    }
}

struct question {
    const struct row_sink *sink; /* NULL but for a glance */
    struct store_reader *reader;
    const struct query *query;
    struct arena *arena;
    struct answer *answer;
    struct failure *failure;
};

static bool answer_question(void *context, uint64_t session)
{
    const struct question *question = context;
    if (!session) {
        return FAIL(question->failure, "profiling is off");
    }
    if (!open_model(session) || !store.feed) {
        return FAIL(question->failure, "out of memory");
    }
    struct store_reader *own = question->reader ? question->reader : &store.shared;
    if (own->session != session || !own->reader) {
        *own = (struct store_reader){reader_open(store.model), session};
    }
    if (!own->reader) {
        return FAIL(question->failure, "out of memory");
    }
    if (question->sink) {
        store.was_glanced_at = true;
        reader_glance(own->reader, question->query, question->sink, question->arena,
                      question->answer);
    } else {
        reader_answer(own->reader, question->query, question->arena, question->answer);
    }
    return question->answer->status == ANSWER_OK ||
           FAIL(question->failure, "%s", question->answer->error);
}

bool store_glance(struct store_reader *reader, const struct query *query,
                  const struct row_sink *sink, struct arena *arena, struct answer *answer,
                  struct failure *failure)
{
    return iprof_internal_with_tap(FOLD_FRAMES, answer_question,
                                   &(struct question){sink, reader, query, arena, answer, failure},
                                   failure);
}

bool store_ask(struct store_reader *reader, const struct query *query, struct arena *arena,
               struct answer *answer, struct failure *failure)
{
    return store_glance(reader, query, NULL, arena, answer, failure);
}

static bool ask(void *reader, const struct query *query, struct arena *arena, struct answer *answer,
                struct failure *failure)
{
    return iprof_internal_with_tap(FOLD_ALL, answer_question,
                                   &(struct question){NULL, reader, query, arena, answer, failure},
                                   failure);
}

struct asker store_asker(struct store_reader *reader)
{
    return (struct asker){ask, reader};
}

static bool close_reader(void *context, uint64_t session)
{
    struct store_reader *reader = context;
    if (reader->session == session) {
        reader_close(reader->reader);
    }
    *reader = (struct store_reader){0};
    return true;
}

void store_close_reader(struct store_reader *reader)
{
    iprof_internal_with_tap(FOLD_NOTHING, close_reader, reader, NULL);
}
