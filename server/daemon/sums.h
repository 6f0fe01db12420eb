/* Sums by process name that outlive the sessions, so that Prometheus' counters never go down. */
#ifndef SERVER_DAEMON_SUMS_H
#define SERVER_DAEMON_SUMS_H

#include "server/model/model.h"
#include "server/model/store/hash_table.h"

/* What is past a cap is summed under this name. */
#define SUMS_REST "(other)"

enum {
    MAX_SUMMED_PROCESSES = 256,
    MAX_SUMMED_ZONES = 4096,
    MAX_SUMMED_COUNTERS = 1024,
    MAX_SUMMED_LOCKS = 1024,
    FRAME_BUCKET_COUNT = 14,
    /* Each takes as many series as three other zones. */
    MAX_CALL_HISTOGRAMS = 512,
    CALL_BUCKET_COUNT = 23,
};

extern const uint64_t frame_bucket_limits_us[FRAME_BUCKET_COUNT],
    call_bucket_limits_us[CALL_BUCKET_COUNT];

struct time_buckets {
    uint64_t
        counts[CALL_BUCKET_COUNT + 1]; /* not cumulative; the one after the last limit has none */
    double sum_ns;
};

struct counter_level {
    double last;
    uint32_t unit;
};

struct named_sum {
    UT_hash_handle hh;
    struct figures figures; /* of a zone */
    bool is_task;
    double published[QUANTITY_COUNT];
    struct time_buckets *calls; /* or NULL */
    struct counter_level counter;
    double lock_wait_ns;
    char name[];
};

struct process_sums {
    UT_hash_handle hh;
    struct named_sum *zones, *counters, *locks;
    struct time_buckets frames;
    char name[];
};

struct sums {
    struct process_sums *processes;
    size_t zone_count, counter_count, lock_count, call_histogram_count;
    size_t page_bytes_left;
    uint64_t hidden_counters;
    uint64_t hidden_histograms;
    struct time_buckets hidden_calls;
    struct counter_level hidden_last;
};

/* Long names reach the caps sooner: the page that shows them stays near `page_bytes`. */
struct sums sums_within(size_t page_bytes);
void sums_release(struct sums *sums);

struct observer sums_observer(struct sums *sums, uint64_t since_unix_ns);

/* Hier time, and each summed measure of the zone itself. */
bool sums_have_metric(uint32_t quantity);

/* Blocked time that comes late is taken out of CPU time, whose counter then stands still. */
double sums_publish(struct named_sum *zone, uint32_t quantity);

#endif
