#include "client/send/call_lengths.h"

#include "client/base/array.h"
#include "client/base/clock.h"
#include "client/base/cpu.h"
#include "client/base/order.h"
#include "client/base/problems.h"
#include "client/os/memory.h"
#include "protocol/bounds.h"

/* One power of two of a zone's lengths. Most zones have few. Pages are numbered from 1. */
struct length_page {
    uint32_t next;
    uint16_t power;
    bool has_news;
    uint64_t sent[PAGE_BINS];
    uint32_t unsent[PAGE_BINS];
};

struct zone_pages {
    uint32_t first;
    bool has_news;
};

COLD void length_totals_init(struct length_totals *totals)
{
    totals->zones = totals->pages = MAPPED_BUFFER;
}

COLD void length_totals_release(struct length_totals *totals)
{
    buffer_release(&totals->zones);
    buffer_release(&totals->pages);
}

static struct length_page *page_at(const struct length_totals *totals, uint32_t number)
{
    return number ? ITEMS(struct length_page, totals->pages) + number - 1 : NULL;
}

void length_totals_add(struct length_totals *totals, uint32_t zone, uint64_t length_ns,
                       uint64_t calls)
{
    /* Fresh memory is all zero. */
    size_t size = ((size_t)zone + 1) * sizeof(struct zone_pages);
    if ((size > totals->zones.size && !array_extend(&totals->zones, size - totals->zones.size)) ||
        !buffer_reserve(&totals->pages, sizeof(struct length_page))) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return;
    }
    uint32_t bin = histogram_bin_of(smaller(length_ns, MAX_TIME_NS));
    struct zone_pages *pages = ITEMS(struct zone_pages, totals->zones) + zone;
    uint32_t *link = &pages->first;
    while (*link && page_at(totals, *link)->power != bin / PAGE_BINS) {
        link = &page_at(totals, *link)->next;
    }
    if (!*link) {
        totals->pages.size += sizeof(struct length_page);
        *link = (uint32_t)COUNT(struct length_page, totals->pages);
        page_at(totals, *link)->power = (uint16_t)(bin / PAGE_BINS);
    }
    /* It moves to the front, as tasks come one at a time, and most are much like the last. */
    uint32_t number = *link;
    struct length_page *page = page_at(totals, number);
    if (link != &pages->first) {
        *link = page->next;
        page->next = pages->first;
        pages->first = number;
    }
    uint32_t *unsent = &page->unsent[bin % PAGE_BINS];
    *unsent = (uint32_t)smaller(*unsent + calls, UINT32_MAX);
    page->has_news = pages->has_news = totals->has_news = true;
}

static size_t list_bins(const struct length_totals *totals, uint32_t first_page, bool of_run,
                        struct call_bin *bins)
{
    size_t count = 0;
    int64_t before = 0;
    for (const struct length_page *page = page_at(totals, first_page); page;
         page = page_at(totals, page->next)) {
        for (int64_t i = 0; (of_run || page->has_news) && i < PAGE_BINS; i++) {
            uint64_t calls = of_run ? page->sent[i] : page->unsent[i];
            int64_t bin = (int64_t)page->power * PAGE_BINS + i;
            if (calls) {
                bins[count++] = (struct call_bin){bin - before, calls};
                before = bin;
            }
        }
    }
    return count;
}

COLD static bool write_zones(struct length_totals *totals, struct call_lengths message,
                             struct buffer *out)
{
    bool of_run = message.flags & LENGTHS_ARE_TOTALS;
    size_t zone_count = COUNT(struct zone_pages, totals->zones);
    size_t bin_count = 0;
    message.flags |= clock_has_sampled() ? LENGTHS_ARE_SAMPLED : 0U;
    message.zones.items = totals->listed;
    for (uint32_t zone = 1; zone < zone_count; zone++) {
        const struct zone_pages *pages = ITEMS(struct zone_pages, totals->zones) + zone;
        struct call_bin *bins = totals->bins + bin_count;
        size_t count =
            of_run || pages->has_news ? list_bins(totals, pages->first, of_run, bins) : 0;
        if (count > 0) {
            message.zones.items[message.zones.count++] = (struct zone_lengths){zone, {bins, count}};
            bin_count += count;
        }
        if (message.zones.count == LENGTH_ZONES_IN_A_MESSAGE || bin_count > HISTOGRAM_BINS ||
            (zone + 1 == zone_count && bin_count > 0)) {
            if (!wire_encode(out, MESSAGE_CALL_LENGTHS, &call_lengths_schema, &message)) {
                return false;
            }
            message.zones.count = bin_count = 0;
        }
    }
    return true;
}

COLD bool length_totals_write_stretch(struct length_totals *totals, uint64_t end_ns,
                                      struct buffer *out)
{
    size_t size = out->size;
    struct call_lengths stretch = {
        .sequence = totals->sequence + 1, .start_ns = totals->end_ns, .end_ns = end_ns};
    if (totals->has_news && !write_zones(totals, stretch, out)) {
        out->size = size;
        return false;
    }
    for (size_t zone = 0; totals->has_news && zone < COUNT(struct zone_pages, totals->zones);
         zone++) {
        struct zone_pages *pages = ITEMS(struct zone_pages, totals->zones) + zone;
        for (struct length_page *page = page_at(totals, pages->has_news ? pages->first : 0); page;
             page = page_at(totals, page->next)) {
            for (size_t i = 0; page->has_news && i < PAGE_BINS; i++) {
                page->sent[i] += page->unsent[i];
                page->unsent[i] = 0;
            }
            page->has_news = false;
        }
        pages->has_news = false;
    }
    totals->sequence += totals->has_news;
    totals->end_ns = end_ns;
    totals->has_news = false;
    return true;
}

COLD bool length_totals_write_all(struct length_totals *totals, struct buffer *out)
{
    return write_zones(totals,
                       (struct call_lengths){.flags = LENGTHS_ARE_TOTALS,
                                             .sequence = totals->sequence,
                                             .end_ns = totals->end_ns},
                       out);
}
