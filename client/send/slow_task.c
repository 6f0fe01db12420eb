#include "client/send/slow_task.h"

#include <string.h>

enum { OWN_ZONE, WAITING_ZONE };

struct description {
    struct sender *sender;
    const struct open_task *task;
    struct slow_call call;
    uint64_t shortest_span;
    uint64_t callees_ns[MAX_INNER_ZONES];
};

static const struct task_part *part_at(const struct description *work, uint32_t number)
{
    return open_tasks_part(&work->sender->tasks.open, number);
}

static const struct catalog_node *node_of(const struct description *work, uint32_t node)
{
    return catalog_node(&work->sender->catalog, node);
}

static uint32_t channel_of(const struct description *work, uint32_t node)
{
    while (node && node_of(work, node)->parent) {
        node = node_of(work, node)->parent;
    }
    return node ? node_of(work, node)->zone : work->call.channel;
}

/* Where the node's zone is in the list. What has no place there is the task's own. */
static size_t place_of(struct description *work, uint32_t node, uint32_t depth)
{
    struct slow_call *call = &work->call;
    if (depth == 0 || !node || !node_of(work, node)->parent) {
        return OWN_ZONE;
    }
    size_t at = 0;
    while (at < call->zones.count && call->zones.items[at].zone != node_of(work, node)->zone) {
        at++;
    }
    if (at == MAX_INNER_ZONES) {
        call->flags |= CALL_ZONES_CUT;
        return OWN_ZONE;
    }
    if (at == call->zones.count) {
        call->zones.items[call->zones.count++] =
            (struct inner_zone){.zone = node_of(work, node)->zone};
    }
    return at;
}

static bool is_inside_itself(const struct description *work, const struct task_part *part)
{
    uint32_t node = node_of(work, part->node)->parent;
    for (uint32_t depth = part->depth; --depth > 0 && node_of(work, node)->parent;
         node = node_of(work, node)->parent) {
        if (node_of(work, node)->zone == node_of(work, part->node)->zone) {
            return true;
        }
    }
    return false;
}

static void add_up(struct description *work, const struct task_part *part)
{
    if (part->kind < RECORD_ZONE || part->kind == PART_TEXT) {
        work->call.zones.items[WAITING_ZONE].calls += part->kind == PART_WAIT ? part->count : 0;
        return;
    }
    size_t at = place_of(work, part->node, part->depth);
    struct inner_zone *inner = &work->call.zones.items[at];
    uint64_t ns = sender_span_ns(work->sender, part->length);
    inner->blocked_ns += part->kind == RECORD_BLOCKED ? ns : 0;
    inner->preempted_ns += part->kind == RECORD_PREEMPTED ? ns : 0;
    inner->lock_wait_ns += part->kind == RECORD_LOCK_WAIT ? ns : 0;
    inner->faults += part->kind == RECORD_FAULTS ? part->length : 0;
    inner->calls += part->kind <= RECORD_RECURSION && at != OWN_ZONE ? part->count : 0;
    if (part->kind == RECORD_ZONE && at != OWN_ZONE) {
        inner->self_ns += ns;
        inner->hier_ns += is_inside_itself(work, part) ? 0 : ns;
        work->callees_ns[place_of(work, node_of(work, part->node)->parent, part->depth - 1U)] += ns;
    }
}

static uint64_t offset_ns(const struct description *work, uint64_t ticks)
{
    return smaller(
        sender_span_ns(work->sender, larger(ticks, work->task->start) - work->task->start),
        work->call.length_ns);
}

static bool is_drawn(const struct description *work, const struct task_part *part)
{
    bool is_zone = part->kind == RECORD_ZONE && part->depth > 0;
    return (is_zone || part->kind == PART_WAIT || part->kind == RECORD_BLOCKED ||
            part->kind == RECORD_PREEMPTED) &&
           part->length >= work->shortest_span;
}

static void choose_spans(struct description *work)
{
    for (work->shortest_span = 1;; work->shortest_span *= 2) {
        size_t count = 0;
        for (const struct task_part *part = part_at(work, work->task->lists[LISTED_PARTS]); part;
             part = part_at(work, part->next)) {
            count += is_drawn(work, part);
        }
        if (count < MAX_CALL_SPANS) {
            return;
        }
        work->call.flags |= CALL_SPANS_CUT;
    }
}

