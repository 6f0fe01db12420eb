#include "server/model/query/excerpt.h"

#include "server/model/query/stretch.h"
#include "server/model/store/archive.h"
#include "server/model/store/slow_calls.h"

enum { PAGE_BYTES = 1 << 20 };
enum { STEP_AGED, STEP_UNNUMBERED, STEP_FRAMES, STEPS_OF_SERIES };

struct page {
    struct excerpt *excerpt;
    const struct choice *choice;
    head_writer *write_head;
    struct buffer bytes;
};

static bool decode(const struct page *page, struct bytes encoded, const struct schema *schema,
                   struct message_parts *parts)
{
    return frames_decode(page->choice->session->model, encoded, schema, parts);
}

static void next_step(struct excerpt *excerpt)
{
    excerpt->step++;
    excerpt->next = 0;
}

static bool write_frame(struct page *page, const struct kept_frame *frame)
{
    uint64_t number = frame->number - page->excerpt->first_number + page->excerpt->aged_frames;
    struct message_parts parts;
    bool written = decode(page, frame->messages, &frame_schema, &parts);
    for (size_t i = 0; written && i < parts.count; i++) {
        struct frame *part = (struct frame *)parts.items + i;
        part->number = number;
        part->flags |= number == 0 && !(frame->marks & MARK_STARTUP) ? FRAME_STEADY : 0U;
        part->sequence = page->excerpt->sequence + 1;
        page->excerpt->sequence += !(part->flags & STREAM_MORE);
        written = wire_encode(&page->bytes, MESSAGE_FRAME, &frame_schema, part);
    }
    if (!written || !frame->timeline.size) {
        return written;
    }
    written = decode(page, frame->timeline, &timeline_schema, &parts);
    for (size_t i = 0; written && i < parts.count; i++) {
        struct timeline *part = (struct timeline *)parts.items + i;
        part->number = number;
        written = wire_encode(&page->bytes, MESSAGE_TIMELINE, &timeline_schema, part);
    }
    return written;
}

static bool write_next_frame(struct page *page, struct series *series)
{
    struct excerpt *excerpt = page->excerpt;
    const struct series_stretch *part = &page->choice->stretch->series[series->position];
    const struct kept_frame *frame =
        frames_from(series, excerpt->next ? excerpt->next : part->first);
    if (!frame || frame->number >= part->end) {
        excerpt->aged_frames = 0;
        next_step(excerpt);
        return true;
    }
    excerpt->first_number = excerpt->next ? excerpt->first_number : frame->number;
    excerpt->next = frame->number + 1;
    return write_frame(page, frame);
}

static bool takes_frames(const struct choice *choice, const struct period_extent *extent)
{
    return stretch_takes_period(choice->stretch, extent);
}

/* Also of the seconds that the ends cut, or a budget on the file would miss their slow calls. */
static bool takes_calls(const struct choice *choice, const struct period_extent *extent)
{
    const struct period_extent *covered = &choice->stretch->sum.extent;
    return stretch_takes_calls(choice, extent) ||
           (extent->start_ns < covered->end_ns && extent->end_ns > covered->start_ns);
}

/* Or NULL, once it has moved on to the next step. */
static const struct period *next_period(struct page *page, const struct period_list *list,
                                        bool (*takes)(const struct choice *,
                                                      const struct period_extent *))
{
    for (const struct period *period = list->periods; period; period = period->next) {
        if (period->extent.first_ns >= page->excerpt->next &&
            takes(page->choice, &period->extent)) {
            page->excerpt->next = period->extent.first_ns + 1;
            return period;
        }
    }
    next_step(page->excerpt);
    return NULL;
}

/* As an unfinished frame, which counts in the totals only. Aged frames leave a gap in the numbers.
 */
static bool write_next_sums(struct page *page, const struct series *series,
                            const struct period_list *list)
{
    const struct period *period = next_period(page, list, takes_frames);
    struct message_parts parts = {0};
    bool written = !period || decode(page, period->messages, &frame_schema, &parts);
    page->excerpt->sequence += period != NULL;
    page->excerpt->aged_frames +=
        period && list == &series->aged && series->marked ? period->extent.count : 0;
    for (size_t i = 0; period && written && i < parts.count; i++) {
        struct frame *part = (struct frame *)parts.items + i;
        part->flags = FRAME_UNFINISHED | (i + 1 < parts.count ? STREAM_MORE : 0);
        part->sequence = page->excerpt->sequence;
        part->series = series->id;
        part->start_ns = period->extent.start_ns;
        part->length_ns = period->extent.length_ns;
        written = wire_encode(&page->bytes, MESSAGE_FRAME, &frame_schema, part);
    }
    return written;
}

/* Many calls from outside would water its percentiles down. */
static bool is_little_beyond(const struct session_stretch *stretch)
{
    return stretch->beyond_ns <= (stretch->sum.extent.end_ns - stretch->sum.extent.start_ns) / 10;
}

static bool write_next_calls(struct page *page)
{
    const struct period *period =
        next_period(page, &page->choice->session->call_periods, takes_calls);
    struct message_parts parts = {0};
    if (!period) {
        return true;
    }
    bool written = decode(page, period->messages, &call_lengths_schema, &parts);
    page->excerpt->calls_sequence++;
    for (size_t i = 0; written && i < parts.count; i++) {
        struct call_lengths *part = (struct call_lengths *)parts.items + i;
        part->sequence = page->excerpt->calls_sequence;
        written = wire_encode(&page->bytes, MESSAGE_CALL_LENGTHS, &call_lengths_schema, part);
    }
    return written;
}

