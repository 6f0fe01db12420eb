/*
 * iprof: top for the zones of a running program. The manual is docs/api.md.
 *
 *     void update(void)
 *     {
 *         IPROF_ZONE("physics");
 *         ...
 *     }
 *
 * Call iprof_frame() at the end of each frame. No set-up is needed, every call may come from any
 * thread, and none changes errno. -DIPROF_ENABLE=0 compiles all of it away.
 *
 * Names that end in an underscore serve the macros and are not for programs to use.
 */
#ifndef IPROF_IPROF_H
#define IPROF_IPROF_H

#include <stddef.h>

#ifndef IPROF_ENABLE
#define IPROF_ENABLE 1
#endif

/* Zones that last to the end of the scope. A name is a string literal, and a colour a constant. */
#define IPROF_ZONE(name) IPROF_ZONE_COLOR(name, 0)
#define IPROF_ZONE_COLOR(name, color) IPROF_SCOPED_(iprof_site_begin_, "" name "", color, 0)
#define IPROF_ZONE_WAIT(name) IPROF_SCOPED_(iprof_site_begin_, "" name "", 0, IPROF_WAIT)
#define IPROF_ZONE_IF(name, active)                                                                \
    IPROF_IF_(IPROF_SCOPED_(!(active) ? 0 : iprof_site_begin_, "" name "", 0, 0),                  \
              (IPROF_UNUSED_("" name ""), IPROF_UNUSED_(active)))
#define IPROF_FUNCTION() IPROF_IN_FUNCTION_(IPROF_SITE_FUNCTION_)
#define IPROF_SCOPE() IPROF_IN_FUNCTION_(IPROF_SITE_BLOCK_)

/* The same with a name and a colour that are made at run time. The name is copied. */
#define IPROF_ZONE_DYNAMIC(name) IPROF_ZONE_DYNAMIC_COLOR(name, 0)
#define IPROF_ZONE_DYNAMIC_COLOR(name, color)                                                      \
    IPROF_IF_(IPROF_TOKEN_(IPROF_UNIQUE_, iprof_dynamic_begin_(name, __FILE__, __LINE__, color)),  \
              (IPROF_UNUSED_(name), IPROF_UNUSED_(color)))

/* A zone that is not tied to a scope. */
#define IPROF_BEGIN(name) IPROF_BEGIN_COLOR(name, 0)
#define IPROF_BEGIN_COLOR(name, color)                                                             \
    IPROF_IF_(IPROF_AT_SITE_((void), iprof_site_begin_, "" name "", color, 0),                     \
              (IPROF_UNUSED_("" name ""), IPROF_UNUSED_(color)))
#define IPROF_END() IPROF_IF_(IPROF_WHEN_ON_(iprof_zone_end()), (void)0)

/* A note on this call of the innermost zone. It is copied, and shown in timelines. */
#define IPROF_ZONE_TEXT(text) IPROF_IF_(IPROF_WHEN_ON_(iprof_zone_text(text)), IPROF_UNUSED_(text))

/* A task is on no stack. This gives its iprof_task, for iprof_task_end on any thread. */
#define IPROF_TASK_BEGIN(name)                                                                     \
    IPROF_IF_(IPROF_TASK_AT_SITE_("" name ""), (IPROF_UNUSED_("" name ""), iprof_no_token_()))
/* To the end of the scope, this thread works for the task, and its zones are part of that. */
#define IPROF_TASK_SCOPE(task)                                                                     \
    IPROF_IF_(IPROF_TASK_SCOPE_(IPROF_UNIQUE_, task), IPROF_UNUSED_(task))

#define IPROF_COUNTER(name, value)                                                                 \
    IPROF_IF_(IPROF_WHEN_ON_(iprof_counter(name, IPROF_CAST_(double, value))),                     \
              (IPROF_UNUSED_(name), IPROF_UNUSED_(value)))

#define IPROF_RGB(red, green, blue)                                                                \
    IPROF_CAST_(unsigned, 0x1000000 | ((red)&0xff) << 16 | ((green)&0xff) << 8 | ((blue)&0xff))

/* Declares and opens `channel`, and binds it if `bind`. The end of the scope undoes both. */
#define IPROF_SCOPED_CHANNEL(channel, name, bind)                                                  \
    IPROF_IF_(IPROF_SCOPED_CHANNEL_(IPROF_UNIQUE_, channel, name, bind),                           \
              iprof_channel *channel IPROF_MAYBE_UNUSED_ =                                         \
                  (IPROF_UNUSED_(name), IPROF_UNUSED_(bind), iprof_no_channel_()))

