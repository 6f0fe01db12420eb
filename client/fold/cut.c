#include "client/fold/cut.h"

#include "client/base/problems.h"
#include "client/fold/call_counts.h"
#include "client/fold/load.h"
#include "client/fold/lock_steps.h"
#include "client/fold/stack.h"

#include <string.h>

enum slice_part { WITH_TALLIES = 1 << 0, WITH_SPANS = 1 << 1, WITH_VALUES = 1 << 2 };

static void copy_part(void *to, const struct buffer *from, size_t count)
{
    if (count > 0) {
        memcpy(to, from->data, from->size);
    }
}

/* Then an earlier owner of the same stack can have left tallies, which are the program frame's. */
static bool owner_came_in_this_frame(const struct fold *fold)
{
    return fold->owner.since >= fold->frame_start && !(fold->owner.flags & CHANNEL_LATE);
}

static void take_tallies(struct fold *fold, struct slice *slice)
{
    bool programs = slice->kind == SLICE_FRAME;
    load_add_frame(fold, slice->start);
    if (!fold->owner.own_frames || !owner_came_in_this_frame(fold)) {
        tallies_take(&fold->paths, slice);
        return;
    }
    tallies_take_some(&fold->paths, fold->owner.root, !programs, slice);
    if (programs && slice->tally_count > 0) {
        slice->root = paths_root_of(&fold->paths, slice_tallies(slice)->path);
    }
}

static bool is_next_frame_kept(const struct fold *fold)
{
    return fold->cuts + 1 < atomic_load_explicit(&fold->marks->count, memory_order_seq_cst) &&
           !mark_drops_frame(marks_get(fold->marks, fold->cuts + 1, fold->now));
}

static void add_slice(struct fold *fold, struct slice head, unsigned parts)
{
    const struct extras *extras = &fold->extras;
    head.root = fold->owner.root;
    head.end = fold->now;
    if (parts & WITH_TALLIES) {
        tallies_count(&fold->paths, &head);
    }
    if (parts & WITH_SPANS) {
        head.span_count = (uint32_t)COUNT(struct kept_span, extras->spans);
        head.spans_cut = extras->spans_cut;
        head.open_depth = fold->pauses ? 0 : (uint32_t)fold_depth(fold);
    }
    if (parts & WITH_VALUES) {
        head.counter_count = (uint32_t)COUNT(struct counter_tally, extras->counters);
        head.text_bytes = (uint32_t)extras->texts.size;
    }
    call_counts_end_frame(fold, true, head.kind == SLICE_FRAME && is_next_frame_kept(fold));
    if (head.kind == SLICE_FRAME && slice_size(&head) == sizeof head) {
        return;
    }
    if (!buffer_reserve(&fold->slices, slice_size(&head))) {
        tallies_take(&fold->paths, NULL);
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return;
    }
    struct slice *slice = (void *)(fold->slices.data + fold->slices.size);
    *slice = head;
    if (parts & WITH_TALLIES) {
        take_tallies(fold, slice);
    }
    copy_part(slice_spans(slice), &extras->spans, slice->span_count);
    copy_part(slice_counters(slice), &extras->counters, slice->counter_count);
    copy_part(slice_texts(slice), &extras->texts, slice->text_bytes);
    fold->slices.size += slice_size(slice);
}

/* The calls that stay open must not count a dropped frame's time in their length. */
static void drop_frame(struct fold *fold)
{
    uint64_t now = fold->now - fold->paused_ticks;
    uint64_t dropped = now - (fold->frame_start - fold->paused_before);
    tallies_take(&fold->paths, NULL);
    call_counts_end_frame(fold, false, false);
    for (size_t i = 1; i <= fold_depth(fold); i++) {
        struct open_call *call = &fold_stack(fold)[i];
        call->started = now - call->started < dropped ? now : call->started + dropped;
    }
}

/* Those that began by `latest_start` count as long as they have been, so that a hang shows. */
static void measure_open_calls(struct fold *fold, uint64_t latest_start)
{
    for (size_t i = 1; i <= fold_depth(fold) && fold_stack(fold)[i].started <= latest_start; i++) {
        const struct open_call *call = &fold_stack(fold)[i];
        struct tally *tally = &paths_activate(&fold->paths, call->path)->tally;
        uint64_t length = fold->now - fold->paused_ticks - call->started;
        tally->longest = length > tally->longest ? length : tally->longest;
    }
}

void cut_at_mark(struct fold *fold, uint64_t last_tick, bool is_own_mark)
{
    struct mark mark = marks_get(fold->marks, fold->cuts, fold->now);
    bool follows_marks = !fold->owner.own_frames;
    stack_advance(fold, mark.ticks < last_tick ? mark.ticks : last_tick);
    lock_steps_count_wait(fold);
    extras_keep_spans(&fold->extras, mark.spans);
    /* In the next frame a call's span still starts where the call did, and the sender clips it. */
    uint64_t span_start = fold->span_start;
    stack_break_spans(fold);
    if (!mark_drops_frame(mark)) {
        fold->span_start = span_start;
    }
    if (mark.kind == MARK_LAST) {
        measure_open_calls(fold, UINT64_MAX);
        cut_own_rest(fold);
    } else if (mark.kind == MARK_AUTOMATIC && follows_marks) {
        measure_open_calls(fold, fold->frame_start - fold->paused_before);
    }
    if (!mark_drops_frame(mark)) {
        bool has_tallies = follows_marks || owner_came_in_this_frame(fold);
        add_slice(fold,
                  (struct slice){
                      .mark = fold->cuts, .start = fold->frame_start, .is_own_mark = is_own_mark},
                  (has_tallies ? WITH_TALLIES : 0) | (mark.spans != KEEP_NONE ? WITH_SPANS : 0) |
                      WITH_VALUES);
    } else if (follows_marks || mark.kind == MARK_RESUME) {
        drop_frame(fold);
        fold->owner.own_frame_start = fold->now;
    } else if (owner_came_in_this_frame(fold)) {
        tallies_take_some(&fold->paths, fold->owner.root, false, NULL);
    }
    extras_clear(&fold->extras);
    fold->stalls.gap_count = 0;
    fold->frame_start = fold->now;
    fold->paused_before = fold->paused_ticks;
    fold->cuts++;
}

static void cut_own(struct fold *fold, enum slice_kind kind, uint64_t mark)
{
    lock_steps_count_wait(fold);
    if (!fold->owner.own_frames) {
        fold->owner.own_frames = true;
        fold->owner.own_frame_start =
            fold->owner.since > fold->frame_start ? fold->owner.since : fold->frame_start;
    }
    add_slice(fold,
              (struct slice){.mark = mark, .kind = kind, .start = fold->owner.own_frame_start},
              kind == SLICE_LATE_FRAME ? WITH_TALLIES | WITH_SPANS : WITH_TALLIES);
    fold->owner.own_frame_start = fold->now;
    fold->stalls.gap_count = 0;
}

void cut_own_frame(struct fold *fold, uint64_t mark)
{
    if (fold->owner.flags & CHANNEL_LATE) {
        cut_own(fold, SLICE_LATE_FRAME, mark);
        extras_clear(&fold->extras);
    } else {
        cut_own(fold, SLICE_OWN_FRAME, fold->cuts);
    }
}

void cut_own_rest(struct fold *fold)
{
    if (fold->owner.own_frames && !(fold->owner.flags & CHANNEL_LATE)) {
        cut_own(fold, SLICE_OWN_REST, fold->cuts);
    }
}
