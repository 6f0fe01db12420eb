#include "viewer/source/asking.h"

#include "viewer/source/clock.h"

#include <string.h>

/* Longer than the collector waits for a program. */
enum { DEADLINE_MS = 8000 };

bool asking_begin(struct asking *asking, struct source *source, const struct summary *summary,
                  struct request request, struct failure *failure)
{
    *asking = (struct asking){.deadline_ms = clock_now_ms() + DEADLINE_MS};
    if (request.text && strlen(request.text) > MAX_REQUEST_TEXT_BYTES) {
        return FAIL(failure, "a request takes at most %d bytes", MAX_REQUEST_TEXT_BYTES);
    }
    failure_set(failure, "no program that is shown still runs");
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct session_row *process = &summary->processes.items[i];
        /* The pid comes back as the id, and says who refused. */
        request.id = process->pid;
        request.session = process->id;
        asking->awaited +=
            process->state == SESSION_LIVE && source_request(source, &request, failure);
    }
    return asking->awaited > 0;
}

bool asking_step(struct asking *asking, struct source *source)
{
    bool was_waiting = asking->awaited > 0;
    for (struct reply reply; source_take_reply(source, &reply);) {
        asking->awaited -= asking->awaited > 0;
        asking->done += reply.status == REPLY_DONE;
        if (reply.status != REPLY_DONE) {
            reply_explain(&reply, (uint32_t)reply.id, &asking->objection);
        }
    }
    if (asking->awaited > 0 && clock_now_ms() > asking->deadline_ms) {
        asking->awaited = 0;
        failure_set(&asking->objection, "the collector did not answer: it is stuck, or is 0.1");
    }
    return was_waiting && asking->awaited == 0;
}
