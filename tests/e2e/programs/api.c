/* One scenario for each part of <iprof/iprof.h>, named on the command line. It is also C++. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "tests/e2e/programs/automatic_frames.h"

#include <assert.h>
#include <dirent.h>
#include <iprof/iprof.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void pause_ms(long ms)
{
    struct timespec length = {0, ms * 1000000};
    nanosleep(&length, NULL);
}

static void on_new_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    assert(pthread_create(&thread, NULL, run, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static iprof_zone *handle(const char *name)
{
    return iprof_zone_register(name, "script.lua", 7, 0, 0);
}

static void work(int calls)
{
    for (int i = 0; i < calls; i++) {
        IPROF_ZONE("work");
    }
}

static void descend(int depth) /* NOLINT(misc-no-recursion): recursion is what is measured */
{
    IPROF_FUNCTION();
    if (depth > 1) {
        descend(depth - 1);
    }
}

static void zones(void)
{
    stop_automatic_frames();
    for (int frame = 0; frame < 4; frame++) {
        {
            IPROF_ZONE("outer");
            descend(3);
            {
                IPROF_ZONE_WAIT("wait");
                pause_ms(2);
            }
            IPROF_BEGIN("begun");
            work(frame + 1);
            IPROF_END();
            char name[32];
            snprintf(name, sizeof name, "apple %d", frame % 2);
            IPROF_ZONE_DYNAMIC(name);
            name[0] = 'X';
            IPROF_ZONE_DYNAMIC_COLOR("pear", IPROF_RGB(0, 0, 0));
            IPROF_ZONE_COLOR("disk", IPROF_RGB(220, 210, 20));
            IPROF_SCOPE();
            IPROF_COUNTER("entities", 10 - frame);
            iprof_counter("load", frame / 4.0);
        }
        iprof_message(frame == 2 ? "level loaded" : "tick");
        frame == 1 ? iprof_frame_discard() : iprof_frame();
    }
    iprof_token token = iprof_zone_begin(
        iprof_zone_register("script", "script.lua", 12, IPROF_RGB(1, 2, 3), IPROF_WAIT));
    iprof_zone_begin(handle("work"));
    iprof_zone_end();
    iprof_zone_leave(token);
}

static void bad_names(void)
{
    {
        IPROF_ZONE("");
        IPROF_ZONE_DYNAMIC(NULL);
        IPROF_ZONE_DYNAMIC("");
        iprof_zone_leave(iprof_zone_begin(handle(NULL)));
        iprof_zone_leave(iprof_zone_begin(NULL));
    }
    iprof_thread_name(NULL);
    iprof_thread_name("");
    iprof_message(NULL);
    iprof_message("");
    IPROF_ZONE_TEXT(NULL);
    IPROF_COUNTER(NULL, 1);
    IPROF_COUNTER("nan", NAN);
    iprof_timer_start(NULL);
    IPROF_SCOPED_CHANNEL(channel, NULL, 1);
    char name[2001] = "x";
    for (size_t i = 1; i + 2 < sizeof name; i += 2) {
        memcpy(name + i, "\xc3\xa9", 3);
    }
    IPROF_ZONE_DYNAMIC(name);
    iprof_message(name);
}

static void bad_ends(void)
{
    {
        IPROF_ZONE("scope");
        IPROF_BEGIN("left open");
    }
    work(1);
    puts("so far so good");
    fflush(stdout);
    IPROF_END();
    iprof_token token = iprof_zone_begin(handle("twice"));
    iprof_zone_leave(token);
    iprof_zone_leave(token);
    iprof_zone_leave(0);
}

static void bad_channels(void)
{
    iprof_channel *channel = iprof_channel_open("closed", 0);
    iprof_token token = iprof_zone_begin(handle("on main"));
    iprof_channel_bind(channel);
    iprof_zone_begin(handle("open at the close"));
    iprof_zone_leave(token);
    iprof_channel_close(channel);
    iprof_zone_leave(token);
    iprof_channel *next = iprof_channel_open("next", 0);
    iprof_channel_end(next);
    iprof_channel *dead[] = {channel, NULL};
    for (int i = 0; i < 2; i++) {
        iprof_channel_begin(dead[i], handle("lost"));
        iprof_channel_end(dead[i]);
        iprof_channel_frame(dead[i]);
        iprof_channel_close(dead[i]);
    }
    iprof_channel_bind(channel);
    work(1);
}

