/* What the scheduler has counted for a thread. None of these changes errno. */
#ifndef CLIENT_OS_USAGE_H
#define CLIENT_OS_USAGE_H

#include <stdbool.h>
#include <stdint.h>

/* Since the thread began. They wrap around. */
struct thread_counts {
    uint32_t blocks;      /* how often it gave up the processor, */
    uint32_t preemptions; /* and how often that was taken from it */
    uint32_t faults;
};

/* One system call each, and safe in a signal handler. False or 0 where the system refuses. */
bool os_own_counts(struct thread_counts *counts);
uint64_t os_own_cpu_ns(void);
uint64_t os_cpu_ns_of_thread(uint32_t id);
uint64_t os_cpu_ns_of_process(void);

/* For any thread of this process, and without its faults. It reads a file: 20 times the cost. */
bool os_counts_of_thread(uint32_t id, struct thread_counts *counts, bool *is_blocked);

#endif
