#include "server/model/store/archive.h"

#include "server/model/store/checks.h"

enum {
    FEWEST_WANTED = 4,
    MOST_WANTED = 4096,
};

struct reading {
    struct series *series;
    struct replayed *run;
    struct pool pool;
    size_t budget_bytes, taken_bytes;
    struct recent_frames recent;
    uint64_t next_number; /* frames below it were seen, or are repeats in another piece */
    uint64_t late_sequence;
    bool filled;
    uint32_t pending_type;
    struct buffer pending;
};

uint64_t frames_memory_start(const struct series *series)
{
    return series->history_count ? series_frame_at(series, 0)->number : series->history_end;
}

bool frames_archived(const struct series *series, uint64_t number)
{
    return series->session->model->archive.replay && number < frames_memory_start(series) &&
           series->first_number < frames_memory_start(series);
}

/* The position of the run's first frame at or after `number`. */
static uint32_t run_position(const struct replayed *run, uint64_t number)
{
    uint32_t low = 0;
    for (uint32_t high = run->frames.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (run->frames.items[middle]->number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static struct kept_frame *run_frame(const struct replayed *run, uint64_t number)
{
    uint32_t position = run_position(run, number);
    return position < run->frames.count && run->frames.items[position]->number == number
               ? run->frames.items[position]
               : NULL;
}

static void read_late_frame(struct reading *reading, const struct message_parts *parts)
{
    const struct frame *frame = parts->items;
    struct kept_frame *kept = run_frame(reading->run, frame->number);
    if (kept && frame->sequence > reading->late_sequence) {
        reading->late_sequence = frame->sequence;
        struct sample_sum sum = sample_sum_of_frame(reading->series->session, parts);
        kept_frame_extend(kept, &reading->pool, parts, &sum);
        sample_sum_end(&sum);
    }
}

/* Returns whether to read on. */
static bool read_frame(struct reading *reading, const struct message_parts *parts)
{
    const struct frame *frame = parts->items;
    const struct series *series = reading->series;
    struct replayed *run = reading->run;
    uint64_t lost = reading->next_number ? frame->number - reading->next_number : 0;
    reading->next_number = frame->number + 1;
    bool hitch = recent_frames_add(&reading->recent, frame);
    if (!reading->filled && run->frames.count &&
        (run->frames.count >= run->wanted || reading->taken_bytes >= reading->budget_bytes)) {
        reading->filled = true;
        run->end = lesser(run->end, frame->number);
    }
    if (frame->number >= run->end) {
        return series->late_sequence && frame->number < run->end + LATE_FRAMES;
    }
    if (frame->number < run->from) {
        return true;
    }
    struct sample_sum sum = sample_sum_of_frame(series->session, parts);
    struct kept_frame *kept = kept_frame_create(&reading->pool, parts, &sum);
    sample_sum_end(&sum);
    if (!kept || !VECTOR_MAKE_ROOM(&reading->pool, run->frames)) {
        run->end = frame->number + 1;
        return false;
    }
    kept->marks |= (hitch ? MARK_HITCH : 0U) | (lost ? MARK_GAP : 0U);
    kept->lost_before = lost;
    reading->taken_bytes += kept_frame_cost(kept);
    run->frames.items[run->frames.count++] = kept;
    return true;
}

static bool read_whole(struct reading *reading, uint32_t type, const struct message_parts *parts)
{
    const struct series *series = reading->series;
    if (type == MESSAGE_TIMELINE) {
        const struct timeline *timeline = parts->items;
        struct kept_frame *kept = run_frame(reading->run, timeline->number);
        if (kept && timeline->series == series->id &&
            check_timeline(series->session, parts, NULL)) {
            kept_frame_set_timeline(kept, &reading->pool, parts);
            reading->taken_bytes += kept->timeline.size;
        }
        return true;
    }
    const struct frame *frame = parts->items;
    if (frame->series != series->id || (frame->flags & FRAME_UNFINISHED) ||
        ((frame->flags & FRAME_AUTOMATIC) && series->marked) ||
        !check_frame(series->session, parts, NULL)) {
        return true;
    }
    if (frame->flags & FRAME_LATE) {
        read_late_frame(reading, parts);
        return true;
    }
    return frame->number < reading->next_number || read_frame(reading, parts);
}

static bool visit_message(void *visitor, struct bytes message)
{
    struct reading *reading = visitor;
    struct arena *decoding = &reading->series->session->model->decoding;
    uint32_t type = wire_type(message);
    /* A connection or a piece that ended between two parts is followed by a new start. */
    if (type != reading->pending_type) {
        reading->pending.size = 0;
    }
    reading->pending_type = type;
    if (type != MESSAGE_FRAME && type != MESSAGE_TIMELINE) {
        return true;
    }
    const struct schema *schema = type == MESSAGE_FRAME ? &frame_schema : &timeline_schema;
    union {
        uint32_t flags;
        struct frame frame;
        struct timeline timeline;
    } value;
    struct message_parts parts = {&value, 1, message, true};
    arena_reset(decoding);
    if (message.size > MAX_MESSAGE_BYTES || !wire_decode(message, schema, &value, decoding, NULL)) {
        return false;
    }
    if (value.flags & STREAM_MORE) {
        return reading->pending.size < 8 * reading->budget_bytes &&
               wire_append(&reading->pending, message);
    }
    if (reading->pending.size &&
        !(wire_append(&reading->pending, message) &&
          parts_decode(&parts, buffer_bytes(&reading->pending), schema, decoding, NULL))) {
        return false;
    }
    reading->pending.size = 0;
    return read_whole(reading, type, &parts);
}

static bool run_holds(const struct series *series, uint64_t number)
{
    const struct replayed *run = &series->session->model->replayed;
    return run->session_serial == series->session->serial && run->series_tag == series->tag &&
           number >= run->from && number < run->end;
}

static void read_run(struct series *series, uint64_t from, uint32_t wanted)
{
    struct model *model = series->session->model;
    struct replayed *run = &model->replayed;
    arena_reset(&run->arena);
    *run = (struct replayed){.arena = run->arena,
                             .session_serial = series->session->serial,
                             .series_tag = series->tag,
                             .from = from,
                             .end = frames_memory_start(series),
                             .wanted = wanted};
    struct reading reading = {.series = series,
                              .run = run,
                              .pool = pool_of_arena(&run->arena),
                              .budget_bytes = model->health.limit_bytes / 16};
    /* The frames before the run tell which of its own are hitches. */
    uint64_t start = from - lesser(from - series->first_number, RECENT_FRAMES);
    model->archive.replay(model->archive.context, series->session->hello.session, series->id, start,
                          visit_message, &reading);
    buffer_release(&reading.pending);
}

static const struct kept_frame *replay_from(struct series *series, uint64_t number)
{
    const struct replayed *run = &series->session->model->replayed;
    raise_to(&number, series->first_number);
    for (; number < frames_memory_start(series); number = run->end) {
        if (!run_holds(series, number)) {
            bool reads_on = number && run_holds(series, number - 1);
            read_run(series, number,
                     reads_on ? (uint32_t)lesser(4 * run->wanted, MOST_WANTED) : FEWEST_WANTED);
        }
        uint32_t position = run_position(run, number);
        if (position < run->frames.count) {
            return run->frames.items[position];
        }
    }
    return NULL;
}

static const struct kept_frame *replay_until(struct series *series, uint64_t number)
{
    const struct replayed *run = &series->session->model->replayed;
    if (run_holds(series, number) && run_position(run, number + 1)) {
        return run->frames.items[run_position(run, number + 1) - 1];
    }
    /* An archive reads only forwards, so start ever further back until a frame turns up. */
    for (uint64_t reach = 2 * RECENT_FRAMES; number >= series->first_number; reach *= 2) {
        uint64_t from = number - lesser(number - series->first_number, reach);
        read_run(series, from, (uint32_t)lesser(reach + 1, MOST_WANTED));
        const struct kept_frame *frame = replay_from(series, from);
        uint64_t found = UINT64_MAX;
        while (frame && frame->number < number) {
            found = frame->number;
            frame = replay_from(series, found + 1);
        }
        if (frame && frame->number == number) {
            return frame;
        }
        if (found != UINT64_MAX) {
            return replay_from(series, found);
        }
        if (from == series->first_number) {
            break;
        }
    }
    return NULL;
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
    uint64_t within = (UINT64_C(1) << series->group_bits) - 1;
    while (forward || number) {
        uint64_t next = forward ? number + 1 : number - 1;
        uint64_t stretch = next >> series->group_bits;
        if (!frames_archived(series, next) || next < series->first_number ||
            stretch >= series->overview.count || (series->overview.items[stretch].marks & mark)) {
            break;
        }
        number = forward ? next | within : next & ~within;
        raise_to(&number, series->first_number);
    }
    return number;
}

bool frames_decode(struct model *model, struct bytes encoded, const struct schema *schema,
                   struct message_parts *parts)
{
    arena_reset(&model->decoding);
    return parts_decode(parts, encoded, schema, &model->decoding, NULL);
}
