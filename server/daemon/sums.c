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

struct sums sums_within(size_t page_bytes)
{
    return (struct sums){.page_bytes_left = page_bytes};
}

static void release_process(struct process_sums *process)
{
    HASH_RELEASE(process->zones, free);
    HASH_RELEASE(process->counters, free);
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
static double *counter_named(struct sums *sums, struct process_sums *process, const char *name)
{
    struct named_sum *sum = find_named(process->counters, name);
    if (!sum && sums->counter_count < MAX_SUMMED_COUNTERS &&
        take_page_room(sums, 1, strlen(process->name) + strlen(name))) {
        sums->counter_count++;
        sum = add_named(&process->counters, name);
    }
    sums->hidden_counters += !sum;
    return sum ? &sum->last : &sums->hidden_last;
}

static void on_zone(void *context, void **slot, const char *process_name,
                    const struct zone_info *zone, const struct figures *added)
{
    if (zone->kind == ZONE_OUTSIDE) {
        return;
    }
    if (!*slot) {
        struct process_sums *process = process_named(context, process_name);
        /* A hybrid zone has one name on both processors, whose times must not add up. */
        char name[MAX_NAME_BYTES + sizeof " (GPU)"];
        snprintf(name, sizeof name, "%s%s", zone->name, zone->flags & ZONE_GPU ? " (GPU)" : "");
        *slot = process ? zone_named(context, process, name) : NULL;
    }
    struct named_sum *sum = *slot;
    if (sum) {
        for (size_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
            sum->figures.of[quantity] += added->of[quantity];
        }
        sum->figures.measured |= added->measured;
    }
}

static void on_frame(void *context, void **slot, const char *process_name, uint64_t length_ns)
{
    if (!*slot) {
        *slot = process_named(context, process_name);
    }
    struct process_sums *process = *slot;
    if (process) {
        size_t bucket = 0;
        while (bucket < FRAME_BUCKET_COUNT && length_ns > frame_bucket_limits_us[bucket] * 1000) {
            bucket++;
        }
        process->frame_buckets[bucket]++;
        process->frame_ns += (double)length_ns;
    }
}

static void on_counter(void *context, void **slot, const char *process_name, const char *name,
                       double last)
{
    if (!*slot) {
        struct process_sums *process = process_named(context, process_name);
        *slot = process ? counter_named(context, process, name) : NULL;
    }
    if (*slot) {
        *(double *)*slot = last;
    }
}

struct observer sums_observer(struct sums *sums)
{
    return (struct observer){on_zone, on_frame, on_counter, sums};
}

bool sums_have_metric(uint32_t quantity)
{
    return quantity == QUANTITY_HIER ||
           (!quantity_is_hier(quantity) && quantity_is_summed(quantity));
}

double sums_publish(struct named_sum *zone, uint32_t quantity)
{
    zone->published[quantity] = fmax(zone->published[quantity], zone->figures.of[quantity]);
    return zone->published[quantity];
}
