#include "protocol/digest.h"

#include "protocol/bounds.h"

/* The order of the fields is the wire format: add only at the end. */

SCHEMA(digest, FIELD(digest, sequence), FIELD(digest, zones), FIELD(digest, channels),
       FIELD(digest, nodes), FIELD(digest, counters), FIELD(digest, unkept));

INNER_SCHEMA(histogram_digest, FIELD(histogram_digest, count), FIELD(histogram_digest, min),
             FIELD(histogram_digest, max), FIELD(histogram_digest, sum),
             FIELD(histogram_digest, square_sum),
             PACKED_FIELD(histogram_digest, bins, 2, MAX_SAMPLES_PER_MESSAGE));

SCHEMA(series_digest, FIELD(series_digest, series), FIELD(series_digest, automatic),
       FIELD(series_digest, end), FIELD(series_digest, received), FIELD(series_digest, lost),
       FIELD(series_digest, hitches), STRUCT_FIELD(series_digest, length_ns, histogram_digest),
       PACKED_FIELD(series_digest, recent_ns, 1, MAX_SAMPLES_PER_MESSAGE),
       REALS_FIELD(series_digest, smoothing));

SCHEMA(zone_digest, FIELD(zone_digest, series), FIELD(zone_digest, zone),
       REALS_FIELD(zone_digest, sums), REALS_FIELD(zone_digest, smoothed),
       STRUCT_FIELD(zone_digest, hier_ns, histogram_digest));

SCHEMA(nodes_digest, PACKED_FIELD(nodes_digest, nodes, 1, MAX_NODES_PER_DIGEST),
       REALS_FIELD(nodes_digest, smoothed), FIELD(nodes_digest, sparse_measures),
       REALS_FIELD(nodes_digest, further));

SCHEMA(message_digest, FIELD(message_digest, series), FIELD(message_digest, channel),
       FIELD(message_digest, frame), FIELD(message_digest, time_ns),
       TEXT_FIELD(message_digest, text, MAX_NAME_BYTES));

SCHEMA(frame_digest, FIELD(frame_digest, flags), FIELD(frame_digest, marks),
       FIELD(frame_digest, lost_before), BYTES_FIELD(frame_digest, frame),
       BYTES_FIELD(frame_digest, timeline));
