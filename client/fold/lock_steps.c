#include "client/fold/lock_steps.h"

#include "client/base/problems.h"

#include <string.h>

/* Only a worker that is stuck lets it come to this. */
enum { RECORD_LIMIT = 1 << 18 };

void lock_steps_count_wait(struct fold *fold)
{
    uint64_t now = fold->now - fold->paused_ticks;
    uint32_t path = fold_innermost(fold)->path;
    if (fold->locks.is_waiting && path != NO_PATH && now > fold->locks.counted_to) {
        uint64_t waited = now - fold->locks.counted_to;
        tallies_add_further(&fold->paths, path, MEASURE_LOCK_WAIT, waited);
        call_log_add(&fold->calls, (struct log_entry){now - waited, waited, path, LOG_LOCK_WAIT});
    }
    fold->locks.counted_to = now;
}

/* Closing a call leaves it in memory, just above the stack. */
static void note_last_callee(const struct fold *fold, struct lock_record *record)
{
    const struct open_call *top = fold_innermost(fold);
    const struct open_call *callee = top + 1;
    if (fold->stack.capacity - fold->stack.size >= sizeof *callee &&
        fold->locks.previous_event > fold->frame_start && callee->started >= top->started &&
        callee->path != NO_PATH && callee->path < COUNT(struct path, fold->paths.items) &&
        paths_at(&fold->paths, callee->path)->parent == top->path) {
        record->release.callee = callee->path;
        record->release.callee_start = callee->started + fold->paused_ticks;
        record->release.callee_end = fold->locks.previous_event;
    }
}

void lock_steps_take(struct fold *fold, enum lock_step step)
{
    struct lock_log *log = &fold->locks;
    size_t count = COUNT(struct lock_record, log->records);
    struct lock_record record = {.at = fold->now, .step = step, .path = fold_innermost(fold)->path};
    memcpy(&record.attempt, fold->data,
           step == LOCK_AWAITED ? sizeof record.attempt : sizeof record.attempt.address);
    if (step == LOCK_RELEASED) {
        note_last_callee(fold, &record);
    } else if (step == LOCK_AWAITED || log->is_waiting) {
        log->is_waiting &= step != LOCK_WAS_FREE;
        lock_steps_count_wait(fold);
        log->is_waiting = step == LOCK_AWAITED;
    } else {
        return;
    }
    if (step == LOCK_WAS_FREE && count > 0 &&
        ITEMS(struct lock_record, log->records)[count - 1].step == LOCK_AWAITED) {
        log->records.size -= sizeof record;
    } else if (count >= RECORD_LIMIT + (step > LOCK_RELEASED) ||
               !buffer_append(&log->records, &record, sizeof record)) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
    }
}
