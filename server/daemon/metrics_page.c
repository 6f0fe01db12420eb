#include "server/daemon/metrics_page.h"

#include "protocol/text.h"
#include "server/export/number.h"

#include <string.h>

static void write_family(const char *name, const char *type, const char *help, FILE *out)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/*
 * The format has no escape for other control characters, and the page gets read in terminals, so
 * they become the text \x1b. A backslash before an x is spelt out too, so that no two names merge.
 */
static void write_label(const char *key, const char *value, FILE *out)
{
    fprintf(out, "%s=\"", key);
    for (const char *end = value + strlen(value); value < end;) {
        uint32_t code = 0;
        size_t size = text_decode(value, (size_t)(end - value), &code);
        if (code == '\n') {
            fputs("\\n", out);
        } else if (code < ' ' || (code >= 0x7f && code < 0xa0) ||
                   (code == '\\' && value[1] == 'x')) {
            fprintf(out, "\\\\x%02x", code);
        } else {
            fputs(code == '"' || code == '\\' ? "\\" : "", out);
            fwrite(value, 1, size, out);
        }
        value += size ? size : 1;
    }
    fputc('"', out);
}

/* `key` is NULL where the process is the only label. */
static void begin_sample(const char *name, const struct process_sums *process, const char *key,
                         const char *label, FILE *out)
{
    fprintf(out, "%s{", name);
    write_label("process", process->name, out);
    if (key) {
        fputc(',', out);
        write_label(key, label, out);
    }
}

static void write_sample(const char *name, const struct process_sums *process, const char *key,
                         const char *label, double value, FILE *out)
{
    begin_sample(name, process, key, label, out);
    fprintf(out, "} %s\n", number_exact(value).text);
}

static void write_zones(const struct sums *sums, uint32_t quantity, FILE *out)
{
    const struct measure_row *measure = &MEASURES[quantity_measure(quantity)];
    bool is_hier = quantity == QUANTITY_HIER;
    char name[80];
    char help[120];
    snprintf(name, sizeof name, "iprof_zone_%s_total", is_hier ? "hier_seconds" : measure->metric);
    snprintf(help, sizeof help, "%s%s.", measure->meaning,
             is_hier             ? ", with its callees"
             : measure->has_hier ? ", without its callees"
                                 : "");
    write_family(name, "counter", help, out);
    for (const struct process_sums *each = sums->processes; each; each = each->hh.next) {
        for (struct named_sum *zone = each->zones; zone; zone = zone->hh.next) {
            if (zone->is_task ? quantity == QUANTITY_CALLS
                              : figures_have(&zone->figures, quantity)) {
                double value = sums_publish(zone, quantity);
                write_sample(name, each, "zone", zone->name,
                             measure->unit == IN_NS ? value / 1e9 : value, out);
            }
        }
    }
}

/* `zone` is NULL for the process's frames. */
static void write_buckets(const char *family, const struct process_sums *process, const char *zone,
                          const struct time_buckets *buckets, FILE *out)
{
    const uint64_t *limits_us = zone ? call_bucket_limits_us : frame_bucket_limits_us;
    size_t limit_count = zone ? CALL_BUCKET_COUNT : FRAME_BUCKET_COUNT;
    const char *key = zone ? "zone" : NULL;
    char name[64];
    double count = 0;
    snprintf(name, sizeof name, "%s_bucket", family);
    for (size_t i = 0; i <= limit_count; i++) {
        count += (double)buckets->counts[i];
        begin_sample(name, process, key, zone, out);
        fprintf(out, ",le=\"%s\"} %s\n",
                i < limit_count ? number_exact((double)limits_us[i] / 1e6).text : "+Inf",
                number_exact(count).text);
    }
    snprintf(name, sizeof name, "%s_sum", family);
    write_sample(name, process, key, zone, buckets->sum_ns / 1e9, out);
    snprintf(name, sizeof name, "%s_count", family);
    write_sample(name, process, key, zone, count, out);
}

