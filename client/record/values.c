/* Counters, messages and notes. They travel through the ring, so they are as safe as zones are. */
#include "client/base/problems.h"
#include "client/runtime/edge.h"
#include "client/runtime/runtime.h"
#include "protocol/text.h"

#include <math.h>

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
        edge_put_long(channel->entry, event_about(EVENT_COUNTER, counter),
                      (struct bytes){(const char *)&value, sizeof value});
    }
}

_Static_assert((int)IPROF_UNIT_PERCENT == (int)COUNTER_IN_PERCENT,
               "the wire has the header's numbers");

void iprof_counter_unit(const char *name, iprof_unit unit)
{
    if ((unsigned)unit > IPROF_UNIT_PERCENT) {
        problem_add(PROBLEM_BAD_VALUE, 1);
        return;
    }
    struct name *counter = names_intern(NAME_COUNTER, &(struct zone_definition){.name = name},
                                        thread_may_call_system());
    if (atomic_exchange_explicit(&counter->unit, unit, memory_order_relaxed) != unit) {
        atomic_fetch_add_explicit(&names_unit_changes, 1, memory_order_release);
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
    edge_put_long(channel->entry, event_body(EVENT_TEXT, use),
                  (struct bytes){text, text_cut_length(text, MAX_NAME_BYTES)});
}

void iprof_message(const char *text)
{
    put_text(text, TEXT_MESSAGE);
}

void iprof_zone_text(const char *text)
{
    put_text(text, TEXT_NOTE);
}
