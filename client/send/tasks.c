#include "client/send/tasks.h"

#include "client/send/slow_task.h"

#include <string.h>

enum { FIRST_SAMPLES = 16, SAMPLE_PERIOD = 61, RECORDS_AHEAD = 16, KEPT_RECORD_BYTES = 32 << 20 };

static struct name *made_name(enum name_use use, const char *text, uint32_t flags)
{
    return names_intern(use, &(struct zone_definition){.name = text, .flags = flags}, true);
}

/* The name is a zone's, and a task has its own like it. Returns its tally's number from 1, or 0. */
COLD static uint32_t add_tally(struct sender *sender, struct name *given)
{
    struct tasks *tasks = &sender->tasks;
    struct catalog *catalog = &sender->catalog;
    if (!tasks->root) {
        tasks->waiting_zone = catalog_zone_id(
            catalog, made_name(NAME_STATIC_ZONE, WAITING_NAME, ZONE_TASK | ZONE_WAIT));
        tasks->root = tasks->waiting_zone
                          ? catalog_add_node(catalog, 0, made_name(NAME_CHANNEL, "(tasks)", 0))
                          : 0;
    }
    struct zone_definition wanted = given->definition;
    wanted.flags = (wanted.flags & ZONE_WAIT) | ZONE_TASK;
    struct name *name = names_intern(NAME_STATIC_ZONE, &wanted, true);
    if (!name->task_tally && tasks->root &&
        buffer_reserve(&tasks->tallies, sizeof(struct task_tally))) {
        struct task_tally tally = {.name = name,
                                   .node = catalog_add_node(catalog, tasks->root, name)};
        tally.zone = name->definition.id;
        if (tally.node) {
            buffer_append(&tasks->tallies, &tally, sizeof tally);
            name->task_tally = (uint32_t)COUNT(struct task_tally, tasks->tallies);
        }
    }
    problem_add(PROBLEM_OUT_OF_MEMORY, !name->task_tally);
    return given->task_tally = name->task_tally;
}

static inline void begin(struct sender *sender, const struct task_record *record)
{
    struct name *name = name_at(record->value);
    if (UNLIKELY(!name)) {
        problem_add(PROBLEM_BAD_NAME, 1);
        name = &unnamed_name;
    }
    uint32_t number = LIKELY(name->task_tally) ? name->task_tally : add_tally(sender, name);
    if (number) {
        open_tasks_add(&sender->tasks.open, token_in(record->about), record->at, number - 1);
    }
}

static struct task_record *record_at(const struct intake *intake, size_t index)
{
    return ITEMS(struct task_record, intake->task_records) + index;
}

static bool has_record(const struct intake *intake, size_t index)
{
    return index < COUNT(struct task_record, intake->task_records);
}

/* Two channels' stamps can tie, so a begin may stand behind what it led to. Its token says where.
 */
COLD static struct open_task *begin_early(struct sender *sender, uint64_t token)
{
    size_t channel = channel_index_of_token(token);
    if (channel >= COUNT(struct intake, sender->intakes)) {
        return NULL;
    }
    struct intake *intake = ITEMS(struct intake, sender->intakes) + channel;
    size_t *at = &intake->begun_records;
    for (*at = larger(*at, intake->next_record); has_record(intake, *at);
         *at += record_count(record_at(intake, *at))) {
        struct task_record *record = record_at(intake, *at);
        if (record_kind(record) == RECORD_BEGIN) {
            if (token_in(record->about) > token) {
                break;
            }
            begin(sender, record);
            record->about = RECORD_VOID;
        }
    }
    return open_tasks_find(&sender->tasks.open, token);
}

static void pass_time(struct open_tasks *open, struct open_task *task, uint64_t at)
{
    uint64_t elapsed = at - smaller(at, task->changed);
    task->ran += elapsed * task->scopes;
    if (!task->scopes && elapsed) {
        task->waited += elapsed;
        open_tasks_add_part(open, task, PART_WAIT,
                            (struct kept_span){task->changed, elapsed, 0, 0});
    }
    task->changed += elapsed;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return larger(a, b) - smaller(a, b);
}

/* Whether the task is nearer to the median than the usual one so far. */
static bool becomes_usual(struct task_tally *tally, uint64_t length_ns)
{
    uint64_t median = tally->median_ns ? tally->median_ns : length_ns;
    uint64_t step =
        smaller(distance(median, length_ns), median / (tally->ended < FIRST_SAMPLES ? 2 : 16) + 1);
    tally->median_ns = median = length_ns > median ? median + step : median - step;
    return !tally->usual_count || distance(length_ns, median) < distance(tally->usual_ns, median);
}

