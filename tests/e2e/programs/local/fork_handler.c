/* A fork waits, in a handler that runs after iprof's, for a thread that is making a report. */
#include <iprof/local.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t forking, reported;

static void wait_for_report(void)
{
    sem_post(&forking);
    sem_wait(&reported);
}

/* The handlers that were added first are the last to run. */
static void add_handler(void)
{
    pthread_atfork(wait_for_report, NULL, NULL);
}

__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = add_handler;

static void *report_meanwhile(void *report)
{
    sem_wait(&forking);
    int result = iprof_report_update(report, NULL);
    printf("%d %s\n", result, ((iprof_report *)report)->title);
    sem_post(&reported);
    return NULL;
}

int main(void)
{
    sem_init(&forking, 0, 0);
    sem_init(&reported, 0, 0);
    IPROF_ZONE("main");
    iprof_report *report = iprof_report_create(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, report_meanwhile, report);
    if (fork() == 0) {
        _exit(0);
    }
    wait(NULL);
    pthread_join(thread, NULL);
    printf("%d\n", iprof_report_update(report, NULL));
    iprof_report_destroy(report);
    return 0;
}
