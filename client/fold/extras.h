/* What a channel keeps of the running frame besides its tallies: spans, counters and texts. */
#ifndef CLIENT_FOLD_EXTRAS_H
#define CLIENT_FOLD_EXTRAS_H

#include "client/fold/marks.h"
#include "client/fold/paths.h"
#include "protocol/bounds.h"

#define KEEP_NO_SPANS UINT64_MAX

enum { LONGEST_SPANS = 4096 };

struct extras {
    struct buffer spans;
    size_t span_limit;
    size_t span_room;       /* while `spans` is smaller than this, one more fits it and the limit */
    uint64_t shortest_span; /* that is still kept; it rises as the frame fills the limit */
    bool keeps_longest;     /* so the limit is at most twice LONGEST_SPANS */
    bool spans_cut;
    struct buffer counters;
    size_t next_counter; /* where the search starts, as counters tend to come in one order */
    struct buffer texts;
    uint32_t message_count;
};

void extras_init(struct extras *extras);
void extras_release(struct extras *extras);
void extras_clear(struct extras *extras);

/* For the rest of the frame. */
static inline void extras_keep_spans(struct extras *extras, enum span_keeping spans)
{
    if (spans == KEEP_NONE) {
        extras->shortest_span = KEEP_NO_SPANS;
    } else if (spans == KEEP_LONGEST && !extras->keeps_longest) {
        extras->keeps_longest = true;
        extras->span_room = 0;
    }
}

/* At the limit the shortest spans go, so that what made the frame slow stays. */
bool extras_make_room_for_span(struct extras *extras, uint32_t depth);

static inline void extras_add_span(struct extras *extras, struct kept_span span)
{
    if (span.length >= extras->shortest_span &&
        ((extras->spans.size < extras->span_room && span.depth < PATH_DEPTH_LIMIT) ||
         extras_make_room_for_span(extras, span.depth))) {
        *(struct kept_span *)(void *)(extras->spans.data + extras->spans.size) = span;
        extras->spans.size += sizeof span;
    }
}

void extras_set_counter(struct extras *extras, struct name *name, uint64_t at, double value);
void extras_add_text(struct extras *extras, const struct kept_text *head, const char *text);

#endif
