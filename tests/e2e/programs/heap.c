/* Allocates in known amounts. Build it with -fno-builtin, or the compiler leaves calls out. */
#include "tests/e2e/programs/automatic_frames.h"
#include "tests/e2e/programs/scenario.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): what stays live is what is tested. */

static void *kept(void *block)
{
    CHECK(block != NULL);
    return block;
}

/* 10 calls for 1,023 bytes, none of which stay. */
static void family(void)
{
    IPROF_ZONE("update");
    void *aligned = NULL;
    {
        IPROF_ZONE("family");
        free(kept(malloc(1)));
        free(kept(calloc(2, 1)));
        free(kept(reallocarray(kept(realloc(kept(realloc(NULL, 4)), 8)), 4, 4)));
        CHECK(posix_memalign(&aligned, 64, 32) == 0 && (uintptr_t)aligned % 64 == 0);
        free(aligned);
        free(kept(aligned_alloc(64, 64)));
        free(kept(memalign(64, 128)));
        free(kept(valloc(256)));
        char text[512] = {0};
        memset(text, 'x', sizeof text - 1);
        free(kept(strdup(text)));
        free(NULL);
    }
    {
        IPROF_ZONE("keep");
        kept(malloc(1000));
    }
    IPROF_ZONE("quiet");
}

static void failures(void)
{
    volatile size_t too_much = SIZE_MAX / 2 - 1;
    void *blocks[2];
    IPROF_BEGIN("old");
    blocks[0] = kept(malloc(100));
    IPROF_END();
    iprof_frame();
    IPROF_BEGIN("young");
    blocks[1] = kept(malloc(200));
    IPROF_END();
    IPROF_ZONE("fail");
    CHECK(!realloc(blocks[0], too_much) && !realloc(blocks[1], too_much)); /* NOLINT */
    CHECK(!malloc(too_much) && errno == ENOMEM && !calloc(too_much, 4));   /* NOLINT */
    CHECK(!reallocarray(blocks[0], too_much, 4) && errno == ENOMEM);       /* NOLINT */
    CHECK(posix_memalign(&blocks[0], 3, 8) == EINVAL);
    errno = EDOM;
    free(kept(malloc(1)));
    CHECK(errno == EDOM);
}

static void pools(void)
{
    IPROF_BEGIN("arena");
    char *arena = kept(malloc(4096));
    IPROF_END();
    for (int round = 0; round < 3; round++) {
        IPROF_ZONE("pool");
        for (size_t i = 0; i < 10; i++) {
            iprof_alloc(arena + 16 * i, 16);
        }
        iprof_frame();
    }
    IPROF_ZONE("give back");
    iprof_alloc(NULL, 99);
    iprof_free(arena);
    iprof_free(arena + 1);
}

static void discards(void)
{
    IPROF_BEGIN("load");
    void *level = kept(malloc(5000));
    kept(malloc(300));
    IPROF_END();
    iprof_frame_discard();
    iprof_frame();
    free(level);
}

enum { FRAMES = 20, BATCH = 3000 };
static void *batch[BATCH];
static pthread_barrier_t step;

/* It stays in one zone, so nothing but its allocations tells which frame they are in. */
static void *produce(void *unused)
{
    IPROF_ZONE("produce");
    for (int frame = 0; frame < FRAMES; frame++) {
        pthread_barrier_wait(&step);
        for (int i = 0; frame % 2 == 0 && i < BATCH; i++) {
            batch[i] = kept(malloc(24 + (size_t)frame));
        }
        pthread_barrier_wait(&step);
    }
    pthread_barrier_wait(&step);
    return unused;
}

/* One thread allocates in the even frames, and another frees all but one block in the odd ones. */
static void hand_over(void)
{
    stop_automatic_frames();
    pthread_barrier_init(&step, NULL, 2);
    pthread_t producer = start_thread(produce, NULL);
    for (int frame = 0; frame < FRAMES; frame++) {
        pthread_barrier_wait(&step);
        IPROF_BEGIN("consume");
        for (int i = 1; frame % 2 == 1 && i < BATCH; i++) {
            free(batch[i]);
        }
        IPROF_END();
        pthread_barrier_wait(&step);
        iprof_frame();
    }
    pthread_barrier_wait(&step);
    pthread_join(producer, NULL);
}

enum { SWAPPERS = 6, SHELF = 64 };
static size_t *_Atomic shelf[SHELF];
static _Atomic size_t live[SWAPPERS];

static void leave_live(const size_t *block)
{
    if (block) {
        live[block[0]] += block[1];
    }
}

