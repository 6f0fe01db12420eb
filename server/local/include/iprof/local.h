/*
 * Reports inside the profiled program, with no collector needed. The manual is docs/local.md.
 *
 *     iprof_report_write(NULL, IPROF_FORMAT_TEXT, stdout);
 *
 * Calls may come from any thread, but not from a signal handler, and one thread at a time may use
 * a view or a report. None changes errno. Those that return an int return 0, or -1 on failure.
 * -DIPROF_ENABLE=0 compiles all of it away: every call then gives 0 or NULL.
 */
#ifndef IPROF_LOCAL_H
#define IPROF_LOCAL_H

#include <iprof/iprof.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What to show. Where a report call takes one, NULL is the whole run by self time. */
typedef struct iprof_view iprof_view;

typedef enum iprof_mode {
    IPROF_MODE_SELF,
    IPROF_MODE_HIER,
    IPROF_MODE_CALLS,
    IPROF_MODE_CALL_GRAPH /* the selected zone between its callers and its callees */
} iprof_mode;

/* The last three are figures per frame, at the smoothing speeds 0, 1 and 2. */
typedef enum iprof_smoothing {
    IPROF_SMOOTHING_TOTALS, /* of the whole run, or since the reset */
    IPROF_SMOOTHING_NONE,
    IPROF_SMOOTHING_FAST,
    IPROF_SMOOTHING_SLOW
} iprof_smoothing;

typedef enum iprof_format { IPROF_FORMAT_TEXT, IPROF_FORMAT_TREE, IPROF_FORMAT_CSV } iprof_format;

/* In place of a frame's number. */
enum { IPROF_FRAME_LIVE = -1, IPROF_FRAME_WORST = -2 };

/* Zero means the default. */
typedef struct iprof_view_options {
    size_t size; /* sizeof(iprof_view_options) */
    iprof_mode mode;
    iprof_smoothing smoothing;
    double min_self_ms;
    double min_hier_ms;
    const char *channel; /* only the channels of this name; it is copied */
    size_t graph_frames; /* how many the overlay's graph shows: 120, and at most 4,096 */
} iprof_view_options;

typedef enum iprof_role {
    IPROF_ROLE_ZONE, /* in a call graph, the one in the middle */
    IPROF_ROLE_CALLER,
    IPROF_ROLE_CALLEE,
    IPROF_ROLE_CHANNEL /* a caller that is no zone: the call came from the top of this channel */
} iprof_role;

/* The library allocates the next three structs, and later releases may add to their ends. */

typedef struct iprof_report_row {
    const char *name; /* valid UTF-8, but it may hold control characters */
    const char *file;
    int line;
    unsigned color; /* as IPROF_RGB makes them */
    unsigned flags; /* IPROF_WAIT */
    iprof_role role;
    double self_ms, hier_ms, calls; /* for a caller or a callee, of the calls along that edge */
    double heat;                    /* how uneven the zone is from frame to frame, from 0 to 1 */
    int selected;
} iprof_report_row;

typedef struct iprof_report {
    const char *title;
    const char *const *headers; /* of the name, self, hier, calls and heat */
    size_t header_count;
    const iprof_report_row *const *rows;
    size_t row_count;
    size_t cursor; /* a row's index, or 0 where there is none */
    iprof_mode mode;
    iprof_smoothing smoothing;
    long long frame;     /* the frame that the view is set to, or IPROF_FRAME_LIVE */
    long long frames;    /* how many have ended, in the run or since the reset */
    double time_ms;      /* that the figures cover: the run, or one frame */
    const char *verdict; /* why the frame that the view is set to was slow; else empty */
} iprof_report;

typedef struct iprof_report_node {
    const char *name; /* at depth 0 that of a channel, whose self time is its time in no zone */
    const char *file;
    int line;
    unsigned color;
    unsigned depth;
    double self_ms, hier_ms, calls;
    double child_calls; /* the calls that it made */
} iprof_report_node;

/* Gets a line and its line end, followed by a NUL. Anything but 0 is a failure. */
typedef int iprof_report_writer(void *context, const char *line, size_t length);
/* The node lasts until it returns. Anything but 0 ends the visit. */
typedef int iprof_report_visitor(void *context, const iprof_report_node *node);
typedef void iprof_report_callback(void *context);

/* Each runs on the thread that caused it, and may be NULL. */
typedef struct iprof_report_callbacks {
    size_t size; /* sizeof(iprof_report_callbacks) */
    void *context;
    iprof_report_callback *on_start;        /* once in each process, before the others */
    iprof_report_callback *on_frame;        /* as iprof_frame returns */
    iprof_report_callback *on_final_report; /* at exit, after the last frame */
} iprof_report_callbacks;

#if IPROF_ENABLE

/* A snapshot, with every frame that has ended. NULL only when memory has run out. */
IPROF_API iprof_report *iprof_report_create(iprof_view *view);
/*
 * Makes it anew in the same memory. After a failure it has no rows, and the cause as its title.
 * One that an overlay has drawn since the last call is renewed ten times a second, or when `view`
 * changes.
 */
