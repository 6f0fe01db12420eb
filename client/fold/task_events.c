#include "client/fold/task_events.h"

#include "client/fold/ring.h"
#include "client/fold/stack.h"

#include <string.h>

static struct task_record *add_records(struct fold *fold, size_t count)
{
    struct buffer *records = &fold->tasks.records;
    bool fits = records->size < TASK_RECORD_BYTES_LIMIT;
    struct task_record *first = fits ? array_extend(records, count * sizeof *first) : NULL;
    if (!first) {
        problem_add(fits ? PROBLEM_OUT_OF_MEMORY : PROBLEM_TASK_LIMIT, 1);
    }
    return first;
}

static void add(struct fold *fold, uint64_t about, uint64_t value)
{
    struct task_record *record = add_records(fold, 1);
    if (record) {
        *record = (struct task_record){fold->now, about, value, fold->owner.root, 0};
    }
}

void fold_quick_tasks(struct fold *fold, struct event *event, size_t count, uint64_t latest)
{
    struct buffer *records = &fold->tasks.records;
    if (fold->tasks.scope_count > 0 || records->size >= TASK_RECORD_BYTES_LIMIT) {
        return;
    }
    struct task_record *record = (void *)(records->data + records->size);
    const struct event *const end =
        event + smaller(count, (records->capacity - records->size) / sizeof *record);
    uint64_t token = ring_token(fold->tail);
    /* The stack's time stays where it is: the next edge gives it to the same zone. */
    for (; event < end; event_clear(event++), record++, token += sizeof *event) {
        uint64_t body = event_read_body(event);
        uint64_t ticks = event_read_stamp(event);
        bool begins = event_short_kind(body) == EVENT_TASK_BEGIN;
        if ((!begins && event_short_kind(body) != EVENT_TASK_END) || ticks > latest) {
            break;
        }
        record->at = ticks;
        record->about = begins ? token + RECORD_BEGIN : token_in(body) + RECORD_END;
        record->value = token_in(body);
    }
    fold->tail = token / sizeof *event;
    records->size = (size_t)((char *)record - records->data);
}

static const struct task_scope *innermost_scope(const struct fold *fold)
{
    return fold->tasks.scope_count ? &fold->tasks.scopes[fold->tasks.scope_count - 1] : NULL;
}

static uint32_t depth_below(const struct fold *fold, const struct task_scope *scope, uint32_t path)
{
    uint32_t depth = paths_at(&fold->paths, path)->depth;
    return depth - (uint32_t)smaller(depth, scope->path_depth);
}

static void add_entry(struct fold *fold, const struct task_scope *scope,
                      const struct log_entry *entry)
{
    uint32_t level = entry->level;
    if (entry->start < scope->started || level == LOG_NOTE || level == LOG_PAUSE) {
        return;
    }
    const struct buffer *records = &fold->tasks.records;
    if (records->size >= TASK_ZONE_BYTES_LIMIT) {
        const struct task_record *last = (const void *)(records->data + records->size);
        if (last[-1].about != scope->token + RECORD_CUT) {
            add(fold, scope->token + RECORD_CUT, 0);
        }
        return;
    }
    enum task_record_kind kind = level == LOG_BLOCKED        ? RECORD_BLOCKED
                                 : level == LOG_PREEMPTED    ? RECORD_PREEMPTED
                                 : level == LOG_LOCK_WAIT    ? RECORD_LOCK_WAIT
                                 : level == LOG_FAULTS       ? RECORD_FAULTS
                                 : log_entry_has_hier(entry) ? RECORD_ZONE
                                                             : RECORD_RECURSION;
    struct task_record *record = add_records(fold, 1);
    if (record) {
        *record = (struct task_record){
            entry->start + fold->paused_ticks + (kind == RECORD_FAULTS ? 0 : entry->length),
            scope->token + kind, entry->length, entry->path, depth_below(fold, scope, entry->path)};
    }
}

void task_events_take_calls(struct fold *fold)
{
    const struct task_scope *scope = innermost_scope(fold);
    for (size_t i = fold->calls.counted; i < COUNT(struct log_entry, fold->calls.entries); i++) {
        add_entry(fold, scope, ITEMS(struct log_entry, fold->calls.entries) + i);
    }
}

static void add_note(struct fold *fold, uint64_t about, const char *text, uint32_t depth)
{
    size_t length = strlen(text);
    size_t count = length / sizeof(struct task_record) + 1;
    struct task_record *record = add_records(fold, 1 + count);
    if (record) {
        *record = (struct task_record){fold->now, about, count, fold->owner.root, depth};
        record[count] = (struct task_record){0};
        memcpy(record + 1, text, length + 1);
    }
}

