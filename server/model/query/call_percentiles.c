/* The percentiles of a zone's calls, from the histograms of all the chosen sessions. */
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"
#include "server/model/store/call_lengths.h"

#include <math.h>

/* One session's share of an entry's calls. */
struct length_source {
    const struct known_zone *zone;
    const struct reader *reader; /* whose reset counts, or NULL */
    struct length_source *next;
    const struct histogram *of_stretch; /* or NULL */
    bool is_cut;                        /* any of those calls may lie outside the stretch */
};

/*
 * Lengths are kept over all channels, and a client of the first release sent none. On the sampled
 * clock a call is a whole number of ticks long, and mostly none.
 */
static void mark_partial(const struct choice *choice, struct length_sources *sources)
{
    const struct session *session = choice->session;
    bool has_none = session->has_sampled || (session->said_goodbye && !session->lengths_sequence);
    for (uint32_t i = 0; i < session->nodes.count; i++) {
        if ((has_none || !choice->channels[session_channel_zone_of(session, i)->channel]) &&
            session->nodes.items[i].totals.sums[NODE_CALLS]) {
            sources->is_partial[choice_entry(choice, i)] = true;
        }
    }
}

static void add_histograms(struct inquiry *inquiry, const struct choice *choice,
                           const struct histogram *by_zone, struct length_sources *sources)
{
    for (uint32_t at = 0; by_zone && at < choice->session->zones.count; at++) {
        struct length_source *source =
            by_zone[at].count ? inquiry_scratch(inquiry, 1, sizeof *source) : NULL;
        if (source) {
            struct length_source **first = &sources->of_entry[choice->entry_of_zone[at]];
            *source = (struct length_source){.next = *first,
                                             .of_stretch = &by_zone[at],
                                             .is_cut = by_zone == choice->stretch->cut_call_ns};
            *first = source;
        }
    }
}

static void add_stretch_sources(struct inquiry *inquiry, const struct choice *choice,
                                struct length_sources *sources)
{
    const struct session *session = choice->session;
    const struct session_stretch *stretch = choice->stretch;
    if (!stretch_add_up_calls(inquiry, choice)) {
        return;
    }
    for (uint32_t i = 0; !stretch->has_calls && i < session->nodes.count; i++) {
        sources->is_partial[choice_entry(choice, i)] |=
            choice->range_totals[i].sums[NODE_CALLS] > 0;
    }
    add_histograms(inquiry, choice, stretch->sum.call_ns, sources);
    add_histograms(inquiry, choice, stretch->cut_call_ns, sources);
}

bool length_sources_open(struct inquiry *inquiry, struct length_sources *sources)
{
    *sources = (struct length_sources){
        .of_entry = inquiry_scratch(inquiry, inquiry->entries.count, sizeof(void *)),
        .is_partial = inquiry_scratch(inquiry, inquiry->entries.count, sizeof(bool))};
    for (size_t i = 0; !inquiry->out_of_memory && i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        const struct session *session = choice->session;
        if (choice->stretch) {
            add_stretch_sources(inquiry, choice, sources);
        }
        for (uint32_t at = 0; !choice->stretch && at < session->zones.count; at++) {
            const struct known_zone *zone = &session->zones.items[at];
            struct length_source **first = &sources->of_entry[choice->entry_of_zone[zone->first]];
            struct length_source *source =
                zone->counted ? inquiry_scratch(inquiry, 1, sizeof *source) : NULL;
            if (source) {
                *source =
                    (struct length_source){.zone = zone,
                                           .reader = choice->baseline ? inquiry->reader : NULL,
                                           .next = *first};
                *first = source;
            }
        }
        if (inquiry->narrowed || !session->lengths_sequence || session->has_sampled) {
            mark_partial(choice, sources);
        }
    }
    return !inquiry->out_of_memory;
}

static void add_sources(struct inquiry *inquiry, struct length_sources *sources, uint32_t entry,
                        bool are_cut)
{
    for (const struct length_source *source = sources->of_entry[entry]; source;
         source = source->next) {
        if (source->is_cut != are_cut) {
            continue;
        }
        inquiry->out_of_memory |=
            source->of_stretch
                ? !histogram_merge(&sources->sum, &inquiry->scratch, source->of_stretch)
                : !call_lengths_add_up(source->zone, source->reader, &sources->sum,
                                       &inquiry->scratch);
    }
}