/* Each times the block that follows it. `break` and `continue` leave only that block. */
#define IPROF_MEASURE_MS(variable)                                                                 \
    double variable IPROF_MAYBE_UNUSED_ = 0;                                                       \
    IPROF_IF_(IPROF_MEASURE_(IPROF_UNIQUE_, iprof_measure_into_(&(variable))),                     \
              IPROF_ONCE_(IPROF_UNIQUE_, 0))
#define IPROF_MEASURE_LOG(name)                                                                    \
    IPROF_IF_(IPROF_MEASURE_(IPROF_UNIQUE_, iprof_measure_logged_(name, __FILE__, __LINE__)),      \
              IPROF_ONCE_(IPROF_UNIQUE_, name))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct iprof_zone iprof_zone;
typedef struct iprof_channel iprof_channel;

/* Names one call of a zone. 0 is no call, and leaving it does nothing. */
typedef __UINT64_TYPE__ iprof_token;

/* Names one task. 0 is no task, and every call with it does nothing. */
typedef __UINT64_TYPE__ iprof_task;

enum {
    IPROF_WAIT = 1 << 0,    /* a zone that waits rather than works */
    IPROF_REALTIME = 1 << 1 /* a channel that never locks, allocates or calls the system */
};

/* Of a counter's values. A percentage runs from 0 to 100. */
typedef enum iprof_unit {
    IPROF_UNIT_NONE,
    IPROF_UNIT_BYTES,
    IPROF_UNIT_SECONDS,
    IPROF_UNIT_PERCENT
} iprof_unit;

typedef enum iprof_log_level { IPROF_LOG_INFO, IPROF_LOG_DEBUG } iprof_log_level;

/* `category` is "perf", "perf.gpu" or, for lines about the client itself, "iprof". */
typedef void iprof_log_callback(void *context, const char *category, iprof_log_level level,
                                const char *line);

/* Zero means the default. A variable that is set in the environment wins over its member. */
typedef struct iprof_options {
    size_t size;                      /* sizeof(iprof_options) */
    const char *address;              /* IPROF_ADDR */
    const char *file;                 /* IPROF_FILE */
    const char *name;                 /* IPROF_NAME */
    const char *token;                /* IPROF_TOKEN */
    const char *clock;                /* IPROF_CLOCK */
    const char *timeline;             /* IPROF_TIMELINE */
    int disabled;                     /* IPROF_ENABLE=0 */
    int log;                          /* IPROF_LOG */
    int strict;                       /* IPROF_STRICT: abort at an end with no open zone */
    iprof_log_callback *log_callback; /* gets the lines that would go to stderr, and debug lines */
    void *log_context;
} iprof_options;

typedef struct iprof_timer {
    __UINT64_TYPE__ private_[4];
} iprof_timer;

#define IPROF_API __attribute__((visibility("default")))
/* A zone's edges skip the shared library's stub, which saves them a jump. */
#ifdef __has_attribute
#if __has_attribute(noplt)
#define IPROF_EDGE_ __attribute__((noplt))
#endif
#endif
#ifndef IPROF_EDGE_
#define IPROF_EDGE_
#endif
/* Without this, gcc warns where the first argument points to memory that is not initialised. */
#if __GNUC__ >= 11 && !defined(__clang__)
#define IPROF_UNREAD_ __attribute__((access(none, 1)))
#else
#define IPROF_UNREAD_
#endif
/* Never emitted, and not static, as a C99 inline function may not call a static one. */
#define IPROF_INLINE_                                                                              \
    extern inline __attribute__((gnu_inline, always_inline, no_instrument_function))
#define IPROF_MAYBE_UNUSED_ __attribute__((unused))
#define IPROF_JOIN_(a, b) IPROF_PASTE_(a, b)
#define IPROF_PASTE_(a, b) a##b
#define IPROF_UNUSED_(value) ((void)(0 ? ((void)(value), 0) : 0))

#ifdef __cplusplus
/* The class that holds a site cannot see __func__, nor, in g++ 12, always a constant made of it. */
#define IPROF_IN_FUNCTION_(flags) IPROF_SCOPED_(IPROF_FUNCTION_BEGIN_, "", 0, flags)
#define IPROF_FUNCTION_BEGIN_(site) iprof_function_begin_(site, __func__, __PRETTY_FUNCTION__)
#define IPROF_CAST_(type, value) static_cast<type>(value)
#define IPROF_NULL_ nullptr
#else
#define IPROF_IN_FUNCTION_(flags) IPROF_SCOPED_(iprof_site_begin_, __func__, 0, flags)
#define IPROF_CAST_(type, value) ((type)(value))
#define IPROF_NULL_ NULL
#endif

