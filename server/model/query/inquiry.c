#include "server/model/query/inquiry.h"

#include <stdarg.h>
#include <stdio.h>

static void *take_items(struct inquiry *inquiry, struct arena *arena, size_t count,
                        size_t item_size)
{
    void *items = arena_array(arena, count, item_size);
    inquiry->out_of_memory = inquiry->out_of_memory || !items;
    return items;
}

void *inquiry_items(struct inquiry *inquiry, size_t count, size_t item_size)
{
    return take_items(inquiry, inquiry->out.owner, count, item_size);
}

void *inquiry_scratch(struct inquiry *inquiry, size_t count, size_t item_size)
{
    return take_items(inquiry, inquiry->scratch.owner, count, item_size);
}

const char *inquiry_text(struct inquiry *inquiry, const char *text)
{
    const char *copy = *text ? arena_text(inquiry->out.owner, text) : "";
    inquiry->out_of_memory = inquiry->out_of_memory || !copy;
    return copy ? copy : "";
}

bool inquiry_fail(struct inquiry *inquiry, enum answer_status status, const char *format, ...)
{
    struct failure failure;
    char text[sizeof failure.text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    failure_set(&failure, "%s", text);
    inquiry->answer->status = status;
    inquiry->answer->error = inquiry_text(inquiry, failure.text);
    return false;
}

struct ranked *inquiry_ranks(struct inquiry *inquiry, size_t count)
{
    return inquiry_scratch(inquiry, count, 2 * sizeof(struct ranked));
}

size_t inquiry_window(const struct inquiry *inquiry, size_t total, uint32_t revealed,
                      struct window *window)
{
    const struct query *query = inquiry->query;
    size_t offset = lesser(query->offset, total);
    if (query->reveal && revealed != NOWHERE) {
        offset = lesser(offset, revealed);
        if (query->limit && revealed >= offset + query->limit) {
            offset = revealed + 1 - query->limit;
        }
    }
    *window = (struct window){(uint32_t)offset, (uint32_t)total};
    return query->limit ? lesser(query->limit, total - offset) : total - offset;
}

static void raise_real_to(double *highest, uint64_t value)
{
    *highest = as_real(value) > *highest ? as_real(value) : *highest;
}

void choice_add_node(const struct choice *choice, uint32_t node, bool with_hier, double *quantities,
                     uint64_t *lacking)
{
    const struct node_in_scope *in_scope = &choice->nodes[node];
    struct node_totals totals = choice_totals(choice, node);
    const struct channel_zone *place = session_channel_zone_of(choice->session, node);
    uint32_t flags = choice->session->channels.items[place->channel].definition.flags;
    if (place->zone == OUTSIDE_ZONE && (flags & (CHANNEL_LATE | CHANNEL_CUSTOM)) &&
        !(choice->known[place->channel] & MEASURE_BIT(MEASURE_BLOCKED))) {
        /* An idle GPU or real-time channel must not hide what the threads did outside their zones.
         */
        quantities[QUANTITY_OF(MEASURE_BLOCKED)] += in_scope->sums[NODE_SELF];
    } else {
        *lacking |= ~choice->known[place->channel];
    }
    quantities[QUANTITY_SELF] += in_scope->sums[NODE_SELF];
    quantities[QUANTITY_HIER] += with_hier ? in_scope->hier_ns : 0;
    quantities[QUANTITY_CALLS] += in_scope->sums[NODE_CALLS];
    raise_real_to(&quantities[QUANTITY_LONGEST], totals.longest_ns);
    const struct sparse_in_scope *sparse = choice_sparse_node(choice, node);
    for (size_t i = 0; sparse && i < SPARSE_MEASURES; i++) {
        double *forms = &quantities[QUANTITY_OF(FIRST_SPARSE_MEASURE + i)];
        if (MEASURES[FIRST_SPARSE_MEASURE + i].rule == BY_MAXIMUM) {
            raise_real_to(forms, totals.sums[NODE_FIRST_SPARSE + i]);
        } else {
            forms[0] += sparse->self[i];
            forms[1] += with_hier ? sparse->hier[i] : 0;
        }
    }
}

struct figures inquiry_figures_of(const struct inquiry *inquiry, const double *quantities,
                                  uint64_t lacking)
{
    struct figures figures = {.measured = inquiry->answer->summary.measured & ~lacking};
    memcpy(figures.of, quantities, sizeof figures.of);
    figures_complete(&figures);
    /* A stream can claim more time off the processor than there was. */
    for (size_t i = QUANTITY_OF(MEASURE_CPU); i <= HIER_QUANTITY_OF(MEASURE_CPU); i++) {
        figures.of[i] = figures.of[i] > 0 ? figures.of[i] : 0;
    }
    return figures;
}

struct histogram_bin *inquiry_bins(struct inquiry *inquiry, const struct histogram *histogram,
                                   size_t *count)
{
    struct histogram_bin *bins =
        inquiry_items(inquiry, (size_t)histogram->page_count * PAGE_BINS, sizeof *bins);
    *count = 0;
    for (uint32_t bin = histogram_next_bin(histogram, 0); bins && bin < HISTOGRAM_BINS;
         bin = histogram_next_bin(histogram, bin + 1)) {
        bins[(*count)++] =
            (struct histogram_bin){histogram_bin_start(bin), histogram_bin_start(bin + 1),
                                   histogram_bin_count(histogram, bin)};
    }
    return bins;
}
