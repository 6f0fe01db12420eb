#include "client/runtime/requests.h"

#include "client/runtime/runtime.h"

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

enum reply_status requests_serve(const struct request *request)
{
    switch (request->kind) {
    case REQUEST_CAPTURE:
        return capture(request->count);
    default:
        return REPLY_UNKNOWN_KIND;
    }
}