/* While the compiler evaluates a constexpr function, profiling is off. */
#if defined(__cplusplus) && defined(__has_builtin)
#if __cpp_constexpr >= 201304 && __has_builtin(__builtin_is_constant_evaluated)
#define IPROF_CONSTEXPR_ constexpr
#define IPROF_AT_RUN_TIME_ (!__builtin_is_constant_evaluated())
#endif
#endif
#ifndef IPROF_CONSTEXPR_
#define IPROF_CONSTEXPR_
#define IPROF_AT_RUN_TIME_ 1
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names and declarations. */

#define IPROF_SCOPED_(begin, name, color, flags)                                                   \
    IPROF_IF_(IPROF_SITE_TOKEN_(IPROF_UNIQUE_, iprof_scope_end_, begin, name, color, flags),       \
              (IPROF_UNUSED_(name), IPROF_UNUSED_(color)))

#if IPROF_ENABLE

/* Applies `options`, which may be NULL, and starts or resumes. Returns 0, or -1 and logs why. */
IPROF_API int iprof_start(const iprof_options *options);
/* Sends what is left, says goodbye and ends the client's threads, as exit does. */
IPROF_API void iprof_stop(void);
/* Waits, for at most 2 s, until the collector or the file has every frame that has ended. */
IPROF_API void iprof_flush(void);

IPROF_API void iprof_frame(void);
/* Ends the frame and leaves it out of every figure. */
IPROF_API void iprof_frame_discard(void);
/* Keeps the timeline of the frame that is running. */
IPROF_API void iprof_capture(void);
/* Keeps the timelines of the next `count` frames to end. */
IPROF_API void iprof_capture_frames(int count);

IPROF_API void iprof_thread_name(const char *name);
IPROF_API void iprof_message(const char *text);
IPROF_API void iprof_counter(const char *name, double value);
/* It may come before or after the counter's first value. */
IPROF_API void iprof_counter_unit(const char *name, iprof_unit unit);
IPROF_API void iprof_zone_text(const char *text);

/*
 * For a pool or an arena of the program's: counts a block for the innermost zone, whose live bytes
 * hold it until any thread frees it. The address is only a key, and NULL is ignored.
 */
IPROF_API void iprof_alloc(const void *block, size_t size) IPROF_UNREAD_;
IPROF_API void iprof_free(const void *block) IPROF_UNREAD_;

/* Names any lock. The text is copied, and NULL forgets the lock. The address is only a key. */
IPROF_API void iprof_lock_name(const volatile void *lock, const char *name) IPROF_UNREAD_;
/*
 * For a lock of the program's own: before waiting for it, once it is taken, and just before it is
 * released. Only a wait for a lock that another held counts. A waiter that gives up calls the last.
 */
IPROF_API void iprof_lock_wait(const volatile void *lock) IPROF_UNREAD_;
IPROF_API void iprof_lock_taken(const volatile void *lock) IPROF_UNREAD_;
IPROF_API void iprof_lock_released(const volatile void *lock) IPROF_UNREAD_;

/* The texts are copied, and the handle lasts as long as the process. */
IPROF_API iprof_zone *iprof_zone_register(const char *name, const char *file, int line,
                                          unsigned color, unsigned flags);
IPROF_API iprof_token iprof_zone_begin(iprof_zone *zone) IPROF_EDGE_;
/* Ends the innermost zone. */
IPROF_API void iprof_zone_end(void) IPROF_EDGE_;
/* Ends that call, and any zone that was left open inside it. */
IPROF_API void iprof_zone_leave(iprof_token token) IPROF_EDGE_;

IPROF_API iprof_task iprof_task_begin(iprof_zone *zone) IPROF_EDGE_;
IPROF_API void iprof_task_end(iprof_task task) IPROF_EDGE_;
/* The task's note, which is copied, and replaces an earlier one. */
IPROF_API void iprof_task_text(iprof_task task, const char *text);
/* The two halves of IPROF_TASK_SCOPE, on one thread. */
IPROF_API void iprof_task_enter(iprof_task task);
IPROF_API void iprof_task_leave(iprof_task task);

