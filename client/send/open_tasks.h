/* The tasks that have begun and not ended, each with the parts that it has had so far. In ticks. */
#ifndef CLIENT_SEND_OPEN_TASKS_H
#define CLIENT_SEND_OPEN_TASKS_H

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

struct open_task {
    uint64_t token; /* 0 for an empty slot */
    uint64_t start;
    uint64_t changed; /* when a scope was last entered or left */
    uint64_t waited;
    uint64_t ran; /* in all its scopes, which can be side by side */
    uint32_t lists[TASK_LISTS];
    uint32_t tally; /* its index among those of send/tasks.h */
    uint16_t scopes;
    uint16_t listed;
    uint8_t notes;
    uint8_t flags; /* enum slow_call_flag */
};

struct open_tasks {
    struct buffer slots; /* a hash table, at most half full */
    size_t count;
    unsigned shift;
    uint64_t given_up; /* at the limit, and not ended since */
    struct buffer parts;
    uint32_t free_parts;
};

void open_tasks_init(struct open_tasks *tasks);
void open_tasks_release(struct open_tasks *tasks);

/* For open_tasks_add. */
bool open_tasks_make_room(struct open_tasks *tasks);
void open_tasks_free_list(struct open_tasks *tasks, uint32_t *list);

/* Other tasks may move. */
void open_tasks_remove(struct open_tasks *tasks, struct open_task *task);

void open_tasks_add_part(struct open_tasks *tasks, struct open_task *task, struct task_part part);
/* `record` is a note, with its text after it. */
void open_tasks_add_note(struct open_tasks *tasks, struct open_task *task,
                         const struct task_record *record, uint32_t node);

static inline struct task_part *open_tasks_part(const struct open_tasks *tasks, uint32_t number)
{
    return number ? ITEMS(struct task_part, tasks->parts) + number - 1 : NULL;
}

static inline size_t open_tasks_home(const struct open_tasks *tasks, uint64_t token)
{
    return token / sizeof(struct event) * UINT64_C(0x9e3779b97f4a7c15) >> tasks->shift;
}

/* The slot that has the token, or the empty one where it would go. There must be slots. */
static inline struct open_task *open_tasks_slot(const struct open_tasks *tasks, uint64_t token)
{
    struct open_task *slots = ITEMS(struct open_task, tasks->slots);
    size_t at = open_tasks_home(tasks, token);
    while (slots[at].token && slots[at].token != token) {
        at = (at + 1) & (COUNT(struct open_task, tasks->slots) - 1);
    }
    return slots + at;
}

/* Any number will do for the token. A removal reads the next slot too. */
ALWAYS_INLINE void open_tasks_expect(const struct open_tasks *tasks, uint64_t token)
{
    if (tasks->count > 0) {
        const struct open_task *home =
            ITEMS(struct open_task, tasks->slots) + open_tasks_home(tasks, token);
        __builtin_prefetch(home, 1);
        __builtin_prefetch(home + 1, 1);
    }
}

static inline struct open_task *open_tasks_find(const struct open_tasks *tasks, uint64_t token)
{
    struct open_task *task = tasks->count ? open_tasks_slot(tasks, token) : NULL;
    return task && task->token ? task : NULL;
}

/* At the limit, the older tasks are given up. Other tasks may move. */
static inline void open_tasks_add(struct open_tasks *tasks, uint64_t token, uint64_t start,
                                  uint32_t tally)
{
    if (2 * tasks->count < COUNT(struct open_task, tasks->slots) || open_tasks_make_room(tasks)) {
        *open_tasks_slot(tasks, token) =
            (struct open_task){.token = token, .start = start, .changed = start, .tally = tally};
        tasks->count++;
    }
}

#endif
