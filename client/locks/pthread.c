/*
 * Wraps glibc's mutexes and read-write locks. Each wrapper tries the lock first, and tells the
 * client only when that fails. The real calls do all the locking; the lock's fields are only read.
 */
#include "client/base/lock_table.h"
#include "client/os/addon/linking.h"
#include "client/record/addon_api.h"

#include <errno.h>
#include <iprof/iprof.h>
#include <pthread.h>

/* A mutex's kind is in programs' static initialisers and in shared memory, so it never changes. */
enum {
    KIND_TYPE_MASK = 3,
    KIND_ROBUST = 16,
    KIND_INHERITS_PRIORITY = 32,
    KIND_HAS_CEILING = 64,
    /* Trying one of these is not free of effects: it can leave an unrecoverable mutex locked. */
    KINDS_NOT_TO_TRY = KIND_ROBUST | KIND_INHERITS_PRIORITY | KIND_HAS_CEILING,
    /* Of such a mutex's word. The kernel clears them when the holder dies. */
    HOLDER_MASK = 0x3fffffff,
};

#define WRAPPED(ROW)                                                                               \
    ROW(pthread_mutex_lock)                                                                        \
    ROW(pthread_mutex_trylock)                                                                     \
    ROW(pthread_mutex_timedlock)                                                                   \
    ROW(pthread_mutex_clocklock)                                                                   \
    ROW(pthread_mutex_unlock)                                                                      \
    ROW(pthread_mutex_destroy)                                                                     \
    ROW(pthread_cond_wait)                                                                         \
    ROW(pthread_cond_timedwait)                                                                    \
    ROW(pthread_cond_clockwait)                                                                    \
    ROW(pthread_rwlock_rdlock)                                                                     \
    ROW(pthread_rwlock_tryrdlock)                                                                  \
    ROW(pthread_rwlock_timedrdlock)                                                                \
    ROW(pthread_rwlock_clockrdlock)                                                                \
    ROW(pthread_rwlock_wrlock)                                                                     \
    ROW(pthread_rwlock_trywrlock)                                                                  \
    ROW(pthread_rwlock_timedwrlock)                                                                \
    ROW(pthread_rwlock_clockwrlock)                                                                \
    ROW(pthread_rwlock_unlock)                                                                     \
    ROW(pthread_rwlock_destroy)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name. */
#define MEMBER(name) __typeof__(name) *name;

/* All of this is set before the program can have a second thread. */
static struct {
    WRAPPED(MEMBER)
} real;
static const struct addon_api *client;
static uintptr_t thread_distance; /* from `no_thread` to the client's this_thread */

/*
 * The threads that wait, by a hash of the lock's address. Relaxed. An unlock asks here first, as
 * some processors stall when they read a lock's word just after the atomic write that took it.
 */
enum { WAITER_COUNT_BITS = 6 };
static struct {
    alignas(CACHE_LINE_BYTES) _Atomic uint32_t count;
} waiters[1 << WAITER_COUNT_BITS];

ALWAYS_INLINE _Atomic uint32_t *waiters_of(const void *lock)
{
    return &waiters[lock_hash((uintptr_t)lock, WAITER_COUNT_BITS)].count;
}

ALWAYS_INLINE bool may_have_waiters(const void *lock)
{
    return atomic_load_explicit(waiters_of(lock), memory_order_relaxed) != 0;
}

/* It stands in for the client's until that is found. */
static OS_THREAD_LOCAL struct thread no_thread;

/* What a link names to keep this library, which in turn keeps libiprof. */
IPROF_API void (*const iprof_locks_anchor)(const volatile void *) = iprof_lock_wait;

/* A static program has no real calls to find. This makes it fail to link, and not when it runs. */
extern const char needs_dynamic_linking[] __asm__("_DYNAMIC");
__attribute__((used)) static const char *const dynamic_section = needs_dynamic_linking;

#define FIND(name) *(void **)&real.name = os_next_function(#name);

/* Another library's constructor, or an allocator's start, can lock before this one is loaded. */
__attribute__((noinline, cold)) static void find_real_calls(void)
{
    WRAPPED(FIND)
}

#define REAL(name) (UNLIKELY(!real.name) ? find_real_calls() : (void)0, real.name)

