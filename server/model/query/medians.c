/* For one frame: each zone's median over the kept frames, and the zone that is most to blame. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"

#include <math.h>

enum {
    MOST_FRAMES = 256,
    FEWEST_FRAMES = 8,
    MOST_VALUES = 3 << 18, /* zones by quantities by frames */
    MOST_CELLS = 1 << 21,
};

/* The lower median, by Hoare's selection. It reorders the values. */
static double select_median(uint64_t *values, ptrdiff_t count)
{
    ptrdiff_t middle = (count - 1) / 2;
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        uint64_t pivot = values[middle];
        ptrdiff_t left = low;
        ptrdiff_t right = high;
        while (left <= right) {
            while (values[left] < pivot) {
                left++;
            }
            while (values[right] > pivot) {
                right--;
            }
            if (left <= right) {
                uint64_t swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        low = right < middle ? left : low;
        high = middle < left ? right : high;
    }
    return count ? as_real(values[middle]) : 0;
}

/*
 * All kept frames but frame 0 where they are few; else one from each of equal stretches. Which one
 * follows from the stretch's number, so it neither flickers nor falls in step with the program.
 */
static size_t pick_frames(const struct series *series, size_t most,
                          const struct kept_frame **frames)
{
    uint32_t total = series->history_count;
    uint64_t stride = 1;
    while (total > most * stride) {
        stride *= 2;
    }
    size_t count = 0;
    uint64_t first = total ? series_frame_at(series, 0)->number : 0;
    for (uint64_t stretch = first / stride; stretch * stride < first + total && count < most;
         stretch++) {
        uint64_t number = stretch * stride + key_join(stretch, stride) % stride;
        if (number >= first && number - first < total && number) {
            frames[count++] = series_frame_at(series, (uint32_t)(number - first));
        }
    }
    return count;
}

static void find_culprit(struct inquiry *inquiry, double median_length_ns)
{
    struct summary *summary = &inquiry->answer->summary;
    struct {
        double excess_ns;
        uint64_t key;
    } best[2] = {{0}}; /* working, then waiting */
    double working_excess_ns = 0;
    for (size_t i = 0; i < inquiry->entries.count; i++) {
        const struct entry *entry = &inquiry->entries.items[i];
        double excess_ns = entry->figures[QUANTITY_SELF] - inquiry->medians[i][QUANTITY_SELF];
        bool waits = entry->flags & ZONE_WAIT;
        if (excess_ns <= 0 || entry_is_own_row(entry)) {
            continue;
        }
        working_excess_ns += waits ? 0 : excess_ns;
        if (excess_ns > best[waits].excess_ns) {
            best[waits].excess_ns = excess_ns;
            best[waits].key = entry->zone->key;
        }
    }
    /* Work explains the frame if it accounts for a quarter of what waiting could. */
    double waited_ns = fmin(best[1].excess_ns, summary->scope_ns - median_length_ns);
    summary->culprit = best[working_excess_ns < waited_ns / 4].key;
}

bool inquiry_medians(struct inquiry *inquiry)
{
    if (inquiry->query->scope != SCOPE_FRAME) {
        return true;
    }
    const struct choice *choice = inquiry->newest;
    uint32_t rows = 0;
    for (uint32_t i = 0; i < inquiry->entries.count; i++) {
        struct entry *entry = &inquiry->entries.items[i];
        entry->row = quantities_ran(entry->figures) || i == inquiry->selected ? rows++ : NOWHERE;
    }
    uint32_t quantities[QUANTITY_COUNT];
    size_t width = 0;
    for (uint32_t i = 0; i < QUANTITY_COUNT; i++) {
        uint64_t measured = inquiry->answer->summary.measured | SAMPLE_MEASURES;
        if (quantity_exists(i) && quantity_is_summed(i) &&
            (measured & MEASURE_BIT(quantity_measure(i)))) {
            quantities[width++] = i;
        }
    }
    size_t cells = choice->axis->latest ? choice->axis->latest->cell_count : 0;
    uint64_t most =
        lesser(MOST_FRAMES, lesser(MOST_VALUES / width / (rows + 1), MOST_CELLS / (cells + 1)));
    raise_to(&most, FEWEST_FRAMES);
    const struct kept_frame *frames[MOST_FRAMES];
    size_t count = pick_frames(choice->axis, most, frames);

    struct frame_sums sums;
    uint64_t *values = inquiry_scratch(inquiry, rows * count, width * sizeof *values);
    inquiry->medians = inquiry_scratch(inquiry, inquiry->entries.count, sizeof *inquiry->medians);
    if (!values || !inquiry->medians || !frame_sums_open(inquiry, choice, rows, &sums)) {
        return false;
    }
    sums.with_further |= width > BASIC_QUANTITIES;
    uint64_t lengths_ns[MOST_FRAMES];
    for (size_t at = 0; at < count; at++) {
        lengths_ns[at] = frames[at]->length_ns;
        frame_sums_take(&sums, frames[at]);
        for (size_t i = 0; i < sums.ran.count; i++) {
            size_t row = sums.ran.items[i];
            for (size_t k = 0; k < width; k++) {
                values[(row * width + k) * count + at] = sums.rows[row][quantities[k]];
            }
        }
    }
    for (size_t i = 0; i < inquiry->entries.count; i++) {
        struct entry *entry = &inquiry->entries.items[i];
        for (size_t k = 0; entry->row != NOWHERE && k < width; k++) {
            inquiry->medians[i][quantities[k]] =
                select_median(values + (entry->row * width + k) * count, (ptrdiff_t)count);
        }
        entry->row = NOWHERE;
    }
    find_culprit(inquiry, select_median(lengths_ns, (ptrdiff_t)count));
    return true;
}
