/* The tasks that have begun and not ended, each with the parts that it has had so far. In ticks. */
#ifndef CLIENT_SEND_OPEN_TASKS_H
#define CLIENT_SEND_OPEN_TASKS_H

#include "client/base/hash.h"
#include "client/fold/task_log.h"

enum { OPEN_TASK_LIMIT = 1 << 17, TASK_PART_LIMIT = 1 << 20 };

/* A part with this kind is a time in which the task was in no scope. */
#define PART_WAIT RECORD_VOID
/* And one with this has more of the text of the note before it in the list. */
#define PART_TEXT RECORD_CUT

/* Parts are numbered from 1. */
struct task_part {
    uint32_t next;
    uint16_t kind; /* enum task_record_kind */
    uint16_t depth;
    union {
        struct {
            uint64_t start, length;
            uint64_t count; /* of a sum */
            uint32_t node;
        };
        char text[sizeof(struct task_record)];
    };
};

enum task_list {
    LISTED_PARTS, /* those for its timeline, the latest first */
    SUMMED_PARTS, /* the others, with one part for each node and kind */
    OWN_NOTE,
    TASK_LISTS
};

/* These are numbered from 1 too. */
struct open_task {
    uint64_t token; /* 0 for one that is free */
    uint32_t next;  /* in its bucket, or among the free */
    uint32_t tally; /* its index among those of send/tasks.h */
    uint64_t start;
    uint64_t changed; /* when a scope was last entered or left */
    uint64_t waited;
    uint64_t ran; /* in all its scopes, which can be side by side */
    uint32_t lists[TASK_LISTS];
    uint16_t scopes;
    uint16_t listed;
    uint8_t notes;
    uint8_t flags; /* enum slow_call_flag */
};

struct open_tasks {
    struct buffer items, buckets;
    uint32_t free_tasks;
    size_t count;
    uint64_t given_up; /* at the limit, and not ended since */
    struct buffer parts;
    uint32_t free_parts;
};

void open_tasks_init(struct open_tasks *tasks);
void open_tasks_release(struct open_tasks *tasks);

/* For open_tasks_add. */
bool open_tasks_make_room(struct open_tasks *tasks);

void open_tasks_remove(struct open_tasks *tasks, struct open_task *task);

/* For open_tasks_add_part. */
void open_tasks_add_any_part(struct open_tasks *tasks, struct open_task *task,
                             struct task_part part);
/* `record` is a note, with its text after it. */
void open_tasks_add_note(struct open_tasks *tasks, struct open_task *task,
                         const struct task_record *record, uint32_t node);

static inline struct task_part *open_tasks_part(const struct open_tasks *tasks, uint32_t number)
{
    return number ? ITEMS(struct task_part, tasks->parts) + number - 1 : NULL;
}

/* The span has a node for its path. The part is written in place, as a copy would stall. */
ALWAYS_INLINE void open_tasks_add_part(struct open_tasks *tasks, struct open_task *task,
                                       uint16_t kind, struct kept_span span)
{
    uint32_t number = tasks->free_parts;
    struct task_part spare;
    bool is_usual = LIKELY(number && task->listed < MAX_CALL_SPANS);
    struct task_part *part = is_usual ? open_tasks_part(tasks, number) : &spare;
    if (is_usual) {
        tasks->free_parts = part->next;
        part->next = task->lists[LISTED_PARTS];
        task->lists[LISTED_PARTS] = number;
        task->listed++;
    }
    part->kind = kind;
    part->depth = (uint16_t)span.depth;
    part->start = span.start;
    part->length = span.length;
    part->count = 1;
    part->node = span.path;
    if (!is_usual) {
        spare.next = 0;
        open_tasks_add_any_part(tasks, task, spare);
    }
}

static inline struct open_task *open_tasks_at(const struct open_tasks *tasks, uint32_t number)
{
    return ITEMS(struct open_task, tasks->items) + number - 1;
}

/* There must be buckets. Tasks that begin in a row get buckets in a row, which the cache likes. */
static inline uint32_t *open_tasks_bucket(const struct open_tasks *tasks, uint64_t token)
{
    enum { ROW_BITS = 8 };
    uint64_t index = token / sizeof(struct event);
    size_t at = index + hash_word(index >> ROW_BITS);
    return ITEMS(uint32_t, tasks->buckets) + (at & (COUNT(uint32_t, tasks->buckets) - 1));
}

/* Fetches one token's task, and a later one's bucket, into the cache. Any numbers will do. */
ALWAYS_INLINE void open_tasks_expect(const struct open_tasks *tasks, uint64_t token, uint64_t later)
{
    if (tasks->count == 0) {
        return;
    }
    __builtin_prefetch(open_tasks_bucket(tasks, later), 1);
    uint32_t number = *open_tasks_bucket(tasks, token);
    if (number) {
        __builtin_prefetch(open_tasks_at(tasks, number), 1);
    }
}

static inline struct open_task *open_tasks_find(const struct open_tasks *tasks, uint64_t token)
{
    uint32_t number = tasks->count > 0 ? *open_tasks_bucket(tasks, token) : 0;
    while (number && open_tasks_at(tasks, number)->token != token) {
        number = open_tasks_at(tasks, number)->next;
    }
    return number ? open_tasks_at(tasks, number) : NULL;
}

/* At the limit, the older tasks are given up. Other tasks may move. */
static inline void open_tasks_add(struct open_tasks *tasks, uint64_t token, uint64_t start,
                                  uint32_t tally)
{
    if (tasks->free_tasks || open_tasks_make_room(tasks)) {
        uint32_t number = tasks->free_tasks;
        struct open_task *task = open_tasks_at(tasks, number);
        uint32_t *bucket = open_tasks_bucket(tasks, token);
        tasks->free_tasks = task->next;
        *task = (struct open_task){
            .token = token, .next = *bucket, .start = start, .changed = start, .tally = tally};
        *bucket = number;
        tasks->count++;
    }
}

#endif
