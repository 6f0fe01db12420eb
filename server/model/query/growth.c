/*
 * Finds the zones whose live bytes keep growing. It goes by their floor, the least in a stretch of
 * frames, which a cache that fills and empties does not raise. That must rise from each quarter of
 * the time to the next, which a single large load does not do.
 */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"

#include <math.h>

enum { QUARTERS = 4, FEWEST_FRAMES = 2 * QUARTERS, MOST_CELLS = 1 << 20 };
_Static_assert(GROWTH_STRETCHES % QUARTERS == 0, "a quarter is whole stretches");

struct walk {
    double level; /* less that at the end */
    double floor;
};

static void step_back(const struct choice *choice, const struct kept_frame *frame,
                      struct walk *walks, bool lowers_floors)
{
    for (uint32_t i = 0; i < frame->sparse_cell_count; i++) {
        const struct sparse_cell *cell = &frame->sparse_cells[i];
        const struct channel_zone *place =
            &choice->session->channel_zones.items[cell->channel_zone];
        bool is_rise = cell->measure == MEASURE_LIVE_BYTES;
        if ((is_rise || cell->measure == MEASURE_LIVE_BYTES_FALL) &&
            choice->channels[place->channel]) {
            struct walk *walk = &walks[choice->entry_of_zone[place->zone]];
            if (lowers_floors) {
                walk->floor = fmin(walk->floor, walk->level);
            } else {
                walk->level += is_rise ? -as_real(cell->self) : as_real(cell->self);
            }
        }
    }
}

/* Adds the floors of one session's newest frames, and returns how long those took. */
static double add_floors(struct inquiry *inquiry, const struct choice *choice, struct walk *walks)
{
    const struct series *series = choice->axis;
    /* The last frame of a run holds its clean-up. */
    uint32_t end = series->history_count - (series->history_count > 0);
    uint32_t first = end;
    double length_ns = 0;
    for (size_t cells = 0, oldest = frames_first_shown(choice, series);
         first > oldest && cells < MOST_CELLS; first--) {
        cells += 1 + series_frame_at(series, first - 1)->sparse_cell_count;
        length_ns += as_real(series_frame_at(series, first - 1)->length_ns);
    }
    if (end - first < FEWEST_FRAMES) {
        return 0;
    }
    memset(walks, 0, inquiry->entries.count * sizeof *walks);
    for (uint32_t stretch = GROWTH_STRETCHES, at = end; stretch--;) {
        for (; at > first + (uint64_t)(end - first) * stretch / GROWTH_STRETCHES; at--) {
            /* A zone can rise on one channel and fall on another, so the frame comes whole. */
            step_back(choice, series_frame_at(series, at - 1), walks, false);
            step_back(choice, series_frame_at(series, at - 1), walks, true);
        }
        for (size_t i = 0; i < inquiry->entries.count; i++) {
            inquiry->growths[i].floors[stretch] += walks[i].floor;
            walks[i].floor = walks[i].level;
        }
    }
    return length_ns;
}

/* The middle one of the rises from quarter to quarter, or 0 unless all are rises. */
static double steady_rise(const double floors[GROWTH_STRETCHES])
{
    double lowest[QUARTERS] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (size_t i = 0; i < GROWTH_STRETCHES; i++) {
        double *quarter = &lowest[i / (GROWTH_STRETCHES / QUARTERS)];
        *quarter = fmin(*quarter, floors[i]);
    }
    double a = lowest[1] - lowest[0], b = lowest[2] - lowest[1], c = lowest[3] - lowest[2];
    return a > 0 && b > 0 && c > 0 ? fmax(fmin(a, b), fmin(fmax(a, b), c)) : 0;
}

bool inquiry_growth(struct inquiry *inquiry)
{
    size_t count = inquiry->entries.count;
    struct walk *walks = inquiry_scratch(inquiry, count, sizeof *walks);
    inquiry->growths = inquiry_scratch(inquiry, count, sizeof *inquiry->growths);
    if (!walks || !inquiry->growths) {
        return false;
    }
    double length_ns = 0;
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        length_ns = fmax(length_ns, add_floors(inquiry, &inquiry->choices.items[i], walks));
    }
    for (size_t i = 0; length_ns > 0 && i < count; i++) {
        struct growth *growth = &inquiry->growths[i];
        growth->bytes_per_s = steady_rise(growth->floors) * QUARTERS / length_ns * 1e9;
    }
    inquiry->answer->growth_over_ns = length_ns;
    return true;
}

double growth_rank(const struct inquiry *inquiry, uint32_t entry)
{
    double live = inquiry->entries.items[entry].figures[QUANTITY_LIVE_BYTES];
    double growth = inquiry->growths[entry].bytes_per_s;
    return growth > 0 ? growth : live > 0 ? -1 / (1 + live) : live - 1;
}

static bool fill_row(struct inquiry *inquiry, uint32_t entry, struct zone_row *row)
{
    const struct growth *growth = &inquiry->growths[entry];
    double *floors = inquiry_items(inquiry, GROWTH_STRETCHES, sizeof *floors);
    double lowest = INFINITY;
    for (size_t i = 0; i < GROWTH_STRETCHES; i++) {
        lowest = fmin(lowest, growth->floors[i]);
    }
    for (size_t i = 0; floors && i < GROWTH_STRETCHES; i++) {
        floors[i] = growth->floors[i] - lowest;
    }
    row->growth_bytes_per_s = growth->bytes_per_s;
    row->history.items = floors;
    row->history.count = GROWTH_STRETCHES;
    return floors != NULL;
}

bool growth_fill_rows(struct inquiry *inquiry, struct zone_row *rows)
{
    for (uint32_t i = 0; i < inquiry->entries.count; i++) {
        uint32_t row = inquiry->entries.items[i].row;
        if (row != NOWHERE && !fill_row(inquiry, i, &rows[row])) {
            return false;
        }
    }
    return true;
}
