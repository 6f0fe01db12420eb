#include "server/export/diff.h"

#include "server/export/quantity.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One zone, with its row in each run, or NULL there. The runs of now come before the base's. */
struct match {
    struct zone_info zone;
    const struct zone_row **rows;
    const struct diff_row *row; /* until the rows are sorted; or NULL */
};

struct comparison {
    const struct diff_runs *runs;
    struct diff *diff;
    struct arena *arena;
    size_t run_count;
    LIST(struct match) matches;
};

static const struct diff_run *run_at(const struct comparison *comparison, size_t run)
{
    const struct diff_runs *runs = comparison->runs;
    return run < runs->now_count ? &runs->now[run] : &runs->base[run - runs->now_count];
}

static const struct answer *answer_at(const struct comparison *comparison, size_t run)
{
    return comparison->diff->per_frame ? &run_at(comparison, run)->steady
                                       : &run_at(comparison, run)->totals;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_key(const void *left, const void *right)
{
    return compare_numbers(((const struct match *)left)->zone.key,
                           ((const struct match *)right)->zone.key);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct match *)left)->zone.name,
                  ((const struct match *)right)->zone.name);
}

/* Places the run's rows that `compare` finds a free match for, and notes those in `placed`. */
static void place_rows(struct comparison *comparison, size_t run, bool *placed,
                       int (*compare)(const void *, const void *))
{
    const struct answer *answer = answer_at(comparison, run);
    qsort(comparison->matches.items, comparison->matches.count, sizeof(struct match), compare);
    for (size_t i = 0; i < answer->zones.count; i++) {
        const struct zone_row *row = &answer->zones.items[i];
        struct match *match =
            placed[i] ? NULL
                      : bsearch(&(struct match){.zone = row->zone}, comparison->matches.items,
                                comparison->matches.count, sizeof *match, compare);
        if (match && !match->rows[run]) {
            match->rows[run] = row;
            placed[i] = true;
        }
    }
}

static bool match_run(struct comparison *comparison, size_t run)
{
    const struct answer *answer = answer_at(comparison, run);
    bool *placed = arena_array(comparison->arena, answer->zones.count, sizeof *placed);
    if (!placed) {
        return false;
    }
    place_rows(comparison, run, placed, by_key);
    place_rows(comparison, run, placed, by_name);
    size_t count = comparison->matches.count;
    size_t added = 0;
    for (size_t i = 0; i < answer->zones.count; i++) {
        added += !placed[i];
    }
    struct match *matches = added ? arena_array(comparison->arena, count + added, sizeof *matches)
                                  : comparison->matches.items;
    if (!matches) {
        return false;
    }
    comparison->matches.items =
        memmove(matches, comparison->matches.items, count * sizeof *matches);
    for (size_t i = 0; i < answer->zones.count; i++) {
        if (placed[i]) {
            continue;
        }
        const struct zone_row **rows =
            arena_array(comparison->arena, comparison->run_count, sizeof(void *));
        if (!rows) {
            return false;
        }
        rows[run] = &answer->zones.items[i];
        matches[comparison->matches.count++] = (struct match){rows[run]->zone, rows, NULL};
    }
    return true;
}

static bool ran_in_frames(const struct answer *answer, const struct zone_row *row)
{
    return row && (row->per_frame_ns.count > 0 || answer->summary.stretch.has_aged);
}

/* A zone that did not run has 0 of all that its run measured. */
static struct figures figures_of(const struct answer *answer, const struct zone_row *row,
                                 bool per_frame)
{
    double frames = per_frame ? (double)answer->summary.scope_frames : 1;
    if (!row || (frames > 1 && !ran_in_frames(answer, row))) {
        return (struct figures){.measured = answer->summary.measured};
    }
    struct figures figures = row->figures;
    for (uint32_t quantity = 0; frames > 1 && quantity < QUANTITY_COUNT; quantity++) {
        figures.of[quantity] /= quantity_is_summed(quantity) ? frames : 1;
    }
    return figures;
}

static struct figures mean_figures(const struct figures *runs, size_t count, uint64_t counted)
{
    struct figures mean = {.measured = ALL_MEASURES};
    double weight = 0;
    for (size_t i = 0; i < count; i++) {
        mean.measured &= runs[i].measured;
        weight += (double)(counted >> i & 1);
        for (size_t quantity = 0; (counted >> i & 1) && quantity < QUANTITY_COUNT; quantity++) {
            mean.of[quantity] += (runs[i].of[quantity] - mean.of[quantity]) / weight;
        }
    }
    return mean;
}

