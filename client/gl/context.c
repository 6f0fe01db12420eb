#include "client/gl/context.h"

#include "client/host/log.h"
#include "client/os/memory.h"
#include "client/os/process.h"
#include "client/os/thread.h"
#include "client/record/zones.h"

#include <errno.h>

static _Atomic(struct context *) contexts; /* released as one is added, acquired to look */
static _Atomic bool has_complained;        /* relaxed */
static OS_THREAD_LOCAL struct context *current;

static void complain(const char *cause)
{
    log_now("perf.gpu", IPROF_LOG_INFO, "no GPU times: %s", cause);
}

struct context *context_current(void)
{
    if (!current && !atomic_exchange_explicit(&has_complained, true, memory_order_relaxed)) {
        complain("iprof_gl_init has not been called on this thread");
    }
    return current;
}

static struct context *take_context(void)
{
    struct context *context = atomic_load_explicit(&contexts, memory_order_acquire);
    for (; context; context = context->next) {
        if (!atomic_exchange_explicit(&context->taken, true, memory_order_acquire)) {
            return context;
        }
    }
    context = os_map(sizeof *context);
    if (context) {
        atomic_init(&context->taken, true);
        while (!atomic_compare_exchange_weak_explicit(&contexts, &context->next, context,
                                                      memory_order_release, memory_order_relaxed)) {
        }
    }
    return context;
}

static void give_back_context(void)
{
    atomic_store_explicit(&current->taken, false, memory_order_release);
    current = NULL;
}

int(iprof_gl_init)(iprof_gl_loader get_proc_address)
{
    int saved_errno = errno;
    if (current) {
        queue_abandon(&current->queue);
        give_back_context();
    }
    struct driver driver;
    struct failure failure = {"out of memory"};
    current = driver_load(&driver, get_proc_address, &failure) ? take_context() : NULL;
    if (current) {
        current->id = os_random() | 1;
        current->queue.driver = driver;
        current->queue.disjoints_seen = driver.disjoints;
    } else {
        atomic_store_explicit(&has_complained, true, memory_order_relaxed);
        complain(failure.text);
    }
    errno = saved_errno;
    return current ? 0 : -1;
}

void iprof_gl_collect(void)
{
    if (current) {
        queue_collect(&current->queue);
    }
}

void iprof_gl_shutdown(void)
{
    if (current) {
        queue_finish(&current->queue);
        give_back_context();
    }
}

iprof_token context_begin_zone(struct name *zone)
{
    return context_current() ? queue_begin(&current->queue, zone) : 0;
}

iprof_token iprof_gpu_site_begin_(struct iprof_site_ *site)
{
    return context_begin_zone(zones_of_site(site));
}

iprof_token iprof_gpu_dynamic_begin_(const char *name, const char *file, int line)
{
    return context_begin_zone(zones_of_name(name, file, line, 0, IPROF_SITE_GPU_));
}

void iprof_gpu_leave_(const iprof_token *token)
{
    if (*token && current) {
        queue_leave(&current->queue, *token);
    }
}
