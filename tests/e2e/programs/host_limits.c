/* Makes as many of one thing as its argument says. */
#include "tests/e2e/programs/automatic_frames.h"
#include "tests/e2e/programs/scenario.h"

static const char *numbered(const char *stem, long index)
{
    static _Thread_local char name[48];
    snprintf(name, sizeof name, "%s %ld", stem, index);
    return name;
}

static iprof_zone *numbered_zone(long index)
{
    return iprof_zone_register(numbered("zone", index), "", 0, 0, 0);
}

static void names(void)
{
    stop_automatic_frames();
    for (long i = 1; i <= number(0); i++) {
        repeat(numbered("zone", i), 1);
        watch_memory(i, number(0));
    }
}

/* Each of that many callers calls each of 999 callees. */
static void nodes(void)
{
    enum { CALLEES = 999 };
    for (long caller = 0; caller < number(0); caller++) {
        IPROF_ZONE_DYNAMIC(numbered("caller", caller));
        for (long callee = 0; callee < CALLEES; callee++) {
            repeat(numbered("callee", callee), 1);
        }
        if (caller % 10 == 0) {
            iprof_frame();
        }
    }
}

static void channel_names(void)
{
    for (long i = 0; i < number(0); i++) {
        IPROF_SCOPED_CHANNEL(channel, numbered("channel", i), 1);
        repeat("work", 1);
    }
}

static void open_channels(void)
{
    iprof_zone *zone = numbered_zone(0);
    for (long i = 0; i < number(0); i++) {
        iprof_channel *channel = iprof_channel_open("fiber", 0);
        if (channel) {
            iprof_channel_begin(channel, zone);
            iprof_channel_end(channel);
        }
    }
}

static void counters(void)
{
    for (long i = 0; i < number(0); i++) {
        IPROF_COUNTER(numbered("counter", i), i);
    }
}

static void depth(void)
{
    for (long i = 0; i < number(0); i++) {
        iprof_zone_begin(numbered_zone(i));
    }
    for (long i = 0; i < number(0); i++) {
        iprof_zone_end();
    }
    repeat("after", 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): AddressSanitizer would take a minute over so many frames. */
__attribute__((no_sanitize_address)) static void recurse(long levels)
{
    IPROF_ZONE("recursive");
    if (levels > 1) {
        recurse(levels - 1);
    }
}

static void *recurse_and_go_on(void *unused)
{
    recurse(number(0));
    repeat("after", 1);
    return unused;
}

static void recursion(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)number(0) * 256);
    CHECK(pthread_create(&thread, &attributes, recurse_and_go_on, NULL) == 0);
    pthread_join(thread, NULL);
}

static void *meet(void *barrier)
{
    IPROF_ZONE("live");
    pthread_barrier_wait(barrier);
    return NULL;
}

static void live_threads(void)
{
    static pthread_t threads[4096];
    pthread_barrier_t barrier;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_barrier_init(&barrier, NULL, (unsigned)number(0));
    for (long i = 0; i < number(0); i++) {
        CHECK(pthread_create(&threads[i], &attributes, meet, &barrier) == 0);
    }
    for (long i = 0; i < number(0); i++) {
        pthread_join(threads[i], NULL);
    }
}

static void messages(void)
{
    stop_automatic_frames();
    for (long i = 0; i < number(0); i++) {
        iprof_message(numbered("message", i));
    }
    iprof_frame();
}

static void name(void)
{
    repeat(arguments[0], 1);
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(
        (const struct scenario[]){
            SCENARIO(names),
            SCENARIO(nodes),
            SCENARIO(channel_names),
            SCENARIO(open_channels),
            SCENARIO(counters),
            SCENARIO(depth),
            SCENARIO(recursion),
            SCENARIO(live_threads),
            SCENARIO(messages),
            SCENARIO(name),
            {0},
        },
        argv);
}
