#include "protocol/answer.h"

/* The order of the fields is the wire format: add only at the end. */

INNER_SCHEMA(distribution, FIELD(distribution, count), FIELD(distribution, mean),
             FIELD(distribution, deviation), FIELD(distribution, p50), FIELD(distribution, p95),
             FIELD(distribution, p99), FIELD(distribution, max));

INNER_SCHEMA(channel_row, FIELD(channel_row, name), FIELD(channel_row, thread),
             FIELD(channel_row, flags), FIELD(channel_row, live), FIELD(channel_row, own_frames),
             FIELD(channel_row, busy_share));

INNER_SCHEMA(session_row, FIELD(session_row, id), FIELD(session_row, parent),
             FIELD(session_row, name), FIELD(session_row, host), FIELD(session_row, pid),
             FIELD(session_row, command), FIELD(session_row, started_unix_ns),
             FIELD(session_row, state), FIELD(session_row, frames), FIELD(session_row, duration_ns),
             FIELD(session_row, frame_mean_ns), LIST_FIELD(session_row, channels, channel_row, 0),
             FIELD(session_row, merged));

INNER_SCHEMA(frame_info, FIELD(frame_info, number), FIELD(frame_info, start_unix_ns),
             FIELD(frame_info, length_ns), FIELD(frame_info, marks));

INNER_SCHEMA(verdict, FIELD(verdict, sentence), FIELD(verdict, usual_ns), FIELD(verdict, zone),
             FIELD(verdict, channel), FIELD(verdict, reason), FIELD(verdict, excess_ns));

INNER_SCHEMA(zone_info, FIELD(zone_info, key), FIELD(zone_info, name), FIELD(zone_info, file),
             FIELD(zone_info, line), FIELD(zone_info, color), FIELD(zone_info, kind),
             FIELD(zone_info, flags), FIELD(zone_info, plain_name), FIELD(zone_info, since_ns));

INNER_SCHEMA(partial_functions, LIST_FIELD(partial_functions, listed, zone_info, 0),
             FIELD(partial_functions, count));

INNER_SCHEMA(stretch_info, FIELD(stretch_info, asked_from_ns), FIELD(stretch_info, asked_to_ns),
             FIELD(stretch_info, from_ns), FIELD(stretch_info, to_ns),
             FIELD(stretch_info, has_aged));

INNER_SCHEMA(summary, LIST_FIELD(summary, processes, session_row, 0),
             FIELD(summary, other_sessions), LIST_FIELD(summary, channels, channel_row, 0),
             FIELD(summary, clock), FIELD(summary, cycles_per_second),
             FIELD(summary, cycles_estimated), FIELD(summary, frames),
             FIELD(summary, automatic_frames), FIELD(summary, lost_frames), FIELD(summary, hitches),
             FIELD(summary, first_kept_frame), FIELD(summary, last_kept_frame),
             FIELD(summary, duration_ns), STRUCT_FIELD(summary, frame_ns, distribution),
             FIELD(summary, recent_frame_ns), FIELD(summary, scope_ns),
             FIELD(summary, scope_frames), STRUCT_FIELD(summary, frame, frame_info),
             FIELD(summary, culprit), FIELD(summary, was_reset), FIELD(summary, kept_frames_only),
             FIELD(summary, stalled_ns), FIELD(summary, zone_cost_ns), FIELD(summary, cost_share),
             LIST_FIELD(summary, problems, problem, 0), FIELD(summary, missing_from_totals),
             FIELD(summary, missing_from_frames), FIELD(summary, measured),
             STRUCT_FIELD(summary, verdict, verdict),
             STRUCT_FIELD(summary, functions_off, partial_functions),
             STRUCT_FIELD(summary, functions_late, partial_functions),
             STRUCT_FIELD(summary, stretch, stretch_info), FIELD(summary, chose_functions),
             FIELD(summary, function_choice), FIELD(summary, leading));

INNER_SCHEMA(figures, FIELD(figures, self_ns), FIELD(figures, hier_ns), FIELD(figures, calls),
             FIELD(figures, measured), REAL_ARRAY_FIELD(figures, further));

INNER_SCHEMA(call_percentiles, FIELD(call_percentiles, count),
             REAL_ARRAY_FIELD(call_percentiles, at), REAL_ARRAY_FIELD(call_percentiles, doubt));

INNER_SCHEMA(zone_row, STRUCT_FIELD(zone_row, zone, zone_info),
             STRUCT_FIELD(zone_row, figures, figures), FIELD(zone_row, heat),
             FIELD(zone_row, call_mean_ns), FIELD(zone_row, call_max_ns),
             FIELD(zone_row, recursion), FIELD(zone_row, distorted),
             STRUCT_FIELD(zone_row, per_frame_ns, distribution),
             STRUCT_FIELD(zone_row, over_median, figures), REALS_FIELD(zone_row, history),
             STRUCT_FIELD(zone_row, per_call_ns, call_percentiles),
             FIELD(zone_row, growth_bytes_per_s));

