/* What each view remembers. */
#ifndef VIEWER_TOP_STATE_VIEW_STATES_H
#define VIEWER_TOP_STATE_VIEW_STATES_H

#include "viewer/top/state/cursor.h"

/* In the order of their number keys. */
enum view_id {
    VIEW_ZONES,
    VIEW_CALL_GRAPH,
    VIEW_TREE,
    VIEW_FLAME,
    VIEW_HEAT,
    VIEW_TIMELINE,
    VIEW_COUNTERS,
    VIEW_PROCESSES,
    VIEW_THREADS,
    VIEW_COUNT,
};

enum { MAX_HELD_ROWS = 256, MAX_WALK = 64 };

struct view_states {
    struct zones_state {
        struct cursor cursor; /* shared with Heat, which lists the same rows */
        uint64_t held_order[MAX_HELD_ROWS];
        size_t held_count;
        int64_t held_until_ms;
        bool pane_hidden;
        bool shows_heap; /* in its place */
    } zones;
    struct changes_state {
        struct cursor cursor;
        bool shown; /* in place of Zones */
    } changes;
    struct call_graph_state {
        struct cursor cursor;
        uint64_t walk[MAX_WALK]; /* the zones that Esc goes back to */
        size_t walk_length;
        enum view_id origin;
    } call_graph;
    struct tree_state {
        struct cursor cursor;
        struct buffer open_paths; /* of uint64_t */
        uint64_t zone_at_cursor;
        bool wants_hottest;
        bool visited;
    } tree;
    struct flame_state {
        uint64_t root, path;
        bool shows_waits;
        int finer; /* how often the least share worth asking for is halved, as waits take no room */
    } flame;
    struct timeline_state {
        uint64_t frame;                   /* that the rest is about */
        uint64_t offset_ns, length_ns;    /* of the window; a length of 0 is the whole frame */
        uint64_t lane, depth, instant_ns; /* the selected span is the nearest to this */
        uint32_t neighbours;              /* frames on either side that are shown too */
        uint64_t frame_offset_ns;         /* where the frame starts among them */
    } timeline;
    struct slowest_state {
        struct cursor cursor;
        bool shown;       /* in place of Timeline */
        bool of_zone;     /* the selected zone's calls; else those of all, by their excess */
        bool only_recent; /* of the last ten minutes */
        bool is_inside;   /* the list is hidden, and the keys are the timeline's */
        enum view_id origin;
    } slowest;
    struct counters_state {
        struct cursor counter, message;
        bool in_messages;
        bool searching; /* all messages are yet to come, to be searched */
    } counters;
    struct locks_state {
        struct cursor cursor;
        bool shown; /* in place of Threads */
        enum view_id origin;
    } locks;
    struct cursor processes, threads;
};

#endif
