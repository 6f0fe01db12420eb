#include "server/daemon/relay.h"

#include <assert.h>
#include <utlist.h>

/* A reply that there is no memory for is left to the viewer's own deadline. */
static void tell(struct party *viewer, struct reply reply)
{
    viewer->post(viewer->context, MESSAGE_REPLY, &reply_schema, &reply);
}

/* The last request takes its place, so callers walk the list backwards. */
static void forget(struct relay *relay, size_t index)
{
    assert(index < relay->waiting_count);
    relay->waiting[index] = relay->waiting[--relay->waiting_count];
}

static void finish(struct relay *relay, size_t index, uint32_t status, const char *text)
{
    const struct relayed_request *request = &relay->waiting[index];
    tell(request->viewer, (struct reply){request->viewers_id, status, text});
    forget(relay, index);
}

void relay_join(struct relay *relay, struct party *program, uint64_t session)
{
    assert(session != 0 && program->session == 0);
    program->session = session;
    DL_PREPEND(relay->programs, program);
}

void relay_leave(struct relay *relay, struct party *party)
{
    for (size_t i = relay->waiting_count; i-- > 0;) {
        if (relay->waiting[i].viewer == party) {
            forget(relay, i);
        } else if (relay->waiting[i].program == party) {
            finish(relay, i, REPLY_NOT_CONNECTED, "");
        }
    }
    if (party->session != 0) {
        party->session = 0;
        DL_DELETE(relay->programs, party);
    }
}

bool relay_request(struct relay *relay, struct party *viewer, struct bytes message,
                   struct failure *failure)
{
    struct request request;
    struct control_text text;
    if (!control_decode(message, &request_schema, &request, &text, failure)) {
        return false;
    }
    struct party *program;
    DL_SEARCH_SCALAR(relay->programs, program, session, request.session);
    struct relayed_request relayed = {viewer, program, ++relay->last_id, request.id, 0};
    /* It is encoded anew, so that nothing but these fields reaches the program. */
    request.id = relayed.id;
    if (!program) {
        tell(viewer, (struct reply){relayed.viewers_id, REPLY_NOT_CONNECTED, ""});
    } else if (relay->waiting_count == MAX_RELAYED_REQUESTS ||
               !program->post(program->context, MESSAGE_REQUEST, &request_schema, &request)) {
        tell(viewer, (struct reply){relayed.viewers_id, REPLY_BUSY, ""});
    } else {
        relay->waiting[relay->waiting_count++] = relayed;
    }
    return true;
}

bool relay_reply(struct relay *relay, const struct party *program, struct bytes message,
                 struct failure *failure)
{
    struct reply reply;
    struct control_text text;
    if (!control_decode(message, &reply_schema, &reply, &text, failure)) {
        return false;
    }
    for (size_t i = relay->waiting_count; i-- > 0;) {
        if (relay->waiting[i].program == program && relay->waiting[i].id == reply.id) {
            finish(relay, i, reply.status, reply.text);
        }
    }
    return true;
}

void relay_tick(struct relay *relay)
{
    for (size_t i = relay->waiting_count; i-- > 0;) {
        if (++relay->waiting[i].waited_ticks > REPLY_DEADLINE_TICKS) {
            finish(relay, i, REPLY_SILENCE, "");
        }
    }
}