static bool is_among_slowest(struct task_tally *tally, uint64_t length_ns)
{
    uint64_t *slowest = tally->slowest_ns;
    if (length_ns < slowest[0]) {
        return false;
    }
    size_t at = 0;
    for (; at + 1 < SLOWEST_CALLS && slowest[at + 1] <= length_ns; at++) {
        slowest[at] = slowest[at + 1];
    }
    slowest[at] = length_ns + 1;
    return true;
}

COLD static void look_closer(struct sender *sender, struct open_task *task, uint64_t at,
                             bool is_sampled, uint32_t flags)
{
    struct task_tally *tally = ITEMS(struct task_tally, sender->tasks.tallies) + task->tally;
    uint64_t length_ns = sender_span_ns(sender, at - task->start);
    if (at >= tally->minute_end) {
        uint64_t left_ns = MINUTE_NS - sender_time_ns(sender, at) % MINUTE_NS;
        tally->minute_end = at + (uint64_t)((double)left_ns / sender->calibration.ns_per_tick);
        memset(tally->slowest_ns, 0, sizeof tally->slowest_ns);
    }
    bool is_slow = is_among_slowest(tally, length_ns) || flags;
    bool is_usual = is_sampled && becomes_usual(tally, length_ns);
    if (!is_slow && !is_usual) {
        return;
    }
    pass_time(&sender->tasks.open, task, at);
    struct slow_call call = slow_task_describe(sender, task, tally);
    call.flags |= flags;
    if (is_slow) {
        slow_calls_offer(&sender->slow, tally->name, &call);
    }
    if (is_usual) {
        tally->usual_ns = length_ns;
        tally->usual_count = (uint32_t)smaller(call.zones.count, MAX_USUAL_ZONES);
        memcpy(tally->usual, call.zones.items, tally->usual_count * sizeof *tally->usual);
    }
}

/* `limit_ns` is the length over which every task is kept, less 1. */
static inline void end(struct sender *sender, struct open_task *task, uint64_t at,
                       uint64_t limit_ns)
{
    struct task_tally *tally = ITEMS(struct task_tally, sender->tasks.tallies) + task->tally;
    at = larger(at, task->changed);
    uint64_t length_ns = sender_span_ns(sender, at - task->start);
    tally->calls++;
    tally->longest_ns = larger(tally->longest_ns, length_ns);
    length_totals_add(&sender->lengths, tally->zone, length_ns, 1);
    bool is_sampled = tally->ended < FIRST_SAMPLES || tally->ended % SAMPLE_PERIOD == 0;
    bool is_over_limit = length_ns > limit_ns && !(tally->name->definition.flags & ZONE_WAIT);
    if (UNLIKELY(is_sampled || is_over_limit || length_ns >= tally->slowest_ns[0] ||
                 at >= tally->minute_end)) {
        look_closer(sender, task, at, is_sampled, is_over_limit ? CALL_OVER_LIMIT : 0U);
    }
    tally->ended++;
    open_tasks_remove(&sender->tasks.open, task);
}

static void take_part(struct sender *sender, const struct intake *intake, struct open_task *task,
                      const struct task_record *record)
{
    struct open_tasks *open = &sender->tasks.open;
    enum task_record_kind kind = record_kind(record);
    uint32_t node = intake_node(intake, record->path);
    if (kind == RECORD_ENTER || kind == RECORD_LEAVE) {
        pass_time(open, task, record->at);
        task->scopes = (uint16_t)(task->scopes + (kind == RECORD_ENTER ? 1 : -!!task->scopes));
        if (node) {
            sender->tasks.measured |=
                catalog_channel_of(&sender->catalog, node)->definition.measured;
        }
    } else if (kind == RECORD_TASK_NOTE || kind == RECORD_ZONE_NOTE) {
        open_tasks_add_note(open, task, record, kind == RECORD_ZONE_NOTE ? node : 0);
    } else if (kind == RECORD_CUT) {
        task->flags |= CALL_ZONES_CUT | CALL_SPANS_CUT;
    } else if (node && (kind > RECORD_RECURSION || !intake_flags(intake, record->path))) {
        uint64_t start = record->at - (kind == RECORD_FAULTS ? 0 : record->value);
        open_tasks_add_part(
            open, task, (uint16_t)kind,
            (struct kept_span){larger(start, task->start), record->value, node, record->depth});
    }
}

static inline void take(struct sender *sender, const struct intake *intake,
                        const struct task_record *record, uint64_t limit_ns)
{
    enum task_record_kind kind = record_kind(record);
    uint64_t token = token_in(record->about);
    if (kind == RECORD_BEGIN) {
        begin(sender, record);
        return;
    }
    if (UNLIKELY(kind == RECORD_PIECES)) {
        length_totals_add(&sender->lengths, name_at(token)->definition.id,
                          sender_span_ns(sender, record->value), 1);
        return;
    }
    struct open_tasks *open = &sender->tasks.open;
    struct open_task *task = open_tasks_find(open, token);
    task = LIKELY(task != NULL) ? task : begin_early(sender, token);
    /* A scope may well outlast its task, so only a second end is a mistake. */
    if (task && kind == RECORD_END) {
        end(sender, task, record->at, limit_ns);
    } else if (task) {
        take_part(sender, intake, task, record);
    } else if (kind == RECORD_END && open->given_up > 0) {
        open->given_up--;
    } else if (kind == RECORD_END) {
        problem_add(PROBLEM_UNMATCHED_TASK, 1);
    }
}

