#include "client/send/open_tasks.h"

#include "client/base/order.h"
#include "client/os/memory.h"

#include <string.h>

enum {
    FIRST_BUCKETS = 1024,
    BUCKETS_OF_A_TASK = 4,
    MOST_LISTED_PARTS = 4 * MAX_CALL_SPANS,
    MOST_SUMMED_PARTS = 2 * MAX_INNER_ZONES,
};

void open_tasks_init(struct open_tasks *tasks)
{
    *tasks = (struct open_tasks){
        .items = MAPPED_BUFFER, .buckets = MAPPED_BUFFER, .parts = MAPPED_BUFFER};
}

void open_tasks_release(struct open_tasks *tasks)
{
    buffer_release(&tasks->items);
    buffer_release(&tasks->buckets);
    buffer_release(&tasks->parts);
}

static void free_list(struct open_tasks *tasks, uint32_t *list)
{
    while (*list) {
        struct task_part *part = open_tasks_part(tasks, *list);
        uint32_t next = part->next;
        part->next = tasks->free_parts;
        tasks->free_parts = *list;
        *list = next;
    }
}

void open_tasks_remove(struct open_tasks *tasks, struct open_task *task)
{
    bool has_parts = task->lists[LISTED_PARTS] || task->lists[OWN_NOTE];
    for (size_t i = 0; has_parts && i < TASK_LISTS; i++) {
        free_list(tasks, &task->lists[i]);
    }
    uint32_t *link = open_tasks_bucket(tasks, task->token);
    while (open_tasks_at(tasks, *link) != task) {
        link = &open_tasks_at(tasks, *link)->next;
    }
    uint32_t number = *link;
    *link = task->next;
    task->token = 0;
    task->next = tasks->free_tasks;
    tasks->free_tasks = number;
    tasks->count--;
}

/* Tasks that are never ended must not keep out all later ones. */
COLD static void give_up_older(struct open_tasks *tasks)
{
    struct open_task *all = ITEMS(struct open_task, tasks->items);
    uint64_t mean = 1;
    for (size_t i = 0; i < OPEN_TASK_LIMIT; i++) {
        mean += all[i].start / OPEN_TASK_LIMIT + 1;
    }
    for (size_t i = 0; i < OPEN_TASK_LIMIT && tasks->count > OPEN_TASK_LIMIT / 2; i++) {
        if (all[i].start < mean) {
            open_tasks_remove(tasks, &all[i]);
        }
    }
    tasks->given_up += OPEN_TASK_LIMIT - tasks->count;
    problem_add(PROBLEM_TASK_LIMIT, OPEN_TASK_LIMIT - tasks->count);
}

/* All tasks are in use. */
static bool add_buckets(struct open_tasks *tasks)
{
    if (!array_extend(&tasks->buckets,
                      larger(tasks->buckets.size, FIRST_BUCKETS * sizeof(uint32_t)))) {
        return false;
    }
    memset(tasks->buckets.data, 0, tasks->buckets.size);
    for (uint32_t number = 1; number <= tasks->count; number++) {
        uint32_t *bucket = open_tasks_bucket(tasks, open_tasks_at(tasks, number)->token);
        open_tasks_at(tasks, number)->next = *bucket;
        *bucket = number;
    }
    return true;
}

COLD bool open_tasks_make_room(struct open_tasks *tasks)
{
    if (tasks->count == OPEN_TASK_LIMIT) {
        give_up_older(tasks);
        return true;
    }
    /* Fresh memory is all zero. */
    if ((BUCKETS_OF_A_TASK * tasks->count >= COUNT(uint32_t, tasks->buckets) &&
         !add_buckets(tasks)) ||
        !array_extend(&tasks->items, sizeof(struct open_task))) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return false;
    }
    tasks->free_tasks = (uint32_t)COUNT(struct open_task, tasks->items);
    return true;
}

static bool push(struct open_tasks *tasks, struct open_task *task, enum task_list list,
                 const struct task_part *part)
{
    uint32_t number = tasks->free_parts;
    if (number) {
        tasks->free_parts = open_tasks_part(tasks, number)->next;
    } else if (tasks->parts.size < TASK_PART_LIMIT * sizeof *part &&
               array_extend(&tasks->parts, sizeof *part)) {
        number = (uint32_t)COUNT(struct task_part, tasks->parts);
    } else {
        task->flags |= CALL_ZONES_CUT | CALL_SPANS_CUT;
        return false;
    }
    *open_tasks_part(tasks, number) = *part;
    open_tasks_part(tasks, number)->next = task->lists[list];
    task->lists[list] = number;
    return true;
}

/* The sum moves to the front, as the next part is likely to be one more of it. */
static void add_to_sum(struct open_tasks *tasks, struct open_task *task, struct task_part part)
{
    uint32_t *first = &task->lists[SUMMED_PARTS];
    size_t passed = 0;
    for (uint32_t *link = first; *link; link = &open_tasks_part(tasks, *link)->next, passed++) {
        uint32_t number = *link;
        struct task_part *sum = open_tasks_part(tasks, number);
        if (sum->node == part.node && sum->kind == part.kind && sum->depth == part.depth) {
            sum->length += part.length;
            sum->count++;
            *link = sum->next;
            sum->next = *first;
            *first = number;
            return;
        }
    }
    if (passed < MOST_SUMMED_PARTS) {
        push(tasks, task, SUMMED_PARTS, &part);
    } else {
        task->flags |= CALL_ZONES_CUT;
    }
}

/* The first are listed, and then those that would show in a timeline of the task so far. */
void open_tasks_add_any_part(struct open_tasks *tasks, struct open_task *task,
                             struct task_part part)
{
    if (task->listed < MAX_CALL_SPANS ||
        (task->listed < MOST_LISTED_PARTS && part.kind != RECORD_FAULTS &&
         part.length > (part.start - task->start) / MAX_CALL_SPANS)) {
        task->listed += push(tasks, task, LISTED_PARTS, &part);
    } else {
        task->flags |= CALL_SPANS_CUT;
        add_to_sum(tasks, task, part);
    }
}

void open_tasks_add_note(struct open_tasks *tasks, struct open_task *task,
                         const struct task_record *record, uint32_t node)
{
    enum task_list list = record_kind(record) == RECORD_TASK_NOTE ? OWN_NOTE : LISTED_PARTS;
    if (list == OWN_NOTE) {
        free_list(tasks, &task->lists[OWN_NOTE]);
    } else if (task->notes + 1 < MAX_CALL_NOTES) {
        task->notes++;
    } else {
        return;
    }
    struct task_part part = {.kind = PART_TEXT};
    for (size_t i = record->value; i > 0; i--) {
        memcpy(part.text, record + i, sizeof part.text);
        if (!push(tasks, task, list, &part)) {
            return;
        }
    }
    push(tasks, task, list,
         &(struct task_part){.kind = RECORD_ZONE_NOTE,
                             .depth = (uint16_t)record->depth,
                             .start = record->at,
                             .count = record->value,
                             .node = node});
}
