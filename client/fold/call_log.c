#include "client/fold/call_log.h"

#include "client/os/memory.h"

#include <string.h>

void call_log_init(struct call_log *log)
{
    *log = (struct call_log){0};
    log->entries = log->notes = log->sums = log->paths = MAPPED_BUFFER;
    log->lengths.items = log->lengths.index = log->captured = MAPPED_BUFFER;
}

void call_log_release(struct call_log *log)
{
    struct buffer *buffers[] = {&log->entries, &log->notes,         &log->sums,
                                &log->paths,   &log->lengths.items, &log->lengths.index,
                                &log->captured};
    for (size_t i = 0; i < sizeof buffers / sizeof(void *); i++) {
        buffer_release(buffers[i]);
    }
}

void call_log_add_note(struct call_log *log, uint64_t at, uint32_t path, const char *text)
{
    size_t offset = log->notes.size;
    if (!log->has_zones) {
        return;
    }
    if (buffer_append(&log->notes, text, strlen(text) + 1)) {
        call_log_add(log, (struct log_entry){at, offset, path, LOG_NOTE});
    } else {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
    }
}

struct inner_sum *call_log_sum(struct call_log *log, size_t first, uint32_t path, uint64_t start)
{
    struct inner_sum *sum = call_log_find_sum(log, first, path);
    if (!sum) {
        ITEMS(struct logged_path, log->paths)
        [path].sum = (uint32_t)COUNT(struct inner_sum, log->sums);
        sum = (struct inner_sum *)(void *)(log->sums.data + log->sums.size);
        log->sums.size += sizeof *sum;
        *sum = (struct inner_sum){.start = start, .path = path};
    }
    return sum;
}

void inner_sum_add(struct inner_sum *sum, const struct inner_sum *other)
{
    sum->calls += other->calls;
    sum->hier += other->hier;
    sum->self += other->self;
    sum->blocked += other->blocked;
    sum->preempted += other->preempted;
    sum->faults += other->faults;
    sum->lock_wait += other->lock_wait;
    sum->paused += other->paused;
}
