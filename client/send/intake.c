#include "client/send/intake.h"

#include "client/fold/allocations.h"
#include "client/fold/call_counts.h"
#include "client/fold/functions.h"
#include "client/os/memory.h"

void intake_init(struct intake *intake)
{
    *intake = (struct intake){.changes = MAPPED_BUFFER,
                              .slices = MAPPED_BUFFER,
                              .nodes = MAPPED_BUFFER,
                              .origins = MAPPED_BUFFER,
                              .open_calls = MAPPED_BUFFER,
                              .task_records = MAPPED_BUFFER,
                              .call_lengths = MAPPED_BUFFER,
                              .captured_calls = MAPPED_BUFFER,
                              .locks.records = MAPPED_BUFFER,
                              .blocks.records = MAPPED_BUFFER};
}

void intake_release(struct intake *intake)
{
    buffer_release(&intake->changes);
    buffer_release(&intake->slices);
    buffer_release(&intake->nodes);
    buffer_release(&intake->origins);
    buffer_release(&intake->open_calls);
    buffer_release(&intake->task_records);
    buffer_release(&intake->call_lengths);
    buffer_release(&intake->captured_calls);
    buffer_release(&intake->blocks.records);
    buffer_release(&intake->locks.records);
}

static bool move_bytes(struct buffer *to, struct buffer *from)
{
    if (from->size == 0) {
        return true;
    }
    if (to->size == 0) {
        struct buffer empty = *to;
        *to = *from;
        *from = empty;
    } else if (!buffer_append(to, from->data, from->size)) {
        return false;
    }
    array_clear(from);
    return true;
}

/* Both buffers keep their memory, which a busy program would fault in again on every pass. */
static bool take_task_records(struct intake *intake, struct fold *fold)
{
    struct buffer *records = &fold->tasks.records;
    if (intake->task_records.size == 0) {
        struct buffer empty = intake->task_records;
        intake->task_records = *records;
        *records = empty;
        return true;
    }
    bool taken =
        records->size == 0 || buffer_append(&intake->task_records, records->data, records->size);
    records->size = taken ? 0 : records->size;
    return taken;
}

static void take_open_calls(struct intake *intake, const struct fold *fold)
{
    for (size_t i = 1; i <= fold_depth(fold) && i <= MAX_OPEN_ZONES; i++) {
        struct open_call call = fold_stack(fold)[i];
        call.started += fold->paused_ticks;
        if (call.level == 1 && !(fold->owner.flags & CHANNEL_LATE)) {
            buffer_append(&intake->open_calls, &call, sizeof call);
        }
    }
}

static bool take_blocks(struct block_intake *blocks, struct fold *fold)
{
    if (blocks->next == COUNT(struct block, blocks->records)) {
        array_clear(&blocks->records);
        blocks->next = 0;
    } else if (blocks->next >= COUNT(struct block, blocks->records) / 2) {
        buffer_drop_front(&blocks->records, blocks->next * sizeof(struct block));
        blocks->next = 0;
    }
    allocations_flush(fold);
    if (!move_bytes(&blocks->records, &fold->blocks.records)) {
        return false;
    }
    fold->blocks.counted_records = 0;
    return true;
}

bool intake_take(struct intake *intake, struct fold *fold, bool with_open_calls)
{
    if (intake->next_slice >= intake->slices.size / 2) {
        buffer_drop_front(&intake->slices, intake->next_slice);
        intake->next_slice = 0;
    }
    buffer_drop_front(&intake->locks.records, intake->locks.next * sizeof(struct lock_record));
    intake->locks.next = 0;
    intake->open_calls.size = 0;
    if (with_open_calls) {
        take_open_calls(intake, fold);
    }
    return move_bytes(&intake->changes, &fold->paths.changes) &&
           move_bytes(&intake->slices, &fold->slices) && take_task_records(intake, fold) &&
           move_bytes(&intake->locks.records, &fold->locks.records) &&
           call_counts_hand_over(fold, &intake->call_lengths, &intake->captured_calls) &&
           take_blocks(&intake->blocks, fold);
}

struct name *intake_name(uint64_t key)
{
    return key_is_function(key) ? functions_source()->name(key_function(key)) : name_at(key);
}

void intake_find_markers(struct intake *intake)
{
    for (size_t i = 0; i < COUNT(struct path_change, intake->changes); i++) {
        struct path_change *change = ITEMS(struct path_change, intake->changes) + i;
        if (change->kind == PATH_ADDED && change->calling_function && change->name &&
            !key_is_function((uintptr_t)change->name) &&
            change->name->definition.kind == ZONE_FUNCTION &&
            functions_source()->give_way(change->calling_function, change->name)) {
            change->name = NULL;
        }
    }
}

bool intake_add_node(struct intake *intake, struct catalog *catalog,
                     const struct path_change *change)
{
    struct path_origin origin = {(uintptr_t)change->name, change->path};
    bool may_move = functions_switching();
    if (!buffer_reserve(&intake->nodes, sizeof(uint32_t)) ||
        (may_move && !buffer_reserve(&intake->origins, sizeof origin))) {
        return false;
    }
    struct name *name = intake_name(origin.key);
    uint32_t parent = intake_node(intake, change->path);
    const struct catalog_node *caller = parent ? catalog_node(catalog, parent) : NULL;
    uint32_t node;
    if (!name) {
        node = parent | PATH_IS_LEFT_OUT;
    } else if (caller && caller->parent && caller->zone == name->definition.id &&
               (intake_flags(intake, change->path) & PATH_IS_LEFT_OUT)) {
        node = parent | PATH_RECURSES;
    } else {
        node = catalog_add_node(catalog, parent, name);
    }
    return node != 0 && buffer_append(&intake->nodes, &node, sizeof node) &&
           (!may_move || buffer_append(&intake->origins, &origin, sizeof origin));
}

void intake_adjust_values(struct node_values *values, uint32_t path_flags)
{
    uint64_t calls = path_flags & PATH_RECURSES ? values->of[MEASURE_CALLS] : 0;
    values->of[MEASURE_CALLS] = values->recursive_calls = calls;
    values->of[MEASURE_LONGEST] = 0;
    values->deepest = calls ? larger(values->deepest, 1) + 1 : 0;
}

void intake_pop(struct intake *intake, struct marks *marks)
{
    assert(intake_peek(intake));
    size_t size = slice_size(intake_peek(intake));
    intake->next_slice += size;
    atomic_fetch_sub_explicit(&marks->unsent_bytes, (int64_t)size, memory_order_relaxed);
}