__attribute__((constructor(102))) static void on_load(void)
{
    find_real_calls();
    /* Before glibc 2.36, a search by name alone finds those for the conditions of 2002. */
    *(void **)&real.pthread_cond_wait = os_next_function_at("pthread_cond_wait", "GLIBC_2.3.2");
    *(void **)&real.pthread_cond_timedwait =
        os_next_function_at("pthread_cond_timedwait", "GLIBC_2.3.2");
    /* Where the C library comes first, no wrapper is called, and nothing may count as timed. */
    const struct addon_api *found = real.pthread_mutex_lock ? os_find_client() : NULL;
    if (found && found->time_pthread_locks()) {
        thread_distance = (uintptr_t)found->thread() - (uintptr_t)&no_thread;
        client = found;
    }
}

#define PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define CALLER ((uintptr_t)__builtin_return_address(0))

/* What a call that may block was given. */
struct request {
    enum { NO_TIMEOUT, UNTIL_REAL_TIME, UNTIL_CLOCK } limit;
    clockid_t clock;
    const struct timespec *deadline;
    uintptr_t place;
};

/* glibc can refuse these even where the lock is free, so trying first could change the result. */
static bool is_refused(struct request request)
{
    return request.limit != NO_TIMEOUT &&
           (!request.deadline || (unsigned long)request.deadline->tv_nsec >= 1000000000 ||
            (request.clock != CLOCK_REALTIME && request.clock != CLOCK_MONOTONIC));
}

static bool begin_wait(void *lock, int *owner, struct request request)
{
    return client && client->begin_lock_wait(
                         (struct lock_attempt){.address = (uintptr_t)lock,
                                               .place = request.place,
                                               .owner_word = (uintptr_t)owner,
                                               .owner = (uint32_t)PEEK(*owner),
                                               .has_timeout = request.limit != NO_TIMEOUT});
}

static int lock_mutex_plainly(pthread_mutex_t *mutex, struct request request)
{
    return request.limit == NO_TIMEOUT ? REAL(pthread_mutex_lock)(mutex)
           : request.limit == UNTIL_REAL_TIME
               ? REAL(pthread_mutex_timedlock)(mutex, request.deadline)
               : REAL(pthread_mutex_clocklock)(mutex, request.clock, request.deadline);
}

/* A recursive or error-checking mutex answers its own holder at once. */
static bool answers_at_once(pthread_mutex_t *mutex)
{
    int type = PEEK(mutex->__data.__kind) & KIND_TYPE_MASK;
    return (type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK) &&
           (uint32_t)PEEK(mutex->__data.__owner) == client->thread_id();
}

__attribute__((noinline)) static int wait_for_mutex(pthread_mutex_t *mutex, struct request request)
{
    bool is_timed =
        client && !answers_at_once(mutex) && begin_wait(mutex, &mutex->__data.__owner, request);
    atomic_fetch_add_explicit(waiters_of(mutex), 1, memory_order_relaxed);
    int result = lock_mutex_plainly(mutex, request);
    atomic_fetch_sub_explicit(waiters_of(mutex), 1, memory_order_relaxed);
    if (is_timed) {
        client->end_lock_wait((uintptr_t)mutex, result == 0 || result == EOWNERDEAD);
    }
    return result;
}

__attribute__((noinline)) static int lock_mutex(pthread_mutex_t *mutex, struct request request)
{
    if (!client || is_refused(request) ||
        (request.deadline && request.deadline->tv_sec == OS_LOCK_DEADLINE_S)) {
        return lock_mutex_plainly(mutex, request);
    }
    if (PEEK(mutex->__data.__kind) & KINDS_NOT_TO_TRY) {
        return PEEK(mutex->__data.__owner) > 0 && (PEEK(mutex->__data.__lock) & HOLDER_MASK) != 0
                   ? wait_for_mutex(mutex, request)
                   : lock_mutex_plainly(mutex, request);
    }
    int result = real.pthread_mutex_trylock(mutex);
    return result == EBUSY ? wait_for_mutex(mutex, request) : result;
}

__attribute__((noinline)) static int lock_mutex_at(pthread_mutex_t *mutex, uintptr_t place)
{
    return lock_mutex(mutex, (struct request){.place = place});
}

