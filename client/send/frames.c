#include "client/send/frames.h"

#include "client/base/order.h"
#include "client/base/problems.h"
#include "client/fold/load.h"
#include "client/os/lock.h"
#include "client/os/time.h"
#include "client/send/lock_waits.h"
#include "client/send/samples.h"
#include "client/send/tasks.h"
#include "client/send/timeline.h"

static void merge_counter(struct counter_sample *into, struct counter_sample from, bool is_later)
{
    if (into->counter == 0) {
        *into = from;
    }
    into->last = is_later ? from.last : into->last;
    into->min = from.min < into->min ? from.min : into->min;
    into->max = from.max > into->max ? from.max : into->max;
}

static bool add_counters(struct sender *sender, struct slice *slice)
{
    for (uint32_t i = 0; i < slice->counter_count; i++) {
        const struct counter_tally *tally = slice_counters(slice) + i;
        uint32_t id = catalog_counter_id(&sender->catalog, tally->name);
        if (id == 0) {
            problem_add(PROBLEM_OUT_OF_MEMORY, 1);
            continue;
        }
        struct catalog_counter *counter =
            ITEMS(struct catalog_counter, sender->catalog.counters) + id - 1;
        merge_counter(&counter->frame,
                      (struct counter_sample){id, tally->last, tally->min, tally->max},
                      tally->set_at >= counter->set_at);
        counter->set_at = larger(counter->set_at, tally->set_at);
    }
    return slice->counter_count > 0;
}

static void list_counters(struct sender *sender, struct measures *measures)
{
    measures->counters.items = sender->counters;
    for (size_t i = 0; i < COUNT(struct catalog_counter, sender->catalog.counters); i++) {
        struct catalog_counter *counter =
            ITEMS(struct catalog_counter, sender->catalog.counters) + i;
        if (counter->frame.counter != 0) {
            sender->counters[measures->counters.count++] = counter->frame;
            merge_counter(&counter->total, counter->frame, true);
            counter->frame.counter = 0;
        }
    }
}

static size_t add_messages(struct sender *sender, const struct intake *intake, struct slice *slice,
                           const struct frame *frame, size_t count)
{
    for (const struct kept_text *text = slice_next_text(slice, NULL); text;
         text = slice_next_text(slice, text)) {
        if (text->use != TEXT_MESSAGE || text->root == NO_PATH) {
            continue;
        }
        if (count == MAX_TEXTS_PER_MESSAGE) {
            problem_add(PROBLEM_MESSAGE_LIMIT, 1);
        } else {
            sender->remarks[count++] = sender_remark(sender, intake, text, frame);
        }
    }
    return count;
}

static void begin_frame(struct sender *sender, struct frame *frame)
{
    frame->sequence = ++sender->sequence;
    bool has_room = backlog_begin(&sender->backlog);
    parts_begin_frame(&sender->parts, &sender->backlog.bytes, frame);
    sender->parts.failed = !has_room;
}

static void make_single(struct sender *sender, const struct intake *intake, struct slice *slice,
                        struct frame frame)
{
    begin_frame(sender, &frame);
    samples_add(sender, intake, slice, &frame);
    bool written = parts_write(&sender->parts, false);
    const struct ended_frame *ended = &sender->ended[slice->mark % REMEMBERED_FRAMES];
    if (written && (frame.flags & (FRAME_LATE | FRAME_UNFINISHED)) == FRAME_LATE &&
        ended->has_timeline) {
        timeline_write_late(sender, &frame, intake, slice, ended->start_ticks);
    }
    backlog_commit(&sender->backlog, frame.sequence, written);
}

static void make_own(struct sender *sender, const struct intake *intake, struct slice *slice)
{
    struct catalog_channel *channel =
        catalog_channel_of(&sender->catalog, intake_node(intake, slice->root));
    struct series_total *series = &channel->own_frames;
    struct frame frame = {.flags = slice->kind == SLICE_OWN_REST ? FRAME_UNFINISHED : 0,
                          .series = channel->definition.id,
                          .number = series->frames,
                          .start_ns = sender_time_ns(sender, slice->start),
                          .length_ns = sender_span_ns(sender, slice->end - slice->start)};
    series->series = frame.series;
    series->frames += slice->kind == SLICE_OWN_FRAME;
    series->duration_ns += frame.length_ns;
    make_single(sender, intake, slice, frame);
}