/* Each block holds its owner and its size. The next owner of its address is mostly another. */
static void *swap(void *number_of_thread)
{
    size_t owner = *(size_t *)number_of_thread;
    char name[16];
    snprintf(name, sizeof name, "swap %zu", owner);
    IPROF_ZONE_DYNAMIC(name);
    uint64_t dice = owner + 1;
    for (long i = number(0); i > 0; i--) {
        dice = dice * UINT64_C(6364136223846793005) + 1;
        size_t size = 16 + (dice >> 40) % 24;
        size_t *block = i % 5 ? malloc(size) : realloc(atomic_exchange(&shelf[0], NULL), size);
        block[0] = owner;
        block[1] = size;
        block = atomic_exchange(&shelf[(dice >> 50) % SHELF], block);
        if (i % 16 == 0) {
            leave_live(block);
        } else {
            free(block);
        }
        if (owner == 0 && i % 5000 == 0) {
            iprof_frame();
        }
    }
    return NULL;
}

/* Prints each thread's live bytes. */
static void swaps(void)
{
    pthread_t threads[SWAPPERS];
    size_t numbers[SWAPPERS];
    for (size_t i = 0; i < SWAPPERS; i++) {
        numbers[i] = i;
        threads[i] = start_thread(swap, &numbers[i]);
    }
    for (size_t i = 0; i < SWAPPERS; i++) {
        pthread_join(threads[i], NULL);
    }
    for (size_t i = 0; i < SHELF; i++) {
        leave_live(shelf[i]);
    }
    for (size_t i = 0; i < SWAPPERS; i++) {
        dprintf(STDERR_FILENO, "%zu\n", live[i]);
    }
}

static atomic_bool has_ended;

static void *churn(void *unused)
{
    while (!has_ended) {
        free(kept(malloc(40)));
    }
    return unused;
}

static void forks(void)
{
    pthread_t thread = start_thread(churn, NULL);
    IPROF_BEGIN("parent");
    void *inherited = kept(malloc(700));
    IPROF_END();
    for (int i = 0; i < 5; i++) {
        pid_t child = fork();
        if (child == 0) {
            free(inherited);
            IPROF_ZONE("child");
            kept(malloc(10));
            _exit(0);
        }
        await_child(child);
    }
    has_ended = true;
    pthread_join(thread, NULL);
}

static volatile sig_atomic_t handled;

static void on_alarm(int unused)
{
    static char pool[2];
    (void)unused;
    IPROF_ZONE("handler");
    iprof_alloc(&pool[0], 8);
    iprof_alloc(&pool[1], 8);
    iprof_free(&pool[0]);
    handled++;
}

/* Prints the number of its own allocations, and of signals. */
static void signals(void)
{
    long made = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    IPROF_BEGIN("interrupted");
    for (; handled < 200; made++) {
        free(kept(malloc(32)));
    }
    IPROF_END();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    dprintf(STDERR_FILENO, "%ld %d\n", made, handled);
}

static void on_channels(void)
{
    const char *const names[] = {"fiber", "audio"};
    for (unsigned i = 0; i < 2; i++) {
        iprof_channel *channel = iprof_channel_open(names[i], i ? IPROF_REALTIME : 0);
        iprof_channel *before = iprof_channel_bind(channel);
        void *first;
        {
            IPROF_ZONE_DYNAMIC(names[i]);
            first = kept(malloc(50));
            kept(malloc(60));
        }
        iprof_channel_bind(before);
        iprof_channel_close(channel);
        free(first);
    }
}

/* Of these only `leak` keeps growing, though the others hold more or rise faster. */
static void leaks(void)
{
    static void *cached[64];
    for (long frame = 0; frame < number(0); frame++) {
        if (frame == number(0) / 2) {
            IPROF_ZONE("level");
            kept(malloc(3 << 20));
        }
        IPROF_BEGIN("cache");
        for (size_t i = 0; frame % 16 == 0 && i < 16; i++) {
            free(cached[i]);
        }
        cached[frame % 16] = kept(malloc(20000));
        IPROF_END();
        IPROF_BEGIN("leak");
        kept(malloc(1024));
        IPROF_END();
        sleep_ms(1);
        iprof_frame();
    }
}

/* Two frames are slow. In the first, the zone allocates a thousand times as often as usual. */
static void hitches(void)
{
    for (int frame = 0; frame < 45; frame++) {
        IPROF_BEGIN("parse");
        for (int i = 0; i < (frame == 40 ? 5000 : 5); i++) {
            free(kept(malloc(1024)));
        }
        if (frame == 40 || frame == 43) {
            sleep_ms(150);
        }
        IPROF_END();
        iprof_frame();
    }
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

int main(int count, char **words)
{
    (void)count;
    return play((const struct scenario[]){SCENARIO(family),
                                          SCENARIO(failures),
                                          SCENARIO(pools),
                                          SCENARIO(discards),
                                          SCENARIO(hand_over),
                                          SCENARIO(swaps),
                                          SCENARIO(forks),
                                          SCENARIO(signals),
                                          SCENARIO(on_channels),
                                          SCENARIO(leaks),
                                          SCENARIO(hitches),
                                          {0}},
                words);
}