OS_WRAPPER int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (UNLIKELY(!client || (PEEK(mutex->__data.__kind) & KINDS_NOT_TO_TRY))) {
        return lock_mutex_at(mutex, CALLER);
    }
    /* With one thread the real call needs no atomic instruction, which trying always does. */
    if (UNLIKELY(*os_single_thread_flag) && PEEK(mutex->__data.__lock) == 0) {
        return real.pthread_mutex_lock(mutex);
    }
    return LIKELY(real.pthread_mutex_trylock(mutex) == 0) ? 0 : lock_mutex_at(mutex, CALLER);
}

OS_WRAPPER int pthread_mutex_timedlock(pthread_mutex_t *restrict mutex,
                                       const struct timespec *restrict abstime)
{
    return lock_mutex(mutex, (struct request){UNTIL_REAL_TIME, CLOCK_REALTIME, abstime, CALLER});
}

OS_WRAPPER int pthread_mutex_clocklock(pthread_mutex_t *restrict mutex, clockid_t clockid,
                                       const struct timespec *restrict abstime)
{
    return lock_mutex(mutex, (struct request){UNTIL_CLOCK, clockid, abstime, CALLER});
}

/* The word is over 1 once a waiter sleeps on it, and always where it holds a thread's id. */
static void before_release(pthread_mutex_t *mutex)
{
    if (client && (unsigned)PEEK(mutex->__data.__lock) > 1 && PEEK(mutex->__data.__count) <= 1) {
        client->note_lock_release((uintptr_t)mutex);
    }
}

__attribute__((noinline)) static int unlock_mutex_slowly(pthread_mutex_t *mutex)
{
    before_release(mutex);
    return REAL(pthread_mutex_unlock)(mutex);
}

OS_WRAPPER int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    return UNLIKELY(may_have_waiters(mutex) || !real.pthread_mutex_unlock)
               ? unlock_mutex_slowly(mutex)
               : real.pthread_mutex_unlock(mutex);
}

static int forget_if_destroyed(void *lock, int result)
{
    if (client && result == 0) {
        client->forget_lock((uintptr_t)lock);
    }
    return result;
}

OS_WRAPPER int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
    return forget_if_destroyed(mutex, REAL(pthread_mutex_destroy)(mutex));
}

/* A condition lets go of its mutex inside the C library. Neither it nor the retaking is a wait. */

OS_WRAPPER int pthread_cond_wait(pthread_cond_t *restrict cond, pthread_mutex_t *restrict mutex)
{
    before_release(mutex);
    return REAL(pthread_cond_wait)(cond, mutex);
}

OS_WRAPPER int pthread_cond_timedwait(pthread_cond_t *restrict cond,
                                      pthread_mutex_t *restrict mutex,
                                      const struct timespec *restrict abstime)
{
    before_release(mutex);
    return REAL(pthread_cond_timedwait)(cond, mutex, abstime);
}

OS_WRAPPER int pthread_cond_clockwait(pthread_cond_t *restrict cond,
                                      pthread_mutex_t *restrict mutex, clockid_t clock_id,
                                      const struct timespec *restrict abstime)
{
    before_release(mutex);
    return REAL(pthread_cond_clockwait)(cond, mutex, clock_id, abstime);
}

ALWAYS_INLINE struct channel *bound_channel(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return ((struct thread *)((uintptr_t)&no_thread + thread_distance))->bound;
}

/* A read-write lock knows its writer, but not its readers. */
ALWAYS_INLINE int note_if_read(pthread_rwlock_t *lock, int result)
{
    struct channel *channel = bound_channel();
    if (LIKELY(result == 0 && channel)) {
        held_locks_add(&channel->held, (uintptr_t)lock);
    }
    return result;
}

static int read_plainly(pthread_rwlock_t *lock, struct request request)
{
    return request.limit == NO_TIMEOUT ? REAL(pthread_rwlock_rdlock)(lock)
           : request.limit == UNTIL_REAL_TIME
               ? REAL(pthread_rwlock_timedrdlock)(lock, request.deadline)
               : REAL(pthread_rwlock_clockrdlock)(lock, request.clock, request.deadline);
}

static int write_plainly(pthread_rwlock_t *lock, struct request request)
{
    return request.limit == NO_TIMEOUT ? REAL(pthread_rwlock_wrlock)(lock)
           : request.limit == UNTIL_REAL_TIME
               ? REAL(pthread_rwlock_timedwrlock)(lock, request.deadline)
               : REAL(pthread_rwlock_clockwrlock)(lock, request.clock, request.deadline);
}

