/* Finds the frame or the range that a query's scope means. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"

#include <inttypes.h>

static const struct kept_frame *nearest_frame(struct series *series, uint64_t number)
{
    const struct kept_frame *after = frames_from(series, number);
    if (after && after->number == number) {
        return after;
    }
    uint64_t distance = after ? after->number - number : UINT64_MAX;
    const struct kept_frame *before = frames_until(series, number);
    return before && number - before->number <= distance ? before : frames_from(series, number);
}

static const struct kept_frame *next_frame(struct series *series, uint64_t number, bool forward)
{
    if (forward) {
        return frames_from(series, number + 1);
    }
    return number ? frames_until(series, number - 1) : NULL;
}

static const struct kept_frame *step_frames(struct series *series, uint64_t number, int64_t step)
{
    bool forward = step > 0;
    uint64_t left = forward ? (uint64_t)step : 0 - (uint64_t)step;
    while (left) {
        /* Reading an archive only to count it is slow, so there the step is one in numbers. */
        if (left > 1 && frames_archived(series, number)) {
            uint64_t leap = lesser(left - 1, forward ? frames_memory_start(series) - number
                                                     : excess(number, series->first_number));
            number = forward ? number + leap : number - leap;
            left -= leap;
        }
        const struct kept_frame *frame = next_frame(series, number, forward);
        if (!frame) {
            break;
        }
        number = frame->number;
        left--;
    }
    return nearest_frame(series, number);
}

static const struct kept_frame *next_marked(struct series *series, uint64_t start, bool forward,
                                            uint32_t mark)
{
    const struct kept_frame *frame = NULL;
    for (uint64_t number = start;
         (frame = next_frame(series, frames_skip_unmarked(series, number, forward, mark), forward));
         number = frame->number) {
        if (frame->marks & mark) {
            return frame;
        }
    }
    return nearest_frame(series, start);
}

static const struct kept_frame *find_frame(struct series *series, const struct query *query)
{
    uint64_t number = lesser(query->frame, MAX_FRAME_NUMBER);
    switch (query->seek) {
    case SEEK_EXACT:
        return frames_exactly(series, number);
    case SEEK_STEP:
        return step_frames(series, number, query->step);
    case SEEK_HITCH:
        return next_marked(series, number, query->step >= 0, MARK_HITCH);
    case SEEK_TIMELINE:
        return next_marked(series, number, query->step >= 0, MARK_TIMELINE);
    default:
        break;
    }
    if (query->seek == SEEK_WORST && series->worst_count) {
        uint64_t rank =
            query->step > 0 ? lesser((uint64_t)query->step, series->worst_count - 1) : 0;
        return frames_exactly(series, series->worst[rank].frame->number);
    }
    return frames_until(series, MAX_FRAME_NUMBER);
}

static bool fail_for_frame(struct inquiry *inquiry, struct series *series, uint64_t number)
{
    const struct kept_frame *latest = frames_until(series, MAX_FRAME_NUMBER);
    if (!latest) {
        return inquiry_fail(inquiry, ANSWER_NOT_FOUND, "no frame has been kept yet");
    }
    if (number > latest->number) {
        return inquiry_fail(inquiry, ANSWER_NOT_FOUND,
                            "no frame %" PRIu64 ": the last is frame %" PRIu64, number,
                            latest->number);
    }
    return inquiry_fail(inquiry, ANSWER_NOT_FOUND,
                        "frame %" PRIu64 " is not kept: it has aged out, or was lost on the way",
                        number);
}

bool inquiry_seek(struct inquiry *inquiry)
{
    const struct query *query = inquiry->query;
    struct series *series = inquiry->leading->axis;
    inquiry->last = MAX_FRAME_NUMBER;
    if (query->scope != SCOPE_FRAME && query->scope != SCOPE_RANGE) {
        return true;
    }
    if (inquiry->choices.count > 1) {
        return inquiry_fail(inquiry, ANSWER_REFUSED,
                            "frames belong to one process, and %zu are chosen: pick one by its pid",
                            inquiry->choices.count);
    }
    if (query->scope == SCOPE_RANGE) {
        inquiry->first = lesser(query->frame, query->last_frame);
        inquiry->last = lesser(query->frame + query->last_frame - inquiry->first, MAX_FRAME_NUMBER);
        const struct kept_frame *first = frames_from(series, inquiry->first);
        return (first && first->number <= inquiry->last) ||
               fail_for_frame(inquiry, series, inquiry->first);
    }
    const struct kept_frame *frame = find_frame(series, query);
    if (!frame) {
        return fail_for_frame(inquiry, series, query->frame);
    }
    inquiry->first = inquiry->last = frame->number;
    return true;
}