const struct histogram *length_sources_add_up(struct inquiry *inquiry,
                                              struct length_sources *sources, uint32_t entry)
{
    histogram_clear(&sources->sum);
    add_sources(inquiry, sources, entry, false);
    return &sources->sum;
}

static bool bin_holds(uint32_t bin, double ns)
{
    return ns >= histogram_bin_start(bin) && ns < histogram_bin_start(bin + 1);
}

/* The row's mean and maximum are exact, and stand in for a bin's middle where they are nearer. */
static double percentile(const struct histogram *lengths, double share, const struct zone_row *row)
{
    double rank = ceil(as_real(lengths->count) * share);
    uint32_t bin = histogram_bin_at_rank(lengths, rank);
    double middle = histogram_bin_middle(bin);
    if (bin_holds(bin, row->call_max_ns) && rank == as_real(lengths->count)) {
        return row->call_max_ns;
    }
    if (bin_holds(bin, row->call_mean_ns) && histogram_bin_count(lengths, bin) == lengths->count &&
        row->call_max_ns - row->call_mean_ns < (middle - histogram_bin_start(bin)) / 4) {
        return row->call_mean_ns;
    }
    return bin_holds(bin, row->call_max_ns) ? fmin(middle, row->call_max_ns) : middle;
}

/* A task has no time to divide by its calls. */
static double mean_of_bins(const struct histogram *lengths, const struct zone_row *row)
{
    double sum = 0;
    for (uint32_t bin = 0; bin < HISTOGRAM_BINS; bin++) {
        sum += as_real(histogram_bin_count(lengths, bin)) * histogram_bin_middle(bin);
    }
    return lengths->count == 1 && bin_holds(histogram_next_bin(lengths, 0), row->call_max_ns)
               ? row->call_max_ns
               : fmin(sum / as_real(lengths->count), row->call_max_ns);
}

/* At worst, the long calls of the cut seconds are inside the stretch and the short ones outside. */
static void add_doubts(struct inquiry *inquiry, struct length_sources *sources, uint32_t entry,
                       struct zone_row *row)
{
    struct call_percentiles *percentiles = &row->per_call_ns;
    add_sources(inquiry, sources, entry, true);
    double cut = as_real(sources->sum.count - percentiles->count);
    for (size_t k = 0; cut > 0 && percentiles->count && k < CALL_PERCENTILES; k++) {
        double rank = ceil(as_real(percentiles->count) * CALL_PERCENTILE_ROWS[k].share) + cut;
        double at_most = histogram_bin_middle(histogram_bin_at_rank(&sources->sum, rank));
        percentiles->doubt[k] = fmax(fmin(at_most, row->call_max_ns) - percentiles->at[k], 0);
    }
}

bool zone_rows_add_call_percentiles(struct inquiry *inquiry, struct zone_row *rows)
{
    const struct query *query = inquiry->query;
    struct answer *answer = inquiry->answer;
    struct length_sources sources;
    if (!(query->parts & (PART_CALL_PERCENTILES | PART_DETAIL)) || query->scope == SCOPE_FRAME ||
        query->scope == SCOPE_RANGE) {
        return true;
    }
    if (!length_sources_open(inquiry, &sources)) {
        return false;
    }
    for (uint32_t i = 0; i < inquiry->entries.count; i++) {
        bool is_detailed = (query->parts & PART_DETAIL) && i == inquiry->selected;
        if (inquiry->entries.items[i].row == NOWHERE || sources.is_partial[i] ||
            !(is_detailed || (query->parts & PART_CALL_PERCENTILES))) {
            continue;
        }
        struct zone_row *row = &rows[inquiry->entries.items[i].row];
        const struct histogram *lengths = length_sources_add_up(inquiry, &sources, i);
        row->per_call_ns.count = lengths->count;
        for (size_t k = 0; lengths->count && k < CALL_PERCENTILES; k++) {
            row->per_call_ns.at[k] = percentile(lengths, CALL_PERCENTILE_ROWS[k].share, row);
        }
        bool is_mean_sound = row->call_mean_ns > 0 && row->call_mean_ns <= row->call_max_ns;
        if (lengths->count &&
            ((row->zone.flags & (ZONE_TASK | ZONE_HIER_IS_LOWER_BOUND)) || !is_mean_sound)) {
            row->call_mean_ns = mean_of_bins(lengths, row);
        }
        if (is_detailed) {
            answer->call_histogram.items =
                inquiry_bins(inquiry, lengths, &answer->call_histogram.count);
        }
        add_doubts(inquiry, &sources, i, row);
    }
    return !inquiry->out_of_memory;
}
