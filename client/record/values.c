/* Counters, messages and notes. They travel through the ring, so they are as safe as zones are. */
#include "client/base/problems.h"
#include "client/runtime/edge.h"
#include "client/runtime/runtime.h"
#include "protocol/text.h"

#include <math.h>
#include <string.h>

void iprof_counter(const char *name, double value)
{
    struct channel *channel = thread_channel(NULL);
    if (!channel) {
        return;
    }
    if (!isfinite(value)) {
        problem_add(PROBLEM_BAD_VALUE, 1);
        return;
    }
    struct name *counter = names_intern(NAME_COUNTER, &(struct zone_definition){.name = name},
                                        thread_may_call_system());
    if (counter != &unnamed_name && counter != &overflow_name) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        /* The value takes the place of the time, so a mark of no frame says when it was set. */
        edge_now(channel->entry, event_body(EVENT_MARK, 0));
        edge_put(channel->entry, bits, event_about(EVENT_COUNTER, counter));
    }
}

static void put_text(const char *text, enum text_use use)
{
    struct channel *channel = thread_channel(NULL);
    if (!channel || (use == TEXT_NOTE &&
                     atomic_load_explicit(&runtime.marks->timelines_off, memory_order_relaxed))) {
        return;
    }
    if (!text || (!*text && use == TEXT_MESSAGE)) {
        problem_add(PROBLEM_BAD_NAME, 1);
        return;
    }
    size_t length = text_cut_length(text, MAX_NAME_BYTES);
    for (size_t at = 0; at <= length; at += sizeof(uint64_t)) {
        uint64_t part = 0;
        memcpy(&part, text + at, length - at < sizeof part ? length - at : sizeof part);
        if (edge_put(channel->entry, part, event_body(EVENT_TEXT_PART, at)) == 0) {
            return;
        }
    }
    edge_now(channel->entry, event_body(EVENT_TEXT, use));
}

void iprof_message(const char *text)
{
    put_text(text, TEXT_MESSAGE);
}

void iprof_zone_text(const char *text)
{
    put_text(text, TEXT_NOTE);
}
