#include "server/model/query/frames.h"

uint32_t frames_first_shown(const struct choice *choice, const struct series *series)
{
    uint32_t low =
        series_position(series, baseline_of_series(choice->baseline, series).received_end);
    for (uint32_t high = series->history_count; choice->reused && low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (series_frame_at(series, middle)->start_ns < choice->since_ns) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint64_t frames_number_at(struct series *series, uint64_t low, uint64_t ns)
{
    for (uint64_t high = series->history_end; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        const struct kept_frame *frame = frames_from(series, middle);
        if (frame && frame->start_ns < ns) {
            low = frame->number + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint32_t frames_unsettled(const struct choice *choice)
{
    const struct session *session = choice->session;
    for (uint32_t i = 0; i < session->channels.count; i++) {
        if (choice->channels[i] && (session->channels.items[i].definition.flags & CHANNEL_LATE)) {
            return LATE_FRAMES;
        }
    }
    return 0;
}

uint64_t frames_subject(const struct choice *choice)
{
    uint64_t subject = key_join(choice->session->serial, choice->axis->tag);
    subject = key_join(subject, baseline_of_series(choice->baseline, choice->axis).received_end);
    subject = key_join(subject, choice->since_ns);
    subject = key_join(subject, frames_unsettled(choice));
    for (uint32_t i = 0; i < choice->session->channels.count; i++) {
        subject = choice->channels[i] ? key_join(subject, i) : subject;
    }
    return subject;
}

struct frame_info frames_info(const struct series *series, struct frame_group frame)
{
    return (struct frame_info){frame.number,
                               series->session->hello.started_unix_ns + frame.start_ns,
                               frame.length_ns, frame.marks};
}

bool frames_sum_nodes(struct inquiry *inquiry, const struct session *session,
                      const struct kept_frame *frame, bool only_late, struct node_totals *totals)
{
    struct message_parts parts;
    if (!frames_decode(inquiry->model, frame->messages, &frame_schema, &parts)) {
        return false;
    }
    const struct frame *first = parts.items;
    for (const struct frame *part = first; part < first + parts.count; part++) {
        if (!only_late || (part->flags & FRAME_LATE)) {
            node_totals_add_measures(session, &part->measures, totals);
        }
    }
    return true;
}

static bool asks_for_further(const struct inquiry *inquiry)
{
    bool asks = inquiry_frame_quantity(inquiry) >= BASIC_QUANTITIES;
    for (size_t i = 0; i < inquiry->query->quantities.count; i++) {
        asks |= inquiry->query->quantities.items[i] >= BASIC_QUANTITIES;
    }
    return asks;
}

static bool open_rows(struct inquiry *inquiry, const struct choice *choice, size_t row_count,
                      bool by_zone, struct frame_sums *sums)
{
    const struct session *session = choice->session;
    *sums = (struct frame_sums){.row_of_channel_zone = inquiry_scratch(
                                    inquiry, session->channel_zones.count, sizeof(uint32_t)),
                                .known_of_channel_zone = inquiry_scratch(
                                    inquiry, session->channel_zones.count, sizeof(uint32_t)),
                                .with_further = asks_for_further(inquiry),
                                .lacking = inquiry_scratch(inquiry, row_count, sizeof(uint32_t)),
                                .rows = inquiry_scratch(inquiry, row_count, sizeof *sums->rows),
                                .ran.items = inquiry_scratch(inquiry, row_count, sizeof(uint32_t))};
    if (!sums->row_of_channel_zone || !sums->known_of_channel_zone || !sums->lacking ||
        !sums->rows || !sums->ran.items) {
        return false;
    }
    for (uint32_t i = 0; i < session->channel_zones.count; i++) {
        const struct channel_zone *channel_zone = &session->channel_zones.items[i];
        uint32_t row = by_zone
                           ? channel_zone->zone
                           : inquiry->entries.items[choice->entry_of_zone[channel_zone->zone]].row;
        sums->row_of_channel_zone[i] = choice->channels[channel_zone->channel] ? row : NOWHERE;
        sums->known_of_channel_zone[i] = (uint32_t)choice->known[channel_zone->channel];
    }
    return true;
}

bool frame_sums_open(struct inquiry *inquiry, const struct choice *choice, size_t row_count,
                     struct frame_sums *sums)
{
    return open_rows(inquiry, choice, row_count, false, sums);
}

bool frame_sums_open_by_zone(struct inquiry *inquiry, const struct choice *choice,
                             struct frame_sums *sums)
{
    return open_rows(inquiry, choice, choice->session->zones.count, true, sums);
}

/*
 * After the cells. A value counts in a frame in which its zone has time or calls. One that is no
 * time shows by itself that the zone ran, as the sampled clock can give a short frame no tick.
 */
static void add_further(struct frame_sums *sums, const struct kept_frame *frame)
{
    for (uint32_t i = 0; i < frame->cell_count; i++) {
        const struct cell *cell = &frame->cells[i];
        uint32_t channel_zone = cell->channel_zone & ~CELL_UPPER;
        uint32_t row = sums->row_of_channel_zone[channel_zone];
        if (row != NOWHERE && (cell->quantities[0] | cell->quantities[1] | cell->quantities[2])) {
            sums->lacking[row] |= ~sums->known_of_channel_zone[channel_zone];
        }
    }
    for (uint32_t i = 0; i < frame->sparse_cell_count; i++) {
        const struct sparse_cell *cell = &frame->sparse_cells[i];
        uint32_t row = sums->row_of_channel_zone[cell->channel_zone];
        uint64_t *sum = row == NOWHERE ? NULL : sums->rows[row];
        uint32_t shown_as = cell->measure - (MEASURES[cell->measure].rule == BY_FALL);
        bool counts = sum && (sum[0] | sum[1] | sum[2]);
        if (sum && !counts && MEASURES[shown_as].unit != IN_NS) {
            bool is_listed = memcmp(sum, (uint64_t[QUANTITY_COUNT]){0}, sizeof *sums->rows) != 0;
            counts =
                is_listed || sums->with_idle_levels || !quantity_is_level(QUANTITY_OF(shown_as));
            if (counts && !is_listed && (cell->self || MEASURES[shown_as].has_hier)) {
                sums->ran.items[sums->ran.count++] = row;
            }
        }
        if (counts && !(sums->lacking[row] & MEASURE_BIT(shown_as))) {
            add_capped(&sum[QUANTITY_OF(cell->measure)], cell->self);
            add_capped(&sum[HIER_QUANTITY_OF(cell->measure)],
                       MEASURES[cell->measure].has_hier ? cell->hier : 0);
        }
    }
    for (size_t i = 0; i < sums->ran.count; i++) {
        uint64_t *sum = sums->rows[sums->ran.items[i]];
        for (size_t form = 0;
             form < 2 && !(sums->lacking[sums->ran.items[i]] & MEASURE_BIT(MEASURE_CPU)); form++) {
            uint64_t cpu_ns = sum[QUANTITY_SELF + form];
            for (size_t measure = FIRST_SPARSE_MEASURE; measure < MEASURE_COUNT; measure++) {
                cpu_ns = excess(cpu_ns, MEASURES[measure].rule == BY_SUM_OFF_CPU
                                            ? sum[QUANTITY_OF(measure) + form]
                                            : 0);
            }
            sum[QUANTITY_OF(MEASURE_CPU) + form] = cpu_ns;
        }
    }
}

void frame_sums_take(struct frame_sums *sums, const struct kept_frame *frame)
{
    while (sums->ran.count) {
        uint32_t row = sums->ran.items[--sums->ran.count];
        if (sums->with_further) {
            memset(sums->rows[row], 0, sizeof *sums->rows);
            sums->lacking[row] = 0;
        } else {
            memset(sums->rows[row], 0, BASIC_QUANTITIES * sizeof **sums->rows);
        }
    }
    if (!frame) {
        return;
    }
    const uint32_t *row_of_channel_zone = sums->row_of_channel_zone;
    const struct cell *end = frame->cells + frame->cell_count;
    for (const struct cell *cell = frame->cells; cell < end; cell++) {
        uint32_t row = row_of_channel_zone[cell->channel_zone & ~CELL_UPPER];
        if (row == NOWHERE || !(cell->quantities[0] | cell->quantities[1] | cell->quantities[2])) {
            continue;
        }
        uint64_t *sum = sums->rows[row];
        if (!(sum[0] | sum[1] | sum[2])) {
            sums->ran.items[sums->ran.count++] = row;
        }
        int shift = cell->channel_zone & CELL_UPPER ? 32 : 0;
        for (size_t i = 0; i < BASIC_QUANTITIES; i++) {
            add_capped(&sum[i], (uint64_t)cell->quantities[i] << shift);
        }
    }
    if (sums->with_further) {
        add_further(sums, frame);
    }
}
