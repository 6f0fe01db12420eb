#include "server/model/store/histogram.h"

#include "server/model/store/capped.h"

#include <math.h>
#include <string.h>

bool histogram_add_to_bin(struct histogram *histogram, const struct pool *pool, uint32_t bin,
                          uint64_t count)
{
    uint8_t *page = &histogram->page_of[bin / PAGE_BINS];
    if (!*page) {
        size_t page_size = sizeof *histogram->pages;
        size_t size = histogram->page_count * page_size;
        void *pages = pool->resize(pool->owner, histogram->pages, size, size + page_size);
        if (!pages) {
            return false;
        }
        histogram->pages = pages;
        memset(histogram->pages[histogram->page_count], 0, page_size);
        *page = ++histogram->page_count;
    }
    add_capped(&histogram->pages[*page - 1][bin % PAGE_BINS], count);
    return true;
}

uint64_t histogram_bin_count(const struct histogram *histogram, uint32_t bin)
{
    uint8_t page = histogram->page_of[bin / PAGE_BINS];
    return page ? histogram->pages[page - 1][bin % PAGE_BINS] : 0;
}

uint32_t histogram_next_bin(const struct histogram *histogram, uint32_t bin)
{
    while (bin < HISTOGRAM_BINS && !histogram_bin_count(histogram, bin)) {
        bin += histogram->page_of[bin / PAGE_BINS] ? 1 : PAGE_BINS - bin % PAGE_BINS;
    }
    return bin;
}

size_t histogram_list_bins(const struct histogram *histogram, struct call_bin *bins)
{
    size_t count = 0;
    for (uint32_t before = 0, bin = histogram_next_bin(histogram, 0); bin < HISTOGRAM_BINS;
         before = bin, bin = histogram_next_bin(histogram, bin + 1)) {
        bins[count++] = (struct call_bin){bin - before, histogram_bin_count(histogram, bin)};
    }
    return count;
}

bool histogram_merge(struct histogram *into, const struct pool *pool, const struct histogram *from)
{
    add_capped(&into->count, from->count);
    raise_to(&into->max, from->max);
    raise_to(&into->inverse_min, from->inverse_min);
    into->sum += from->sum;
    into->square_sum += from->square_sum;
    for (uint32_t bin = histogram_next_bin(from, 0); bin < HISTOGRAM_BINS;
         bin = histogram_next_bin(from, bin + 1)) {
        if (!histogram_add_to_bin(into, pool, bin, histogram_bin_count(from, bin))) {
            return false;
        }
    }
    return true;
}

double histogram_bin_start(uint32_t bin)
{
    if (bin < PAGE_BINS) {
        return bin;
    }
    return ldexp(PAGE_BINS + bin % PAGE_BINS, (int)(bin / PAGE_BINS) - 1);
}

double histogram_bin_middle(uint32_t bin)
{
    return (histogram_bin_start(bin) + histogram_bin_start(bin + 1) - 1) / 2;
}

uint32_t histogram_bin_at_rank(const struct histogram *histogram, double rank)
{
    double below = 0;
    uint32_t bin = histogram_next_bin(histogram, 0);
    while (bin < HISTOGRAM_BINS && below + as_real(histogram_bin_count(histogram, bin)) < rank) {
        below += as_real(histogram_bin_count(histogram, bin));
        bin = histogram_next_bin(histogram, bin + 1);
    }
    return bin;
}

/* Kept inside what was seen: a steady value comes out exact. */
static double bin_value(const struct histogram *histogram, uint32_t bin)
{
    return fmin(fmax(histogram_bin_middle(bin), (double)~histogram->inverse_min),
                (double)histogram->max);
}

struct distribution histogram_distribution(const struct histogram *histogram)
{
    struct distribution result = {.count = histogram->count, .max = (double)histogram->max};
    if (!result.count) {
        return result;
    }
    double count = (double)result.count;
    result.mean = histogram->sum / count;
    if (histogram->max != ~histogram->inverse_min) {
        result.deviation = sqrt(fmax(0, histogram->square_sum / count - result.mean * result.mean));
    }
    const double percents[] = {50, 95, 99};
    double *const values[] = {&result.p50, &result.p95, &result.p99};
    for (size_t i = 0; i < 3; i++) {
        double rank = ceil(count * percents[i] / 100);
        uint32_t bin = histogram_bin_at_rank(histogram, rank);
        *values[i] = bin < HISTOGRAM_BINS && rank < count ? bin_value(histogram, bin) : result.max;
    }
    return result;
}

void histogram_clear(struct histogram *histogram)
{
    histogram->count = histogram->max = histogram->inverse_min = 0;
    histogram->sum = histogram->square_sum = 0;
    if (histogram->pages) {
        memset(histogram->pages, 0, histogram->page_count * sizeof *histogram->pages);
    }
}

void histogram_free(struct histogram *histogram, const struct pool *pool)
{
    pool_free(pool, histogram->pages, histogram->page_count * sizeof *histogram->pages);
    *histogram = (struct histogram){0};
}
