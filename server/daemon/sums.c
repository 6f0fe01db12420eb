#include "server/daemon/sums.h"

#include "protocol/bounds.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* What a line of the page takes besides its names, and the most lines of each kind of sum. */
    LINE_BYTES = 64,
    ZONE_LINES = MEASURE_COUNT,
    PROCESS_LINES = FRAME_BUCKET_COUNT + 3 + ZONE_LINES + 1,
};

/* A little over each common frame time, so that a steady rate falls in one bucket. */
const uint64_t frame_bucket_limits_us[FRAME_BUCKET_COUNT] = {
    1000,  2500,  4500,  7500,   9000,   12000,  17500,
    25000, 35000, 50000, 100000, 250000, 500000, 1000000,
};

/* The same for every zone and collector, so that their series can be added up. */
const uint64_t call_bucket_limits_us[CALL_BUCKET_COUNT] = {
    1,      2,      5,       10,      20,      50,       100,      200,
    500,    1000,   2000,    5000,    10000,   20000,    50000,    100000,
    200000, 500000, 1000000, 2000000, 5000000, 10000000, 30000000,
};

struct sums sums_within(size_t page_bytes)
{
    return (struct sums){.page_bytes_left = page_bytes};
}

static void release_zone(struct named_sum *zone)
{
    free(zone->calls);
    free(zone);
}

static void release_process(struct process_sums *process)
{
    HASH_RELEASE(process->zones, release_zone);
    HASH_RELEASE(process->counters, free);
    HASH_RELEASE(process->locks, free);
    free(process);
}

void sums_release(struct sums *sums)
{
    HASH_RELEASE(sums->processes, release_process);
}

static bool take_page_room(struct sums *sums, size_t lines, size_t name_bytes)
{
    size_t bytes = lines * (LINE_BYTES + name_bytes);
    bool fits = bytes <= sums->page_bytes_left;
    sums->page_bytes_left -= fits ? bytes : 0;
    return fits;
}

static struct process_sums *find_process(const struct sums *sums, const char *name)
{
    struct process_sums *process;
    HASH_FIND_STR(sums->processes, name, process);
    return process;
}

static struct process_sums *add_process(struct sums *sums, const char *name)
{
    size_t size = strlen(name);
    struct process_sums *process = calloc(1, sizeof *process + size + 1);
    if (process) {
        memcpy(process->name, name, size + 1);
        HASH_ADD(hh, sums->processes, name, size, process);
    }
    if (process && !process->hh.tbl) {
        free(process);
        return NULL;
    }
    return process;
}

static struct process_sums *process_named(struct sums *sums, const char *name)
{
    struct process_sums *process = find_process(sums, name);
    if (!process && HASH_COUNT(sums->processes) < MAX_SUMMED_PROCESSES &&
        take_page_room(sums, PROCESS_LINES, strlen(name))) {
        process = add_process(sums, name);
    }
    process = process ? process : find_process(sums, SUMS_REST);
    return process ? process : add_process(sums, SUMS_REST);
}

static struct named_sum *find_named(struct named_sum *table, const char *name)
{
    struct named_sum *sum;
    HASH_FIND_STR(table, name, sum);
    return sum;
}

static struct named_sum *add_named(struct named_sum **table, const char *name)
{
    size_t size = strlen(name);
    struct named_sum *sum = calloc(1, sizeof *sum + size + 1);
    if (sum) {
        memcpy(sum->name, name, size + 1);
        HASH_ADD(hh, *table, name, size, sum);
    }
    if (sum && !sum->hh.tbl) {
        free(sum);
        return NULL;
    }
    return sum;
}

static struct named_sum *zone_named(struct sums *sums, struct process_sums *process,
                                    const char *name)
{
    struct named_sum *sum = find_named(process->zones, name);
    if (!sum && sums->zone_count < MAX_SUMMED_ZONES &&
        take_page_room(sums, ZONE_LINES, strlen(process->name) + strlen(name))) {
        sums->zone_count++;
        sum = add_named(&process->zones, name);
    }
    sum = sum ? sum : find_named(process->zones, SUMS_REST);
    return sum ? sum : add_named(&process->zones, SUMS_REST);
}

/* Past the cap it is one that is not shown, as a sum of unrelated gauges would mean nothing. */
static struct counter_level *counter_named(struct sums *sums, struct process_sums *process,
                                           const char *name)
{
    struct named_sum *sum = find_named(process->counters, name);
    if (!sum && sums->counter_count < MAX_SUMMED_COUNTERS &&
        take_page_room(sums, 1, strlen(process->name) + strlen(name))) {
        sums->counter_count++;
        sum = add_named(&process->counters, name);
    }
    sums->hidden_counters += !sum;
    return sum ? &sum->counter : &sums->hidden_last;
}