static bool write_slow_calls(struct page *page)
{
    const struct session *session = page->choice->session;
    bool written = true;
    for (uint32_t i = 0; i < session->slow.zones.count; i++) {
        const struct slow_zone *slow = &session->slow.zones.items[i];
        for (uint32_t k = 0; written && k < slow->calls.count; k++) {
            const struct kept_call *call = &slow->calls.items[k];
            written = !choice_touches_call(page->choice, call) ||
                      wire_append(&page->bytes, call->message);
        }
    }
    return written;
}

/* Only an excerpt that lacks nothing ends with a goodbye. */
static bool write_end(struct page *page, bool is_whole)
{
    const struct session *session = page->choice->session;
    struct excerpt *excerpt = page->excerpt;
    *excerpt = (struct excerpt){excerpt->cursor, excerpt->subject, .choice = excerpt->choice + 1};
    struct goodbye goodbye = {page->choice->stretch->sum.extent.end_ns};
    return (!session->heartbeat.size || wire_append(&page->bytes, session->heartbeat)) &&
           (!is_whole || wire_encode(&page->bytes, MESSAGE_GOODBYE, &goodbye_schema, &goodbye));
}

/* Its frames are numbered anew, so it must not be taken for a piece of the same session. */
static uint64_t id_in_excerpt(const struct inquiry *inquiry, uint64_t id)
{
    const struct stretch_info *stretch = &inquiry->answer->summary.stretch;
    return id ? key_join(id, key_join(stretch->asked_from_ns, stretch->asked_to_ns)) | 1 : 0;
}

/* A gap in the numbers shows only before a frame, and all of them may have aged out. */
static bool write_frame_counts(struct page *page)
{
    const struct session *session = page->choice->session;
    bool written = true;
    for (uint32_t i = 0; written && i < session->series.count; i++) {
        const struct series *series = session->series.items[i];
        const struct series_stretch *part = &page->choice->stretch->series[series->position];
        struct series_total total = {.series = series->id, .frames = part->extent.count};
        written = !series->marked || !part->has_aged ||
                  wire_encode(&page->bytes, MESSAGE_SNAPSHOT, &snapshot_schema,
                              &(struct snapshot){.series = {&total, 1}});
    }
    return written;
}

static bool write_more(struct inquiry *inquiry, struct page *page)
{
    const struct session *session = page->choice->session;
    uint32_t step = page->excerpt->step;
    if (!step--) {
        next_step(page->excerpt);
        struct hello hello = session->hello;
        hello.session = id_in_excerpt(inquiry, hello.session);
        hello.parent = id_in_excerpt(inquiry, hello.parent);
        return page->write_head(session, hello, &page->bytes) && write_frame_counts(page);
    }
    if (step / STEPS_OF_SERIES < session->series.count) {
        struct series *series = session->series.items[step / STEPS_OF_SERIES];
        return step % STEPS_OF_SERIES == STEP_FRAMES ? write_next_frame(page, series)
               : step % STEPS_OF_SERIES == STEP_AGED
                   ? write_next_sums(page, series, &series->aged)
                   : write_next_sums(page, series, &series->unnumbered);
    }
    if (step % STEPS_OF_SERIES == 0 && stretch_add_up_calls(inquiry, page->choice) &&
        page->choice->stretch->has_calls && is_little_beyond(page->choice->stretch)) {
        return write_next_calls(page);
    }
    return write_slow_calls(page) &&
           write_end(page, !summary_missing(&inquiry->answer->summary, false));
}

bool answer_excerpt(struct inquiry *inquiry, struct excerpt *excerpt, head_writer *write_head)
{
    struct answer *answer = inquiry->answer;
    uint64_t subject =
        key_join(answer->summary.stretch.asked_from_ns, answer->summary.stretch.asked_to_ns);
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct session *session = inquiry->choices.items[i].session;
        subject = key_join(subject, key_join(session->serial, session->series.count));
    }
    if (!inquiry->query->cursor) {
        *excerpt = (struct excerpt){.subject = subject};
    }
    if (excerpt->cursor != inquiry->query->cursor || excerpt->subject != subject) {
        return inquiry_fail(inquiry, ANSWER_REFUSED,
                            "the stretch or its processes changed while it was being saved");
    }
    struct page page = {.excerpt = excerpt, .write_head = write_head};
    bool written = true;
    while (written && page.bytes.size < PAGE_BYTES && excerpt->choice < inquiry->choices.count) {
        page.choice = &inquiry->choices.items[excerpt->choice];
        written = write_more(inquiry, &page);
    }
    char *copy = written ? inquiry_items(inquiry, page.bytes.size, 1) : NULL;
    if (copy && page.bytes.size) {
        answer->recording =
            (struct bytes){memcpy(copy, page.bytes.data, page.bytes.size), page.bytes.size};
    }
    buffer_release(&page.bytes);
    answer->next_cursor = excerpt->choice < inquiry->choices.count ? ++excerpt->cursor : 0;
    return copy != NULL;
}
