#include "client/os/usage.h"

#include "client/os/file.h"
#include "client/os/time.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

bool os_own_counts(struct thread_counts *counts)
{
    int saved_errno = errno;
    struct rusage usage = {0};
    bool known = getrusage(RUSAGE_THREAD, &usage) == 0;
    *counts = (struct thread_counts){(uint32_t)usage.ru_nvcsw, (uint32_t)usage.ru_nivcsw,
                                     (uint32_t)(usage.ru_minflt + usage.ru_majflt)};
    errno = saved_errno;
    return known;
}

static uint64_t read_cpu_clock(clockid_t clock)
{
    int saved_errno = errno;
    uint64_t ns = os_read_clock(clock);
    errno = saved_errno;
    return ns;
}

uint64_t os_own_cpu_ns(void)
{
    return read_cpu_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* As pthread_getcpuclockid numbers it, which would need a pthread_t that is still valid. */
uint64_t os_cpu_ns_of_thread(uint32_t id)
{
    enum { OF_A_THREAD = 4, BY_THE_SCHEDULER = 2 };
    return read_cpu_clock((clockid_t)(~id << 3 | OF_A_THREAD | BY_THE_SCHEDULER));
}

uint64_t os_cpu_ns_of_process(void)
{
    return read_cpu_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static const char *value_of(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? line + strlen(label) : NULL;
}

bool os_counts_of_thread(uint32_t id, struct thread_counts *counts, bool *is_blocked)
{
    int saved_errno = errno;
    char status[4096];
    char path[sizeof "/proc/self/task/4294967295/status"];
    snprintf(path, sizeof path, "/proc/self/task/%" PRIu32 "/status", id);
    status[os_read_file(path, status, sizeof status - 1)] = '\0';
    const char *state = value_of(status, "\nState:\t");
    const char *blocks = value_of(status, "\nvoluntary_ctxt_switches:\t");
    const char *preemptions = value_of(status, "\nnonvoluntary_ctxt_switches:\t");
    bool known = state && blocks && preemptions;
    if (known) {
        *is_blocked = *state != 'R';
        counts->blocks = (uint32_t)strtoull(blocks, NULL, 10);
        counts->preemptions = (uint32_t)strtoull(preemptions, NULL, 10);
    }
    errno = saved_errno;
    return known;
}