/* `figures` are those of each run. `block_margin` stands in where the runs are too few. */
static void measure_change(const struct comparison *comparison, const struct figures *figures,
                           uint32_t quantity, double block_margin, struct diff_row *row)
{
    const struct diff_runs *runs = comparison->runs;
    assert(runs->now_count < comparison->run_count &&
           runs->base_count == comparison->run_count - runs->now_count);
    const struct figures *base_figures = figures + runs->now_count;
    struct run_values base = {.count = runs->base_count};
    struct run_values now = {.count = runs->now_count};
    for (size_t run = 0; run < comparison->run_count; run++) {
        *(run < now.count ? &now.of[run] : &base.of[run - now.count]) = figures[run].of[quantity];
    }
    struct estimate estimate = estimate_of_runs(&base, &now, runs->in_turns);
    row->base = mean_figures(base_figures, base.count, estimate.base_counted);
    row->now = mean_figures(figures, now.count, estimate.now_counted);
    row->measured = figures_have(&row->base, quantity) && figures_have(&row->now, quantity) &&
                    zone_has_quantity(&row->zone, quantity);
    row->margin = -1;
    if (!row->measured) {
        return;
    }
    row->change = estimate.now - estimate.base;
    row->relative = estimate.base > 0 ? row->change / estimate.base : 0;
    if (row->presence == DIFF_IN_BOTH) {
        row->margin = estimate.margin >= 0 ? estimate.margin : block_margin;
        /* Rounding alone is no change. */
        row->within_noise =
            row->margin >= 0 && fabs(row->change) <= row->margin + 1e-12 * estimate.base;
    }
}

static struct block_sums blocks_of(const struct comparison *comparison, size_t run,
                                   const struct zone_row *row)
{
    const struct diff_run *whole = run_at(comparison, run);
    struct block_sums blocks = {0};
    if (whole->blocks && row) {
        blocks = whole->lengths;
        memcpy(blocks.sums, whole->blocks[row - answer_at(comparison, run)->zones.items],
               sizeof blocks.sums);
    }
    return blocks;
}

static double block_margin(const struct comparison *comparison, struct block_sums base,
                           struct block_sums now)
{
    bool is_moment = answer_at(comparison, 0)->summary.scope_frames <= 1;
    return comparison->run_count == 2 ? margin_of_blocks(&base, &now, is_moment) : -1;
}

static void compare_calls(const struct comparison *comparison, const struct match *match,
                          struct diff_row *row)
{
    const struct diff_runs *runs = comparison->runs;
    row->has_per_call = true;
    for (size_t run = 0; run < comparison->run_count; run++) {
        row->has_per_call &= match->rows[run] && match->rows[run]->per_call_ns.count > 0;
    }
    for (size_t which = 0; row->has_per_call && which < CALL_PERCENTILES; which++) {
        struct run_values base = {0}, now = {0};
        for (size_t run = 0; run < comparison->run_count; run++) {
            struct run_values *side = run < runs->now_count ? &now : &base;
            side->of[side->count++] = match->rows[run]->per_call_ns.at[which];
        }
        struct estimate estimate = estimate_of_runs(&base, &now, runs->in_turns);
        double noise_ns = fmax(estimate.margin, fmax(estimate.base, estimate.now) / PAGE_BINS);
        row->per_call[which] = (struct call_change){estimate.base, estimate.now,
                                                    fabs(estimate.now - estimate.base) <= noise_ns};
    }
}

/* A function that was off for a part of any run has nothing to compare. */
static bool is_partial(const struct comparison *comparison, const struct match *match)
{
    for (size_t run = 0; run < comparison->run_count; run++) {
        const struct zone_row *row = match->rows[run];
        const struct summary *summary = &run_at(comparison, run)->totals.summary;
        bool may_be_unseen = summary->chose_functions && (match->zone.flags & ZONE_COMPILED);
        if (row ? zone_is_partial(&row->zone)
                : may_be_unseen || summary_has_off(summary, match->zone.name)) {
            return true;
        }
    }
    return false;
}