__attribute__((noinline)) static int wait_for_rwlock(pthread_rwlock_t *lock, bool writes,
                                                     struct request request)
{
    int *writer = &lock->__data.__cur_writer;
    bool is_timed = client && !is_refused(request) &&
                    (uint32_t)PEEK(*writer) != client->thread_id() &&
                    begin_wait(lock, writer, request);
    atomic_fetch_add_explicit(waiters_of(lock), 1, memory_order_relaxed);
    int result = writes ? write_plainly(lock, request) : read_plainly(lock, request);
    atomic_fetch_sub_explicit(waiters_of(lock), 1, memory_order_relaxed);
    if (is_timed) {
        client->end_lock_wait((uintptr_t)lock, result == 0);
    }
    return writes ? result : note_if_read(lock, result);
}

ALWAYS_INLINE int lock_to_read(pthread_rwlock_t *lock, struct request request)
{
    return LIKELY(!is_refused(request) && REAL(pthread_rwlock_tryrdlock)(lock) == 0)
               ? note_if_read(lock, 0)
               : wait_for_rwlock(lock, false, request);
}

ALWAYS_INLINE int lock_to_write(pthread_rwlock_t *lock, struct request request)
{
    return LIKELY(!is_refused(request) && REAL(pthread_rwlock_trywrlock)(lock) == 0)
               ? 0
               : wait_for_rwlock(lock, true, request);
}

OS_WRAPPER int pthread_rwlock_tryrdlock(pthread_rwlock_t *lock)
{
    return note_if_read(lock, REAL(pthread_rwlock_tryrdlock)(lock));
}

__attribute__((noinline)) static int read_at(pthread_rwlock_t *lock, uintptr_t place)
{
    return lock_to_read(lock, (struct request){.place = place});
}

OS_WRAPPER int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    return LIKELY(real.pthread_rwlock_tryrdlock && real.pthread_rwlock_tryrdlock(lock) == 0)
               ? note_if_read(lock, 0)
               : read_at(lock, CALLER);
}

OS_WRAPPER int pthread_rwlock_timedrdlock(pthread_rwlock_t *restrict lock,
                                          const struct timespec *restrict abstime)
{
    return lock_to_read(lock, (struct request){UNTIL_REAL_TIME, CLOCK_REALTIME, abstime, CALLER});
}

OS_WRAPPER int pthread_rwlock_clockrdlock(pthread_rwlock_t *restrict lock, clockid_t clockid,
                                          const struct timespec *restrict abstime)
{
    return lock_to_read(lock, (struct request){UNTIL_CLOCK, clockid, abstime, CALLER});
}

OS_WRAPPER int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    return lock_to_write(lock, (struct request){.place = CALLER});
}

OS_WRAPPER int pthread_rwlock_timedwrlock(pthread_rwlock_t *restrict lock,
                                          const struct timespec *restrict abstime)
{
    return lock_to_write(lock, (struct request){UNTIL_REAL_TIME, CLOCK_REALTIME, abstime, CALLER});
}

OS_WRAPPER int pthread_rwlock_clockwrlock(pthread_rwlock_t *restrict lock, clockid_t clockid,
                                          const struct timespec *restrict abstime)
{
    return lock_to_write(lock, (struct request){UNTIL_CLOCK, clockid, abstime, CALLER});
}

__attribute__((noinline)) static int unlock_rwlock_slowly(pthread_rwlock_t *lock)
{
    if (client) {
        client->note_lock_release((uintptr_t)lock);
    }
    return REAL(pthread_rwlock_unlock)(lock);
}

OS_WRAPPER int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    struct channel *channel = bound_channel();
    if (LIKELY(channel != NULL) && PEEK(lock->__data.__cur_writer) == 0) {
        held_locks_remove(&channel->held, (uintptr_t)lock);
    }
    return UNLIKELY(!real.pthread_rwlock_unlock || may_have_waiters(lock))
               ? unlock_rwlock_slowly(lock)
               : real.pthread_rwlock_unlock(lock);
}

OS_WRAPPER int pthread_rwlock_destroy(pthread_rwlock_t *lock)
{
    return forget_if_destroyed(lock, REAL(pthread_rwlock_destroy)(lock));
}
