#include "client/send/parts.h"

static void begin(struct parts *parts, struct buffer *out, void *message, uint32_t *flags,
                  struct measures *measures)
{
    parts->out = out;
    parts->message = message;
    parts->flags = flags;
    parts->measures = measures;
    parts->failed = false;
    parts->last_node = 0;
    *measures = (struct measures){.samples = {parts->samples, 0},
                                  .recursions = {parts->recursions, 0},
                                  .further = {parts->further, 0}};
}

void parts_begin_frame(struct parts *parts, struct buffer *out, struct frame *frame)
{
    parts->type = MESSAGE_FRAME;
    parts->schema = &frame_schema;
    begin(parts, out, frame, &frame->flags, &frame->measures);
}

void parts_begin_snapshot(struct parts *parts, struct buffer *out, struct snapshot *snapshot)
{
    parts->type = MESSAGE_SNAPSHOT;
    parts->schema = &snapshot_schema;
    begin(parts, out, snapshot, &snapshot->flags, &snapshot->measures);
}

void parts_add(struct parts *parts, uint32_t node, const struct node_values *values)
{
    struct measures *measures = parts->measures;
    if (measures->further.count + MEASURE_COUNT > SAMPLES_IN_A_PART) {
        parts_write(parts, true);
    }
    parts_add_sample(parts, node,
                     (struct sample){0, values->of[MEASURE_SELF], values->of[MEASURE_CALLS],
                                     values->of[MEASURE_LONGEST]});
    measures_add_further(measures, node, values->of);
    if (values->recursive_calls) {
        parts->recursions[measures->recursions.count++] =
            (struct recursion){node, values->recursive_calls, values->deepest};
    }
}

bool parts_write(struct parts *parts, bool more)
{
    *parts->flags = (*parts->flags & ~(uint32_t)STREAM_MORE) | (more ? STREAM_MORE : 0U);
    parts->failed |= !wire_encode(parts->out, parts->type, parts->schema, parts->message);

    parts->measures->samples.count = parts->measures->recursions.count =
        parts->measures->further.count = 0;
    parts->last_node = 0;
    return !parts->failed;
}
