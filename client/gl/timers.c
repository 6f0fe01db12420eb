/* Stopwatches for the GPU, alone and beside one for the CPU. */
#include "client/record/timers.h"
#include "client/base/problems.h"
#include "client/gl/context.h"
#include "client/host/log.h"
#include "client/record/zones.h"

#define NO_TIME (-1.0)

/* What the private words of the public timers hold. */
struct __attribute__((may_alias)) gpu_timer {
    uint64_t context_id;
    uint64_t disjoints;
    unsigned queries[2];
    bool running;
};

struct __attribute__((may_alias)) hybrid_timer {
    iprof_gpu_timer gpu;
    iprof_timer cpu;
    iprof_hybrid_time time;
    struct name *name;
    iprof_token cpu_token, gpu_token;
    unsigned form;
    bool running;
};

_Static_assert(sizeof(struct gpu_timer) <= sizeof(iprof_gpu_timer), "it must fit");
_Static_assert(sizeof(struct hybrid_timer) <= sizeof(iprof_hybrid_timer), "it must fit");

static bool is_given(const void *timer)
{
    if (!timer) {
        problem_add(PROBLEM_BAD_NAME, 1);
    }
    return timer != NULL;
}

/* NULL unless the timer was started in this thread's context. */
static struct driver *driver_of(const struct gpu_timer *timer)
{
    struct context *context = is_given(timer) && timer->context_id ? context_current() : NULL;
    return context && context->id == timer->context_id ? &context->queue.driver : NULL;
}

void iprof_gpu_timer_start(iprof_gpu_timer *handle)
{
    struct gpu_timer *timer = (struct gpu_timer *)handle;
    if (!is_given(timer)) {
        return;
    }
    struct context *context = context_current();
    if (!context || timer->context_id != context->id) {
        *timer = (struct gpu_timer){.context_id = context ? context->id : 0};
    }
    if (context) {
        timer->disjoints = driver_disjoints(&context->queue.driver);
        timer->running = true;
        driver_stamp(&context->queue.driver, &timer->queries[0]);
    }
}

void iprof_gpu_timer_stop(iprof_gpu_timer *handle)
{
    struct gpu_timer *timer = (struct gpu_timer *)handle;
    struct driver *driver = driver_of(timer);
    if (driver && timer->running) {
        timer->running = false;
        driver_stamp(driver, &timer->queries[1]);
    }
}

double iprof_gpu_timer_elapsed_ms(iprof_gpu_timer *handle, int wait)
{
    struct gpu_timer *timer = (struct gpu_timer *)handle;
    struct driver *driver = driver_of(timer);
    if (!driver) {
        return NO_TIME;
    }
    iprof_gpu_timer_stop(handle);
    if (!wait && !driver_is_ready(driver, timer->queries[1])) {
        return NO_TIME;
    }
    uint64_t end = driver_wait_for_stamp(driver, timer->queries[1]);
    uint64_t start = driver_wait_for_stamp(driver, timer->queries[0]);
    return driver_disjoints(driver) == timer->disjoints
               ? (double)driver_elapsed_ns(driver, start, end) / 1e6
               : NO_TIME;
}

void iprof_gpu_timer_cleanup(iprof_gpu_timer *handle)
{
    struct gpu_timer *timer = (struct gpu_timer *)handle;
    struct driver *driver = driver_of(timer);
    if (driver) {
        driver_delete(driver, timer->queries, 2);
    }
    if (timer) {
        *timer = (struct gpu_timer){0};
    }
}

static void start(iprof_hybrid_timer *handle, const char *name, const char *file, int line,
                  unsigned form)
{
    struct hybrid_timer *timer = (struct hybrid_timer *)handle;
    *timer = (struct hybrid_timer){.form = form, .running = true};
    if (form & (IPROF_GPU_ZONED_ | IPROF_GPU_HYBRID_)) {
        timer->name = zones_of_name(name, file, line, 0, IPROF_SITE_GPU_);
        timer->gpu_token = IPROF_ON_ ? context_begin_zone(timer->name) : 0;
    }
    iprof_gpu_timer_start(&timer->gpu);
    if ((form & IPROF_GPU_HYBRID_) && IPROF_ON_) {
        timer->cpu_token = iprof_dynamic_begin_(name, file, line, 0);
    }
    iprof_timer_start(&timer->cpu);
}

void iprof_hybrid_timer_start(iprof_hybrid_timer *timer, const char *name)
{
    if (is_given(timer)) {
        start(timer, name, NULL, 0, IPROF_GPU_HYBRID_);
    }
}

/* The CPU's side ends first, as the wait for the GPU is not part of the work. */
iprof_hybrid_time iprof_hybrid_timer_stop(iprof_hybrid_timer *handle)
{
    struct hybrid_timer *timer = (struct hybrid_timer *)handle;
    if (!is_given(timer)) {
        return (iprof_hybrid_time){0, NO_TIME};
    }
    if (timer->running) {
        timer->running = false;
        timer->time.cpu_ms = iprof_timer_elapsed_ms(&timer->cpu);
        iprof_zone_leave(timer->cpu_token);
        iprof_gpu_timer_stop(&timer->gpu);
        iprof_gpu_leave_(&timer->gpu_token);
        timer->time.gpu_ms = iprof_gpu_timer_elapsed_ms(&timer->gpu, true);
        iprof_gpu_timer_cleanup(&timer->gpu);
    }
    return timer->time;
}

double iprof_hybrid_timer_log(iprof_hybrid_timer *handle, iprof_log_level level)
{
    const struct hybrid_timer *timer = (const struct hybrid_timer *)handle;
    iprof_hybrid_time time = iprof_hybrid_timer_stop(handle);
    if (!timer || !timer->name) {
        return time.gpu_ms;
    }
    const char *name = timer->name->definition.name;
    struct ms_text cpu = timers_format_ms(time.cpu_ms);
    struct ms_text gpu =
        time.gpu_ms < 0 ? (struct ms_text){"not measured"} : timers_format_ms(time.gpu_ms);
    if (timer->form & IPROF_GPU_HYBRID_) {
        log_now("perf.gpu", level, "%s: CPU %s, GPU %s", name, cpu.text, gpu.text);
    } else if (time.gpu_ms >= 0) {
        log_now("perf.gpu", level, "%s: %s", name, gpu.text);
    }
    return time.gpu_ms;
}

/* NOLINTBEGIN(readability-non-const-parameter): written at the end of the block. */
struct iprof_gpu_measure_ iprof_gpu_measure_begin_(const char *name, const char *file, int line,
                                                   unsigned form, double *cpu_ms, double *gpu_ms)
{
    struct iprof_gpu_measure_ measure = {.cpu_ms = cpu_ms, .gpu_ms = gpu_ms, .running = 1};
    start(&measure.timer, name, file, line, form);
    return measure;
}
/* NOLINTEND(readability-non-const-parameter) */

void iprof_gpu_measure_end_(struct iprof_gpu_measure_ *measure)
{
    iprof_hybrid_time time = iprof_hybrid_timer_stop(&measure->timer);
    unsigned form = ((const struct hybrid_timer *)&measure->timer)->form;
    if (form & (IPROF_GPU_INFO_ | IPROF_GPU_DEBUG_)) {
        iprof_hybrid_timer_log(&measure->timer,
                               form & IPROF_GPU_DEBUG_ ? IPROF_LOG_DEBUG : IPROF_LOG_INFO);
    }
    if (measure->cpu_ms) {
        *measure->cpu_ms = time.cpu_ms;
    }
    if (measure->gpu_ms) {
        *measure->gpu_ms = time.gpu_ms;
    }
}
