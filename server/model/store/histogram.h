/* A sparse histogram of times, in the bins of protocol/calls.h. */
#ifndef SERVER_MODEL_STORE_HISTOGRAM_H
#define SERVER_MODEL_STORE_HISTOGRAM_H

#include "protocol/answer.h"
#include "server/model/store/pool.h"

/* All zero is an empty histogram. */
struct histogram {
    uint64_t count, max;
    uint64_t inverse_min; /* ~min, so that it starts at 0 */
    double sum, square_sum;
    uint64_t (*pages)[PAGE_BINS];
    uint8_t page_count;
    uint8_t page_of[HISTOGRAM_PAGES]; /* for each power of two, its page from 1, or 0 */
};

/* Out of memory these return false, and the percentiles leave the value out. */
bool histogram_add_to_bin(struct histogram *histogram, const struct pool *pool, uint32_t bin,
                          uint64_t count);
bool histogram_merge(struct histogram *into, const struct pool *pool, const struct histogram *from);

static inline bool histogram_add(struct histogram *histogram, const struct pool *pool,
                                 uint64_t value)
{
    histogram->count++;
    if (__builtin_expect(value > histogram->max, false)) {
        histogram->max = value;
    }
    if (__builtin_expect(~value > histogram->inverse_min, false)) {
        histogram->inverse_min = ~value;
    }
    double real = (double)(int64_t)value;
    histogram->sum += real;
    histogram->square_sum += real * real;

    uint32_t bin = histogram_bin_of(value);
    uint8_t page = histogram->page_of[bin / PAGE_BINS];
    if (!page || !histogram->pages) {
        return histogram_add_to_bin(histogram, pool, bin, 1);
    }
    histogram->pages[page - 1][bin % PAGE_BINS]++;
    return true;
}

uint64_t histogram_bin_count(const struct histogram *histogram, uint32_t bin);

/* The first bin at or after `bin` that holds anything, or HISTOGRAM_BINS. */
uint32_t histogram_next_bin(const struct histogram *histogram, uint32_t bin);

/* Lists the bins that hold anything as a message has them, and returns how many there are. */
size_t histogram_list_bins(const struct histogram *histogram, struct call_bin *bins);

/* The smallest value of a bin; `bin` may be HISTOGRAM_BINS. */
double histogram_bin_start(uint32_t bin);
double histogram_bin_middle(uint32_t bin);

/* The bin of the value that is so many from the smallest, counted from 1, or HISTOGRAM_BINS. */
uint32_t histogram_bin_at_rank(const struct histogram *histogram, double rank);

struct distribution histogram_distribution(const struct histogram *histogram);

/* Empties it, and keeps its memory. */
void histogram_clear(struct histogram *histogram);
void histogram_free(struct histogram *histogram, const struct pool *pool);

#endif
