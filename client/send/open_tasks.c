#include "client/send/open_tasks.h"

#include "client/base/order.h"
#include "client/os/memory.h"

#include <string.h>

enum {
    FIRST_SLOT_BITS = 8,
    MOST_LISTED_PARTS = 4 * MAX_CALL_SPANS,
    MOST_SUMMED_PARTS = 2 * MAX_INNER_ZONES,
};

void open_tasks_init(struct open_tasks *tasks)
{
    *tasks = (struct open_tasks){.slots = MAPPED_BUFFER, .parts = MAPPED_BUFFER};
}

void open_tasks_release(struct open_tasks *tasks)
{
    buffer_release(&tasks->slots);
    buffer_release(&tasks->parts);
}

void open_tasks_free_list(struct open_tasks *tasks, uint32_t *list)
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
        open_tasks_free_list(tasks, &task->lists[i]);
    }
    /* Those that were pushed past the hole move back, so that no search stops short of them. */
    struct open_task *slots = ITEMS(struct open_task, tasks->slots);
    size_t mask = COUNT(struct open_task, tasks->slots) - 1;
    size_t hole = (size_t)(task - slots);
    for (size_t at = (hole + 1) & mask; slots[at].token; at = (at + 1) & mask) {
        if (((at - open_tasks_home(tasks, slots[at].token)) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].token = 0;
    tasks->count--;
}

/* Tasks that are never ended must not keep out all later ones. */
__attribute__((cold)) static void give_up_older(struct open_tasks *tasks)
{
    struct open_task *slots = ITEMS(struct open_task, tasks->slots);
    struct open_task *end = slots + COUNT(struct open_task, tasks->slots);
    uint64_t mean = 1;
    for (const struct open_task *task = slots; task < end; task++) {
        mean += task->token ? task->start / OPEN_TASK_LIMIT + 1 : 0;
    }
    for (struct open_task *task = slots; task < end; task++) {
        while (task->token && task->start < mean && tasks->count > OPEN_TASK_LIMIT / 2) {
            open_tasks_remove(tasks, task);
        }
    }
    tasks->given_up += OPEN_TASK_LIMIT - tasks->count;
    problem_add(PROBLEM_TASK_LIMIT, OPEN_TASK_LIMIT - tasks->count);
}

bool open_tasks_make_room(struct open_tasks *tasks)
{
    if (tasks->count == OPEN_TASK_LIMIT) {
        give_up_older(tasks);
        return true;
    }
    struct buffer old = tasks->slots;
    struct buffer grown = MAPPED_BUFFER;
    /* Fresh memory is all zero. */
    if (!array_extend(&grown, larger(2 * old.size, sizeof(struct open_task) << FIRST_SLOT_BITS))) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return false;
    }
    os_use_large_pages(grown.data, grown.size);
    tasks->slots = grown;
    tasks->shift = old.size ? tasks->shift - 1 : 64 - FIRST_SLOT_BITS;
    for (size_t i = 0; i < COUNT(struct open_task, old); i++) {
        const struct open_task *task = ITEMS(struct open_task, old) + i;
        if (task->token) {
            *open_tasks_slot(tasks, task->token) = *task;
        }
    }
    buffer_release(&old);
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
void open_tasks_add_part(struct open_tasks *tasks, struct open_task *task, struct task_part part)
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
        open_tasks_free_list(tasks, &task->lists[OWN_NOTE]);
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