/* One thread at a time may use a channel. With profiling off it is NULL, which does no harm. */
IPROF_API iprof_channel *iprof_channel_open(const char *name, unsigned flags);
/* Sends this thread's zones to `channel`, or with NULL to its own. Returns the one it replaces. */
IPROF_API iprof_channel *iprof_channel_bind(iprof_channel *channel);
IPROF_API void iprof_channel_begin(iprof_channel *channel, iprof_zone *zone);
IPROF_API void iprof_channel_end(iprof_channel *channel);
/* Ends a frame of the channel's own. From the first, the program's frames no longer cut it. */
IPROF_API void iprof_channel_frame(iprof_channel *channel);
IPROF_API void iprof_channel_close(iprof_channel *channel);

IPROF_API void iprof_timer_start(iprof_timer *timer);
IPROF_API double iprof_timer_elapsed_us(const iprof_timer *timer);
IPROF_API double iprof_timer_elapsed_ms(const iprof_timer *timer);
IPROF_API double iprof_timer_elapsed_s(const iprof_timer *timer);

/* One place in the source. Programs hold these, so the layout is fixed. */
struct iprof_site_ {
    iprof_zone *zone;
    const char *name;
    const char *signature;
    const char *file;
    int line;
    unsigned color;
    unsigned flags;
};

enum { IPROF_SITE_FUNCTION_ = 1 << 8, IPROF_SITE_BLOCK_ = 1 << 9, IPROF_SITE_GPU_ = 1 << 10 };

struct iprof_measure_ {
    iprof_timer timer;
    double *result_ms;
    iprof_zone *logged;
    iprof_token token;
    int running;
};

struct iprof_channel_scope_ {
    iprof_channel *channel;
    iprof_channel *replaced;
    int bound;
};

/* A call of a zone that may be suspended. Its times are in the library's ticks. */
struct iprof_pieces_ {
    iprof_zone *zone;
    iprof_token token;
    __UINT64_TYPE__ since, ran;
};

IPROF_API extern int iprof_enabled_;
IPROF_API iprof_task iprof_task_site_begin_(struct iprof_site_ *site) IPROF_EDGE_;
/* With a site the call begins, and with NULL it goes on. */
IPROF_API void iprof_piece_begin_(struct iprof_pieces_ *call, struct iprof_site_ *site);
IPROF_API void iprof_piece_end_(struct iprof_pieces_ *call, int is_last);
IPROF_API void iprof_crossed_await_(void);
IPROF_API iprof_token iprof_site_begin_(struct iprof_site_ *site) IPROF_EDGE_;
IPROF_API iprof_token iprof_function_begin_(struct iprof_site_ *site, const char *name,
                                            const char *signature) IPROF_EDGE_;
IPROF_API iprof_token iprof_dynamic_begin_(const char *name, const char *file, int line,
                                           unsigned color);
IPROF_API struct iprof_measure_ iprof_measure_into_(double *result_ms);
IPROF_API struct iprof_measure_ iprof_measure_logged_(const char *name, const char *file, int line);
IPROF_API void iprof_measure_end_(struct iprof_measure_ *measure);
IPROF_API struct iprof_channel_scope_ iprof_channel_enter_(const char *name, int bind);
IPROF_API void iprof_channel_leave_(struct iprof_channel_scope_ *scope);

/* A function, as OpenMP's default(none) refuses a variable that a macro names. */
IPROF_INLINE_ IPROF_CONSTEXPR_ int iprof_is_on_(void)
{
    return IPROF_AT_RUN_TIME_ ? __atomic_load_n(&iprof_enabled_, __ATOMIC_RELAXED) : 0;
}

IPROF_INLINE_ IPROF_CONSTEXPR_ void iprof_scope_end_(const iprof_token *token)
{
    if (__builtin_expect(*token != 0, 1)) {
        iprof_zone_leave(*token);
    }
}

IPROF_INLINE_ iprof_task iprof_task_entered_(iprof_task task)
{
    iprof_task_enter(task);
    return task;
}

IPROF_INLINE_ void iprof_task_scope_end_(const iprof_task *task)
{
    iprof_task_leave(*task);
}

#define IPROF_IF_(on, off) on
#define IPROF_TASK_SCOPE_(id, task)                                                                \
    iprof_task id IPROF_AT_SCOPE_END_(iprof_task_scope_end_) = iprof_task_entered_(task)
