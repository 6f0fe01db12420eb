#include "server/model/frames.h"

#include "server/model/intake.h"

uint64_t frames_memory_start(const struct series *series)
{
    return series->history_count ? series_frame_at(series, 0)->number : series->history_end;
}

bool frames_archived(const struct series *series, uint64_t number)
{
    return series->session->model->archive.replay && number < frames_memory_start(series) &&
           series->first_number < frames_memory_start(series);
}

const struct kept_frame *frames_from(struct series *series, uint64_t number)
{
    const struct kept_frame *kept = series_frame_from(series, number);
    if ((kept && kept->number == number) || !frames_archived(series, number)) {
        return kept;
    }
    const struct kept_frame *replayed = replay_from(series, number);
    return replayed && (!kept || replayed->number < kept->number) ? replayed : kept;
}

const struct kept_frame *frames_until(struct series *series, uint64_t number)
{
    const struct kept_frame *kept = series_frame_until(series, number);
    if (kept && (kept->number == number || kept->number >= frames_memory_start(series))) {
        return kept;
    }
    number = lesser(number, excess(frames_memory_start(series), 1));
    const struct kept_frame *replayed =
        frames_archived(series, number) ? replay_until(series, number) : NULL;
    return replayed && (!kept || replayed->number > kept->number) ? replayed : kept;
}

const struct kept_frame *frames_exactly(struct series *series, uint64_t number)
{
    const struct kept_frame *frame = frames_from(series, number);
    return frame && frame->number == number ? frame : NULL;
}

uint64_t frames_skip_unmarked(const struct series *series, uint64_t number, bool forward,
                              uint32_t mark)
{
    uint64_t within = (UINT64_C(1) << series->stretch_bits) - 1;
    while (forward || number) {
        uint64_t next = forward ? number + 1 : number - 1;
        uint64_t stretch = next >> series->stretch_bits;
        if (!frames_archived(series, next) || next < series->first_number ||
            stretch >= series->overview.count || (series->overview.items[stretch].marks & mark)) {
            break;
        }
        number = forward ? next | within : next & ~within;
        raise_to(&number, series->first_number);
    }
    return number;
}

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

bool frames_decode(struct inquiry *inquiry, struct bytes encoded, const struct schema *schema,
                   struct parts *parts)
{
    arena_reset(&inquiry->model->decoding);
    return parts_decode(parts, encoded, schema, &inquiry->model->decoding, NULL);
}

bool frames_sum_nodes(struct inquiry *inquiry, const struct session *session,
                      const struct kept_frame *frame, bool only_late, struct node_totals *totals)
{
    struct parts parts;
    if (!frames_decode(inquiry, frame->messages, &frame_schema, &parts)) {
        return false;
    }
    const struct frame *first = parts.items;
    for (const struct frame *part = first; part < first + parts.count; part++) {
        if (!only_late || (part->flags & FRAME_LATE)) {
            intake_sum_measures(session, &part->measures, totals);
        }
    }
    return true;
}

static bool open_rows(struct inquiry *inquiry, const struct choice *choice, size_t row_count,
                      bool by_zone, struct frame_sums *sums)
{
    const struct session *session = choice->session;
    *sums = (struct frame_sums){
        .row_of_site = inquiry_scratch(inquiry, session->sites.count, sizeof(uint32_t)),
        .rows = inquiry_scratch(inquiry, row_count, sizeof *sums->rows),
        .ran.items = inquiry_scratch(inquiry, row_count, sizeof(uint32_t))};
    if (!sums->row_of_site || !sums->rows || !sums->ran.items) {
        return false;
    }
    for (uint32_t i = 0; i < session->sites.count; i++) {
        const struct site *site = &session->sites.items[i];
        uint32_t row =
            by_zone ? site->zone : inquiry->entries.items[choice->entry_of_zone[site->zone]].row;
        sums->row_of_site[i] = choice->channels[site->channel] ? row : NOWHERE;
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
    const uint32_t *row_of_site = sums->row_of_site;
    const struct cell *end = frame->cells + frame->cell_count;
    for (const struct cell *cell = frame->cells; cell < end; cell++) {
        uint32_t row = row_of_site[cell->site & ~CELL_UPPER];
        if (row == NOWHERE || !(cell->quantities[0] | cell->quantities[1] | cell->quantities[2])) {
            continue;
        }
        uint64_t *sum = sums->rows[row];
        if (!(sum[0] | sum[1] | sum[2])) {
            sums->ran.items[sums->ran.count++] = row;
        }
        int shift = cell->site & CELL_UPPER ? 32 : 0;
        for (size_t i = 0; i < QUANTITIES; i++) {
            add_capped(&sum[i], (uint64_t)cell->quantities[i] << shift);
        }
    }
}
