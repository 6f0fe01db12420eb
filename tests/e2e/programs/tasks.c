/* Tasks. Where a scenario sets the clock, every time is exact. */
#include "tests/e2e/programs/scenario.h"

#include "client/base/clock.h"

#include <sched.h>

static uint64_t now_ns = 1000;

static void pass_ms(double ms)
{
    clock_set(now_ns += (uint64_t)(ms * 1e6));
}

static void work(const char *zone, double ms)
{
    IPROF_ZONE_DYNAMIC(zone);
    pass_ms(ms);
}

static void on_another_thread(void *(*run)(void *), iprof_task task)
{
    CHECK(pthread_join(start_thread(run, &task), NULL) == 0);
}

static double query_ms, queued_ms;

static void *search(void *task)
{
    iprof_thread_name("pool");
    IPROF_ZONE("job");
    IPROF_TASK_SCOPE(*(iprof_task *)task);
    {
        IPROF_ZONE("search");
        work("query", query_ms);
        pass_ms(1);
    }
    IPROF_ZONE("reply");
    IPROF_ZONE_TEXT("200 OK");
    pass_ms(1);
    iprof_task_end(*(iprof_task *)task);
    pass_ms(3);
    return NULL;
}

/* Usually 10 ms: 1 parse, 0.5 its own, 4.5 waiting, 2 query, 1 search and 1 reply. */
static void requests(void)
{
    pass_ms(0);
    for (int i = 0; i < 50; i++) {
        query_ms = i == 30 ? 82 : 2;
        queued_ms = i == 40 ? 44.5 : 4.5;
        iprof_task task = IPROF_TASK_BEGIN("request");
        iprof_task_text(task, "replaced");
        iprof_task_text(task, i == 30 ? "GET /slow, with more text than one part holds" : "GET /");
        {
            IPROF_TASK_SCOPE(task);
            work("parse", 1);
            pass_ms(0.5);
        }
        work("unrelated", queued_ms);
        on_another_thread(search, task);
    }
}

static void nested(void)
{
    pass_ms(0);
    iprof_task outer = IPROF_TASK_BEGIN("batch");
    iprof_task inner = iprof_task_begin(iprof_zone_register("item", "", 0, 0, 0));
    {
        IPROF_TASK_SCOPE(outer);
        for (int i = 0; i < 5000; i++) {
            work("step", 0.001);
        }
        IPROF_ZONE("batch");
        IPROF_TASK_SCOPE(inner);
        work("resize", 7);
    }
    iprof_task_end(inner);
    iprof_task_end(outer);
}

static void on_a_fiber(void)
{
    pass_ms(0);
    iprof_task task = IPROF_TASK_BEGIN("request");
    iprof_channel *fiber = iprof_channel_open("fiber", 0);
    iprof_channel_bind(fiber);
    {
        IPROF_TASK_SCOPE(task);
        IPROF_ZONE("handle");
        pass_ms(1);
        iprof_channel_bind(NULL);
        work("unrelated", 5);
        iprof_channel_bind(fiber);
        pass_ms(2);
    }
    iprof_task_end(task);
}

static void many(void)
{
    iprof_task *tasks = calloc((size_t)number(0), sizeof *tasks);
    for (long i = 0; i < number(0); i++) {
        tasks[i] = IPROF_TASK_BEGIN("connection");
    }
    for (long i = 0; i < number(0); i++) {
        iprof_task_end(tasks[i * 7 % number(0)]);
    }
    free(tasks);
}

enum { QUEUED = 30000 };
static _Atomic iprof_task queue[QUEUED];

static void *produce(void *unused)
{
    for (int i = 0; i < QUEUED; i++) {
        queue[i] = IPROF_TASK_BEGIN("job");
    }
    return unused;
}

/* The consumer's channel comes first, so its ends are collected before their begins. */
static void handed_over(void)
{
    repeat("first", 1);
    pthread_t producer = start_thread(produce, NULL);
    for (int i = 0; i < QUEUED; i++) {
        while (!queue[i]) {
            sched_yield();
        }
        iprof_task_end(queue[i]);
    }
    CHECK(pthread_join(producer, NULL) == 0);
}

static void mistakes(void)
{
    iprof_task task = IPROF_TASK_BEGIN("twice");
    iprof_task_text(task, NULL);
    iprof_task_end(task);
    iprof_task_end(task);
    iprof_task_end(12345);
    iprof_task_end(UINT64_MAX);
    iprof_task_leave(task);
    {
        IPROF_TASK_SCOPE(task);
        iprof_task_text(task, "too late");
        repeat("still counted", 1);
    }
    IPROF_TASK_SCOPE(0);
    iprof_task_text(0, "nothing");
    iprof_task_end(0);
    IPROF_TASK_BEGIN("never ended");
}

static void forked(void)
{
    iprof_task task = IPROF_TASK_BEGIN("request");
    pid_t child;
    {
        IPROF_TASK_SCOPE(task);
        child = fork();
        repeat("both", 1);
    }
    if (child == 0) {
        iprof_task_end(IPROF_TASK_BEGIN("save"));
        return;
    }
    await_child(child);
    iprof_task_end(task);
}

static void cold_start(void)
{
    pass_ms(0);
    for (int i = 0; i < 30; i++) {
        iprof_task task = IPROF_TASK_BEGIN("request");
        IPROF_TASK_SCOPE(task);
        work("connect", i == 0 ? 30 : 0.1);
        work("query", 40 + i / 100.0);
        iprof_task_end(task);
    }
    iprof_task once = IPROF_TASK_BEGIN("once");
    pass_ms(12);
    iprof_task_end(once);
}

/* Until its input ends. */
static void hangs(void)
{
    repeat("query", 1);
    IPROF_TASK_BEGIN("request");
    IPROF_ZONE("query");
    CHECK(getchar() == EOF);
    iprof_stop();
}

int main(int argc, char **argv)
{
    (void)argc;
    static const struct scenario scenarios[] = {SCENARIO(requests),    SCENARIO(nested),
                                                SCENARIO(on_a_fiber),  SCENARIO(many),
                                                SCENARIO(handed_over), SCENARIO(mistakes),
                                                SCENARIO(forked),      SCENARIO(cold_start),
                                                SCENARIO(hangs),       {0}};
    int status = play(scenarios, argv);
    iprof_stop();
    return status;
}
