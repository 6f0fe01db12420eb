#include "client/send/live_bytes.h"

#include "client/base/problems.h"
#include "client/os/memory.h"

enum { RECORDS_FETCHED_AHEAD = 12 };

struct live_change {
    int64_t bytes;
    bool is_listed;
};

_Atomic bool allocations_are_counted;

void live_bytes_init(struct live_bytes *live)
{
    *live = (struct live_bytes){.blocks.limit = LIVE_BLOCK_LIMIT,
                                .changes = MAPPED_BUFFER,
                                .changed = MAPPED_BUFFER,
                                .queue = MAPPED_BUFFER};
}

void live_bytes_release(struct live_bytes *live)
{
    live_blocks_release(&live->blocks);
    buffer_release(&live->changes);
    buffer_release(&live->changed);
    buffer_release(&live->queue);
}

void live_bytes_declare(struct live_bytes *live, struct catalog *catalog)
{
    while (atomic_load_explicit(&allocations_are_counted, memory_order_relaxed) &&
           live->declared_channels < COUNT(struct catalog_channel, catalog->channels)) {
        struct catalog_channel *channel =
            ITEMS(struct catalog_channel, catalog->channels) + live->declared_channels++;
        if (!(channel->definition.flags & CHANNEL_LATE)) {
            channel->definition.measured |= ALLOCATION_MEASURES;
            channel->version = ++catalog->version;
        }
    }
}

static bool list_node(struct live_bytes *live, uint32_t node)
{
    while (COUNT(struct live_change, live->changes) <= node) {
        if (!buffer_append(&live->changes, &(struct live_change){0}, sizeof(struct live_change))) {
            return false;
        }
    }
    return ITEMS(struct live_change, live->changes)[node].is_listed =
               buffer_append(&live->changed, &node, sizeof node);
}

/* Node 0 is that of a block which is all 0, and is none. */
ALWAYS_INLINE void change(struct live_bytes *live, uint32_t node, int64_t bytes)
{
    bool is_listed = node < COUNT(struct live_change, live->changes) &&
                     ITEMS(struct live_change, live->changes)[node].is_listed;
    if (is_listed || (node != 0 && list_node(live, node))) {
        ITEMS(struct live_change, live->changes)[node].bytes += bytes;
    } else if (node != 0) {
        problem_add(PROBLEM_OUT_OF_MEMORY, 1);
    }
}

static void add_block(struct live_bytes *live, struct block block)
{
    struct block replaced;
    if (live_blocks_add(&live->blocks, block, &replaced)) {
        change(live, block_owner(replaced), -(int64_t)block_size(replaced));
        change(live, block_owner(block), (int64_t)block_size(block));
    } else {
        problem_add(live->blocks.count < live->blocks.limit ? PROBLEM_OUT_OF_MEMORY
                                                            : PROBLEM_BLOCK_LIMIT,
                    1);
    }
}

static bool is_turn(struct block record)
{
    return block_owner(record) == NO_PATH && block_size(record) >= BLOCK_ALLOCATED;
}

/* Applies the records up to the next turn. */
static void apply_turn(struct live_bytes *live, struct intake *intake)
{
    struct block_intake *log = &intake->blocks;
    const struct block *records = ITEMS(struct block, log->records);
    const size_t count = COUNT(struct block, log->records);
    size_t at = log->next;
    for (; at < count && !is_turn(records[at]); at++) {
        struct block record = records[at];
        if (at + RECORDS_FETCHED_AHEAD < count) {
            live_blocks_expect(&live->blocks, records[at + RECORDS_FETCHED_AHEAD].address);
        }
        if (block_owner(record) != NO_PATH) {
            add_block(live, block_of(record.address, block_size(record),
                                     intake_node(intake, block_owner(record))));
        } else if (block_size(record) != BLOCK_STAYED) {
            struct block freed = live_blocks_remove(&live->blocks, record.address);
            change(live, block_owner(freed), -(int64_t)block_size(freed));
            log->moving = block_size(record) == BLOCK_MOVING ? freed : log->moving;
        } else if (log->moving.address == record.address) {
            add_block(live, log->moving);
        }
    }
    log->next = at;
}

