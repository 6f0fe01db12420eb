#include "server/daemon/answering.h"

#include "protocol/bounds.h"

#include <string.h>

/*
 * One answer is built at a time and is gone at once, so it need not push out any history: with its
 * encoded copy, this fraction of the limit fits in the quarter by which the collector may pass it.
 */
enum { ANSWER_DIVISOR = 12 };

static void answer_in_spare_memory(struct hub *hub, struct reader *reader,
                                   const struct query *query, struct arena *arena,
                                   struct answer *answer)
{
    struct model_health health = model_health(hub->model);
    size_t free_bytes =
        health.limit_bytes > health.used_bytes ? health.limit_bytes - health.used_bytes : 0;
    /* The rest is for the encoded copy, which is smaller, as it leaves out measures that are 0. */
    arena->limit_bytes =
        arena->held_bytes + hub->memory_bytes / ANSWER_DIVISOR + free_bytes / 4 * 3;
    reader_answer(reader, query, arena, answer);
}

void answer_within_limit(struct hub *hub, struct reader *reader, const struct query *query,
                         struct arena *arena, struct answer *answer)
{
    answer_in_spare_memory(hub, reader, query, arena, answer);
    /* The tree of a million nodes is worth more than old frames. */
    for (size_t room = hub->memory_bytes / 8; room <= hub->memory_bytes / 2; room *= 2) {
        if (answer->status == ANSWER_REFUSED && strcmp(answer->error, ANSWER_LACKS_MEMORY) == 0 &&
            model_shed_frames(hub->model, room)) {
            arena_release(arena);
            answer_in_spare_memory(hub, reader, query, arena, answer);
        }
    }
}

static bool encode_answer(const struct hub *hub, const struct answer *answer, struct buffer *out)
{
    size_t start = out->size;
    if (wire_encode(out, MESSAGE_ANSWER, &answer_schema, answer) &&
        out->size - start <= MAX_ANSWER_BYTES && out->size < hub->allowance.limit_bytes) {
        if (out->size > hub->allowance.prepaid_bytes) {
            /* Or holding it could cost the very session that was asked about, if that has ended. */
            model_shed_frames(hub->model, out->size);
        }
        return true;
    }
    out->size = start;
    struct answer refusal = {.id = answer->id,
                             .status = ANSWER_REFUSED,
                             .error = "the answer is too large to send: ask for less"};
    return wire_encode(out, MESSAGE_ANSWER, &answer_schema, &refusal);
}

bool answer_query(struct hub *hub, struct reader *reader, struct bytes message, struct buffer *out,
                  struct failure *failure)
{
    struct arena query_arena = {.limit_bytes = hub->memory_bytes / ANSWER_DIVISOR};
    struct query query;
    bool answered = wire_decode(message, &query_schema, &query, &query_arena, failure);
    if (answered) {
        struct arena arena = {0};
        struct answer answer;
        answer_within_limit(hub, reader, &query, &arena, &answer);
        answered =
            encode_answer(hub, &answer, out) || FAIL(failure, "the collector is out of memory");
        arena_release(&arena);
    }
    arena_release(&query_arena);
    return answered;
}