INNER_SCHEMA(histogram_bin, FIELD(histogram_bin, from_ns), FIELD(histogram_bin, to_ns),
             FIELD(histogram_bin, count));

INNER_SCHEMA(edge_row, STRUCT_FIELD(edge_row, zone, zone_info),
             STRUCT_FIELD(edge_row, figures, figures), FIELD(edge_row, share),
             STRUCT_FIELD(edge_row, over_median, figures));

INNER_SCHEMA(path_excess, FIELD(path_excess, self_ns), FIELD(path_excess, hier_ns),
             FIELD(path_excess, calls));

INNER_SCHEMA(tree_row, FIELD(tree_row, path), FIELD(tree_row, parent_path), FIELD(tree_row, zone),
             FIELD(tree_row, depth), FIELD(tree_row, marks),
             STRUCT_FIELD(tree_row, figures, figures), FIELD(tree_row, child_calls),
             STRUCT_FIELD(tree_row, over_median, path_excess));

INNER_SCHEMA(traffic, FIELD(traffic, calls_per_second), FIELD(traffic, mean_ns),
             FIELD(traffic, longest_ns));

INNER_SCHEMA(column, STRUCT_FIELD(column, frame, frame_info), FIELD(column, zone_value),
             STRUCT_FIELD(column, traffic, traffic));

INNER_SCHEMA(counter_cell, FIELD(counter_cell, name), FIELD(counter_cell, last),
             FIELD(counter_cell, unit));

INNER_SCHEMA(frame_row, STRUCT_FIELD(frame_row, frame, frame_info),
             PACKED_FIELD(frame_row, cells, 4, 0), PACKED_FIELD(frame_row, values, 1, 0),
             LIST_FIELD(frame_row, counters, counter_cell, 0));

INNER_SCHEMA(lane, FIELD(lane, name), FIELD(lane, thread));

INNER_SCHEMA(lock_party, FIELD(lock_party, zone), STRUCT_FIELD(lock_party, lane, lane),
             FIELD(lock_party, waits), FIELD(lock_party, wait_ns));

INNER_SCHEMA(lock_row, FIELD(lock_row, key), FIELD(lock_row, name), FIELD(lock_row, waits),
             FIELD(lock_row, wait_ns), FIELD(lock_row, longest_ns),
             LIST_FIELD(lock_row, waiters, lock_party, 0),
             LIST_FIELD(lock_row, holders, lock_party, 0));

INNER_SCHEMA(lock_wait_row, FIELD(lock_wait_row, lock),
             STRUCT_FIELD(lock_wait_row, waiter, lock_party),
             STRUCT_FIELD(lock_wait_row, holder, lock_party), FIELD(lock_wait_row, offset_ns),
             FIELD(lock_wait_row, length_ns), FIELD(lock_wait_row, waiter_lane),
             FIELD(lock_wait_row, holder_lane), FIELD(lock_wait_row, is_deadlocked));

INNER_SCHEMA(reading_row, FIELD(reading_row, name), FIELD(reading_row, offset_ns),
             FIELD(reading_row, value), FIELD(reading_row, unit));

INNER_SCHEMA(timeline_row, STRUCT_FIELD(timeline_row, frame, frame_info),
             FIELD(timeline_row, process), FIELD(timeline_row, flags),
             LIST_FIELD(timeline_row, lanes, lane, 0), PACKED_FIELD(timeline_row, spans, 5, 0),
             LIST_FIELD(timeline_row, notes, remark, 0),
             LIST_FIELD(timeline_row, messages, remark, 0),
             PACKED_FIELD(timeline_row, stalls, 4, 0), PACKED_FIELD(timeline_row, crossings, 3, 0),
             LIST_FIELD(timeline_row, readings, reading_row, 0), FIELD(timeline_row, first_frame),
             PACKED_FIELD(timeline_row, frame_ends_ns, 1, 0), FIELD(timeline_row, frame_offset_ns),
             FIELD(timeline_row, length_ns),
             LIST_FIELD(timeline_row, lock_waits, lock_wait_row, 0));

INNER_SCHEMA(counter_row, FIELD(counter_row, name), FIELD(counter_row, last),
             FIELD(counter_row, min), FIELD(counter_row, max), REALS_FIELD(counter_row, history),
             FIELD(counter_row, unit));

INNER_SCHEMA(thread_row, FIELD(thread_row, name), FIELD(thread_row, thread),
             FIELD(thread_row, session), STRUCT_FIELD(thread_row, figures, figures),
             FIELD(thread_row, working_ns), REALS_FIELD(thread_row, working),
             REALS_FIELD(thread_row, blocked), REALS_FIELD(thread_row, preempted));

