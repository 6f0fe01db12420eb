#include "viewer/report/best_frames.h"

#include "protocol/text.h"
#include "server/export/ask.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { FRAMES_IN_A_PAGE = 4096, MOST_FRAMES = 1 << 22, MOST_GROUPS = 1 << 14 };

/* `*count` becomes 0 where a frame is not kept. */
static bool read_frames(struct asker asker, struct query query, double *values, size_t *count,
                        struct failure *failure)
{
    struct arena arena = {0};
    bool asked = true;
    for (size_t first = 0; asked && first < *count; first += FRAMES_IN_A_PAGE) {
        size_t width = *count - first < FRAMES_IN_A_PAGE ? *count - first : FRAMES_IN_A_PAGE;
        query.axis = (struct axis){.columns = (uint32_t)width, .end = first + width};
        struct answer answer;
        arena_reset(&arena);
        asked = export_ask(asker, &query, PART_GRAPH, &arena, &answer, failure);
        for (size_t i = 0; asked && i < width; i++) {
            if (answer.columns.count != width ||
                (answer.columns.items[i].frame.marks & MARK_EMPTY)) {
                *count = 0;
                break;
            }
            const struct column *column = &answer.columns.items[i];
            double value = query.zone ? column->zone_value : (double)column->frame.length_ns;
            /* A slow start-up has automatic frames before frame 0, so all of it is in the rest. */
            values[first + i] = first + i > 0 ? value : 0;
        }
    }
    arena_release(&arena);
    return asked;
}

static size_t group_count(const struct best_frames *best)
{
    return best->count < MOST_GROUPS ? best->count : MOST_GROUPS;
}

static bool keep_run(struct best_frames *best, const double *values, size_t count,
                     uint64_t calls_hash, struct arena *arena)
{
    assert(best->runs < MAX_RUNS);
    if (best->runs == 0) {
        best->calls_hash = calls_hash;
        best->count = count;
    }
    best->differ |= count != best->count || calls_hash != best->calls_hash;
    size_t groups = group_count(best);
    double *sums = best->values[best->runs++] = arena_array(arena, groups, sizeof *values);
    for (size_t group = 0; sums && !best->differ && group < groups; group++) {
        for (size_t i = group * count / groups; i < (group + 1) * count / groups; i++) {
            sums[group] += values[i];
        }
    }
    best->differ |= !sums;
    return sums != NULL;
}

bool best_frames_add(struct best_frames *best, struct asker asker, const struct query *query,
                     const struct summary *summary, const struct zone_row *row, uint32_t quantity,
                     struct arena *arena, struct failure *failure)
{
    bool by_frame = !summary->automatic_frames && summary->processes.count == 1 &&
                    query->scope == SCOPE_RUN && summary->frames <= MOST_FRAMES &&
                    (row->zone.key || quantity <= QUANTITY_HIER);
    size_t count = by_frame ? (size_t)summary->frames : 0;
    double *values = calloc(count + 1, sizeof *values);
    if (!values) {
        return FAIL(failure, "out of memory");
    }
    struct query frames = {
        .selection = query->selection, .zone = row->zone.key, .quantity = QUANTITY_CALLS};
    frames.selection.session = by_frame ? summary->processes.items[0].id : 0;
    bool added = !frames.zone || read_frames(asker, frames, values, &count, failure);
    uint64_t calls_hash = text_hash(0, (const char *)values, count * sizeof *values);
    frames.quantity = quantity;
    if (added && read_frames(asker, frames, values, &count, failure)) {
        double rest = row->figures.of[quantity];
        for (size_t i = 0; i < count; i++) {
            rest -= values[i];
        }
        values[count] = fmax(rest, 0);
        added =
            keep_run(best, values, count + 1, calls_hash, arena) || FAIL(failure, "out of memory");
    } else {
        added = false;
    }
    free(values);
    return added;
}

static double least_of(const struct best_frames *best, size_t group)
{
    double least = best->values[0][group];
    for (size_t run = 1; run < best->runs; run++) {
        least = fmin(least, best->values[run][group]);
    }
    return least;
}

double best_frames_total(const struct best_frames *best)
{
    double total = 0;
    for (size_t group = 0; group < group_count(best); group++) {
        total += least_of(best, group);
    }
    return total;
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double best_frames_changed_total(const struct best_frames *base, const struct best_frames *now)
{
    assert(base->runs == now->runs && base->count == now->count);
    double total = 0;
    for (size_t group = 0; group < group_count(base); group++) {
        double least = least_of(base, group);
        double changed[MAX_RUNS];
        for (size_t run = 0; run < base->runs; run++) {
            double before = base->values[run][group], after = now->values[run][group];
            changed[run] = least > 0 ? least * (after / before) : least + (after - before);
        }
        qsort(changed, base->runs, sizeof *changed, compare_values);
        total += (changed[(base->runs - 1) / 2] + changed[base->runs / 2]) / 2;
    }
    return total;
}