/* <iprof/coroutine.hpp> replaces this and the one above. */
#define IPROF_WATCH_(token)
#define IPROF_ON_ __builtin_expect(iprof_is_on_() != 0, 1)
#define IPROF_WHEN_ON_(call) (IPROF_ON_ ? call : (void)0)
#define IPROF_AT_SCOPE_END_(function) __attribute__((cleanup(function), unused))
#define IPROF_TOKEN_(id, begin)                                                                    \
    iprof_token id IPROF_AT_SCOPE_END_(iprof_scope_end_) = IPROF_ON_ ? begin : 0 IPROF_WATCH_(id)
#define IPROF_MEASURE_(id, begin)                                                                  \
    for (struct iprof_measure_ id IPROF_AT_SCOPE_END_(iprof_measure_end_) = begin; id.running;     \
         id.running = 0)
#define IPROF_SCOPED_CHANNEL_(id, variable, name, bind)                                            \
    struct iprof_channel_scope_ id IPROF_AT_SCOPE_END_(iprof_channel_leave_) =                     \
        iprof_channel_enter_(name, (bind) ? 1 : 0);                                                \
    iprof_channel *variable IPROF_MAYBE_UNUSED_ = id.channel

#else

/* Functions rather than constants, so that a result which is ignored causes no warning. */
IPROF_INLINE_ int iprof_zero_(void)
{
    return 0;
}

IPROF_INLINE_ double iprof_no_time_(void)
{
    return 0;
}

IPROF_INLINE_ iprof_token iprof_no_token_(void)
{
    return 0;
}

IPROF_INLINE_ iprof_zone *iprof_no_zone_(void)
{
    return IPROF_NULL_;
}

IPROF_INLINE_ iprof_channel *iprof_no_channel_(void)
{
    return IPROF_NULL_;
}

#define IPROF_IF_(on, off) off
#define IPROF_ONCE_(id, value) for (int id = (IPROF_UNUSED_(value), 1); id; id = 0)

#define iprof_start(...) (IPROF_UNUSED_((__VA_ARGS__)), iprof_zero_())
#define iprof_stop() ((void)0)
#define iprof_flush() ((void)0)
#define iprof_frame() ((void)0)
#define iprof_frame_discard() ((void)0)
#define iprof_capture() ((void)0)
#define iprof_capture_frames(count) IPROF_UNUSED_(count)
#define iprof_thread_name(name) IPROF_UNUSED_(name)
#define iprof_message(text) IPROF_UNUSED_(text)
#define iprof_counter(name, value) (IPROF_UNUSED_(name), IPROF_UNUSED_(value))
#define iprof_counter_unit(name, unit) (IPROF_UNUSED_(name), IPROF_UNUSED_(unit))
#define iprof_zone_text(text) IPROF_UNUSED_(text)
#define iprof_alloc(block, size) (IPROF_UNUSED_(block), IPROF_UNUSED_(size))
#define iprof_free(block) IPROF_UNUSED_(block)
#define iprof_lock_name(lock, name) (IPROF_UNUSED_(lock), IPROF_UNUSED_(name))
#define iprof_lock_wait(lock) IPROF_UNUSED_(lock)
#define iprof_lock_taken(lock) IPROF_UNUSED_(lock)
#define iprof_lock_released(lock) IPROF_UNUSED_(lock)
#define iprof_zone_register(name, file, line, color, flags)                                        \
    (IPROF_UNUSED_(name), IPROF_UNUSED_(file), IPROF_UNUSED_(line), IPROF_UNUSED_(color),          \
     IPROF_UNUSED_(flags), iprof_no_zone_())
#define iprof_zone_begin(zone) (IPROF_UNUSED_(zone), iprof_no_token_())
#define iprof_zone_end() ((void)0)
#define iprof_zone_leave(token) IPROF_UNUSED_(token)
#define iprof_task_begin(zone) (IPROF_UNUSED_(zone), iprof_no_token_())
#define iprof_task_end(task) IPROF_UNUSED_(task)
#define iprof_task_text(task, text) (IPROF_UNUSED_(task), IPROF_UNUSED_(text))
#define iprof_task_enter(task) IPROF_UNUSED_(task)
#define iprof_task_leave(task) IPROF_UNUSED_(task)
#define iprof_channel_open(name, flags)                                                            \
    (IPROF_UNUSED_(name), IPROF_UNUSED_(flags), iprof_no_channel_())
