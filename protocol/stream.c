#include "protocol/stream.h"

#include "protocol/bounds.h"

enum { MAX_WORD_BYTES = 64 };

/* The order of the fields is the wire format: add only at the end. */

SCHEMA(zone_definition, FIELD(zone_definition, id), FIELD(zone_definition, kind),
       FIELD(zone_definition, flags), TEXT_FIELD(zone_definition, name, MAX_NAME_BYTES),
       TEXT_FIELD(zone_definition, signature, MAX_NAME_BYTES),
       TEXT_FIELD(zone_definition, file, MAX_NAME_BYTES), FIELD(zone_definition, line),
       FIELD(zone_definition, color), FIELD(zone_definition, since_ns));

SCHEMA(channel_definition, FIELD(channel_definition, id), FIELD(channel_definition, flags),
       TEXT_FIELD(channel_definition, name, MAX_NAME_BYTES), FIELD(channel_definition, thread),
       FIELD(channel_definition, since_ns), FIELD(channel_definition, measured));

SCHEMA(node_definitions, FIELD(node_definitions, first_id),
       PACKED_FIELD(node_definitions, nodes, 2, MAX_SAMPLES_PER_MESSAGE));

SCHEMA(counter_definition, FIELD(counter_definition, id),
       TEXT_FIELD(counter_definition, name, MAX_NAME_BYTES), FIELD(counter_definition, unit));

INNER_SCHEMA(counter_sample, FIELD(counter_sample, counter), FIELD(counter_sample, last),
             FIELD(counter_sample, min), FIELD(counter_sample, max));

SCHEMA(remark, FIELD(remark, channel), FIELD(remark, offset_ns),
       TEXT_FIELD(remark, text, MAX_NAME_BYTES), FIELD(remark, depth));

INNER_SCHEMA(measures, PACKED_FIELD(measures, samples, 4, MAX_SAMPLES_PER_MESSAGE),
             PACKED_FIELD(measures, recursions, 3, MAX_SAMPLES_PER_MESSAGE),
             LIST_FIELD(measures, counters, counter_sample, MAX_COUNTERS),
             PACKED_FIELD(measures, further, 3, MAX_SAMPLES_PER_MESSAGE));

INNER_SCHEMA(lock_side, FIELD(lock_side, channel), FIELD(lock_side, zone));

SCHEMA(lock_wait, TEXT_FIELD(lock_wait, lock, MAX_NAME_BYTES),
       STRUCT_FIELD(lock_wait, waiter, lock_side), STRUCT_FIELD(lock_wait, holder, lock_side),
       FIELD(lock_wait, wait_ns), FIELD(lock_wait, waits), FIELD(lock_wait, longest_ns),
       FIELD(lock_wait, offset_ns), FIELD(lock_wait, flags));

SCHEMA(frame, FIELD(frame, flags), FIELD(frame, sequence), FIELD(frame, series),
       FIELD(frame, number), FIELD(frame, start_ns), FIELD(frame, length_ns),
       STRUCT_FIELD(frame, measures, measures),
       LIST_FIELD(frame, messages, remark, MAX_TEXTS_PER_MESSAGE), FIELD(frame, channel),
       LIST_FIELD(frame, locks, lock_wait, MAX_LOCK_SUMS));

SCHEMA(snapshot, FIELD(snapshot, flags), FIELD(snapshot, sequence),
       PACKED_FIELD(snapshot, series, 4, MAX_SAMPLES_PER_MESSAGE),
       STRUCT_FIELD(snapshot, measures, measures),
       LIST_FIELD(snapshot, locks, lock_wait, MAX_LOCK_SUMS));

INNER_SCHEMA(counter_reading, FIELD(counter_reading, counter), FIELD(counter_reading, offset_ns),
             FIELD(counter_reading, value));

SCHEMA(timeline, FIELD(timeline, flags), FIELD(timeline, series), FIELD(timeline, number),
       PACKED_FIELD(timeline, spans, 5, MAX_SAMPLES_PER_MESSAGE),
       LIST_FIELD(timeline, notes, remark, MAX_TEXTS_PER_MESSAGE),
       PACKED_FIELD(timeline, stalls, 4, MAX_SAMPLES_PER_MESSAGE),
       PACKED_FIELD(timeline, crossings, 3, MAX_TIMELINE_CROSSINGS),
       LIST_FIELD(timeline, readings, counter_reading, MAX_COUNTERS),
       LIST_FIELD(timeline, locks, lock_wait, MAX_LOCK_SPANS));

SCHEMA(problem, TEXT_FIELD(problem, kind, MAX_WORD_BYTES), FIELD(problem, count),
       TEXT_FIELD(problem, explanation, MAX_NAME_BYTES));

SCHEMA(heartbeat, FIELD(heartbeat, now_ns), FIELD(heartbeat, marked_ns),
       TEXT_FIELD(heartbeat, clock, MAX_WORD_BYTES), FIELD(heartbeat, cycles_per_second),
       FIELD(heartbeat, cycles_estimated), FIELD(heartbeat, zone_cost_ns),
       LIST_FIELD(heartbeat, problems, problem, MAX_PROBLEM_KINDS),
       PACKED_FIELD(heartbeat, open_zones, 2, MAX_OPEN_ZONES), FIELD(heartbeat, process_cpu_ns),
       FIELD(heartbeat, own_cpu_ns), LIST_FIELD(heartbeat, locks, lock_wait, MAX_LOCK_SPANS),
       FIELD(heartbeat, chose_functions), FIELD(heartbeat, function_choice));

SCHEMA(running_frame, BYTES_FIELD(running_frame, messages));

SCHEMA(goodbye, FIELD(goodbye, now_ns));

const struct crossing *crossing_of_span(const struct crossing *crossings, size_t count, size_t span)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (crossings[middle].span < span) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < count && crossings[low].span == span ? &crossings[low] : NULL;
}