static void make_late(struct sender *sender, const struct intake *intake, struct slice *slice)
{
    const struct ended_frame *ended = &sender->ended[slice->mark % REMEMBERED_FRAMES];
    bool remembered = ended->mark_count == slice->mark + 1;
    struct frame frame = {.flags = FRAME_LATE | FRAME_UNFINISHED, .start_ns = sender->cut_ns};
    if (remembered && ended->flags == (sender->frames.automatic ? FRAME_AUTOMATIC : 0U)) {
        frame = (struct frame){.flags = FRAME_LATE | ended->flags,
                               .number = ended->number,
                               .start_ns = ended->start_ns,
                               .length_ns = ended->length_ns};
    }
    if (!remembered || !ended->dropped) {
        make_single(sender, intake, slice, frame);
    }
}

void frames_make_own(struct sender *sender, uint64_t mark_count)
{
    for (size_t i = 0; i < COUNT(struct intake, sender->intakes); i++) {
        struct intake *intake = ITEMS(struct intake, sender->intakes) + i;
        struct slice *slice;
        while ((slice = intake_peek(intake)) && slice->kind != SLICE_FRAME &&
               slice->mark + (slice->kind == SLICE_LATE_FRAME) <= mark_count) {
            if (slice->root != NO_PATH) {
                (slice->kind == SLICE_LATE_FRAME ? make_late : make_own)(sender, intake, slice);
            }
            intake_pop(intake, sender->marks);
        }
    }
}

/* Returns whether it sent a timeline. */
static bool make_programs(struct sender *sender, struct frame frame, struct mark mark,
                          uint64_t mark_index)
{
    struct intake *intakes = ITEMS(struct intake, sender->intakes);
    size_t intake_count = COUNT(struct intake, sender->intakes);
    size_t message_count = 0, paths = 0;
    bool has_counters = false;
    begin_frame(sender, &frame);
    for (size_t i = 0; i < intake_count; i++) {
        struct slice *slice = intake_slice(&intakes[i], mark_index);
        if (slice) {
            samples_add(sender, &intakes[i], slice, &frame);
            paths += slice->tally_count;
            if (slice->is_own_mark && slice->root != NO_PATH) {
                frame.channel =
                    catalog_node(&sender->catalog, intake_node(&intakes[i], slice->root))->zone;
            }
            has_counters |= add_counters(sender, slice);
            message_count = add_messages(sender, &intakes[i], slice, &frame, message_count);
        }
    }
    sender->has_large_frame = paths > RUNNING_FRAME_PATH_LIMIT;
    live_bytes_send(&sender->live, &sender->catalog, &sender->parts);
    if (mark.kind == MARK_LAST || tasks_are_due_for_measuring(sender, &frame)) {
        tasks_measure_open(sender, mark.ticks);
    }
    tasks_add_samples(sender, &frame);
    lock_waits_send(sender, &frame);
    if (has_counters) {
        list_counters(sender, &frame.measures);
    }
    frame.messages.items = sender->remarks;
    frame.messages.count = message_count;
    bool written = parts_write(&sender->parts, false);
    size_t most_spans = hitches_allow_spans(&sender->hitches, &frame, mark);
    if (most_spans > 0 && written) {
        hitches_spend(
            &sender->hitches, &frame,
            timeline_write(sender, &frame, mark_index, most_spans, mark.spans == KEEP_CAPTURED));
    }
    backlog_commit(&sender->backlog, frame.sequence, written);
    for (size_t i = 0; i < intake_count; i++) {
        if (intake_slice(&intakes[i], mark_index)) {
            intake_pop(&intakes[i], sender->marks);
        }
    }
    return most_spans > 0;
}

/* A leap of the counter is in the first frame that is long enough to hold it. */
static uint64_t frame_length_ns(struct sender *sender, uint64_t ticks)
{
    if (ticks >= sender->calibration.jumped_ticks) {
        ticks -= sender->calibration.jumped_ticks;
        sender->calibration.jumped_ticks = 0;
    }
    return sender_span_ns(sender, ticks);
}