struct queued {
    uint64_t at; /* of its next record */
    struct intake *intake;
};

static void sink(struct queued *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].at < heap[child].at;
        if (heap[at].at <= heap[child].at) {
            return;
        }
        struct queued sunk = heap[at];
        heap[at] = heap[child];
        heap[child] = sunk;
    }
}

static uint64_t next_time(const struct intake *intake)
{
    return has_record(intake, intake->next_record) ? record_at(intake, intake->next_record)->at
                                                   : UINT64_MAX;
}

/* At least one. */
static void take_until(struct sender *sender, struct intake *intake, uint64_t ticks,
                       uint64_t limit_ns)
{
    const struct task_record *record = record_at(intake, intake->next_record);
    const struct task_record *last =
        record_at(intake, COUNT(struct task_record, intake->task_records));
    do {
        size_t count = record_count(record);
        intake->next_record += count;
        if (last - record > 2L * RECORDS_AHEAD) {
            open_tasks_expect(&sender->tasks.open, record[RECORDS_AHEAD].about,
                              record[2L * RECORDS_AHEAD].about);
        }
        take(sender, intake, record, limit_ns);
        record += count;
    } while (record < last && record->at < ticks);
}

static void drop_taken(struct intake *intake)
{
    if (2 * intake->next_record >= COUNT(struct task_record, intake->task_records)) {
        buffer_drop_front(&intake->task_records, intake->next_record * sizeof(struct task_record));
        intake->next_record = intake->begun_records = 0;
    }
    if (intake->task_records.size == 0 && intake->task_records.capacity > KEPT_RECORD_BYTES) {
        buffer_release(&intake->task_records);
    }
}

void tasks_join(struct sender *sender, uint64_t ticks)
{
    struct buffer *queue = &sender->tasks.queue;
    queue->size = 0;
    for (size_t i = 0; i < COUNT(struct intake, sender->intakes); i++) {
        struct intake *intake = ITEMS(struct intake, sender->intakes) + i;
        struct queued queued = {next_time(intake), intake};
        if (queued.at < ticks && !buffer_append(queue, &queued, sizeof queued)) {
            return;
        }
    }
    struct queued *heap = ITEMS(struct queued, *queue);
    size_t count = COUNT(struct queued, *queue);
    for (size_t at = count / 2; at-- > 0;) {
        sink(heap, count, at);
    }
    uint64_t limit_ns =
        atomic_load_explicit(&sender->marks->keep_calls_over_ns, memory_order_relaxed) - 1;
    while (count > 0) {
        struct intake *intake = heap->intake;
        uint64_t until = ticks;
        for (size_t child = 1; child <= 2 && child < count; child++) {
            until = smaller(until, heap[child].at);
        }
        take_until(sender, intake, until, limit_ns);
        heap->at = next_time(intake);
        if (heap->at >= ticks) {
            drop_taken(intake);
            *heap = heap[--count];
        }
        sink(heap, count, 0);
    }
}

COLD void tasks_measure_open(struct sender *sender, uint64_t ticks)
{
    const struct open_tasks *open = &sender->tasks.open;
    for (uint32_t i = 1; open->count > 0 && i <= COUNT(struct open_task, open->items); i++) {
        const struct open_task *task = open_tasks_at(open, i);
        if (task->token && task->start < ticks) {
            struct task_tally *tally =
                ITEMS(struct task_tally, sender->tasks.tallies) + task->tally;
            tally->longest_ns =
                larger(tally->longest_ns, sender_span_ns(sender, ticks - task->start));
        }
    }
}

COLD void tasks_add_samples(struct sender *sender, const struct frame *frame)
{
    for (size_t i = 0; i < COUNT(struct task_tally, sender->tasks.tallies); i++) {
        struct task_tally *tally = ITEMS(struct task_tally, sender->tasks.tallies) + i;
        if (tally->calls > 0 || tally->longest_ns > 0) {
            struct node_values values = {
                .of = {[MEASURE_CALLS] = tally->calls,
                       [MEASURE_LONGEST] =
                           smaller(tally->longest_ns, frame->start_ns + frame->length_ns)}};
            if (!sender->is_previewing) {
                catalog_add_values(&sender->catalog, tally->node, &values);
                tally->calls = tally->longest_ns = 0;
            }
            parts_add(&sender->parts, tally->node, &values);
        }
    }
}
