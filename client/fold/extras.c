#include "client/fold/extras.h"

#include "client/base/array.h"
#include "client/base/order.h"
#include "client/base/problems.h"
#include "client/fold/event.h"
#include "client/os/memory.h"

#include <string.h>

enum { MAX_NOTE_BYTES = 256 << 10, FIRST_SHORTEST_SPAN = 64 };

void extras_init(struct extras *extras)
{
    *extras = (struct extras){.spans = MAPPED_BUFFER,
                              .span_limit = MAX_TIMELINE_SPANS,
                              .counters = MAPPED_BUFFER,
                              .texts = MAPPED_BUFFER};
}

void extras_release(struct extras *extras)
{
    buffer_release(&extras->spans);
    buffer_release(&extras->counters);
    buffer_release(&extras->texts);
}

void extras_clear(struct extras *extras)
{
    extras->spans.size = extras->counters.size = extras->texts.size = 0;
    extras->shortest_span = 0;
    extras->spans_cut = extras->keeps_longest = false;
    extras->message_count = 0;
}

static void drop_shortest_spans(struct extras *extras, size_t limit)
{
    struct kept_span *spans = ITEMS(struct kept_span, extras->spans);
    size_t count = COUNT(struct kept_span, extras->spans);
    while (count > limit / 2) {
        extras->shortest_span =
            extras->shortest_span ? 2 * extras->shortest_span : FIRST_SHORTEST_SPAN;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            if (spans[i].length >= extras->shortest_span) {
                spans[kept++] = spans[i];
            }
        }
        count = kept;
    }
    extras->spans.size = count * sizeof *spans;
    extras->spans_cut = true;
}

bool extras_make_room_for_span(struct extras *extras, uint32_t depth)
{
    size_t limit = extras->keeps_longest ? smaller(extras->span_limit, 2 * (size_t)LONGEST_SPANS)
                                         : extras->span_limit;
    if (COUNT(struct kept_span, extras->spans) >= limit) {
        drop_shortest_spans(extras, limit);
    }
    if (depth >= PATH_DEPTH_LIMIT || !buffer_reserve(&extras->spans, sizeof(struct kept_span))) {
        extras->spans_cut = true;
        return false;
    }
    size_t fitting = extras->spans.capacity / sizeof(struct kept_span);
    extras->span_room = smaller(fitting, limit) * sizeof(struct kept_span);
    return true;
}

void extras_set_counter(struct extras *extras, struct name *name, uint64_t at, double value)
{
    size_t count = COUNT(struct counter_tally, extras->counters);
    for (size_t i = 0; i < count; i++) {
        size_t index = (extras->next_counter + i) % count;
        struct counter_tally *counter = ITEMS(struct counter_tally, extras->counters) + index;
        if (counter->name == name) {
            *counter =
                (struct counter_tally){name, at, value, value < counter->min ? value : counter->min,
                                       value > counter->max ? value : counter->max};
            extras->next_counter = index;
            return;
        }
    }
    struct counter_tally counter = {name, at, value, value, value};
    if (!buffer_append(&extras->counters, &counter, sizeof counter)) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
    }
}

void extras_add_text(struct extras *extras, const struct kept_text *head, const char *text)
{
    if (head->use == TEXT_MESSAGE && extras->message_count++ >= MAX_TEXTS_PER_MESSAGE) {
        problem_add(PROBLEM_MESSAGE_LIMIT, 1);
        return;
    }
    if (head->use == TEXT_NOTE && extras->texts.size > MAX_NOTE_BYTES) {
        extras->spans_cut = true;
        return;
    }
    size_t length = strlen(text);
    uint32_t size = (uint32_t)(sizeof *head + (length / sizeof head->at + 1) * sizeof head->at);
    struct kept_text *kept = array_extend(&extras->texts, size);
    if (!kept) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return;
    }
    *kept = *head;
    kept->size = size;
    memcpy(kept->text, text, length + 1);
}
