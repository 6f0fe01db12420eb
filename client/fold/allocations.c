#include "client/fold/allocations.h"

#include "client/base/problems.h"
#include "client/os/memory.h"

_Static_assert((int)MAX_NODES <= BLOCK_OWNER_MASK, "a block has room for any path or node");

static void log_record(struct block_log *log, struct block record)
{
    if (log->records.size + sizeof record > log->records.capacity &&
        !buffer_reserve(&log->records, sizeof record)) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        return;
    }
    ITEMS(struct block, log->records)[COUNT(struct block, log->records)] = record;
    log->records.size += sizeof record;
}

/* Past the limit, what is new in the log is dropped. */
static void count_records(struct fold *fold)
{
    struct block_log *log = &fold->blocks;
    _Atomic int64_t *unsettled = &fold->marks->turns.unsettled_records;
    size_t added = COUNT(struct block, log->records) - log->counted_records;
    if (atomic_load_explicit(unsettled, memory_order_relaxed) > MOST_UNSETTLED_RECORDS) {
        problem_add(PROBLEM_BLOCK_LIMIT, added);
        log->records.size = log->counted_records * sizeof(struct block);
    } else {
        atomic_fetch_add_explicit(unsettled, (int64_t)added, memory_order_relaxed);
        log->counted_records += added;
    }
}

static inline struct block *young_place(struct young_blocks *young, uint64_t address)
{
    return &young->places[hash_word(address) >> (32 - YOUNG_BLOCK_BITS)];
}

static inline void add_young(struct block_log *log, struct young_blocks *young, struct block block)
{
    struct block *place = young_place(young, block.address);
    if (UNLIKELY(place->address != 0)) {
        log_record(log, *place);
    } else if (UNLIKELY(place->size_and_owner == 0)) {
        assert(young->used_count < YOUNG_BLOCKS);
        young->used[young->used_count++] = (uint16_t)(place - young->places);
    }
    *place = block;
}

static void take_other_action(struct block_log *log, uint64_t address, enum block_action action)
{
    struct block *place = young_place(log->young, address);
    if (action == BLOCK_MOVING && place->address == address) {
        log->moving = *place;
        place->address = 0;
    } else if (action == BLOCK_STAYED && log->moving.address == address) {
        add_young(log, log->young, log->moving);
    } else if (action != BLOCK_NOTHING) {
        log->moving.address = action == BLOCK_MOVING ? 0 : log->moving.address;
        log_record(log, block_of(address, action, NO_PATH));
    }
}

void allocations_fold(struct fold *fold, struct event *event, size_t count)
{
    struct block_log *log = &fold->blocks;
    struct young_blocks *young = log->young = log->young ? log->young : os_map(sizeof *young);
    const uint32_t path = fold_innermost(fold)->path;
    if (!young || path == NO_PATH) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
        event_clear(event);
        fold->tail++;
        return;
    }
    const struct event *const first = event, *const end = event + count;
    uint64_t calls = 0;
    uint64_t bytes = 0;
    for (uint64_t body;
         event < end && event_short_kind(body = event_read_body(event)) == EVENT_BLOCK;
         event_clear(event++)) {
        uint64_t address = event_read_stamp(event);
        uint64_t action = body >> KIND_BITS;
        if (action >= BLOCK_ALLOCATED) {
            calls++;
            bytes += action - BLOCK_ALLOCATED;
            add_young(log, young, block_of(address, action - BLOCK_ALLOCATED, path));
        } else if (LIKELY(action == BLOCK_FREED &&
                          young_place(young, address)->address == address)) {
            young_place(young, address)->address = 0;
        } else {
            take_other_action(log, address, (enum block_action)action);
        }
    }
    fold->tail += (uint64_t)(event - first);
    if (calls > 0) {
        tallies_add_further(&fold->paths, path, MEASURE_ALLOCS, calls);
        tallies_add_further(&fold->paths, path, MEASURE_ALLOC_BYTES, bytes);
    }
    if (COUNT(struct block, log->records) - log->counted_records >= YOUNG_BLOCKS) {
        count_records(fold);
    }
}

static void log_young(struct block_log *log)
{
    struct young_blocks *young = log->young;
    for (; young && young->used_count > 0; young->used_count--) {
        struct block *place = &young->places[young->used[young->used_count - 1]];
        if (place->address != 0) {
            log_record(log, *place);
        }
        *place = (struct block){0};
    }
}

/* From here on, another channel may have freed any of the young blocks and used its address. */
void allocations_begin_turn(struct fold *fold, uint64_t turn, uint64_t mark_count)
{
    log_young(&fold->blocks);
    log_record(&fold->blocks, block_of(turn, BLOCK_ALLOCATED + mark_count, NO_PATH));
    fold->blocks.turn = turn;
}

void allocations_flush(struct fold *fold)
{
    log_young(&fold->blocks);
    if (fold->blocks.records.size > 0) {
        count_records(fold);
    }
}

void allocations_release(struct fold *fold)
{
    if (fold->blocks.young) {
        os_unmap(fold->blocks.young, sizeof *fold->blocks.young);
        fold->blocks.young = NULL;
    }
    buffer_release(&fold->blocks.records);
}