static void *close_and_open(void *channel)
{
    iprof_channel_close((iprof_channel *)channel);
    iprof_channel_begin(iprof_channel_open("opened next", 0), handle("next"));
    return NULL;
}

static void *end_while_bound(void *channel)
{
    iprof_channel_bind((iprof_channel *)channel);
    IPROF_BEGIN("parked");
    return NULL;
}

static void held_channels(void)
{
    iprof_channel *channel = iprof_channel_open("closed", 0);
    iprof_channel_bind(channel);
    on_new_thread(close_and_open, channel);
    work(2);
    iprof_channel_bind(NULL);
    work(1);
    iprof_timer timer;
    iprof_timer_start(&timer);
    on_new_thread(end_while_bound, iprof_channel_open("left", 0));
    printf("%f\n", iprof_timer_elapsed_ms(&timer));
    pause_ms(20);
}

static void *end_job(void *queue)
{
    iprof_channel_end((iprof_channel *)queue);
    return NULL;
}

static void channels(void)
{
    IPROF_ZONE("outer");
    iprof_channel *queue = iprof_channel_open("queue", 0);
    iprof_channel_begin(queue, handle("job"));
    pause_ms(3);
    on_new_thread(end_job, queue);
    assert(iprof_channel_bind(queue) == NULL);
    IPROF_BEGIN("suspended");
    {
        IPROF_SCOPED_CHANNEL(loader, "loader", 1);
        IPROF_SCOPED_CHANNEL(unbound, "unbound", 0);
        iprof_channel_begin(unbound, handle("aside"));
        work(3);
        iprof_channel_end(unbound);
        IPROF_ZONE("asleep");
        pause_ms(20);
    }
    IPROF_END();
    assert(iprof_channel_bind(NULL) == queue);
    iprof_channel_close(queue);
    work(1);
}

static void own_frames(void)
{
    stop_automatic_frames();
    iprof_channel *audio = iprof_channel_open("audio", 0);
    for (int buffer = 0; buffer < 12; buffer++) {
        for (int voice = 0; voice <= buffer; voice++) {
            iprof_channel_begin(audio, handle("mix"));
            iprof_channel_end(audio);
        }
        iprof_channel_frame(audio);
        work(1);
        if (buffer % 4 == 3) {
            iprof_frame();
        }
    }
    iprof_channel_begin(audio, handle("mix"));
}

static void *named_thread(void *how)
{
    const char *name = (const char *)how;
    if (strcmp(name, "by system") == 0) {
        pthread_setname_np(pthread_self(), name);
    } else if (strcmp(name, "first") == 0) {
        iprof_thread_name(name);
    }
    IPROF_ZONE_DYNAMIC(name);
    if (strcmp(name, "inside") == 0) {
        iprof_thread_name(name);
    } else if (strcmp(name, "late") == 0) {
        pthread_setname_np(pthread_self(), name);
        iprof_flush();
    }
    work(1);
    return NULL;
}

static void threads(void)
{
    stop_automatic_frames();
    static char names[][16] = {"inside", "first", "none", "first", "by system", "none", "inside"};
    work(1);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        on_new_thread(named_thread, names[i]);
    }
}

static void late_name(void)
{
    static char name[] = "late";
    on_new_thread(named_thread, name);
}

static void leave_by_return(void)
{
    IPROF_MEASURE_LOG("returned") {
        pause_ms(2);
        return;
    }
    abort();
}