/* The task and its waits are on the channel (tasks), and each zone is where it ran. */
static void add_span(struct description *work, const struct task_part *part)
{
    struct slow_call *call = &work->call;
    uint32_t channel = channel_of(work, part->node);
    uint64_t start_ns = offset_ns(work, part->start);
    uint64_t length_ns = offset_ns(work, part->start + part->length) - start_ns;
    if (part->kind == PART_WAIT) {
        call->spans.items[call->spans.count++] =
            (struct span){channel, work->sender->tasks.waiting_zone, 1, start_ns, length_ns};
    } else if (part->kind == RECORD_ZONE) {
        call->spans.items[call->spans.count++] = (struct span){
            channel, node_of(work, part->node)->zone, part->depth - 1U, start_ns, length_ns};
    } else {
        call->stalls.items[call->stalls.count++] = (struct stall){
            channel, part->kind == RECORD_BLOCKED ? MEASURE_BLOCKED : MEASURE_PREEMPTED, start_ns,
            length_ns};
    }
}

/* The parts come latest first, so the call's note ends up as the first, unless it has its own. */
static void add_note(struct description *work, const struct task_part *note)
{
    struct buffer *texts = &work->sender->tasks.texts;
    struct slow_call *call = &work->call;
    call->note = texts->data + texts->size;
    const struct task_part *part = note;
    for (uint64_t i = 0; i < note->count; i++) {
        part = part_at(work, part->next);
        buffer_append(texts, part->text, sizeof part->text);
    }
    call->notes.items[call->notes.count++] =
        (struct remark){channel_of(work, note->node), offset_ns(work, note->start), call->note,
                        note->depth - (note->depth > 0 ? 1U : 0U)};
}

struct slow_call slow_task_describe(struct sender *sender, const struct open_task *task,
                                    struct task_tally *tally)
{
    struct tasks *tasks = &sender->tasks;
    struct description work = {
        sender, task,
        .call = {.flags = task->flags,
                 .zone = tally->zone,
                 .channel = catalog_node(&sender->catalog, tasks->root)->zone,
                 .measured = tasks->measured,
                 .start_ns = sender_time_ns(sender, task->start),
                 .length_ns = sender_span_ns(sender, task->changed - task->start),
                 .waiting_ns = sender_span_ns(sender, task->waited),
                 .zones = {sender->call.zones, 2},
                 .spans = {sender->call.spans, 0},
                 .stalls = {sender->call.stalls, 0},
                 .notes = {sender->remarks, 0},
                 .usual = {tally->usual, tally->usual_count}}};
    struct slow_call *call = &work.call;
    call->zones.items[OWN_ZONE] = (struct inner_zone){
        tally->zone, 1, sender_span_ns(sender, task->ran), .hier_ns = call->length_ns};
    call->zones.items[WAITING_ZONE] = (struct inner_zone){
        tasks->waiting_zone, 0, call->waiting_ns, call->waiting_ns, .blocked_ns = call->waiting_ns};
    choose_spans(&work);
    bool has_timeline = !atomic_load_explicit(&sender->marks->timelines_off, memory_order_relaxed);
    call->spans.items[0] = (struct span){call->channel, tally->zone, 0, 0, call->length_ns};
    call->spans.count = has_timeline;
    tasks->texts.size = 0;
    bool has_notes = buffer_reserve(&tasks->texts,
                                    MAX_CALL_NOTES * (MAX_NAME_BYTES + sizeof(struct task_record)));
    for (size_t list = 0; list < TASK_LISTS; list++) {
        for (const struct task_part *part = part_at(&work, task->lists[list]); part;
             part = part_at(&work, part->next)) {
            add_up(&work, part);
            if (part->kind == RECORD_ZONE_NOTE && has_notes) {
                add_note(&work, part);
            } else if (list == LISTED_PARTS && has_timeline && is_drawn(&work, part)) {
                add_span(&work, part);
            }
        }
    }
    for (size_t i = 0; i < call->zones.count; i++) {
        struct inner_zone *inner = &call->zones.items[i];
        inner->self_ns -= smaller(inner->self_ns, work.callees_ns[i]);
        inner->blocked_ns = smaller(inner->blocked_ns, inner->self_ns);
        inner->preempted_ns = smaller(inner->preempted_ns, inner->self_ns - inner->blocked_ns);
    }
    return *call;
}