IPROF_API int iprof_report_update(iprof_report *report, iprof_view *view);
IPROF_API void iprof_report_destroy(iprof_report *report);

/* A failure is logged. One at a path leaves a file that is already there as it was. */
IPROF_API int iprof_report_write(iprof_view *view, iprof_format format, FILE *file);
IPROF_API int iprof_report_write_path(iprof_view *view, iprof_format format, const char *path);
IPROF_API int iprof_report_write_callback(iprof_view *view, iprof_format format,
                                          iprof_report_writer *writer, void *context);

/* Visits the call tree depth first, siblings by falling hier time. */
IPROF_API int iprof_report_visit(iprof_view *view, iprof_report_visitor *visitor, void *context);

/* Restarts the totals and the smoothing for this view alone. NULL's are also IPROF_REPORT's. */
IPROF_API int iprof_report_reset(iprof_view *view);

/* The struct is copied, and replaces the one before. NULL removes them. */
IPROF_API int iprof_report_set_callbacks(const iprof_report_callbacks *callbacks);

/* `options` may be NULL. A failure is logged. */
IPROF_API iprof_view *iprof_view_create(const iprof_view_options *options);
IPROF_API void iprof_view_destroy(iprof_view *view);

IPROF_API int iprof_view_set_mode(iprof_view *view, iprof_mode mode);
IPROF_API int iprof_view_set_smoothing(iprof_view *view, iprof_smoothing smoothing);
IPROF_API int iprof_view_set_minimum(iprof_view *view, double self_ms, double hier_ms);

/* Rows are those of the latest report. The cursor stops at the ends, and follows its zone. */
IPROF_API int iprof_view_set_cursor(iprof_view *view, long long row);
IPROF_API int iprof_view_move_cursor(iprof_view *view, long long rows);

/* Each selects a zone and shows its call graph: the one at the cursor, or the heaviest caller. */
IPROF_API int iprof_view_select(iprof_view *view);
IPROF_API int iprof_view_select_parent(iprof_view *view);
/* Selects by name, or with NULL nothing, and leaves the mode as it is. */
IPROF_API int iprof_view_select_zone(iprof_view *view, const char *name);

/* Shows one kept frame, whatever the smoothing. Moving stops at the oldest and the newest. */
IPROF_API int iprof_view_set_frame(iprof_view *view, long long frame);
IPROF_API int iprof_view_move_frame(iprof_view *view, long long frames);

#else

/* Functions rather than constants, so that a result which is ignored causes no warning. */
IPROF_INLINE_ iprof_report *iprof_no_report_(void)
{
    return IPROF_NULL_;
}

IPROF_INLINE_ iprof_view *iprof_no_view_(void)
{
    return IPROF_NULL_;
}

#define IPROF_SKIP_2_(a, ...) (IPROF_UNUSED_(a), IPROF_UNUSED_((__VA_ARGS__)), iprof_zero_())
#define IPROF_SKIP_3_(a, ...) IPROF_SKIP_2_(a, IPROF_SKIP_2_(__VA_ARGS__))
#define IPROF_SKIP_4_(a, ...) IPROF_SKIP_2_(a, IPROF_SKIP_3_(__VA_ARGS__))

#define iprof_report_create(view) (IPROF_UNUSED_(view), iprof_no_report_())
#define iprof_report_update(...) IPROF_SKIP_2_(__VA_ARGS__)
#define iprof_report_destroy(report) IPROF_UNUSED_(report)
#define iprof_report_write(...) IPROF_SKIP_3_(__VA_ARGS__)
#define iprof_report_write_path(...) IPROF_SKIP_3_(__VA_ARGS__)
#define iprof_report_write_callback(...) IPROF_SKIP_4_(__VA_ARGS__)
#define iprof_report_visit(...) IPROF_SKIP_3_(__VA_ARGS__)
#define iprof_report_reset(view) IPROF_SKIP_2_(0, view)
#define iprof_report_set_callbacks(...) IPROF_SKIP_2_(0, __VA_ARGS__)
#define iprof_view_create(...) (IPROF_UNUSED_((__VA_ARGS__)), iprof_no_view_())
#define iprof_view_destroy(view) IPROF_UNUSED_(view)
#define iprof_view_set_mode(...) IPROF_SKIP_2_(__VA_ARGS__)
#define iprof_view_set_smoothing(...) IPROF_SKIP_2_(__VA_ARGS__)
#define iprof_view_set_minimum(...) IPROF_SKIP_3_(__VA_ARGS__)
#define iprof_view_set_cursor(...) IPROF_SKIP_2_(__VA_ARGS__)
#define iprof_view_move_cursor(...) IPROF_SKIP_2_(__VA_ARGS__)
#define iprof_view_select(view) IPROF_SKIP_2_(0, view)
#define iprof_view_select_parent(view) IPROF_SKIP_2_(0, view)
#define iprof_view_select_zone(...) IPROF_SKIP_2_(__VA_ARGS__)
#define iprof_view_set_frame(...) IPROF_SKIP_2_(__VA_ARGS__)
#define iprof_view_move_frame(...) IPROF_SKIP_2_(__VA_ARGS__)

#endif

#ifdef __cplusplus
}
#endif

#endif
