#include "client/runtime/requests.h"

#include "client/fold/functions.h"
#include "client/runtime/runtime.h"
#include "client/send/regroup.h"

static enum reply_status capture(uint64_t count)
{
    if (count == 0 || count > MAX_REQUESTED_FRAMES) {
        return REPLY_OUT_OF_RANGE;
    }
    if (atomic_load_explicit(&runtime.marks->timelines_off, memory_order_relaxed)) {
        return REPLY_TIMELINES_OFF;
    }
    marks_capture_frames(runtime.marks, (uint32_t)count);
    return REPLY_DONE;
}

static void switch_functions(const struct request *request, struct reply *reply)
{
    const struct switching *switching = functions_switching();
    if (!switching) {
        reply->status = REPLY_NOT_ON_DEMAND;
        return;
    }
    /* One that has only just gone off must not come on again with its old counts. */
    os_lock(&runtime.sender_lock);
    session_regroup(runtime.sender);
    os_unlock(&runtime.sender_lock);
    switching->serve(request, reply);
}

struct reply requests_serve(const struct request *request)
{
    struct reply reply = {request->id, REPLY_UNKNOWN_KIND, ""};
    switch (request->kind) {
    case REQUEST_CAPTURE:
        reply.status = capture(request->count);
        break;
    case REQUEST_FUNCTIONS:
    case REQUEST_OPEN:
    case REQUEST_CLOSE:
        switch_functions(request, &reply);
        break;
    default:
        break;
    }
    return reply;
}
