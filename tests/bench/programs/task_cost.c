/* `task_cost WHAT COUNT` prints the ns that one takes of its thread and of the whole process. */
#include <iprof/iprof.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { OPEN = 100000 };

static double cpu_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void zones(long count)
{
    for (long i = 0; i < count; i++) {
        IPROF_ZONE("zone");
    }
}

static void tasks(long count)
{
    for (long i = 0; i < count; i++) {
        iprof_task_end(IPROF_TASK_BEGIN("task"));
    }
}

static void crowded_tasks(long count)
{
    static iprof_task open[OPEN];
    for (long i = 0; i < count; i++) {
        iprof_task_end(open[i % OPEN]);
        open[i % OPEN] = IPROF_TASK_BEGIN("task");
    }
}

static void scoped_tasks(long count)
{
    for (long i = 0; i < count; i++) {
        iprof_task task = IPROF_TASK_BEGIN("task");
        {
            IPROF_TASK_SCOPE(task);
        }
        iprof_task_end(task);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    void (*run)(long) = strcmp(argv[1], "zones") == 0     ? zones
                        : strcmp(argv[1], "tasks") == 0   ? tasks
                        : strcmp(argv[1], "crowded") == 0 ? crowded_tasks
                                                          : scoped_tasks;
    long count = strtol(argv[2], NULL, 10);
    run(count / 4);
    iprof_flush();
    double thread = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    double process = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
    run(count);
    thread = cpu_ns(CLOCK_THREAD_CPUTIME_ID) - thread;
    iprof_flush();
    process = cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - process;
    printf("%f %f\n", thread / (double)count, process / (double)count);
    return 0;
}
