#include "server/export/diff_run.h"

#include "server/export/ask.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* More would add little to the blocks, and each takes its own queries. */
enum { MOST_PROCESSES = 16 };

struct walk {
    struct asker asker;
    struct query query;
    struct diff_run *run;
    const struct zone_row **by_key; /* the rows of the totals */
    struct figures *sums;           /* for each of those, over all blocks */
    struct arena page;
};

bool diff_has_frames(const struct answer *answer)
{
    const struct summary *summary = &answer->summary;
    /* Where many are missing, the rest cannot stand for them, and only the totals compare. */
    double framed_ns = summary->frame_ns.mean * (double)summary->frame_ns.count;
    bool lacks_many = summary->stretch.to_ns
                          ? summary_missing(summary, true) && framed_ns < 0.9 * summary->scope_ns
                          : summary->lost_frames > summary->frames / 10;
    return !summary->automatic_frames && summary->frame_ns.count > 0 && !lacks_many;
}

bool diff_run_ask_totals(struct asker asker, const struct query *query, struct arena *arena,
                         struct diff_run *run, struct failure *failure)
{
    struct query every_zone = *query;
    every_zone.min_self_ns = every_zone.min_hier_ns = 0;
    every_zone.filter = every_zone.zone_name = NULL;
    *run = (struct diff_run){0};
    bool asked = export_ask(asker, &every_zone,
                            PART_ZONES | PART_PERCENTILES | PART_CALL_PERCENTILES | PART_COUNTERS,
                            arena, &run->totals, failure);
    run->steady = run->totals;
    return asked;
}

static int by_key(const void *left, const void *right)
{
    const struct zone_row *const *a = left, *const *b = right;
    return ((*a)->zone.key > (*b)->zone.key) - ((*a)->zone.key < (*b)->zone.key);
}

static void add_block(struct walk *walk, const struct answer *answer, size_t block,
                      uint32_t quantity)
{
    struct diff_run *run = walk->run;
    run->lengths.frames[block] += (double)answer->summary.scope_frames;
    run->lengths.sums[block] += answer->summary.scope_ns;
    for (size_t i = 0; i < answer->zones.count; i++) {
        const struct zone_row *row = &answer->zones.items[i];
        const struct zone_row **found =
            bsearch(&row, walk->by_key, run->totals.zones.count, sizeof(void *), by_key);
        if (!found) {
            continue;
        }
        size_t zone = (size_t)(*found - run->totals.zones.items);
        run->blocks[zone][block] += row->figures.of[quantity];
        double *sums = walk->sums[zone].of;
        for (uint32_t k = 0; k < QUANTITY_COUNT; k++) {
            sums[k] = quantity_is_summed(k) ? sums[k] + row->figures.of[k]
                                            : fmax(sums[k], row->figures.of[k]);
        }
    }
}

/* Frames that are not kept are simply in no block. */
static bool add_process(struct walk *walk, uint64_t session, uint32_t quantity,
                        struct failure *failure)
{
    struct query query = {.selection = walk->query.selection, .scope = walk->query.scope};
    query_pin_stretch(&query, &walk->run->totals.summary);
    query.selection.session = session;
    struct answer answer;
    if (!export_ask(walk->asker, &query, 0, &walk->page, &answer, failure)) {
        return answer.status == ANSWER_NOT_FOUND;
    }
    uint64_t first = answer.summary.first_kept_frame > 1 ? answer.summary.first_kept_frame : 1;
    uint64_t last = answer.summary.last_kept_frame;
    uint64_t count = diff_has_frames(&answer) && last >= first ? last - first + 1 : 0;
    query.scope = SCOPE_RANGE;
    for (size_t block = 0; block < FRAME_BLOCKS; block++) {
        query.frame = first + count * block / FRAME_BLOCKS;
        query.last_frame = first + count * (block + 1) / FRAME_BLOCKS - 1;
        arena_reset(&walk->page);
        if (query.last_frame < query.frame) {
            continue;
        }
        if (export_ask(walk->asker, &query, PART_ZONES, &walk->page, &answer, failure)) {
            add_block(walk, &answer, block, quantity);
        } else if (answer.status != ANSWER_NOT_FOUND) {
            return false;
        }
    }
    return true;
}

/* Start-up would weigh more in a short run than in a long one, and show as a change. */
static void leave_out_startup(const struct walk *walk, struct zone_row *rows)
{
    struct answer *steady = &walk->run->steady;
    double frames = 0;
    double length_ns = 0;
    for (size_t block = 0; block < FRAME_BLOCKS; block++) {
        frames += walk->run->lengths.frames[block];
        length_ns += walk->run->lengths.sums[block];
    }
    if (!(frames > 0 && frames < 0x1p63)) {
        return;
    }
    for (size_t i = 0; i < steady->zones.count; i++) {
        rows[i] = steady->zones.items[i];
        double *figures = rows[i].figures.of;
        if (walk->sums[i].hier_ns > 0 || walk->sums[i].calls > 0) {
            memcpy(figures, walk->sums[i].of, sizeof walk->sums[i].of);
            continue;
        }
        /* It ran only in frames that are no longer kept, or else in none. */
        for (uint32_t k = 0; rows[i].per_frame_ns.count > 0 && k < QUANTITY_COUNT; k++) {
            figures[k] *= quantity_is_summed(k) ? frames / (double)steady->summary.scope_frames : 1;
        }
    }
    steady->zones.items = rows;
    steady->summary.scope_frames = (uint64_t)frames;
    steady->summary.scope_ns = length_ns;
}

bool diff_run_ask(struct asker asker, const struct query *query, struct arena *arena,
                  struct diff_run *run, struct failure *failure)
{
    if (!diff_run_ask_totals(asker, query, arena, run, failure)) {
        return false;
    }
    const struct summary *summary = &run->totals.summary;
    if ((query->scope != SCOPE_RUN && query->scope != SCOPE_STRETCH) || summary->stretch.has_aged ||
        !diff_has_frames(&run->totals) || summary->was_reset || summary->scope_frames == 0) {
        return true;
    }
    size_t count = run->totals.zones.count;
    struct walk walk = {.asker = asker,
                        .query = *query,
                        .run = run,
                        .by_key = arena_array(arena, count, sizeof(void *)),
                        .sums = arena_array(arena, count, sizeof(struct figures))};
    struct zone_row *steady_rows = arena_array(arena, count, sizeof *steady_rows);
    run->blocks = arena_array(arena, count, sizeof *run->blocks);
    if (!walk.by_key || !walk.sums || !steady_rows || !run->blocks) {
        return FAIL(failure, "out of memory");
    }
    for (size_t i = 0; i < count; i++) {
        walk.by_key[i] = &run->totals.zones.items[i];
    }
    qsort(walk.by_key, count, sizeof(void *), by_key);
    bool asked = true;
    for (size_t i = 0; asked && i < summary->processes.count && i < MOST_PROCESSES; i++) {
        asked = add_process(&walk, summary->processes.items[i].id, query->quantity, failure);
    }
    arena_release(&walk.page);
    if (asked && summary->processes.count == 1) {
        leave_out_startup(&walk, steady_rows);
    }
    return asked;
}
