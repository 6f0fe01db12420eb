#include "client/fold/call_capture.h"

#include "protocol/calls.h"

#include <string.h>

enum {
    /* A call that is shorter than a millisecond gets fewer spans. */
    SHORT_CALL_NS = 1000 * 1000,
    SHORT_CALL_SPANS = 64,
    MAX_CALL_STALLS = 64,
    SLOTS_FOR_A_SUM = 2,
    FIRST_LIMIT_BYTES = 64 << 10,
};

/* Picks about the longest of many items in two passes, with no sorting and no memory. */
struct quota {
    uint32_t by_bits[64];
    size_t count;
};

static uint32_t *quota_class(struct quota *quota, uint64_t length)
{
    return &quota->by_bits[63 - __builtin_clzll(length | 1)];
}

static void quota_offer(struct quota *quota, uint64_t length, bool is_wanted)
{
    *quota_class(quota, length) += is_wanted;
    quota->count += is_wanted;
}

/* Between the passes. Returns whether all fit. */
static bool quota_limit(struct quota *quota, uint32_t most)
{
    bool all_fit = quota->count <= most;
    for (size_t bits = 64; !all_fit && bits--;) {
        quota->by_bits[bits] = (uint32_t)smaller(quota->by_bits[bits], most);
        most -= quota->by_bits[bits];
    }
    return all_fit;
}

static bool quota_takes(struct quota *quota, uint64_t length)
{
    uint32_t *left = quota_class(quota, length);
    return *left > 0 && (*left)--;
}

struct capture {
    struct fold *fold;
    struct call_log *log;
    const struct log_entry *first, *call; /* what is inside stands between the two */
    size_t first_sum;                     /* the call's own; those of its callees follow */
    uint64_t unlisted_calls;              /* in the sums, and no longer in the log */
    struct captured_call *out;
};

static bool began_before(const struct fold *fold, const struct log_entry *earlier,
                         const struct log_entry *call)
{
    return earlier->start < call->start || (earlier->start == call->start && earlier->length == 0 &&
                                            paths_at(&fold->paths, earlier->path)->depth <=
                                                paths_at(&fold->paths, call->path)->depth);
}

static void find_first(struct capture *capture)
{
    const struct log_entry *entries = ITEMS(struct log_entry, capture->log->entries);
    capture->first = capture->call;
    while (capture->first > entries &&
           !(log_entry_is_call(capture->first - 1) &&
             began_before(capture->fold, capture->first - 1, capture->call))) {
        capture->first--;
    }
}

/* A stall goes into the log once a reading shows it, and so can be from before the call. */
static bool is_inside(const struct capture *capture, const struct log_entry *entry)
{
    return entry->start >= capture->call->start;
}

static void add_up(struct capture *capture)
{
    struct call_log *log = capture->log;
    const struct inner_sum *sums = ITEMS(struct inner_sum, log->sums);
    const struct log_entry *unsummed = ITEMS(struct log_entry, log->entries) + log->summed;
    size_t first = capture->first_sum;
    inner_sum_add_entry(call_log_sum(log, first, capture->call->path, 0), capture->call);
    for (size_t i = first; i-- > 0 && sums[i].start >= capture->call->start;) {
        inner_sum_add(call_log_sum(log, first, sums[i].path, 0), &sums[i]);
        capture->unlisted_calls += sums[i].calls;
    }
    for (const struct log_entry *entry = capture->first; entry < capture->call; entry++) {
        if (entry >= unsummed && is_inside(capture, entry)) {
            inner_sum_add_entry(call_log_sum(log, first, entry->path, 0), entry);
        }
        capture->unlisted_calls -= entry < unsummed && log_entry_is_call(entry);
    }
}

/* Such a path is not below its caller, and has the time of each call that is nested in it again. */
static bool is_overflowed(const struct paths *paths, uint32_t index)
{
    const struct path *path = paths_at(paths, index);
    return index != NO_PATH && (path->key == (uintptr_t)&overflow_name ||
                                path->depth > paths_at(paths, path->parent)->depth + 1);
}

/* Overflowed calls are left out. Their time stays with a caller, likeliest the one with the most.
 */