/* Steps over turns, and returns whether a record follows that may be applied. */
static bool find_record(const struct live_bytes *live, struct block_intake *log,
                        uint64_t mark_count)
{
    for (; log->next < COUNT(struct block, log->records); log->next++) {
        struct block record = ITEMS(struct block, log->records)[log->next];
        if (!is_turn(record)) {
            return log->mark_count <= mark_count && log->turn <= live->last_turn;
        }
        log->turn = record.address;
        log->mark_count = block_size(record) - BLOCK_ALLOCATED;
    }
    return false;
}

/* The queue is a binary heap, with the lowest turn first. */
static void sift_down(struct intake **queue, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && queue[child + 1]->blocks.turn < queue[child]->blocks.turn;
        if (queue[at]->blocks.turn <= queue[child]->blocks.turn) {
            break;
        }
        struct intake *later = queue[at];
        queue[at] = queue[child];
        queue[child] = later;
    }
}

void live_bytes_settle(struct live_bytes *live, const struct buffer *intakes, struct turns *turns,
                       uint64_t mark_count)
{
    size_t intake_count = COUNT(struct intake, *intakes);
    if (atomic_load_explicit(&turns->unsettled_records, memory_order_relaxed) == 0 ||
        !buffer_reserve(&live->queue, intake_count * sizeof(void *))) {
        return;
    }
    struct intake *all = ITEMS(struct intake, *intakes);
    struct intake **queue = ITEMS(struct intake *, live->queue);
    size_t count = 0;
    size_t applied = 0;
    for (size_t i = 0; i < intake_count; i++) {
        applied -= all[i].blocks.next;
        if (find_record(live, &all[i].blocks, mark_count)) {
            queue[count++] = &all[i];
        }
    }
    for (size_t at = count / 2; at-- > 0;) {
        sift_down(queue, count, at);
    }
    while (count > 0) {
        apply_turn(live, queue[0]);
        if (!find_record(live, &queue[0]->blocks, mark_count)) {
            queue[0] = queue[--count];
        }
        sift_down(queue, count, 0);
    }
    for (size_t i = 0; i < intake_count; i++) {
        applied += all[i].blocks.next;
    }
    if (applied > 0) {
        atomic_fetch_sub_explicit(&turns->unsettled_records, (int64_t)applied,
                                  memory_order_relaxed);
        atomic_store_explicit(&turns->worker_is_stuck, false, memory_order_relaxed);
        live_blocks_trim(&live->blocks);
    }
}

void live_bytes_move(struct live_bytes *live, const uint32_t *places, uint32_t count)
{
    for (size_t at = 0; at < live_blocks_capacity(&live->blocks); at++) {
        struct block *block = &live->blocks.places[at];
        uint32_t node = block_owner(*block) <= count ? places[block_owner(*block)] : 0;
        if (node != 0) {
            *block = block_of(block->address, block_size(*block), node & PATH_NODE_MASK);
        }
    }
    for (size_t i = COUNT(uint32_t, live->changed); i-- > 0;) {
        uint32_t node = ITEMS(uint32_t, live->changed)[i];
        int64_t *bytes = &ITEMS(struct live_change, live->changes)[node].bytes;
        if (node <= count && places[node] != 0) {
            int64_t moved = *bytes;
            *bytes = 0;
            change(live, places[node] & PATH_NODE_MASK, moved);
        }
    }
}

void live_bytes_send(struct live_bytes *live, struct catalog *catalog, struct parts *parts)
{
    for (size_t i = 0; i < COUNT(uint32_t, live->changed); i++) {
        uint32_t node = ITEMS(uint32_t, live->changed)[i];
        struct live_change *change = ITEMS(struct live_change, live->changes) + node;
        if (change->bytes != 0) {
            struct node_values values = {0};
            values.of[change->bytes > 0 ? MEASURE_LIVE_BYTES : MEASURE_LIVE_BYTES_FALL] =
                (uint64_t)(change->bytes > 0 ? change->bytes : -change->bytes);
            catalog_add_values(catalog, node, &values);
            parts_add(parts, node, &values);
        }
        *change = (struct live_change){0};
    }
    live->changed.size = 0;
}
