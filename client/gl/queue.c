#include "client/gl/queue.h"

#include "client/base/order.h"
#include "client/base/problems.h"
#include "client/os/time.h"
#include "client/runtime/begin.h"
#include "client/runtime/edge.h"

static uint64_t marks_so_far(void)
{
    return atomic_load_explicit(&runtime.marks->count, memory_order_seq_cst);
}

static bool has_channel(struct queue *queue)
{
    if (runtime_state() != RUNTIME_RUNNING && !thread_channel(NULL)) {
        return false;
    }
    if (!queue->channel) {
        struct guard guard = guard_enter();
        queue->channel =
            thread_open_channel(thread_intern_name("GPU"), CHANNEL_CUSTOM | CHANNEL_LATE, 0);
        guard_leave(&guard);
    }
    return queue->channel != NULL;
}

static void issue(struct queue *queue, struct gpu_edge edge)
{
    edge.query = queue->spare_count > 0 ? queue->spare_queries[--queue->spare_count] : 0;
    driver_stamp(&queue->driver, &edge.query);
    queue->edges[queue->head++ % QUEUED_EDGES] = edge;
}

iprof_token queue_begin(struct queue *queue, struct name *zone)
{
    if (!has_channel(queue)) {
        return 0;
    }
    /* Every open zone keeps room for its end. */
    if (queue->depth == GPU_DEPTH_LIMIT ||
        queue->head - queue->tail + queue->depth + 2 > QUEUED_EDGES) {
        problem_add(PROBLEM_GPU_DROP, 1);
        return 0;
    }
    issue(queue, (struct gpu_edge){.zone = zone,
                                   .mark = marks_so_far(),
                                   .issued_ns = queue->depth == 0 ? os_monotonic_ns() : 0});
    return queue->tokens[queue->depth++] = queue->head;
}

static void close_to(struct queue *queue, uint32_t depth)
{
    for (; queue->depth > depth; queue->depth--) {
        issue(queue, (struct gpu_edge){0});
    }
}

void queue_leave(struct queue *queue, iprof_token token)
{
    uint32_t depth = queue->depth;
    while (depth > 0 && queue->tokens[depth - 1] != token) {
        depth--;
    }
    if (depth == 0) {
        problem_add(PROBLEM_UNMATCHED_END, 1);
        return;
    }
    if (depth < queue->depth) {
        problem_add(PROBLEM_UNCLOSED_ZONE, queue->depth - depth);
    }
    close_to(queue, depth - 1);
}

static void put(struct queue *queue, uint64_t body)
{
    edge_put(&queue->channel->ring, queue->now_stamp, body);
}

static void end_frame(struct queue *queue)
{
    if (queue->in_frame) {
        put(queue, event_body(EVENT_OWN_FRAME, queue->mark));
        queue->in_frame = false;
    }
}

/*
 * Asking the driver what its clock reads would make us wait for it. But a zone began after it was
 * issued and before now, and the GPU's gap to the one before it is known. That is taken a little
 * short, so that a GPU clock which runs fast does not carry the zones ever later.
 */
static uint64_t place_outermost(const struct queue *queue, const struct gpu_edge *edge,
                                uint64_t gap_ns)
{
    bool is_gap_known = queue->now_ns + NS_PER_S > edge->issued_ns;
    uint64_t by_gap_ns =
        is_gap_known ? smaller(queue->now_ns + gap_ns - gap_ns / 256, os_monotonic_ns()) : 0;
    return larger(larger(by_gap_ns, edge->issued_ns), queue->now_ns);
}

/* Only a begin starts another frame, so a zone that ends just after the mark stays whole. */
static void put_edge(struct queue *queue, const struct gpu_edge *edge, uint64_t elapsed_ns)
{
    if (edge->zone && edge->mark != queue->mark) {
        end_frame(queue);
        queue->mark = edge->mark;
    }
    queue->now_ns = queue->finished_depth > 0 ? queue->now_ns + elapsed_ns
                                              : place_outermost(queue, edge, elapsed_ns);
    queue->now_stamp = late_stamp(runtime.marks, queue->now_ns);
    put(queue, event_about(edge->zone ? EVENT_BEGIN : EVENT_END, edge->zone));
    queue->finished_depth = edge->zone ? queue->finished_depth + 1 : queue->finished_depth - 1;
    queue->in_frame = true;
}

static void take_edges_before(struct queue *queue, uint64_t end)
{
    uint64_t disjoints = driver_disjoints(&queue->driver);
    if (disjoints != queue->disjoints_seen && queue->tail < queue->head) {
        problem_add(PROBLEM_GPU_DISJOINT, 1);
        queue->spoiled_before = queue->head + 1;
    }
    queue->disjoints_seen = disjoints;
    for (; queue->tail < end; queue->tail++) {
        const struct gpu_edge *edge = &queue->edges[queue->tail % QUEUED_EDGES];
        uint64_t stamp = driver_wait_for_stamp(&queue->driver, edge->query);
        put_edge(queue, edge,
                 queue->tail < queue->spoiled_before
                     ? 0
                     : driver_elapsed_ns(&queue->driver, queue->stamp, stamp));
        queue->stamp = stamp;
        queue->spare_queries[queue->spare_count++] = edge->query;
    }
}

void queue_collect(struct queue *queue)
{
    if (!queue->channel || !runtime.marks) {
        return;
    }
    uint64_t ready = queue->tail;
    while (ready < queue->head &&
           driver_is_ready(&queue->driver, queue->edges[ready % QUEUED_EDGES].query)) {
        ready++;
    }
    take_edges_before(queue, ready);
    uint64_t next_mark =
        ready < queue->head ? queue->edges[ready % QUEUED_EDGES].mark : marks_so_far();
    if (queue->finished_depth == 0 && next_mark != queue->mark) {
        end_frame(queue);
    }
}

void queue_finish(struct queue *queue)
{
    if (queue->channel && runtime.marks) {
        close_to(queue, 0);
        take_edges_before(queue, queue->head);
        driver_delete(&queue->driver, queue->spare_queries, queue->spare_count);
    }
    queue_abandon(queue);
}

void queue_abandon(struct queue *queue)
{
    for (; queue->finished_depth > 0; queue->finished_depth--) {
        put(queue, event_body(EVENT_END, 0));
    }
    end_frame(queue);
    for (; queue->tail < queue->head; queue->tail++) {
        problem_add(PROBLEM_GPU_DROP, queue->edges[queue->tail % QUEUED_EDGES].zone != NULL);
    }
    queue->depth = 0;
    queue->spare_count = 0;
}
