/* What a channel keeps of the running frame besides its tallies: spans, counters and texts. */
#ifndef CLIENT_FOLD_EXTRAS_H
#define CLIENT_FOLD_EXTRAS_H

#include "client/fold/slice.h"
#include "protocol/bounds.h"

#define KEEP_NO_SPANS UINT64_MAX

struct extras {
    struct buffer spans;
    size_t span_limit;
    uint64_t shortest_span; /* that is still kept; it rises as the frame fills the limit */
    bool spans_cut;
    struct buffer counters;
    size_t next_counter; /* where the search starts, as counters tend to come in one order */
    struct buffer texts;
    uint32_t message_count;
    char text[MAX_NAME_BYTES + 8]; /* the one that is arriving in parts */
};

void extras_init(struct extras *extras);
void extras_release(struct extras *extras);
void extras_clear(struct extras *extras);

/* At the limit the shortest spans go, so that what made the frame slow stays. */
void extras_add_span(struct extras *extras, struct kept_span span);
void extras_set_counter(struct extras *extras, struct name *name, uint64_t at, double value);
void extras_add_text_part(struct extras *extras, uint64_t offset, uint64_t bytes);
void extras_add_text(struct extras *extras, const struct kept_text *head);

#endif
