#include "server/daemon/answering.h"

#include "protocol/bounds.h"

/*
 * One answer is built at a time and is gone at once, so its memory is not taken from the history.
 * With its encoded copy it fits in the quarter by which the collector may pass its limit.
 */
enum { ANSWER_DIVISOR = 8 };

void answer_within_limit(struct hub *hub, struct reader *reader, const struct query *query,
                         struct arena *arena, struct answer *answer)
{
    arena->limit_bytes = hub->memory_bytes / ANSWER_DIVISOR;
    reader_answer(reader, query, arena, answer);
}

static bool encode_answer(const struct answer *answer, struct buffer *out)
{
    size_t start = out->size;
    if (wire_encode(out, MESSAGE_ANSWER, &answer_schema, answer) &&
        out->size - start <= MAX_ANSWER_BYTES) {
        return true;
    }
    out->size = start;
    struct answer refusal = {.id = answer->id,
                             .status = ANSWER_REFUSED,
                             .error = "the answer is too large to send: narrow the query"};
    return wire_encode(out, MESSAGE_ANSWER, &answer_schema, &refusal);
}

bool answer_query(struct hub *hub, struct reader *reader, struct bytes message, struct buffer *out,
                  struct failure *failure)
{
    struct arena arena = {.limit_bytes = hub->memory_bytes / ANSWER_DIVISOR};
    struct query query;
    bool answered = wire_decode(message, &query_schema, &query, &arena, failure);
    if (answered) {
        struct answer answer;
        answer_within_limit(hub, reader, &query, &arena, &answer);
        answered = encode_answer(&answer, out) || FAIL(failure, "the collector is out of memory");
    }
    arena_release(&arena);
    return answered;
}
