/* A sparse histogram of times: 32 bins to each power of two, so a bin's middle is within 1.6%. */
#ifndef SERVER_MODEL_STORE_HISTOGRAM_H
#define SERVER_MODEL_STORE_HISTOGRAM_H

#include "protocol/answer.h"
#include "server/model/store/pool.h"

enum {
    PAGE_BITS = 5,
    PAGE_BINS = 1 << PAGE_BITS,
    HISTOGRAM_PAGES = 64 - PAGE_BITS + 1,
    HISTOGRAM_BINS = HISTOGRAM_PAGES * PAGE_BINS,
};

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

    uint32_t shift = (uint32_t)(63 - PAGE_BITS - __builtin_clzll(value | PAGE_BINS));
    uint32_t bin = shift * PAGE_BINS + (uint32_t)(value >> shift);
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

/* The smallest value of a bin; `bin` may be HISTOGRAM_BINS. */
double histogram_bin_start(uint32_t bin);

struct distribution histogram_distribution(const struct histogram *histogram);
void histogram_free(struct histogram *histogram, const struct pool *pool);

#endif