static void stopwatches(void)
{
    iprof_timer timer;
    iprof_timer_start(&timer);
    for (int i = 0; i < 2; i++) {
        IPROF_MEASURE_MS(outer_ms) {
            IPROF_MEASURE_MS(inner_ms) {
                pause_ms(3);
                break;
            }
            assert(inner_ms >= 3 && outer_ms == 0);
            IPROF_MEASURE_LOG("load") {
                leave_by_return();
                continue; /* NOLINT(readability-redundant-control-flow): it must stay inside */
            }
        }
        assert(outer_ms >= 5);
    }
    double us = iprof_timer_elapsed_us(&timer);
    double ms = iprof_timer_elapsed_ms(&timer);
    double s = iprof_timer_elapsed_s(&timer);
    assert(10000 <= us && us <= ms * 1e3 + 1e-3 && ms <= s * 1e3 + 1e-6);
    assert(s * 1e6 <= iprof_timer_elapsed_us(&timer) + 1e-3);
}

static void print_line(void *context, const char *category, iprof_log_level level, const char *line)
{
    fprintf((FILE *)context, "%s %s %s\n", category, level == IPROF_LOG_INFO ? "info" : "debug",
            line);
}

static void options(void)
{
    static iprof_options given;
    given.size = sizeof given;
    given.name = "from options";
    given.address = getenv("OPTION_ADDRESS");
    given.file = getenv("OPTION_FILE");
    given.timeline = getenv("OPTION_TIMELINE");
    given.log_callback = print_line;
    given.log_context = stdout;
    printf("start %d\n", iprof_start(&given));
    IPROF_MEASURE_LOG("load") {
        work(2);
    }
    iprof_frame();
}

/* Waits for a line of input, so that the test can act in between. */
static void step(const char *name)
{
    puts(name);
    fflush(stdout);
    getchar();
}

static void steps(void)
{
    for (int frame = 0; frame < 50; frame++) {
        work(1000);
        iprof_frame();
    }
    iprof_flush();
    step("alone");
    work(7);
    iprof_frame();
    iprof_flush();
    step("flushed");
    iprof_stop();
    work(100);
    iprof_frame();
    step("stopped");
    assert(iprof_start(NULL) == 0);
    work(20);
    iprof_frame();
}

static int count_threads(void)
{
    DIR *folder = opendir("/proc/self/task");
    int count = -2;
    for (assert(folder); readdir(folder); count++) {
    }
    closedir(folder);
    return count;
}

static void footprint(void)
{
    work(1);
    iprof_flush();
    printf("%d threads\n", count_threads());
}

static void disabled(void)
{
    static iprof_options given;
    given.disabled = 1;
    assert(iprof_start(&given) == 0);
    /* A thread that has been joined stays listed for a moment. */
    for (int tries = 0; tries < 1000 && count_threads() > 1; tries++) {
        pause_ms(5);
    }
    footprint();
}

static void *load_texture(void *unused)
{
    iprof_thread_name("loader");
    IPROF_ZONE("load");
    IPROF_ZONE_TEXT("bricks.png");
    iprof_message("loading");
    pause_ms(150);
    return unused;
}

/* Frame 12 is slow, and frame 6 is asked for. */
static void hitch(void)
{
    stop_automatic_frames();
    for (int frame = 0; frame < 16; frame++) {
        {
            IPROF_ZONE("frame");
            work(3);
            IPROF_ZONE_WAIT("wait");
            frame == 12 ? on_new_thread(load_texture, NULL) : pause_ms(2);
        }
        if (frame == 6) {
            iprof_capture();
        }
        iprof_frame();
    }
}

static void crowded(void)
{
    iprof_frame();
    {
        IPROF_ZONE("frame");
        work(300000);
        iprof_capture();
    }
    iprof_frame();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"zones", zones},           {"bad_names", bad_names},
        {"bad_ends", bad_ends},     {"bad_channels", bad_channels},
        {"channels", channels},     {"held_channels", held_channels},
        {"own_frames", own_frames}, {"threads", threads},
        {"late_name", late_name},   {"stopwatches", stopwatches},
        {"options", options},       {"steps", steps},
        {"footprint", footprint},   {"disabled", disabled},
        {"hitch", hitch},           {"crowded", crowded},
    };
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(scenarios[i].name, argv[argc - 1]) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
