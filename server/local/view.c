#include "server/local/view.h"

#include "client/base/array.h"
#include "server/local/public.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_GRAPH_FRAMES = 4096 };

static bool check_options(const iprof_view_options *options, struct failure *failure)
{
    if ((unsigned)options->mode > IPROF_MODE_CALL_GRAPH) {
        return FAIL(failure, "%d is not an iprof_mode", (int)options->mode);
    }
    if ((unsigned)options->smoothing > IPROF_SMOOTHING_SLOW) {
        return FAIL(failure, "%d is not an iprof_smoothing", (int)options->smoothing);
    }
    if (!(options->min_self_ms >= 0 && options->min_hier_ms >= 0)) {
        return FAIL(failure, "a minimum time must be 0 or more");
    }
    return options->graph_frames <= MAX_GRAPH_FRAMES ||
           FAIL(failure, "a graph can show at most %d frames", MAX_GRAPH_FRAMES);
}

iprof_view *iprof_view_create(const iprof_view_options *options)
{
    KEEP_HOST_STATE();
    iprof_view_options known = {0};
    public_read_struct(&known, sizeof known, options,
                       SIZE_THROUGH(iprof_view_options, graph_frames));
    struct failure failure;
    if (!check_options(&known, &failure)) {
        public_fail("cannot create a view: %s", failure.text);
        return NULL;
    }
    const char *channel = known.channel ? known.channel : "";
    size_t channel_bytes = strlen(channel) + 1;
    iprof_view *view = calloc(1, sizeof *view + channel_bytes);
    if (!view) {
        public_fail("cannot create a view: out of memory");
        return NULL;
    }
    known.channel = memcpy(view + 1, channel, channel_bytes);
    known.graph_frames = known.graph_frames ? known.graph_frames : DEFAULT_GRAPH_FRAMES;
    view->options = known;
    return view;
}

void iprof_view_destroy(iprof_view *view)
{
    KEEP_HOST_STATE();
    if (view) {
        own_model_close_reader(&view->reader);
        buffer_release(&view->rows);
        free(view);
    }
}

static int change_options(iprof_view *view, iprof_view_options options)
{
    struct failure failure;
    if (!check_options(&options, &failure)) {
        return public_fail("cannot change the view: %s", failure.text);
    }
    view->options = options;
    view->listed = false;
    return 0;
}

int iprof_view_set_mode(iprof_view *view, iprof_mode mode)
{
    if (!view) {
        return -1;
    }
    iprof_view_options options = view->options;
    options.mode = mode;
    return change_options(view, options);
}

int iprof_view_set_smoothing(iprof_view *view, iprof_smoothing smoothing)
{
    if (!view) {
        return -1;
    }
    iprof_view_options options = view->options;
    options.smoothing = smoothing;
    return change_options(view, options);
}

int iprof_view_set_minimum(iprof_view *view, double self_ms, double hier_ms)
{
    if (!view) {
        return -1;
    }
    iprof_view_options options = view->options;
    options.min_self_ms = self_ms;
    options.min_hier_ms = hier_ms;
    return change_options(view, options);
}

struct own_model_reader *view_reader(iprof_view *view)
{
    return view ? &view->reader : NULL;
}

struct query view_query(const iprof_view *view)
{
    static const uint32_t QUANTITY_OF_MODE[] = {
        [IPROF_MODE_SELF] = QUANTITY_SELF,
        [IPROF_MODE_HIER] = QUANTITY_HIER,
        [IPROF_MODE_CALLS] = QUANTITY_CALLS,
        [IPROF_MODE_CALL_GRAPH] = QUANTITY_HIER,
    };
    if (!view) {
        return (struct query){0};
    }
    const iprof_view_options *options = &view->options;
    struct query query = {.selection.channel = options->channel,
                          .quantity = QUANTITY_OF_MODE[options->mode],
                          .min_self_ns = options->min_self_ms * 1e6,
                          .min_hier_ns = options->min_hier_ms * 1e6,
                          .zone = view->selected};
    if (view->holds_frame) {
        query.scope = SCOPE_FRAME;
        query.frame = view->frame;
        query.seek = SEEK_STEP; /* to the nearest, once it has aged out */
    } else if (options->smoothing != IPROF_SMOOTHING_TOTALS) {
        query.scope = SCOPE_SMOOTHED;
        query.smoothing = (uint32_t)options->smoothing - IPROF_SMOOTHING_NONE;
    }
    return query;
}

bool view_prepare(iprof_view *view, struct arena *arena, struct failure *failure)
{
    if (!view || view->options.mode != IPROF_MODE_CALL_GRAPH || view->selected) {
        return true;
    }
    struct query query = view_query(view);
    query.parts = PART_ZONES;
    query.limit = 1;
    struct answer answer;
    if (!own_model_ask(&view->reader, &query, arena, &answer, failure)) {
        return false;
    }
    view->selected = answer.zones.count > 0 ? answer.zones.items[0].zone.key : 0;
    return true;
}

/* A call graph can list a zone more than once, so the same role goes before any other. */
static size_t find_cursor(const iprof_view *view, const struct listed_row *rows, size_t count)
{
    size_t found = view->cursor < count ? view->cursor : count - 1;
    for (size_t i = 0; view->followed.key && i < count; i++) {
        if (rows[i].key == view->followed.key) {
            found = i;
            if (rows[i].role == view->followed.role) {
                break;
            }
        }
    }
    return found;
}

bool view_take_rows(iprof_view *view, const struct listed_row *rows, size_t count)
{
    array_clear(&view->rows);
    view->cursor = count > 0 ? find_cursor(view, rows, count) : 0;
    view->listed = count == 0 || buffer_append(&view->rows, rows, count * sizeof *rows);
    return view->listed;
}

void view_hold_frame(iprof_view *view, const struct summary *summary)
{
    uint64_t frame = summary->frame.number;
    uint64_t newest_end = summary->last_kept_frame + 1;
    uint64_t width = view->options.graph_frames;
    uint64_t end = view->holds_frame ? view->graph_end : newest_end;
    if (frame >= end || frame + width < end) {
        end = frame + 1 + (width - 1) / 2;
    }
    view->graph_end = end < newest_end ? end : newest_end;
    view->frame = frame;
    view->holds_frame = true;
    view->listed = false;
}