void frames_make(struct sender *sender, uint64_t mark_index)
{
    frames_make_own(sender, mark_index);
    struct mark mark = marks_get(sender->marks, mark_index, sender->cut_ticks);
    struct series_total *series = &sender->frames;
    bool programs = mark.kind < MARK_AUTOMATIC;
    if (programs && series->automatic) {
        series->automatic = false;
        series->frames = 0;
    }
    bool whole = series->automatic || mark.kind == MARK_FRAME;
    struct frame frame = {
        .flags = series->automatic ? FRAME_AUTOMATIC
                 : whole           ? 0U
                                   : FRAME_UNFINISHED,
        .number = series->frames,
        .start_ns = sender->cut_ns,
        .length_ns = frame_length_ns(sender, mark.ticks - sender->cut_ticks),
    };
    bool dropped = mark_drops_frame(mark);
    lock_waits_settle(sender, mark.ticks);
    bool has_timeline = false;
    if (!dropped) {
        has_timeline = make_programs(sender, frame, mark, mark_index);
        uint64_t merged =
            whole ? 0 : atomic_exchange_explicit(&sender->marks->merged, 0, memory_order_relaxed);
        sender->merged_frames |= merged > 0;
        series->frames += whole + merged;
        series->duration_ns += frame.length_ns;
    }
    sender->must_retract |= dropped;
    lock_waits_end_frame(sender);
    sender->ended[mark_index % REMEMBERED_FRAMES] =
        (struct ended_frame){mark_index + 1, frame.number, frame.start_ns, frame.length_ns,
                             frame.flags,    dropped,      has_timeline,   sender->cut_ticks};
    sender->cut_ticks = mark.ticks;
    sender->cut_ns += frame.length_ns;
    sender->marked_ns = programs ? sender->cut_ns : sender->marked_ns;
}

/* NULL for a channel whose tallies are not those of the program's running frame, or too many. */
static struct slice *copy_running_slice(struct sender *sender, struct channel *channel,
                                        const struct intake *intake, size_t *paths)
{
    struct fold *fold = &channel->fold;
    uint32_t last_path = (uint32_t)COUNT(uint32_t, intake->nodes);
    struct slice *slice = NULL;
    os_lock(&channel->lock);
    struct slice head = {.root = fold->owner.root};
    tallies_count(&fold->paths, &head);
    sender->preview_slice.size = 0;
    if (!fold->owner.own_frames && !(fold->owner.flags & CHANNEL_LATE) && head.root <= last_path &&
        fold->cuts == atomic_load_explicit(&sender->marks->sealed, memory_order_relaxed)) {
        *paths += head.tally_count;
        slice = *paths <= RUNNING_FRAME_PATH_LIMIT
                    ? array_extend(&sender->preview_slice, slice_size(&head))
                    : NULL;
    }
    if (slice) {
        *slice = head;
        load_add_running_frame(fold);
        tallies_copy(&fold->paths, last_path, slice);
    }
    os_unlock(&channel->lock);
    return slice;
}

bool frames_write_running(struct sender *sender, struct buffer *out)
{
    size_t paths = 0;
    struct frame frame = {.flags =
                              FRAME_UNFINISHED | (sender->frames.automatic ? FRAME_AUTOMATIC : 0U),
                          .sequence = sender->sequence + 1,
                          .number = sender->frames.frames,
                          .start_ns = sender->cut_ns,
                          .length_ns = sender_time_ns(sender, clock_exact()) - sender->cut_ns};
    bool is_wanted = sender->frames.automatic || sender->must_retract ||
                     frame.length_ns >= LONG_FRAME_MS * NS_PER_MS;
    sender->must_retract = false;
    if (!is_wanted || frame.length_ns >= MAX_TIME_NS) {
        return true;
    }
    sender->preview.size = 0;
    sender->is_previewing = true;
    parts_begin_frame(&sender->parts, &sender->preview, &frame);
    for (uint32_t i = 0; i < COUNT(struct intake, sender->intakes); i++) {
        const struct intake *intake = ITEMS(struct intake, sender->intakes) + i;
        struct channel *channel = channels_at(i);
        struct slice *slice = channel ? copy_running_slice(sender, channel, intake, &paths) : NULL;
        if (slice) {
            samples_add(sender, intake, slice, &frame);
        }
    }
    tasks_add_samples(sender, &frame);
    sender->is_previewing = false;
    struct running_frame running = {0};
    bool fits = parts_write(&sender->parts, false) && sender->preview.size <= MAX_MESSAGE_BYTES / 2;
    sender->has_large_frame |= !fits || paths > RUNNING_FRAME_PATH_LIMIT;
    if (!fits) {
        return true;
    }
    running.messages = buffer_bytes(&sender->preview);
    return wire_encode(out, MESSAGE_RUNNING_FRAME, &running_frame_schema, &running);
}
