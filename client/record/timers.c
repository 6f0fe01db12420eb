#include "client/record/timers.h"

#include "client/base/names.h"
#include "client/base/problems.h"
#include "client/host/log.h"
#include "client/os/time.h"

#include <inttypes.h>
#include <stdio.h>

struct ms_text timers_format_ms(double ms)
{
    struct ms_text out;
    uint64_t hundredths = (uint64_t)(ms * 100 + 0.5);
    snprintf(out.text, sizeof out.text, "%" PRIu64 ".%02" PRIu64 " ms", hundredths / 100,
             hundredths % 100);
    return out;
}

void iprof_timer_start(iprof_timer *timer)
{
    if (timer) {
        *timer = (iprof_timer){{os_monotonic_ns()}};
    } else {
        problem_add(PROBLEM_BAD_NAME, 1);
    }
}

/* A timer that is zeroed has not been started, and has measured nothing. */
double iprof_timer_elapsed_us(const iprof_timer *timer)
{
    bool started = timer && timer->private_[0] != 0;
    return started ? (double)(os_monotonic_ns() - timer->private_[0]) / 1e3 : 0;
}

double iprof_timer_elapsed_ms(const iprof_timer *timer)
{
    return iprof_timer_elapsed_us(timer) / 1e3;
}

double iprof_timer_elapsed_s(const iprof_timer *timer)
{
    return iprof_timer_elapsed_us(timer) / 1e6;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): written at the end of the block. */
struct iprof_measure_ iprof_measure_into_(double *result_ms)
{
    struct iprof_measure_ measure = {.result_ms = result_ms, .running = 1};
    iprof_timer_start(&measure.timer);
    return measure;
}

struct iprof_measure_ iprof_measure_logged_(const char *name, const char *file, int line)
{
    struct iprof_measure_ measure = {.logged = iprof_zone_register(name, file, line, 0, 0),
                                     .running = 1};
    measure.token = IPROF_ON_ ? iprof_zone_begin(measure.logged) : 0;
    iprof_timer_start(&measure.timer);
    return measure;
}

void iprof_measure_end_(struct iprof_measure_ *measure)
{
    double ms = iprof_timer_elapsed_ms(&measure->timer);
    iprof_zone_leave(measure->token);
    if (measure->result_ms) {
        *measure->result_ms = ms;
    }
    if (measure->logged) {
        const struct name *name = (const struct name *)measure->logged;
        log_now("perf", IPROF_LOG_INFO, "%s: %s", name->definition.name, timers_format_ms(ms).text);
    }
}