static void work_out_self(const struct capture *capture)
{
    const struct paths *paths = &capture->fold->paths;
    struct inner_sum *own = ITEMS(struct inner_sum, capture->log->sums) + capture->first_sum;
    struct inner_sum *end =
        ITEMS(struct inner_sum, capture->log->sums) + COUNT(struct inner_sum, capture->log->sums);
    struct inner_sum left_out = {0};
    own->hier = smaller(own->hier, capture->call->length);
    for (struct inner_sum *sum = own; sum < end; sum++) {
        if (sum != own && is_overflowed(paths, sum->path)) {
            capture->out->flags |= CALL_ZONES_CUT;
            sum->calls = sum->hier = 0;
            inner_sum_add(&left_out, sum);
        }
        sum->self = sum->hier;
    }
    for (const struct inner_sum *sum = own + 1; sum < end; sum++) {
        struct inner_sum *caller =
            call_log_find_sum(capture->log, capture->first_sum, paths_at(paths, sum->path)->parent);
        caller = caller && caller->calls ? caller : own;
        caller->self -= smaller(caller->self, sum->hier);
        own->paused += sum->paused;
    }
    capture->out->start -= smaller(capture->out->start, own->paused);
    struct inner_sum *largest = own;
    for (struct inner_sum *sum = own; sum < end; sum++) {
        largest = sum->self > largest->self ? sum : largest;
    }
    inner_sum_add(largest, &left_out);
}

/* Then its caller, within the call, has its hier time already. */
static bool is_inside_itself(const struct capture *capture, uint32_t index)
{
    const struct paths *paths = &capture->fold->paths;
    uint64_t key = paths_at(paths, index)->key;
    while (index != capture->call->path && index != NO_PATH) {
        index = paths_at(paths, index)->parent;
        if (paths_at(paths, index)->key == key) {
            return true;
        }
    }
    return false;
}

/* The first path of each zone takes the others in. The room after the sums is a hash table. */
static void merge_by_zone(const struct capture *capture)
{
    const struct paths *paths = &capture->fold->paths;
    struct inner_sum *sums = ITEMS(struct inner_sum, capture->log->sums) + capture->first_sum;
    size_t count = COUNT(struct inner_sum, capture->log->sums) - capture->first_sum;
    uint32_t *slots = memset(sums + count, 0, SLOTS_FOR_A_SUM * count * sizeof *slots);
    for (struct inner_sum *sum = sums; sum < sums + count; sum++) {
        if (sum->calls == 0) {
            continue;
        }
        uint64_t key = paths_at(paths, sum->path)->key;
        size_t at = hash_word(key) * (SLOTS_FOR_A_SUM * count) >> 32;
        while (slots[at] && paths_at(paths, sums[slots[at] - 1].path)->key != key) {
            at = (at + 1) % (SLOTS_FOR_A_SUM * count);
        }
        sum->hier = is_inside_itself(capture, sum->path) ? 0 : sum->hier;
        if (slots[at]) {
            inner_sum_add(&sums[slots[at] - 1], sum);
            sum->calls = 0;
        } else {
            slots[at] = (uint32_t)(sum - sums) + 1;
        }
    }
}

static void write_sums(const struct capture *capture)
{
    const struct inner_sum *sums = ITEMS(struct inner_sum, capture->log->sums);
    size_t count = COUNT(struct inner_sum, capture->log->sums);
    struct captured_call *out = capture->out;
    struct quota quota = {0};
    for (size_t i = capture->first_sum; i < count; i++) {
        quota_offer(&quota, sums[i].hier, sums[i].calls > 0);
    }
    out->flags |= quota_limit(&quota, MAX_INNER_ZONES) ? 0U : CALL_ZONES_CUT;
    for (size_t i = capture->first_sum; i < count; i++) {
        if (sums[i].calls > 0 && quota_takes(&quota, sums[i].hier)) {
            captured_sums(out)[out->sum_count++] = sums[i];
        }
    }
}

/* From the last to end back, so that a caller comes before its callees. */
static void write_spans(const struct capture *capture)
{
    struct captured_call *out = capture->out;
    struct quota quota = {0};
    for (const struct log_entry *entry = capture->first; entry <= capture->call; entry++) {
        quota_offer(&quota, entry->length, log_entry_is_call(entry) && entry->length > 0);
    }
    bool is_short = (double)out->length * capture->log->ns_per_tick < SHORT_CALL_NS;
    if (!quota_limit(&quota, is_short ? SHORT_CALL_SPANS : MAX_CALL_SPANS) ||
        capture->unlisted_calls) {
        out->flags |= CALL_SPANS_CUT;
    }
    struct kept_span *spans = captured_spans(out);
    uint8_t open[MAX_CALL_SPANS];
    _Static_assert(MAX_CALL_SPANS <= UINT8_MAX + 1, "a span's number fits a byte");
    uint32_t depth = 0;
    for (const struct log_entry *entry = capture->call + 1; entry-- > capture->first;) {
        if (!log_entry_is_call(entry) || entry->length == 0 ||
            !quota_takes(&quota, entry->length)) {
            continue;
        }
        uint64_t offset = entry->start - capture->call->start;
        while (depth > 0 && offset < spans[open[depth - 1]].start) {
            depth--;
        }
        spans[out->span_count] = (struct kept_span){
            .start = offset, .length = entry->length, .path = entry->path, .depth = depth};
        open[depth++] = (uint8_t)out->span_count++;
    }
}

