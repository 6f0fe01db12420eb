/* Heat and percentiles: from the series' tracks or, where those cover too much, the kept frames. */
#include "server/model/query/frames.h"
#include "server/model/query/statistics_cache.h"
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"

#include <math.h>

struct pooled {
    double weight, sum, square_sum; /* of the sorted-by quantity */
    struct histogram *hier_ns;      /* NULL where percentiles are not asked for */
};

struct pooling {
    struct inquiry *inquiry;
    struct pooled *rows;
    size_t count;
    bool smoothed;
    size_t speed;
    bool any_percentiles;
    uint32_t quantity; /* that heat is of */
};

/* `old` is the track as it was at a reset, or NULL. */
static inline void pool_averages(const struct pooling *pooling, struct pooled *pooled,
                                 const struct track *track, double scale,
                                 const struct track_baseline *old, struct fading fading)
{
    size_t quantity = pooling->quantity;
    pooled->weight += 1;
    if (old && old->sums[quantity] == track->sums[quantity]) {
        return;
    }
    size_t speed = pooling->speed;
    double mean = track->smoothed[quantity].at[speed] * scale;
    double mean_square = track->smoothed[BASIC_QUANTITIES + quantity].at[speed] * scale;
    if (old) {
        mean -= old->averages[quantity].at[speed] * fading.faded;
        mean_square -= old->averages[BASIC_QUANTITIES + quantity].at[speed] * fading.faded;
    }
    pooled->sum += mean * fading.gain;
    pooled->square_sum += mean_square * fading.gain;
}

static bool pool_tracks(const struct pooling *pooling, const struct choice *choice,
                        const struct series *series)
{
    struct inquiry *inquiry = pooling->inquiry;
    size_t quantity = pooling->quantity;
    struct series_baseline before = baseline_of_series(choice->baseline, series);
    struct fading fading = baseline_fading(choice->baseline, series, pooling->speed);
    for (uint32_t i = 0; i < series->tracks.count; i++) {
        const struct track *track = &series->tracks.items[i];
        uint32_t row = inquiry->entries.items[choice->entry_of_zone[track->zone]].row;
        if (row == NOWHERE) {
            continue;
        }
        struct pooled *pooled = &pooling->rows[row];
        bool has_quantity = quantity < BASIC_QUANTITIES;
        if (has_quantity && pooling->smoothed) {
            pool_averages(pooling, pooled, track,
                          decay_scale(&series->decay, track->epoch, pooling->speed),
                          i < before.track_count ? &before.tracks[i] : NULL, fading);
        } else if (has_quantity) {
            pooled->weight += as_real(series->received);
            pooled->sum += track->sums[quantity];
            pooled->square_sum += track->sums[BASIC_QUANTITIES + quantity];
        }
        if (pooled->hier_ns &&
            !histogram_merge(pooled->hier_ns, &inquiry->scratch, &series->hier_ns.items[i])) {
            return false;
        }
    }
    return true;
}

static bool pool_frame(const struct pooling *pooling, const struct frame_sums *sums, double weight,
                       bool in_percentiles)
{
    for (size_t i = 0; i < sums->ran.count; i++) {
        const uint64_t *quantities = sums->rows[sums->ran.items[i]];
        struct pooled *pooled = &pooling->rows[sums->ran.items[i]];
        double value = as_real(quantities[pooling->quantity]);
        pooled->sum += weight * value;
        pooled->square_sum += weight * value * value;
        if (pooled->hier_ns && pooling->any_percentiles && in_percentiles &&
            !histogram_add(pooled->hier_ns, &pooling->inquiry->scratch,
                           quantities[QUANTITY_HIER])) {
            return false;
        }
    }
    return true;
}

/* A process's frames count only for the zones that it has. */
static void add_weight(const struct pooling *pooling, const struct choice *choice, double weight)
{
    for (uint32_t i = 0; i < choice->session->zones.count; i++) {
        uint32_t row = pooling->inquiry->entries.items[choice->entry_of_zone[i]].row;
        if (row != NOWHERE && choice->session->zones.items[i].first == i) {
            pooling->rows[row].weight += weight;
        }
    }
}

