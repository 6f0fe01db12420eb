/* Writes a frame or a snapshot of any size, as messages that each stay within the limits. */
#ifndef CLIENT_SEND_PARTS_H
#define CLIENT_SEND_PARTS_H

#include "client/send/catalog.h"

enum { SAMPLES_IN_A_PART = 1024 };

struct parts {
    struct buffer *out;
    uint32_t type;
    const struct schema *schema;
    void *message;
    uint32_t *flags; /* the message's */
    struct measures *measures;
    bool failed;
    uint32_t last_node;
    struct sample samples[SAMPLES_IN_A_PART];
    struct recursion recursions[SAMPLES_IN_A_PART];
    struct further_value further[SAMPLES_IN_A_PART];
};

void parts_begin_frame(struct parts *parts, struct buffer *out, struct frame *frame);
void parts_begin_snapshot(struct parts *parts, struct buffer *out, struct snapshot *snapshot);

void parts_add(struct parts *parts, uint32_t node, const struct node_values *values);

/* Writes the message as it is now, with the samples so far. False if any part was not written. */
bool parts_write(struct parts *parts, bool more);

/* For a node that has nothing more. This sets the sample's step. */
static inline void parts_add_sample(struct parts *parts, uint32_t node, struct sample sample)
{
    if (parts->measures->samples.count == SAMPLES_IN_A_PART) {
        parts_write(parts, true);
    }
    sample.node_step = (int64_t)node - parts->last_node;
    parts->samples[parts->measures->samples.count++] = sample;
    parts->last_node = node;
}

#endif
