/*
 * An allocator with zones under a lock that is not recursive, and failures on demand.
 *
 * FAIL_AT=N fails the Nth of the client's allocations and thread creations, and with FAIL_ON=1 all
 * later ones too. It is linked with --wrap for mmap, mremap and pthread_create.
 */
#include "tests/e2e/programs/scenario.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_long attempts;
static _Thread_local bool in_own_code;

static bool must_fail(void)
{
    const char *at = getenv("FAIL_AT");
    if (!at || in_own_code) {
        return false;
    }
    long past = ++attempts - strtol(at, NULL, 10);
    bool fails = past == 0 || (past > 0 && getenv("FAIL_ON"));
    errno = fails ? ENOMEM : errno;
    return fails;
}

/* NOLINTBEGIN: the linker and the C library choose these names. */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void __libc_free(void *);
void *__real_mmap(void *, size_t, int, int, int, off_t),
    *__real_mremap(void *, size_t, size_t, int);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

void *__wrap_mmap(void *at, size_t size, int access, int flags, int fd, off_t offset)
{
    return must_fail() ? MAP_FAILED : __real_mmap(at, size, access, flags, fd, offset);
}

void *__wrap_mremap(void *pages, size_t old_size, size_t size, int flags)
{
    return must_fail() ? MAP_FAILED : __real_mremap(pages, old_size, size, flags);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    return must_fail() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

#define LOCKED(zone, statement)                                                                    \
    pthread_mutex_lock(&lock);                                                                     \
    if (!getenv("FAIL_AT")) {                                                                      \
        IPROF_ZONE(zone);                                                                          \
    }                                                                                              \
    statement;                                                                                     \
    pthread_mutex_unlock(&lock)

void *malloc(size_t size)
{
    LOCKED("malloc", void *block = must_fail() ? NULL : __libc_malloc(size));
    return block;
}

void *calloc(size_t count, size_t size)
{
    LOCKED("calloc", void *block = must_fail() ? NULL : __libc_calloc(count, size));
    return block;
}

void *realloc(void *old, size_t size)
{
    LOCKED("realloc", void *block = must_fail() ? NULL : __libc_realloc(old, size));
    return block;
}

void free(void *block)
{
    LOCKED("free", __libc_free(block));
}
/* NOLINTEND */

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void *allocate(void *unused)
{
    void *volatile block = NULL;
    for (int i = 0; i < 20000; i++) {
        block = realloc(block, 1 + i % 100); /* NOLINT(bugprone-suspicious-realloc-usage) */
    }
    free(block);
    return unused;
}

/* Many keys would make the C library allocate for a later one. */
static void allocates(void)
{
    pthread_key_t key;
    for (int i = 0; i < 40; i++) {
        CHECK(pthread_key_create(&key, NULL) == 0);
    }
    pthread_t thread = start_thread(allocate, NULL);
    allocate(NULL);
    pthread_join(thread, NULL);
    pid_t child = fork();
    if (child) {
        await_child(child);
        return;
    }
    allocate(NULL);
    iprof_frame();
    CHECK(getchar() == EOF);
}

static void *do_everything(void *unused)
{
    in_own_code = false;
    errno = EDOM;
    IPROF_ZONE("outer");
    iprof_thread_name("busy");
    for (int i = 0; i < 40; i++) {
        char name[32];
        snprintf(name, sizeof name, "nested %d", i);
        iprof_zone_begin(iprof_zone_register(name, "", 0, 0, 0));
    }
    for (int i = 0; i < 40; i++) {
        iprof_zone_end();
    }
    IPROF_COUNTER("counter", 1);
    iprof_message("message");
    iprof_capture();
    iprof_frame();
    repeat("often", 600);
    CHECK(errno == EDOM);
    return unused;
}

static void meets_failures(void)
{
    do_everything(NULL);
    in_own_code = true;
    pthread_join(start_thread(do_everything, NULL), NULL);
    in_own_code = false;
    iprof_channel *channel = iprof_channel_open("audio", IPROF_REALTIME);
    iprof_channel_bind(channel);
    repeat("mixed", 1);
    iprof_channel_frame(channel);
    iprof_channel_close(channel);
    iprof_stop();
    iprof_start(NULL);
    pid_t child = fork();
    repeat("forked", 1);
    iprof_stop();
    if (attempts >= number(0)) {
        CHECK(write(STDOUT_FILENO, "failed\n", 7) == 7);
    }
    if (child) {
        await_child(child);
        CHECK(write(STDOUT_FILENO, "done\n", 5) == 5);
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    /* These come after the client's, so the lock is still held while its handler runs in a child.
     */
    in_own_code = true;
    CHECK(pthread_atfork(take_lock, drop_lock, drop_lock) == 0);
    in_own_code = false;
    return play((const struct scenario[]){SCENARIO(allocates), SCENARIO(meets_failures), {0}},
                argv);
}