static bool is_stall(const struct capture *capture, const struct log_entry *entry)
{
    return (entry->level == LOG_BLOCKED || entry->level == LOG_PREEMPTED) &&
           is_inside(capture, entry);
}

static void write_stalls(const struct capture *capture)
{
    struct quota quota = {0};
    for (const struct log_entry *entry = capture->first; entry < capture->call; entry++) {
        quota_offer(&quota, entry->length, is_stall(capture, entry));
    }
    quota_limit(&quota, MAX_CALL_STALLS);
    for (const struct log_entry *entry = capture->first; entry < capture->call; entry++) {
        if (is_stall(capture, entry) && quota_takes(&quota, entry->length)) {
            captured_spans(capture->out)[capture->out->span_count++] = (struct kept_span){
                .start = entry->start - capture->call->start,
                .length = entry->length,
                .path = NO_PATH,
                .depth = entry->level == LOG_BLOCKED ? MEASURE_BLOCKED : MEASURE_PREEMPTED};
        }
    }
}

/* The last place is for the call's own note. Returns the end. */
static char *write_notes(const struct capture *capture)
{
    struct captured_call *out = capture->out;
    char *next = (char *)captured_notes(out);
    bool has_own = false;
    for (const struct log_entry *entry = capture->call; entry-- > capture->first;) {
        bool is_own = entry->path == out->path;
        if (entry->level != LOG_NOTE || !is_inside(capture, entry) ||
            out->note_count + (!is_own && !has_own) >= MAX_CALL_NOTES ||
            paths_at(&capture->fold->paths, entry->path)->depth <
                paths_at(&capture->fold->paths, out->path)->depth) {
            continue;
        }
        const char *text = capture->log->notes.data + entry->length;
        size_t length = strlen(text);
        struct kept_text *note = (struct kept_text *)(void *)next;
        *note = (struct kept_text){
            .at = entry->start - capture->call->start,
            .size = (uint32_t)(sizeof *note + (length / sizeof note->at + 1) * sizeof note->at),
            .root = entry->path,
            .depth = paths_at(&capture->fold->paths, entry->path)->depth -
                     paths_at(&capture->fold->paths, out->path)->depth};
        memcpy(note->text, text, length + 1);
        next += note->size;
        out->note_count++;
        has_own |= is_own;
    }
    return next;
}

/* Room for each of `count` entries or sums to make a new sum. */
static bool reserve_sums(struct fold *fold, size_t count)
{
    count = smaller(count, COUNT(struct path, fold->paths.items));
    return buffer_reserve(&fold->calls.sums,
                          count * (sizeof(struct inner_sum) + SLOTS_FOR_A_SUM * sizeof(uint32_t)));
}

void call_capture(struct fold *fold, size_t index, struct captured_call head)
{
    enum {
        MOST_BYTES = sizeof head + MAX_INNER_ZONES * sizeof(struct inner_sum) +
                     (MAX_CALL_SPANS + MAX_CALL_STALLS) * sizeof(struct kept_span) +
                     MAX_CALL_NOTES * (2 * sizeof(struct kept_text) + MAX_NAME_BYTES),
    };
    struct call_log *log = &fold->calls;
    struct capture capture = {.fold = fold,
                              .log = log,
                              .call = ITEMS(struct log_entry, log->entries) + index,
                              .first_sum = COUNT(struct inner_sum, log->sums)};
    find_first(&capture);
    if (!reserve_sums(fold, (size_t)(capture.call - capture.first) + 1 + capture.first_sum) ||
        !buffer_reserve(&log->captured, MOST_BYTES)) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return;
    }
    capture.out = (struct captured_call *)(void *)(log->captured.data + log->captured.size);
    *capture.out = head;
    add_up(&capture);
    work_out_self(&capture);
    merge_by_zone(&capture);
    write_sums(&capture);
    if (!atomic_load_explicit(&fold->marks->timelines_off, memory_order_relaxed)) {
        write_spans(&capture);
        write_stalls(&capture);
    }
    capture.out->size = (uint32_t)(write_notes(&capture) - (char *)capture.out);
    log->captured.size += capture.out->size;
    log->sums.size = capture.first_sum * sizeof(struct inner_sum);
}

static const struct open_call *next_zone(const struct fold *fold, const struct open_call *call)
{
    while (call++ < fold_innermost(fold)) {
        if (call->site == NO_SITE && call->level == 1) {
            return call;
        }
    }
    return NULL;
}