/* Adds the history before `end` from the reader's cache. An average is not among what it keeps. */
static bool pool_cache(const struct pooling *pooling, const struct choice *choice,
                       struct frame_sums *sums, uint32_t end)
{
    struct inquiry *inquiry = pooling->inquiry;
    struct cached_zone **zones =
        inquiry_scratch(inquiry, pooling->count, sizeof(struct cached_zone *));
    bool pooled = zones && statistics_cache_update(inquiry, choice, sums, end, zones);
    for (size_t i = 0; pooled && i < pooling->count; i++) {
        struct pooled *row = &pooling->rows[i];
        if (!pooling->smoothed) {
            row->weight += zones[i]->frames;
            row->sum += zones[i]->moments.sum;
            row->square_sum += zones[i]->moments.square_sum;
        }
        pooled = !row->hier_ns || !pooling->any_percentiles ||
                 histogram_merge(row->hier_ns, &inquiry->scratch, &zones[i]->hier_ns);
    }
    statistics_cache_settle(inquiry->cache, inquiry->model);
    return pooled;
}

/* Adds the history before `end` from the reader's averages, at the weight that is left for it. */
static bool pool_kept_averages(const struct pooling *pooling, const struct choice *choice,
                               uint32_t end, double remaining)
{
    struct inquiry *inquiry = pooling->inquiry;
    const struct averages *averages = averages_take(inquiry, choice, end, pooling->speed);
    for (size_t i = 0; averages && i < inquiry->entries.count; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        if (entry->row != NOWHERE) {
            struct moments zone = averages->zones.items[entry->zone->first];
            struct pooled *row = &pooling->rows[entry->row];
            row->weight += remaining * averages->weight;
            row->sum += remaining * zone.sum;
            row->square_sum += remaining * zone.square_sum;
        }
    }
    return averages != NULL;
}

/* From the newest back, so that each frame gets the weight that it has in the average now. */
static bool pool_kept_frames(const struct pooling *pooling, const struct choice *choice,
                             struct frame_sums *sums, const struct series *series)
{
    uint32_t first = frames_first_shown(choice, series);
    uint32_t unsettled = frames_unsettled(choice);
    bool needs_all = pooling->any_percentiles || !pooling->smoothed;
    /* What a reader keeps is of one series, and only of frames that no longer change. */
    bool carries_over = pooling->inquiry->choices.count == 1 && series == choice->axis &&
                        series->history_count > first + 2 * unsettled;
    uint32_t settled = carries_over ? series->history_count - unsettled : first;
    double remaining = pooling->smoothed ? 1 : 0;
    double total_weight = 0;
    for (uint32_t at = series->history_count; at > settled && (remaining > 0 || needs_all); at--) {
        const struct kept_frame *frame = series_frame_at(series, at - 1);
        double weight = pooling->smoothed ? averages_weigh(frame, pooling->speed, &remaining) : 1;
        total_weight += weight;
        frame_sums_take(sums, frame);
        if (!pool_frame(pooling, sums, weight, !(frame->marks & MARK_STARTUP))) {
            return false;
        }
    }
    add_weight(pooling, choice, total_weight);
    if (!carries_over) {
        return true;
    }
    return (!pooling->smoothed || pool_kept_averages(pooling, choice, settled, remaining)) &&
           (!needs_all || pool_cache(pooling, choice, sums, settled));
}

static bool pool_stretch(const struct pooling *pooling, const struct choice *choice)
{
    struct inquiry *inquiry = pooling->inquiry;
    struct frame_sums sums;
    struct pooling of_frames = *pooling;
    of_frames.any_percentiles &= !inquiry->answer->summary.stretch.has_aged;
    bool pooled = frame_sums_open(inquiry, choice, pooling->count, &sums);
    double frames = 0;
    for (uint32_t i = 0; pooled && i < choice->session->series.count; i++) {
        struct series *series = choice->session->series.items[i];
        const struct series_stretch *part = &choice->stretch->series[i];
        for (const struct kept_frame *frame = frames_from(series, part->first);
             pooled && frame && frame->number < part->end;
             frame = frames_from(series, frame->number + 1)) {
            frame_sums_take(&sums, frame);
            pooled = pool_frame(&of_frames, &sums, 1, !(frame->marks & MARK_STARTUP));
            frames += series == choice->axis;
        }
    }
    add_weight(pooling, choice, frames);
    return pooled;
}

