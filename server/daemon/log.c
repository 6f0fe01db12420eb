#include "server/daemon/log.h"

#include "protocol/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LINE_BYTES = 768 };

void log_line(struct log *log, enum log_topic topic, const char *format, ...)
{
    if (!log->sink.write) {
        return;
    }
    char raw[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    struct log_rate *rate = &log->topics[topic];
    uint64_t hash = text_hash(0, raw, strlen(raw));
    if (rate->spent_lines == LOG_BURST_LINES ||
        (rate->spent_lines > 0 && hash == rate->last_line_hash)) {
        rate->left_out++;
        return;
    }
    rate->spent_lines++;
    rate->last_line_hash = hash;
    char line[LINE_BYTES];
    log->sink.write(log->sink.context, text_printable(line, sizeof line, raw));
}

void log_tick(struct log *log, uint64_t now_ms)
{
    static const char *const subjects[LOG_TOPIC_COUNT] = {"peers", "descriptors", "recording"};
    for (int topic = 0; topic < LOG_TOPIC_COUNT; topic++) {
        struct log_rate *rate = &log->topics[topic];
        if (rate->spent_lines == 0) {
            rate->earned_at_ms = now_ms;
        }
        if (now_ms - rate->earned_at_ms < LOG_LINE_EVERY_MS) {
            continue;
        }
        rate->earned_at_ms = now_ms;
        rate->spent_lines--;
        if (rate->left_out > 0) {
            char line[LINE_BYTES];
            snprintf(line, sizeof line, "left out %" PRIu64 " more lines about %s", rate->left_out,
                     subjects[topic]);
            log->sink.write(log->sink.context, line);
            rate->left_out = 0;
        }
    }
}
