#include "server/local/own_model.h"

#include "client/record/local_api.h"

#include <stdlib.h>

enum { MEMORY_BYTES = DEFAULT_MEMORY_MIB << 20, HISTORY_BYTES = 16 << 20 };

static struct own_model {
    uint64_t session;
    struct model *model;
    struct feed *feed;
    struct own_model_reader shared;

    struct own_model *parents; /* only so that leak checkers can reach it */
} own_model;

static bool open_model(uint64_t session)
{
    if (own_model.session != session) {
        /* A forked child's copy may have been half changed, so it is left as it lies. */
        struct own_model *parents = own_model.model ? malloc(sizeof own_model) : NULL;
        if (parents) {
            *parents = own_model;
        }
        own_model = (struct own_model){.session = session, .parents = parents};
    }
    if (!own_model.model) {
        own_model.model = model_create(MEMORY_BYTES);
        if (own_model.model) {
            model_embed(own_model.model, HISTORY_BYTES);
        }
    }
    return own_model.model;
}

/* The old feed is closed last, so that the session never counts as ended and is never evicted. */
static bool take_hello(struct bytes message)
{
    struct arena arena = {0};
    struct hello hello;
    struct feed *feed = greeting_read_hello(message, &hello, &arena, NULL)
                            ? feed_open(own_model.model, &hello, NULL)
                            : NULL;
    arena_release(&arena);
    if (feed) {
        feed_close(own_model.feed, false);
        own_model.feed = feed;
    }
    return feed;
}

bool own_model_take(uint64_t session, struct bytes stream)
{
    bool taken = open_model(session);
    for (struct bytes message; taken && stream.size > 0;) {
        taken = wire_take_message(&stream, SIZE_MAX, &message, NULL) == WIRE_READY &&
                (wire_type(message) == MESSAGE_HELLO
                     ? take_hello(message)
                     : own_model.feed && feed_message(own_model.feed, message, NULL, NULL));
    }
    return taken;
}

struct question {

    struct own_model_reader *reader;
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
    if (!open_model(session) || !own_model.feed) {
        return FAIL(question->failure, "out of memory");
    }
    struct own_model_reader *own = question->reader ? question->reader : &own_model.shared;
    if (own->session != session || !own->reader) {
        *own = (struct own_model_reader){reader_open(own_model.model), session};
    }
    if (!own->reader) {
        return FAIL(question->failure, "out of memory");
    }
    reader_answer(own->reader, question->query, question->arena, question->answer);
    return question->answer->status == ANSWER_OK ||
           FAIL(question->failure, "%s", question->answer->error);
}

bool own_model_ask(struct own_model_reader *reader, const struct query *query, struct arena *arena,
                   struct answer *answer, struct failure *failure)
{
    return iprof_internal_with_tap(FOLD_FRAMES, answer_question,
                                   &(struct question){reader, query, arena, answer, failure},
                                   failure);
}

static bool ask(void *reader, const struct query *query, struct arena *arena, struct answer *answer,
                struct failure *failure)
{
    return iprof_internal_with_tap(FOLD_ALL, answer_question,
                                   &(struct question){reader, query, arena, answer, failure},
                                   failure);
}

struct asker own_model_asker(struct own_model_reader *reader)
{
    return (struct asker){ask, reader};
}

static bool close_reader(void *context, uint64_t session)
{
    struct own_model_reader *reader = context;
    if (reader->session == session) {
        reader_close(reader->reader);
    }
    *reader = (struct own_model_reader){0};
    return true;
}

void own_model_close_reader(struct own_model_reader *reader)
{
    iprof_internal_with_tap(FOLD_NOTHING, close_reader, reader, NULL);
}