INNER_SCHEMA(message_row, FIELD(message_row, frame), FIELD(message_row, unix_ns),
             FIELD(message_row, channel), FIELD(message_row, text), FIELD(message_row, session));

INNER_SCHEMA(open_zone_row, STRUCT_FIELD(open_zone_row, lane, lane),
             STRUCT_FIELD(open_zone_row, zone, zone_info), FIELD(open_zone_row, depth),
             FIELD(open_zone_row, open_ns));

INNER_SCHEMA(inner_zone_row, STRUCT_FIELD(inner_zone_row, zone, zone_info),
             STRUCT_FIELD(inner_zone_row, figures, figures), FIELD(inner_zone_row, usual_self_ns));

INNER_SCHEMA(slow_call_row, FIELD(slow_call_row, key), STRUCT_FIELD(slow_call_row, zone, zone_info),
             FIELD(slow_call_row, flags), FIELD(slow_call_row, start_unix_ns),
             FIELD(slow_call_row, length_ns), FIELD(slow_call_row, pid),
             STRUCT_FIELD(slow_call_row, lane, lane), FIELD(slow_call_row, note),
             STRUCT_FIELD(slow_call_row, verdict, verdict),
             LIST_FIELD(slow_call_row, zones, inner_zone_row, MAX_INNER_ZONES),
             FIELD(slow_call_row, waiting_ns));

INNER_SCHEMA(window, FIELD(window, offset), FIELD(window, total));

SCHEMA(answer, FIELD(answer, id), FIELD(answer, status), FIELD(answer, error),
       STRUCT_FIELD(answer, summary, summary), LIST_FIELD(answer, sessions, session_row, 0),
       LIST_FIELD(answer, zones, zone_row, 0), STRUCT_FIELD(answer, zone_window, window),
       LIST_FIELD(answer, own_rows, zone_row, 0), STRUCT_FIELD(answer, selected, zone_row),
       LIST_FIELD(answer, histogram, histogram_bin, 0), LIST_FIELD(answer, callers, edge_row, 0),
       LIST_FIELD(answer, callees, edge_row, 0), LIST_FIELD(answer, tree, tree_row, 0),
       STRUCT_FIELD(answer, tree_window, window), LIST_FIELD(answer, tree_zones, zone_info, 0),
       LIST_FIELD(answer, columns, column, 0), LIST_FIELD(answer, frames, frame_row, 0),
       LIST_FIELD(answer, timelines, timeline_row, 0),
       LIST_FIELD(answer, frame_zones, zone_info, 0), LIST_FIELD(answer, counters, counter_row, 0),
       LIST_FIELD(answer, messages, message_row, 0), STRUCT_FIELD(answer, message_window, window),
       LIST_FIELD(answer, open_zones, open_zone_row, 0), BYTES_FIELD(answer, recording),
       FIELD(answer, next_cursor), PACKED_FIELD(answer, opened_paths, 1, 0),
       LIST_FIELD(answer, threads, thread_row, 0),
       LIST_FIELD(answer, call_histogram, histogram_bin, 0),
       LIST_FIELD(answer, slow_calls, slow_call_row, 0),
       STRUCT_FIELD(answer, slow_call_window, window), FIELD(answer, growth_over_ns),
       LIST_FIELD(answer, locks, lock_row, 0), FIELD(answer, locks_are_partial),
       LIST_FIELD(answer, lock_waits, lock_wait_row, 0));

double summary_elapsed_ns(const struct summary *summary)
{
    const struct stretch_info *stretch = &summary->stretch;
    uint64_t covered_ns = stretch->from_ns;
    uint64_t last_ns = 0;
    for (size_t i = 0; i < summary->processes.count; i++) {
        /* The duration of merged processes is a sum, but they were the first to end. */
        const struct session_row *process = &summary->processes.items[i];
        uint64_t end_ns = process->started_unix_ns + process->duration_ns;
        last_ns = !process->merged && end_ns > last_ns ? end_ns : last_ns;
    }
    last_ns = last_ns ? last_ns : UINT64_MAX;
    last_ns = stretch->to_ns && stretch->to_ns < last_ns ? stretch->to_ns : last_ns;
    double elapsed_ns = 0;
    for (size_t i = 0; i < summary->processes.count; i++) {
        const struct session_row *process = &summary->processes.items[i];
        uint64_t start_ns = process->started_unix_ns, end_ns = start_ns + process->duration_ns;
        start_ns = start_ns > covered_ns ? start_ns : covered_ns;
        end_ns = last_ns < end_ns ? last_ns : end_ns;
        if (end_ns > start_ns) {
            elapsed_ns += (double)(end_ns - start_ns);
            covered_ns = end_ns;
        }
    }
    bool has_overlap = summary->processes.count > 1 && elapsed_ns < summary->duration_ns;
    return has_overlap ? elapsed_ns : summary->duration_ns;
}
