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

struct frame_info frames_info(const struct series *series, struct stretch frame)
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

static bool open_rows(struct inquiry *inquiry, const struct choice *choice, size_t row_count,
                      bool by_zone, struct frame_sums *sums)
{
    const struct session *session = choice->session;
    *sums = (struct frame_sums){.row_of_channel_zone = inquiry_scratch(
                                    inquiry, session->channel_zones.count, sizeof(uint32_t)),
                                .rows = inquiry_scratch(inquiry, row_count, sizeof *sums->rows),
                                .ran.items = inquiry_scratch(inquiry, row_count, sizeof(uint32_t))};
    if (!sums->row_of_channel_zone || !sums->rows || !sums->ran.items) {
        return false;
    }
    for (uint32_t i = 0; i < session->channel_zones.count; i++) {
        const struct channel_zone *channel_zone = &session->channel_zones.items[i];
        uint32_t row = by_zone
                           ? channel_zone->zone
                           : inquiry->entries.items[choice->entry_of_zone[channel_zone->zone]].row;
        sums->row_of_channel_zone[i] = choice->channels[channel_zone->channel] ? row : NOWHERE;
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

void frame_sums_take(struct frame_sums *sums, const struct kept_frame *frame)
{
    while (sums->ran.count) {
        memset(sums->rows[sums->ran.items[--sums->ran.count]], 0, sizeof *sums->rows);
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
        for (size_t i = 0; i < QUANTITIES; i++) {
            add_capped(&sum[i], (uint64_t)cell->quantities[i] << shift);
        }
    }
}