#define iprof_channel_bind(channel) (IPROF_UNUSED_(channel), iprof_no_channel_())
#define iprof_channel_begin(channel, zone) (IPROF_UNUSED_(channel), IPROF_UNUSED_(zone))
#define iprof_channel_end(channel) IPROF_UNUSED_(channel)
#define iprof_channel_frame(channel) IPROF_UNUSED_(channel)
#define iprof_channel_close(channel) IPROF_UNUSED_(channel)
#define iprof_timer_start(timer) IPROF_UNUSED_(timer)
#define iprof_timer_elapsed_us(timer) (IPROF_UNUSED_(timer), iprof_no_time_())
#define iprof_timer_elapsed_ms(timer) (IPROF_UNUSED_(timer), iprof_no_time_())
#define iprof_timer_elapsed_s(timer) (IPROF_UNUSED_(timer), iprof_no_time_())

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __cplusplus
}
#endif

/*
 * The rest counts as a system header. Nothing else stops clang's pedantic warning of __COUNTER__,
 * or gcc's of a static in a C99 inline function, where a site for each file is what we want.
 */
#if __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
#endif

/* Only for automatic variables: in a header, its value differs from one file to the next. */
#define IPROF_UNIQUE_ IPROF_JOIN_(iprof_local_, __COUNTER__)

/* clang-format off */

/*
 * IPROF_AT_SITE_ is a statement that calls `begin` with a static site, and puts `use` ahead of the
 * result. IPROF_SITE_TOKEN_ declares a token from it, for `end` at the end of the scope.
 */
#ifdef __cplusplus

/*
 * The linker joins the statics of an inline function by name. Each has a scope of its own, so the
 * compiler numbers them within that function, alike in every file. The local class lets a constexpr
 * function have a static, and hides it: g++ would export it as STB_GNU_UNIQUE, and a plug-in with
 * such a symbol is never unloaded. A lambda would renumber the function's own lambdas.
 */
#define IPROF_AT_SITE_(...) IPROF_AT_SITE_IN_(IPROF_JOIN_(iprof_line_, __LINE__), __VA_ARGS__)
#define IPROF_AT_SITE_IN_(holder, use, begin, name, color, flags)                                  \
    do {                                                                                           \
        struct __attribute__((visibility("hidden"))) holder {                                      \
            __attribute__((always_inline, no_instrument_function))                                 \
            static iprof_site_ *iprof_get_()                                                       \
            {                                                                                      \
                static iprof_site_ iprof_here_ =                                                   \
                    {nullptr, name, "", __FILE__, __LINE__, color, flags};                         \
                return &iprof_here_;                                                               \
            }                                                                                      \
        };                                                                                         \
        use(IPROF_ON_ ? begin(holder::iprof_get_()) : 0);                                          \
    } while (0)
/* No statement expression, which crashes g++ in a constexpr constructor. */
#define IPROF_SITE_TOKEN_(id, end, ...)                                                            \
    iprof_token id IPROF_AT_SCOPE_END_(end) = 0;                                                   \
    IPROF_AT_SITE_(id =, __VA_ARGS__) IPROF_WATCH_(id)
/* A lambda, as this is an expression that a member's initializer may hold. */
#define IPROF_TASK_AT_SITE_(name)                                                                  \
    ([]() __attribute__((always_inline, no_instrument_function)) -> iprof_task {                   \
        IPROF_AT_SITE_(return, iprof_task_site_begin_, name, 0, 0);                                \
    }())

#else

#ifdef __clang__
#define IPROF_CLANG_PRAGMA_(text) _Pragma(text)
#else
#define IPROF_CLANG_PRAGMA_(text)
#endif

#define IPROF_AT_SITE_(use, begin, name, color, flags)                                             \
    __extension__({                                                                                \
        IPROF_CLANG_PRAGMA_("clang diagnostic push")                                               \
        IPROF_CLANG_PRAGMA_("clang diagnostic ignored \"-Wstatic-local-in-inline\"")               \
        static struct iprof_site_ iprof_here_ =                                                    \
            {NULL, name, "", __FILE__, __LINE__, color, flags};                                    \
        IPROF_CLANG_PRAGMA_("clang diagnostic pop")                                                \
        use(IPROF_ON_ ? begin(&iprof_here_) : 0);                                                  \
    })
/* One declaration, for programs that keep theirs ahead of all statements. */
#define IPROF_SITE_TOKEN_(id, end, ...)                                                            \
    iprof_token id IPROF_AT_SCOPE_END_(end) = IPROF_AT_SITE_(, __VA_ARGS__)
#define IPROF_TASK_AT_SITE_(name) IPROF_AT_SITE_(, iprof_task_site_begin_, name, 0, 0)

#endif

/* clang-format on */

#endif
