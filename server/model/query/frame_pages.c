/* Lists frames and timelines page by page. A cursor names a session and a frame in it. */
#include "server/model/query/frames.h"
#include "server/model/query/steps.h"
#include "server/model/query/stretch.h"

enum { PAGE_ITEMS = 1 << 16, ITEMS_PER_FRAME = 8, ITEMS_PER_TIMELINE = 256 };

struct page {
    struct inquiry *inquiry;
    VECTOR(struct frame_row) frames;
    VECTOR(struct timeline_row) timelines;
    size_t items;
    struct ranked *ranks;
};

static bool add_counters(struct page *page, const struct session *session,
                         const struct kept_frame *frame, struct frame_row *row)
{
    row->counters.items =
        inquiry_items(page->inquiry, frame->counter_count, sizeof *row->counters.items);
    for (uint32_t i = 0; row->counters.items && i < frame->counter_count; i++) {
        const struct counter_sample *sample = &frame->counters[i];
        if (sample->counter <= session->counters.count) {
            const char *name = session->counters.items[sample->counter - 1].name;
            row->counters.items[row->counters.count++] =
                (struct counter_cell){inquiry_text(page->inquiry, name), sample->last,
                                      session->counters.items[sample->counter - 1].unit};
            page->items += 1 + strlen(name) / 16;
        }
    }
    return row->counters.items != NULL;
}

static bool add_frame_row(struct page *page, struct frame_sums *sums, const struct series *series,
                          const struct kept_frame *frame)
{
    struct inquiry *inquiry = page->inquiry;
    frame_sums_take(sums, frame);
    size_t count = 0;
    for (size_t i = 0; i < sums->ran.count; i++) {
        uint32_t entry = sums->ran.items[i];
        const uint64_t *sum = sums->rows[entry];
        double figures[QUANTITY_COUNT] = {as_real(sum[0]), as_real(sum[1]), as_real(sum[2])};
        for (uint32_t at = FIRST_SPARSE_MEASURE; !quantities_ran(figures) && at < MEASURE_COUNT;
             at++) {
            figures[QUANTITY_OF(at)] = (double)frame_sums_value(sum, QUANTITY_OF(at));
        }
        const char *name = inquiry->entries.items[entry].name;
        if (inquiry_shows(inquiry, name, figures)) {
            page->ranks[count++] = ranking_item(
                (double)frame_sums_value(sum, inquiry_frame_quantity(inquiry)), name, entry);
        }
    }
    ranking_sort(page->ranks, page->ranks + count, count);
    struct frame_cell *cells = inquiry_items(inquiry, count, sizeof *cells);
    size_t width = inquiry->query->quantities.count;
    int64_t *values = inquiry_items(inquiry, count * width, sizeof *values);
    if (!cells || !values || !VECTOR_MAKE_ROOM(&inquiry->out, page->frames)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t *sum = sums->rows[page->ranks[i].item];
        cells[i] = (struct frame_cell){catalog_frame_zone(inquiry, page->ranks[i].item),
                                       sum[QUANTITY_SELF], sum[QUANTITY_HIER], sum[QUANTITY_CALLS]};
        for (size_t k = 0; k < width; k++) {
            uint32_t quantity = (uint32_t)inquiry->query->quantities.items[k];
            bool lacks =
                sums->lacking[page->ranks[i].item] & MEASURE_BIT(quantity_measure(quantity));
            values[i * width + k] = lacks || !quantity_is_summed(quantity)
                                        ? ABSENT_VALUE
                                        : frame_sums_value(sum, quantity);
        }
    }
    page->frames.items[page->frames.count++] =
        (struct frame_row){.frame = frames_info(series, frames_as_group(frame)),
                           .cells = {cells, count},
                           .values = {values, count * width}};
    page->items += ITEMS_PER_FRAME + sums->ran.count * (1 + width / 4);
    return add_counters(page, series->session, frame, &page->frames.items[page->frames.count - 1]);
}

static bool add_timeline_row(struct page *page, const struct choice *choice,
                             const struct kept_frame *frame)
{
    struct inquiry *inquiry = page->inquiry;
    if (!VECTOR_MAKE_ROOM(&inquiry->out, page->timelines)) {
        return false;
    }
    struct timeline_row *row = &page->timelines.items[page->timelines.count++];
    *row = (struct timeline_row){.frame = frames_info(choice->axis, frames_as_group(frame)),
                                 .process = (uint32_t)(choice - inquiry->choices.items)};
    page->items += ITEMS_PER_TIMELINE + frame->timeline.size / 8;
    return timeline_row_fill(inquiry, choice, frame, row);
}

/* Goes on from `number`. It sets the next cursor if the page fills up. */
static bool add_session(struct page *page, size_t position, uint64_t number)
{
    struct inquiry *inquiry = page->inquiry;
    const struct choice *choice = &inquiry->choices.items[position];
    uint32_t parts = inquiry->query->parts;
    struct frame_sums sums = {0};
    if ((parts & PART_FRAMES) && !frame_sums_open(inquiry, choice, inquiry->entries.count, &sums)) {
        return false;
    }
    for (size_t i = 0; i < inquiry->query->quantities.count; i++) {
        sums.with_idle_levels |= quantity_is_level((uint32_t)inquiry->query->quantities.items[i]);
    }
    const struct series_stretch *part =
        choice->stretch ? &choice->stretch->series[choice->axis->position] : NULL;
    uint64_t end = part ? part->end : inquiry->last + 1;
    for (raise_to(&number, part ? part->first : inquiry->first); number < end;) {
        if (!(parts & PART_FRAMES) && number) {
            number = frames_skip_unmarked(choice->axis, number - 1, true, MARK_TIMELINE) + 1;
        }
        const struct kept_frame *frame = frames_from(choice->axis, number);
        if (!frame || frame->number >= end) {
            break;
        }
        if (page->items >= PAGE_ITEMS) {
            inquiry->answer->next_cursor = position * MAX_FRAME_NUMBER + frame->number + 1;
            break;
        }
        number = frame->number + 1;
        if (frame->start_ns < choice->since_ns && inquiry->query->scope != SCOPE_FRAME) {
            continue;
        }
        if (((parts & PART_FRAMES) && !add_frame_row(page, &sums, choice->axis, frame)) ||
            ((parts & PART_TIMELINES) && frame->timeline.size &&
             !add_timeline_row(page, choice, frame))) {
            return false;
        }
    }
    return true;
}

bool answer_frames(struct inquiry *inquiry)
{
    struct answer *answer = inquiry->answer;
    struct page page = {.inquiry = inquiry,
                        .ranks = inquiry_ranks(inquiry, inquiry->entries.count)};
    if (!page.ranks) {
        return false;
    }
    for (uint32_t i = 0; i < inquiry->entries.count; i++) {
        struct entry *entry = &inquiry->entries.items[i];
        entry->row = entry_is_own_row(entry) ? NOWHERE : i;
    }
    uint64_t place = excess(inquiry->query->cursor, 1);
    uint64_t number = place % MAX_FRAME_NUMBER;
    for (size_t i = place / MAX_FRAME_NUMBER; i < inquiry->choices.count && !answer->next_cursor;
         i++, number = 0) {
        if (!add_session(&page, i, number)) {
            return false;
        }
    }
    answer->frames.items = page.frames.items;
    answer->frames.count = page.frames.count;
    answer->timelines.items = page.timelines.items;
    answer->timelines.count = page.timelines.count;
    answer->frame_zones.items = inquiry->frame_zones.items;
    answer->frame_zones.count = inquiry->frame_zones.count;
    return true;
}