static void add_row(const struct comparison *comparison, struct match *match)
{
    struct diff *diff = comparison->diff;
    size_t now_count = comparison->runs->now_count;
    bool in_base = false, in_now = false, in_frames = false;
    for (size_t run = 0; run < comparison->run_count; run++) {
        *(run < now_count ? &in_now : &in_base) |= match->rows[run] != NULL;
        in_frames |= ran_in_frames(answer_at(comparison, run), match->rows[run]) ||
                     answer_at(comparison, run)->summary.scope_frames <= 1;
    }
    const struct answer *first = answer_at(comparison, 0);
    if ((!in_now && first->zones.count < first->zone_window.total) ||
        is_partial(comparison, match)) {
        return;
    }
    struct diff_row *row = &diff->rows.items[diff->rows.count++];
    match->row = row;
    row->zone = match->zone;
    row->presence = !in_base ? DIFF_NEW : !in_now ? DIFF_VANISHED : DIFF_IN_BOTH;
    row->per_frame = diff->per_frame && in_frames;
    struct figures figures[2 * MAX_RUNS];
    for (size_t run = 0; run < comparison->run_count; run++) {
        figures[run] = figures_of(answer_at(comparison, run), match->rows[run], row->per_frame);
    }
    double margin = row->per_frame && quantity_is_summed(diff->quantity)
                        ? block_margin(comparison, blocks_of(comparison, 1, match->rows[1]),
                                       blocks_of(comparison, 0, match->rows[0]))
                        : -1;
    compare_calls(comparison, match, row);
    measure_change(comparison, figures, diff->quantity, margin, row);
}

/* One zone's change can be sure, and all of the frame's, though it lies in few of the stretches. */
static double frame_margin(const struct comparison *comparison)
{
    struct block_sums lengths[2] = {run_at(comparison, 0)->lengths, run_at(comparison, 1)->lengths};
    double margin = block_margin(comparison, lengths[1], lengths[0]);
    const struct match *leader = NULL;
    for (size_t i = 0; i < comparison->matches.count; i++) {
        const struct diff_row *row = comparison->matches.items[i].row;
        if (row && row->margin >= 0 && (!leader || fabs(row->change) > fabs(leader->row->change))) {
            leader = &comparison->matches.items[i];
        }
    }
    if (!leader || margin < 0 || comparison->diff->quantity > QUANTITY_HIER) {
        return margin;
    }
    for (size_t run = 0; run < 2; run++) {
        struct block_sums zone = blocks_of(comparison, run, leader->rows[run]);
        for (size_t i = 0; i < FRAME_BLOCKS; i++) {
            lengths[run].sums[i] -= zone.sums[i];
        }
    }
    double of_rest = block_margin(comparison, lengths[1], lengths[0]);
    return of_rest < 0 ? margin : fmin(margin, leader->row->margin + of_rest);
}

static void compare_frames(const struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    diff->frame =
        (struct diff_row){.zone = {.name = diff->per_frame ? "(frame)" : "(run)", .file = ""},
                          .per_frame = diff->per_frame};
    struct figures lengths[2 * MAX_RUNS];
    for (size_t run = 0; run < comparison->run_count; run++) {
        const struct summary *summary = &answer_at(comparison, run)->summary;
        double ns = diff->per_frame ? summary->frame_ns.mean : summary_elapsed_ns(summary);
        lengths[run] = (struct figures){.self_ns = ns, .hier_ns = ns, .calls = 1};
    }
    double margin = diff->per_frame ? frame_margin(comparison) : -1;
    measure_change(comparison, lengths, QUANTITY_HIER, margin, &diff->frame);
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

bool diff_compare(const struct diff_runs *runs, uint32_t quantity, struct arena *arena,
                  struct diff *diff, struct failure *failure)
{
    assert(runs->base_count - 1 < MAX_RUNS && runs->now_count - 1 < MAX_RUNS);
    *diff = (struct diff){.quantity = quantity, .per_frame = true};
    struct comparison comparison = {
        runs, diff, arena, runs->base_count + runs->now_count, {arena_array(arena, 0, 1), 0}};
    for (size_t run = 0; run < comparison.run_count; run++) {
        const struct answer *totals = &run_at(&comparison, run)->totals;
        diff->per_frame &= diff_has_frames(totals);
        if (!figures_have(&(struct figures){.measured = totals->summary.measured}, quantity)) {
            return FAIL(failure, "%s was not measured %s", quantity_name(quantity).text,
                        run < runs->now_count ? "in this run" : "in the base");
        }
    }
    bool fits = comparison.matches.items != NULL;
    for (size_t run = 0; fits && run < comparison.run_count; run++) {
        fits = match_run(&comparison, run);
    }
    diff->rows.items = arena_array(arena, comparison.matches.count, sizeof(struct diff_row));
    diff->by_key = arena_array(arena, comparison.matches.count, sizeof(void *));
    if (!fits || !diff->rows.items || !diff->by_key) {
        return FAIL(failure, "out of memory");
    }
    for (size_t i = 0; i < comparison.matches.count; i++) {
        add_row(&comparison, &comparison.matches.items[i]);
    }
    compare_frames(&comparison);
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