static struct named_sum *sum_of_zone(struct sums *sums, const char *process_name,
                                     const struct zone_info *zone)
{
    struct process_sums *process = process_named(sums, process_name);
    /* A hybrid zone has one name on both processors, whose times must not add up. */
    char name[MAX_NAME_BYTES + sizeof " (task)"];
    snprintf(name, sizeof name, "%s%s", zone->name, zone->flags & ZONE_GPU ? " (GPU)" : "");
    if (!process) {
        return NULL;
    }
    /* Of a task and a zone with one name, the second to come says which it is. */
    bool is_task = zone->flags & ZONE_TASK;
    struct named_sum *sum = find_named(process->zones, name);
    if (sum && sum->is_task != is_task) {
        snprintf(name, sizeof name, "%s (%s)", zone->name, is_task ? "task" : "zone");
    }
    sum = zone_named(sums, process, name);
    if (sum && strcmp(sum->name, name) == 0) {
        sum->is_task = is_task;
    }
    return sum;
}

static void on_zone(void *context, void **slot, const char *process_name,
                    const struct zone_info *zone, const struct figures *added)
{
    if (zone->kind == ZONE_OUTSIDE) {
        return;
    }
    if (!*slot) {
        *slot = sum_of_zone(context, process_name, zone);
    }
    struct named_sum *sum = *slot;
    if (sum) {
        for (size_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
            sum->figures.of[quantity] += added->of[quantity];
        }
        sum->figures.measured |= added->measured;
    }
}

static void add_to_buckets(struct time_buckets *buckets, const uint64_t *limits_us,
                           size_t limit_count, double length_ns, uint64_t count)
{
    size_t bucket = 0;
    while (bucket < limit_count && length_ns > (double)limits_us[bucket] * 1000) {
        bucket++;
    }
    buckets->counts[bucket] += count;
    buckets->sum_ns += length_ns * (double)count;
}

/* Past the cap they are not shown, as the quantiles of unrelated zones would mean nothing. */
static struct time_buckets *calls_of_zone(struct sums *sums, const char *process_name,
                                          const struct zone_info *zone)
{
    struct named_sum *sum = sum_of_zone(sums, process_name, zone);
    if (sum && !sum->calls && strcmp(sum->name, SUMS_REST) != 0 &&
        sums->call_histogram_count < MAX_CALL_HISTOGRAMS &&
        take_page_room(sums, CALL_BUCKET_COUNT + 3, strlen(process_name) + strlen(sum->name))) {
        sums->call_histogram_count++;
        sum->calls = calloc(1, sizeof *sum->calls);
    }
    sums->hidden_histograms += !sum || !sum->calls;
    return sum && sum->calls ? sum->calls : &sums->hidden_calls;
}

static void on_calls(void *context, void **slot, const char *process_name,
                     const struct zone_info *zone, double length_ns, uint64_t count)
{
    if (!*slot) {
        *slot = calls_of_zone(context, process_name, zone);
    }
    add_to_buckets(*slot, call_bucket_limits_us, CALL_BUCKET_COUNT, length_ns, count);
}

static void on_frame(void *context, void **slot, const char *process_name, uint64_t length_ns)
{
    if (!*slot) {
        *slot = process_named(context, process_name);
    }
    struct process_sums *process = *slot;
    if (process) {
        add_to_buckets(&process->frames, frame_bucket_limits_us, FRAME_BUCKET_COUNT,
                       (double)length_ns, 1);
    }
}

static void on_counter(void *context, void **slot, const char *process_name, const char *name,
                       double last, uint32_t unit)
{
    if (!*slot) {
        struct process_sums *process = process_named(context, process_name);
        *slot = process ? counter_named(context, process, name) : NULL;
    }
    if (*slot) {
        *(struct counter_level *)*slot = (struct counter_level){last, unit};
    }
}

static void on_lock(void *context, void **slot, const char *process_name, const char *name,
                    uint64_t added_ns)
{
    struct sums *sums = context;
    struct process_sums *process = *slot ? NULL : process_named(sums, process_name);
    if (process) {
        struct named_sum *sum = find_named(process->locks, name);
        if (!sum && sums->lock_count < MAX_SUMMED_LOCKS &&
            take_page_room(sums, 1, strlen(process->name) + strlen(name))) {
            sums->lock_count++;
            sum = add_named(&process->locks, name);
        }
        sum = sum ? sum : find_named(process->locks, SUMS_REST);
        *slot = sum ? sum : add_named(&process->locks, SUMS_REST);
    }
    if (*slot) {
        ((struct named_sum *)*slot)->lock_wait_ns += (double)added_ns;
    }
}

struct observer sums_observer(struct sums *sums, uint64_t since_unix_ns)
{
    return (struct observer){
        on_zone, on_frame, on_counter, sums, on_calls, on_lock, .since_unix_ns = since_unix_ns};
}

bool sums_have_metric(uint32_t quantity)
{
    return quantity == QUANTITY_HIER ||
           (!quantity_is_hier(quantity) && quantity_is_summed(quantity) &&
            *MEASURES[quantity_measure(quantity)].metric);
}

double sums_publish(struct named_sum *zone, uint32_t quantity)
{
    zone->published[quantity] = fmax(zone->published[quantity], zone->figures.of[quantity]);
    return zone->published[quantity];
}