struct compaction {
    struct fold *fold;
    const struct inner_sum *old_sum, *old_sums_end;
    struct log_entry *entry, *end, *unsummed, *out;
    size_t note_bytes;
};

/* The first entries stay, and then those that would show in a timeline of the call so far. */
static bool stays(const struct log_entry *entry, const struct open_call *call, size_t kept,
                  uint64_t shortest)
{
    if (entry->level == LOG_NOTE) {
        return kept < (entry->path == call->path ? 4 * MAX_CALL_SPANS : MAX_CALL_SPANS);
    }
    return (log_entry_is_call(entry) || entry->level == LOG_BLOCKED ||
            entry->level == LOG_PREEMPTED) &&
           (kept < MAX_CALL_SPANS || entry->length > shortest);
}

/* A call of no length can stand at the start of `next`, and yet be inside one that came before. */
static struct log_entry *end_of_segment(const struct compaction *work, const struct open_call *next)
{
    const struct log_entry opened = {.start = next->started, .path = next->path};
    struct log_entry *end = work->entry;
    for (struct log_entry *entry = end; entry < work->end && entry->start <= opened.start;
         entry++) {
        if (log_entry_is_call(entry) ? began_before(work->fold, entry, &opened)
                                     : entry == end && entry->start < opened.start) {
            end = entry + 1;
        }
    }
    return end;
}

/* Takes what began while `call` was the innermost open zone, which it was until `next` began. */
static void compact_segment(struct compaction *work, const struct open_call *call,
                            const struct open_call *next)
{
    struct call_log *log = &work->fold->calls;
    uint64_t until = next ? next->started : UINT64_MAX;
    const struct log_entry *const end = next ? end_of_segment(work, next) : work->end;
    size_t first_sum = COUNT(struct inner_sum, log->sums);
    for (; work->old_sum < work->old_sums_end && work->old_sum->start < until; work->old_sum++) {
        struct inner_sum old = *work->old_sum;
        if (old.start >= call->started) {
            inner_sum_add(call_log_sum(log, first_sum, old.path, call->started), &old);
        }
    }
    uint64_t shortest =
        (work->fold->now - work->fold->paused_ticks - call->started) / MAX_CALL_SPANS;
    struct log_entry *const first_out = work->out;
    struct log_entry *entry = work->entry;
    for (; entry < end; entry++) {
        if (entry->start < call->started) {
            continue;
        }
        if (entry >= work->unsummed) {
            struct inner_sum *sum = call_log_find_sum(log, first_sum, entry->path);
            inner_sum_add_entry(
                sum ? sum : call_log_sum(log, first_sum, entry->path, call->started), entry);
        }
        if (!stays(entry, call, (size_t)(work->out - first_out), shortest)) {
            continue;
        }
        *work->out = *entry;
        if (entry->level == LOG_NOTE) {
            size_t size = strlen(log->notes.data + entry->length) + 1;
            memmove(log->notes.data + work->note_bytes, log->notes.data + entry->length, size);
            work->out->length = work->note_bytes;
            work->note_bytes += size;
        }
        work->out++;
    }
    work->entry = entry;
}

void call_capture_compact(struct fold *fold)
{
    struct call_log *log = &fold->calls;
    size_t count = COUNT(struct log_entry, log->entries);
    size_t sum_count = COUNT(struct inner_sum, log->sums);
    size_t sum_bytes = log->sums.size;
    assert(log->counted == count);
    /* The old sums move out of the way of as many new ones as there can be. */
    size_t most_new = count - log->summed;
    const struct open_call *call = next_zone(fold, fold_stack(fold));
    if (call && !buffer_reserve(&log->sums, most_new * sizeof(struct inner_sum))) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        call = NULL;
    }
    struct log_entry *entries = ITEMS(struct log_entry, log->entries);
    struct compaction work = {fold,    NULL, NULL, entries, entries + count, entries + log->summed,
                              entries, 0};
    if (call && sum_count) {
        work.old_sum =
            memmove(ITEMS(struct inner_sum, log->sums) + most_new, log->sums.data, sum_bytes);
        work.old_sums_end = work.old_sum + sum_count;
    }
    log->sums.size = 0;
    while (call) {
        const struct open_call *next = next_zone(fold, call);
        compact_segment(&work, call, next);
        call = next;
    }
    log->counted = log->summed = (size_t)(work.out - entries);
    log->entries.size = log->summed * sizeof *entries;
    log->notes.size = work.note_bytes;
    /* So that compacting costs the same for each entry, however much stays. */
    log->limit_bytes = FIRST_LIMIT_BYTES + 2 * (log->entries.size + log->notes.size) +
                       log->sums.size + fold->stack.size;
}