void task_events_take_note(struct fold *fold)
{
    const struct task_scope *scope = innermost_scope(fold);
    if (scope && fold_depth(fold) > scope->depth &&
        fold->tasks.records.size < TASK_ZONE_BYTES_LIMIT) {
        add_note(fold, scope->token + RECORD_ZONE_NOTE, fold->data,
                 depth_below(fold, scope, fold_innermost(fold)->path));
    }
}

void task_events_switch_scopes(struct fold *fold, enum task_record_kind kind)
{
    for (uint32_t i = 0; i < fold->tasks.scope_count; i++) {
        add(fold, fold->tasks.scopes[i].token + kind, 0);
    }
}

static void enter(struct fold *fold, uint64_t token)
{
    struct task_log *log = &fold->tasks;
    if (log->scope_count == TASK_SCOPE_LIMIT) {
        /* The outermost is the likeliest never to be left. */
        problem_add(PROBLEM_TASK_LIMIT, 1);
        add(fold, log->scopes[0].token + RECORD_LEAVE, 0);
        memmove(log->scopes, log->scopes + 1, --log->scope_count * sizeof *log->scopes);
    }
    log->scopes[log->scope_count++] =
        (struct task_scope){token, fold->now - fold->paused_ticks, (uint32_t)fold_depth(fold),
                            paths_at(&fold->paths, fold_innermost(fold)->path)->depth};
    fold->calls.has_zones = true;
    add(fold, token + RECORD_ENTER, 0);
}

/* The event has room only for the token's lower bits. Scopes that were left open end with it. */
static void leave(struct fold *fold, uint64_t body)
{
    struct task_log *log = &fold->tasks;
    uint32_t count = log->scope_count;
    while (count > 0 && event_task_leave(log->scopes[count - 1].token) != body) {
        count--;
    }
    if (count == 0 || count < log->scope_count) {
        problem_add(PROBLEM_UNMATCHED_TASK, 1);
    }
    while (count > 0 && log->scope_count >= count) {
        add(fold, log->scopes[--log->scope_count].token + RECORD_LEAVE, 0);
    }
}

/* A task that ends inside its own scope has the zones that are open there, as far as they got. */
static void end(struct fold *fold, uint64_t token)
{
    const struct task_scope *scope = innermost_scope(fold);
    for (size_t depth = fold_depth(fold); scope && scope->token == token && depth > scope->depth;
         depth--) {
        struct log_entry entry = stack_log_entry(fold, fold_stack(fold) + depth, fold->now);
        add_entry(fold, scope, &entry);
    }
    add(fold, token + RECORD_END, 0);
}

/* The call has been counted with its first piece. */
static void continue_zone(struct fold *fold, uint64_t key)
{
    size_t depth = fold_depth(fold);
    stack_begin(fold, key, ring_token(fold->tail));
    if (fold_depth(fold) > depth) {
        struct tally *tally = &paths_at(&fold->paths, fold_innermost(fold)->path)->tally;
        tally->calls--;
        tally->recursive_calls -= fold_innermost(fold)->level > 1;
    }
}

/* The call is about to end, and its length there is not that of a whole call. */
static void mark_piece(struct fold *fold, struct zone_piece piece)
{
    struct open_call *call = fold_innermost(fold);
    while (call > fold_stack(fold) && call->closing != event_leave(piece.token)) {
        call--;
    }
    if (call == fold_stack(fold) || call->level != 1) {
        return;
    }
    call->level = LEVEL_OF_A_PIECE;
    if (piece.whole_length > 0) {
        struct path *path = paths_activate(&fold->paths, call->path);
        path->tally.longest = larger(path->tally.longest, piece.whole_length);
        add(fold, path->key + RECORD_PIECES, piece.whole_length);
    }
}

void task_events_apply(struct fold *fold, uint64_t body)
{
    struct zone_piece data;
    memcpy(&data, fold->data, sizeof data);
    switch (event_kind_of(body)) {
    case EVENT_TASK_BEGIN:
        add(fold, ring_token(fold->tail) + RECORD_BEGIN, token_in(body));
        break;
    case EVENT_TASK_END:
        end(fold, token_in(body));
        break;
    case EVENT_TASK_ENTER:
        enter(fold, token_in(body));
        break;
    case EVENT_TASK_LEAVE:
        leave(fold, body);
        break;
    case EVENT_TASK_TEXT:
        add_note(fold, token_in(data.token) + RECORD_TASK_NOTE, fold->data + sizeof data.token, 0);
        break;
    case EVENT_CONTINUE:
        continue_zone(fold, token_in(body));
        break;
    default:
        assert(event_kind_of(body) == EVENT_PIECE);
        mark_piece(fold, data);
    }
}