static bool pool_choice(const struct pooling *pooling, const struct choice *choice)
{
    struct inquiry *inquiry = pooling->inquiry;
    if (choice->stretch) {
        return pool_stretch(pooling, choice);
    }
    bool all_series = inquiry->query->scope == SCOPE_RUN && !inquiry->narrowed;
    struct series *const *series =
        all_series ? choice->session->series.items : choice->series.items;
    size_t count = all_series ? choice->session->series.count : choice->series.count;
    /* A reset can be taken out of the tracks' averages, but not out of their histograms. */
    bool from_frames =
        inquiry->narrowed || (choice->baseline && (!pooling->smoothed || pooling->any_percentiles));
    /* No track has a further measure, so its heat always comes from the frames. */
    bool reads_frames = from_frames || pooling->quantity >= BASIC_QUANTITIES;
    struct pooling of_frames = *pooling;
    of_frames.any_percentiles &= from_frames;
    struct frame_sums sums;
    if (reads_frames && !frame_sums_open(inquiry, choice, pooling->count, &sums)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if ((reads_frames && !pool_kept_frames(&of_frames, choice, &sums, series[i])) ||
            (!from_frames && !pool_tracks(pooling, choice, series[i]))) {
            return false;
        }
    }
    return true;
}

static double heat_of(const struct pooled *pooled)
{
    if (pooled->weight <= 0 || pooled->sum < 1e-100) {
        return 0;
    }
    /* Rounding leaves a steady zone a trace of variance, which the square root would enlarge. */
    double relative_variance =
        pooled->square_sum * pooled->weight / (pooled->sum * pooled->sum) - 1;
    return relative_variance >= 0.25   ? 1
           : relative_variance > 1e-10 ? 2 * sqrt(relative_variance)
                                       : 0;
}

bool zone_rows_add_statistics(struct inquiry *inquiry, struct zone_row *rows, size_t count)
{
    const struct query *query = inquiry->query;
    struct pooling pooling = {.inquiry = inquiry,
                              .rows = inquiry_scratch(inquiry, count, sizeof(struct pooled)),
                              .count = count,
                              .smoothed = query->scope == SCOPE_SMOOTHED,
                              .speed = excess(query->smoothing, 1),
                              .quantity = inquiry_frame_quantity(inquiry)};
    if (!pooling.rows) {
        return false;
    }
    uint32_t detailed = (query->parts & PART_DETAIL) && inquiry->selected != NOWHERE
                            ? inquiry->entries.items[inquiry->selected].row
                            : NOWHERE;
    for (size_t i = 0; i < count; i++) {
        if ((query->parts & PART_PERCENTILES) || i == detailed) {
            pooling.rows[i].hier_ns = inquiry_scratch(inquiry, 1, sizeof(struct histogram));
            pooling.any_percentiles = true;
        }
    }
    for (size_t i = 0; count && i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        if (inquiry->out_of_memory ||
            (!inquiry_is_helper(inquiry, choice) && !pool_choice(&pooling, choice))) {
            return false;
        }
    }
    for (size_t i = 0; i < count; i++) {
        rows[i].heat = heat_of(&pooling.rows[i]);
        if (pooling.rows[i].hier_ns) {
            rows[i].per_frame_ns = histogram_distribution(pooling.rows[i].hier_ns);
        }
    }
    if (detailed != NOWHERE) {
        inquiry->answer->histogram.items = inquiry_bins(inquiry, pooling.rows[detailed].hier_ns,
                                                        &inquiry->answer->histogram.count);
    }
    return !inquiry->out_of_memory;
}
