#include "protocol/query.h"

/* The order of the fields is the wire format: add only at the end. */

INNER_SCHEMA(selection, FIELD(selection, process), FIELD(selection, session),
             FIELD(selection, channel), FIELD(selection, thread));

INNER_SCHEMA(axis, FIELD(axis, columns), FIELD(axis, frames_per_column), FIELD(axis, end));

INNER_SCHEMA(time_bound, FIELD(time_bound, anchor), FIELD(time_bound, ns));

SCHEMA(query, FIELD(query, id), FIELD(query, parts), STRUCT_FIELD(query, selection, selection),
       FIELD(query, scope), FIELD(query, smoothing), FIELD(query, frame), FIELD(query, last_frame),
       FIELD(query, seek), FIELD(query, step), FIELD(query, reset), FIELD(query, quantity),
       FIELD(query, min_self_ns), FIELD(query, min_hier_ns), FIELD(query, filter),
       FIELD(query, offset), FIELD(query, limit), FIELD(query, reveal),
       PACKED_FIELD(query, held_order, 1, 0), FIELD(query, zone), FIELD(query, zone_name),
       FIELD(query, tree), FIELD(query, root_path), FIELD(query, path),
       PACKED_FIELD(query, open_paths, 1, 0), FIELD(query, min_share),
       STRUCT_FIELD(query, axis, axis), FIELD(query, row_columns), FIELD(query, window_offset_ns),
       FIELD(query, window_length_ns), FIELD(query, resolution_ns), FIELD(query, cursor),
       FIELD(query, whole_run), PACKED_FIELD(query, quantities, 1, 0), FIELD(query, neighbours),
       FIELD(query, waits_last), FIELD(query, call_columns), FIELD(query, calls),
       FIELD(query, recent_calls), FIELD(query, call), STRUCT_FIELD(query, from, time_bound),
       STRUCT_FIELD(query, to, time_bound), FIELD(query, merges_hidden));
