#include "server/export/diff.h"

#include "server/export/ask.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One of the two answers, and which of its rows have found their partner. */
struct side {
    const struct answer *answer;
    const struct zone_row **unpaired;
    size_t unpaired_count;
};

struct comparison {
    struct side base, now;
    struct diff *diff;
};

static struct figures scaled(struct figures figures, double times, double over)
{
    for (uint32_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (quantity_is_summed(quantity)) {
            figures.of[quantity] = figures.of[quantity] * times / over;
        }
    }
    return figures;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_key(const void *left, const void *right)
{
    const struct zone_row *const *a = left, *const *b = right;
    return compare_numbers((*a)->zone.key, (*b)->zone.key);
}

static int by_name(const void *left, const void *right)
{
    const struct zone_row *const *a = left, *const *b = right;
    return strcmp((*a)->zone.name, (*b)->zone.name);
}

static bool side_open(struct side *side, const struct answer *answer, struct arena *arena)
{
    size_t count = answer->zones.count;
    *side = (struct side){answer, arena_array(arena, count + 1, sizeof(void *)), count};
    for (size_t i = 0; side->unpaired && i < count; i++) {
        side->unpaired[i] = &answer->zones.items[i];
    }
    return side->unpaired != NULL;
}

bool diff_has_frames(const struct answer *answer)
{
    return !answer->summary.automatic_frames && answer->summary.frame_ns.count > 0;
}

/* Start-up would weigh more in a short run than in a long one, and show as a change. */
static bool leave_out_startup(struct answer *run, const struct answer *steady, struct arena *arena)
{
    struct side side;
    if (!side_open(&side, steady, arena)) {
        return false;
    }
    qsort(side.unpaired, side.unpaired_count, sizeof(void *), by_key);
    for (size_t i = 0; i < run->zones.count; i++) {
        struct zone_row *row = &run->zones.items[i];
        const struct zone_row **found =
            bsearch(&row, side.unpaired, side.unpaired_count, sizeof(void *), by_key);
        if (found) {
            row->figures = (*found)->figures;
        } else if (row->per_frame_ns.count > 0) {
            /* It ran only in frames that are no longer kept. */
            row->figures = scaled(row->figures, (double)steady->summary.scope_frames,
                                  (double)run->summary.scope_frames);
        }
    }
    run->summary.scope_frames = steady->summary.scope_frames;
    run->summary.scope_ns = steady->summary.scope_ns;
    return true;
}

bool diff_ask_totals(struct asker asker, const struct query *query, struct arena *arena,
                     struct answer *answer, struct failure *failure)
{
    struct query every_zone = *query;
    every_zone.min_self_ns = every_zone.min_hier_ns = 0;
    every_zone.filter = every_zone.zone_name = NULL;
    return export_ask(asker, &every_zone, PART_ZONES | PART_PERCENTILES, arena, answer, failure);
}

bool diff_ask(struct asker asker, const struct query *query, struct arena *arena,
              struct answer *answer, struct failure *failure)
{
    if (!diff_ask_totals(asker, query, arena, answer, failure)) {
        return false;
    }
    const struct summary *summary = &answer->summary;
    if (query->scope != SCOPE_RUN || !diff_has_frames(answer) || summary->was_reset ||
        summary->processes.count != 1 || summary->scope_frames == 0) {
        return true;
    }
    struct query range = {
        .selection = query->selection,
        .scope = SCOPE_RANGE,
        .frame = summary->first_kept_frame > 1 ? summary->first_kept_frame : 1,
        .last_frame = summary->last_kept_frame,
    };
    range.selection.session = summary->processes.items[0].id;
    struct answer steady;
    if (!export_ask(asker, &range, PART_ZONES, arena, &steady, failure)) {
        /* With no frames kept, the totals are all there is. */
        return steady.status == ANSWER_NOT_FOUND;
    }
    return steady.summary.scope_frames == 0 || leave_out_startup(answer, &steady, arena) ||
           FAIL(failure, "out of memory");
}

static bool ran_in_frames(const struct zone_row *row)
{
    return row && row->per_frame_ns.count > 0;
}

static struct figures figures_of(const struct side *side, const struct zone_row *row,
                                 bool per_frame)
{
    uint64_t frames = side->answer->summary.scope_frames;
    if (!row || (per_frame && frames > 1 && !ran_in_frames(row))) {
        return (struct figures){0};
    }
    return per_frame && frames > 1 ? scaled(row->figures, 1, (double)frames) : row->figures;
}

static void measure_change(struct diff_row *row, uint32_t quantity, double base_variance,
                           double now_variance)
{
    double base = row->base.of[quantity];
    row->change = row->now.of[quantity] - base;
    row->relative = base > 0 ? row->change / base : 0;
    row->within_noise = row->per_frame && row->presence == DIFF_IN_BOTH &&
                        row->change * row->change <= (base_variance + now_variance) / 2;
}

/*
 * Of the quantity from frame to frame, as a share of its squared mean. Each of the two sources can
 * only overstate it: the distribution is of hier time, and heat counts start-up and stops at 1.
 */
static double relative_variance(const struct zone_row *row, uint32_t quantity, double frames)
{
    const struct distribution *ran = &row->per_frame_ns;
    if (ran->count == 0 || ran->mean <= 0) {
        return 0;
    }
    double spread = ran->deviation / ran->mean;
    double variance = (1 + spread * spread) * frames / (double)ran->count - 1;
    if (quantity == QUANTITY_SELF && row->figures.self_ns > 0) {
        double hier_per_self = row->figures.hier_ns / row->figures.self_ns;
        variance *= hier_per_self * hier_per_self;
    }
    double by_heat = row->heat * row->heat / 4;
    return row->heat < 1 && (by_heat < variance || quantity == QUANTITY_CALLS) ? by_heat : variance;
}

/*
 * The square of a zone's noise, which is its deviation. That of a zone with rare spikes would
 * excuse any change, so past half of the mean it counts only up to twice the mean's standard error.
 */
static double noise_of(const struct side *side, const struct zone_row *row, uint32_t quantity,
                       const struct figures *per_frame)
{
    double frames = (double)side->answer->summary.frame_ns.count;
    double variance = row && frames > 0 ? relative_variance(row, quantity, frames) : 0;
    if (variance > 0.25 && frames > 4) {
        double of_the_mean = 4 * variance / frames;
        variance = of_the_mean > 0.25 ? of_the_mean : 0.25;
    }
    double mean = per_frame->of[quantity];
    return variance > 0 ? variance * mean * mean : 0;
}

static void add_row(struct comparison *comparison, const struct zone_info *zone,
                    const struct zone_row *base, const struct zone_row *now)
{
    struct diff *diff = comparison->diff;
    bool both_totals = comparison->base.answer->summary.scope_frames > 1 &&
                       comparison->now.answer->summary.scope_frames > 1;
    struct diff_row *row = &diff->rows.items[diff->rows.count++];
    row->zone = *zone;
    row->presence = !base ? DIFF_NEW : !now ? DIFF_VANISHED : DIFF_IN_BOTH;
    row->per_frame = diff->per_frame && (!both_totals || ran_in_frames(base) || ran_in_frames(now));
    row->base = figures_of(&comparison->base, base, row->per_frame);
    row->now = figures_of(&comparison->now, now, row->per_frame);
    measure_change(row, diff->quantity,
                   noise_of(&comparison->base, base, diff->quantity, &row->base),
                   noise_of(&comparison->now, now, diff->quantity, &row->now));
}

/* Adds a row for each pair that `compare` finds equal, and leaves the others unpaired. */
static void pair_rows(struct comparison *comparison, int (*compare)(const void *, const void *))
{
    struct side *base = &comparison->base, *now = &comparison->now;
    size_t base_count = base->unpaired_count, now_count = now->unpaired_count;
    qsort(base->unpaired, base_count, sizeof(void *), compare);
    qsort(now->unpaired, now_count, sizeof(void *), compare);
    base->unpaired_count = now->unpaired_count = 0;
    for (size_t b = 0, n = 0; b < base_count || n < now_count;) {
        int order = b == base_count  ? 1
                    : n == now_count ? -1
                                     : compare(&base->unpaired[b], &now->unpaired[n]);
        if (order < 0) {
            base->unpaired[base->unpaired_count++] = base->unpaired[b++];
        } else if (order > 0) {
            now->unpaired[now->unpaired_count++] = now->unpaired[n++];
        } else {
            add_row(comparison, &now->unpaired[n]->zone, base->unpaired[b], now->unpaired[n]);
            b++;
            n++;
        }
    }
}

static struct figures length_of(const struct summary *summary, bool per_frame)
{
    double ns = per_frame ? summary->frame_ns.mean : summary->duration_ns;
    return (struct figures){.self_ns = ns, .hier_ns = ns, .calls = 1};
}

static void compare_frames(const struct summary *base, const struct summary *now, struct diff *diff)
{
    diff->frame = (struct diff_row){
        .zone = {.name = diff->per_frame ? "(frame)" : "(run)", .file = ""},
        .per_frame = diff->per_frame,
        .base = length_of(base, diff->per_frame),
        .now = length_of(now, diff->per_frame),
    };
    measure_change(&diff->frame, QUANTITY_HIER, base->frame_ns.deviation * base->frame_ns.deviation,
                   now->frame_ns.deviation * now->frame_ns.deviation);
}

static int by_change(const void *left, const void *right)
{
    const struct diff_row *a = left, *b = right;
    if (a->per_frame != b->per_frame) {
        return a->per_frame ? -1 : 1;
    }
    if (fabs(a->change) != fabs(b->change)) {
        return fabs(a->change) > fabs(b->change) ? -1 : 1;
    }
    return strcmp(a->zone.name, b->zone.name);
}

static int by_row_key(const void *left, const void *right)
{
    const struct diff_row *const *a = left, *const *b = right;
    return compare_numbers((*a)->zone.key, (*b)->zone.key);
}

bool diff_compare(const struct answer *base, const struct answer *now, uint32_t quantity,
                  struct arena *arena, struct diff *diff, struct failure *failure)
{
    size_t most_rows = base->zones.count + now->zones.count + 1;
    *diff = (struct diff){
        .quantity = quantity,
        .per_frame = diff_has_frames(base) && diff_has_frames(now),
        .rows.items = arena_array(arena, most_rows, sizeof(struct diff_row)),
        .by_key = arena_array(arena, most_rows, sizeof(void *)),
    };
    struct comparison comparison = {.diff = diff};
    if (!diff->rows.items || !diff->by_key || !side_open(&comparison.base, base, arena) ||
        !side_open(&comparison.now, now, arena)) {
        return FAIL(failure, "out of memory");
    }
    compare_frames(&base->summary, &now->summary, diff);
    pair_rows(&comparison, by_key);
    pair_rows(&comparison, by_name);
    for (size_t i = 0; i < comparison.now.unpaired_count; i++) {
        const struct zone_row *row = comparison.now.unpaired[i];
        add_row(&comparison, &row->zone, NULL, row);
    }
    bool now_is_whole = now->zones.count >= now->zone_window.total;
    for (size_t i = 0; now_is_whole && i < comparison.base.unpaired_count; i++) {
        const struct zone_row *row = comparison.base.unpaired[i];
        add_row(&comparison, &row->zone, row, NULL);
    }

    qsort(diff->rows.items, diff->rows.count, sizeof(struct diff_row), by_change);
    for (size_t i = 0; i < diff->rows.count; i++) {
        diff->by_key[i] = &diff->rows.items[i];
    }
    qsort(diff->by_key, diff->rows.count, sizeof(void *), by_row_key);
    return true;
}

const struct diff_row *diff_find(const struct diff *diff, uint64_t key)
{
    if (diff->rows.count == 0) {
        return NULL;
    }
    const struct diff_row *wanted = &(struct diff_row){.zone.key = key};
    const struct diff_row **found =
        bsearch(&wanted, diff->by_key, diff->rows.count, sizeof(void *), by_row_key);
    return found ? *found : NULL;
}