static void write_histograms(const struct sums *sums, FILE *out)
{
    write_family("iprof_frame_seconds", "histogram", "The length of frames.", out);
    for (const struct process_sums *each = sums->processes; each; each = each->hh.next) {
        /* Without a frame, its quantiles would be NaN. */
        if (each->frames.sum_ns > 0) {
            write_buckets("iprof_frame_seconds", each, NULL, &each->frames, out);
        }
    }
    write_family("iprof_zone_call_seconds", "histogram", "The length of the zone's calls.", out);
    for (const struct process_sums *each = sums->processes; each; each = each->hh.next) {
        for (const struct named_sum *zone = each->zones; zone; zone = zone->hh.next) {
            if (zone->calls) {
                write_buckets("iprof_zone_call_seconds", each, zone->name, zone->calls, out);
            }
        }
    }
}

static void write_counters(const struct sums *sums, FILE *out)
{
    write_family("iprof_program_value", "gauge", "The last value of a program's counter.", out);
    for (const struct process_sums *each = sums->processes; each; each = each->hh.next) {
        for (const struct named_sum *counter = each->counters; counter;
             counter = counter->hh.next) {
            const char *unit = counter_unit_name(counter->counter.unit);
            fputs("iprof_program_value{", out);
            write_label("process", each->name, out);
            fputc(',', out);
            write_label("name", counter->name, out);
            fprintf(out, *unit ? ",unit=\"%s\"}" : "%s}", unit);
            fprintf(out, " %s\n", number_exact(counter->counter.last).text);
        }
    }
}

static void write_locks(const struct sums *sums, FILE *out)
{
    const char *name = "iprof_lock_wait_seconds_total";
    write_family(name, "counter", "Time that threads waited for the lock.", out);
    for (const struct process_sums *each = sums->processes; each; each = each->hh.next) {
        for (const struct named_sum *lock = each->locks; lock; lock = lock->hh.next) {
            write_sample(name, each, "lock", lock->name, lock->lock_wait_ns / 1e9, out);
        }
    }
}

static void write_health(const struct hub *hub, const struct sums *sums, FILE *out)
{
    struct model_health model = model_health(hub->model);
    struct recorder_health recorder =
        hub->recorder ? recorder_health(hub->recorder) : (struct recorder_health){0};
    size_t resident_bytes = 0;
    uv_resident_set_memory(&resident_bytes);
    const struct {
        const char *name, *help;
        uint64_t value;
    } rows[] = {
        {"live_sessions", "Programs that are connected.", model.live_sessions},
        {"ended_sessions", "Programs that have ended and are still kept.", model.ended_sessions},
        {"viewers", "Viewers that are connected.", hub->viewer_count},
        {"profiles", "Profiles that are being taken.", hub->profile_count},
        {"memory_used_bytes", "Memory that counts against the limit.", model.used_bytes},
        {"memory_limit_bytes", "The limit that --memory sets.", model.limit_bytes},
        {"resident_bytes", "The resident size of the collector.", resident_bytes},
        {"evicted_sessions_total", "Ended programs dropped for memory.", model.evicted_sessions},
        {"frames_total", "Frames received.", model.frames},
        {"lost_frames_total", "Frames that programs could not deliver.", model.lost_frames},
        {"samples_total", "Samples received.", model.samples},
        {"received_bytes_total", "Bytes received from peers.", hub->received_bytes},
        {"refusals_total", "Connections closed for a fault.", hub->refusals},
        {"recorded_bytes_total", "Bytes written to recordings.", recorder.written_bytes},
        {"recording_gaps_total", "Times that a recording fell behind.", recorder.interruptions},
        {"hidden_values_total", "Programs' counters past the cap.", sums->hidden_counters},
        {"hidden_histograms_total", "Zones whose calls are past the cap.", sums->hidden_histograms},
    };
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++) {
        char name[64];
        snprintf(name, sizeof name, "iprof_collector_%s", rows[i].name);
        write_family(name, strstr(name, "_total") ? "counter" : "gauge", rows[i].help, out);
        fprintf(out, "%s %ju\n", name, (uintmax_t)rows[i].value);
    }
}

void metrics_page_write(const struct hub *hub, const struct sums *sums, FILE *out)
{
    for (uint32_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        if (sums_have_metric(quantity)) {
            write_zones(sums, quantity, out);
        }
    }
    write_histograms(sums, out);
    write_counters(sums, out);
    write_locks(sums, out);
    write_health(hub, sums, out);
}
