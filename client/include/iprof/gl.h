/*
 * Zones and stopwatches for the GPU, on OpenGL's timestamp queries. The manual is docs/gpu.md.
 *
 *     iprof_gl_init(SDL_GL_GetProcAddress);
 *     while (running) {
 *         {
 *             IPROF_GPU_ZONE("shadows");
 *             ...
 *         }
 *         iprof_frame();
 *         iprof_gl_collect();
 *     }
 *     iprof_gl_shutdown();
 *
 * Every call is about the context that was current when this thread called iprof_gl_init, and that
 * context must be current again. A GPU time that could not be measured is -1.
 */
#ifndef IPROF_GL_H
#define IPROF_GL_H

#include <iprof/iprof.h>

/* The GPU's time for the commands issued up to the end of the scope. These never wait for it. */
#define IPROF_GPU_ZONE(name) IPROF_GPU_ZONE_COLOR(name, 0)
#define IPROF_GPU_ZONE_COLOR(name, color)                                                          \
    IPROF_IF_(IPROF_SITE_TOKEN_(IPROF_UNIQUE_, iprof_gpu_scope_end_, iprof_gpu_site_begin_,        \
                                "" name "", color, IPROF_SITE_GPU_),                               \
              (IPROF_UNUSED_("" name ""), IPROF_UNUSED_(color)))
#define IPROF_GPU_ZONE_DYNAMIC(name)                                                               \
    IPROF_IF_(IPROF_GPU_TOKEN_(IPROF_UNIQUE_, iprof_gpu_dynamic_begin_(name, __FILE__, __LINE__)), \
              IPROF_UNUSED_(name))
#define IPROF_HYBRID_ZONE(name)                                                                    \
    IPROF_ZONE(name);                                                                              \
    IPROF_GPU_ZONE(name)

/* Each times the block that follows it, and at its end waits for the GPU. */
#define IPROF_GPU_MEASURE_MS(gpu_ms)                                                               \
    double gpu_ms IPROF_MAYBE_UNUSED_ = 0;                                                         \
    IPROF_GPU_BLOCK_("", 0, IPROF_NULL_, &(gpu_ms))
#define IPROF_GPU_MEASURE_LOG(name)                                                                \
    IPROF_GPU_BLOCK_(name, IPROF_GPU_ZONED_ | IPROF_GPU_INFO_, IPROF_NULL_, IPROF_NULL_)
#define IPROF_HYBRID_MEASURE_MS(name, cpu_ms, gpu_ms)                                              \
    double cpu_ms IPROF_MAYBE_UNUSED_ = 0;                                                         \
    double gpu_ms IPROF_MAYBE_UNUSED_ = 0;                                                         \
    IPROF_GPU_BLOCK_(name, IPROF_GPU_HYBRID_, &(cpu_ms), &(gpu_ms))
#define IPROF_HYBRID_MEASURE_LOG(name)                                                             \
    IPROF_GPU_BLOCK_(name, IPROF_GPU_HYBRID_ | IPROF_GPU_INFO_, IPROF_NULL_, IPROF_NULL_)
#define IPROF_HYBRID_MEASURE_DEBUG(name, gpu_ms)                                                   \
    double gpu_ms IPROF_MAYBE_UNUSED_ = 0;                                                         \
    IPROF_GPU_BLOCK_(name, IPROF_GPU_HYBRID_ | IPROF_GPU_DEBUG_, IPROF_NULL_, &(gpu_ms))

/* As IPROF_HYBRID_MEASURE_LOG, for the rest of the scope. */
#define IPROF_HYBRID_ZONE_LOG(name)                                                                \
    IPROF_IF_(IPROF_GPU_MEASURE_(IPROF_UNIQUE_, name, IPROF_GPU_HYBRID_ | IPROF_GPU_INFO_,         \
                                 IPROF_NULL_, IPROF_NULL_),                                        \
              IPROF_UNUSED_(name))

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*iprof_gl_function)(void);
typedef iprof_gl_function (*iprof_gl_loader)(const char *name);

/* Give it IPROF_GPU_TIMER_INIT, or zero it, before its first start. */
typedef struct iprof_gpu_timer {
    __UINT64_TYPE__ private_[4];
} iprof_gpu_timer;

/* clang-format off */
#define IPROF_GPU_TIMER_INIT {{0, 0, 0, 0}}
/* clang-format on */

typedef struct iprof_hybrid_timer {
    __UINT64_TYPE__ private_[16];
} iprof_hybrid_timer;

typedef struct iprof_hybrid_time {
    double cpu_ms; /* to issue the commands */
    double gpu_ms; /* to run them */
} iprof_hybrid_time;

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names and declarations. */

#if IPROF_ENABLE

/* Returns 0, or logs why GPU times cannot be had and returns -1. The other calls are safe anyway.
 */
IPROF_API int iprof_gl_init(iprof_gl_loader get_proc_address);
/* Takes the times of the GPU zones that have finished. Call it once a frame. It never waits. */
IPROF_API void iprof_gl_collect(void);
/* Waits for the remaining zones and deletes their queries. Call it while the context exists. */
IPROF_API void iprof_gl_shutdown(void);

IPROF_API void iprof_gpu_timer_start(iprof_gpu_timer *timer);
IPROF_API void iprof_gpu_timer_stop(iprof_gpu_timer *timer);
/* Stops the timer if it runs. Where the GPU has not finished, waits if `wait`, else returns -1. */
IPROF_API double iprof_gpu_timer_elapsed_ms(iprof_gpu_timer *timer, int wait);
/* Deletes the timer's queries. It can be started again. */
IPROF_API void iprof_gpu_timer_cleanup(iprof_gpu_timer *timer);

/* Begins a CPU zone and a GPU zone of that name, which is copied. */
IPROF_API void iprof_hybrid_timer_start(iprof_hybrid_timer *timer, const char *name);
/* Ends both and waits for the GPU. There is nothing to clean up. */
IPROF_API iprof_hybrid_time iprof_hybrid_timer_stop(iprof_hybrid_timer *timer);
/* Stops it, logs both times, and returns the GPU's in ms. */
IPROF_API double iprof_hybrid_timer_log(iprof_hybrid_timer *timer, iprof_log_level level);

/* The loaders of EGL, GLX, SDL and GLFW each have a type of their own. */
#ifdef __cplusplus
#define iprof_gl_init(...)                                                                         \
    iprof_gl_init(reinterpret_cast<iprof_gl_loader>(iprof_gl_function(__VA_ARGS__)))
#else
#define iprof_gl_init(loader) iprof_gl_init((iprof_gl_loader)(iprof_gl_function)(loader))
#endif

enum {
    IPROF_GPU_ZONED_ = 1 << 0,
    IPROF_GPU_HYBRID_ = 1 << 1,
    IPROF_GPU_INFO_ = 1 << 2,
    IPROF_GPU_DEBUG_ = 1 << 3
};

struct iprof_gpu_measure_ {
    iprof_hybrid_timer timer;
    double *cpu_ms;
    double *gpu_ms;
    int running;
};

IPROF_API iprof_token iprof_gpu_site_begin_(struct iprof_site_ *site);
IPROF_API iprof_token iprof_gpu_dynamic_begin_(const char *name, const char *file, int line);
IPROF_API void iprof_gpu_leave_(const iprof_token *token);
IPROF_API struct iprof_gpu_measure_ iprof_gpu_measure_begin_(const char *name, const char *file,
                                                             int line, unsigned form,
                                                             double *cpu_ms, double *gpu_ms);
IPROF_API void iprof_gpu_measure_end_(struct iprof_gpu_measure_ *measure);

IPROF_INLINE_ IPROF_CONSTEXPR_ void iprof_gpu_scope_end_(const iprof_token *token)
{
    if (*token != 0) {
        iprof_gpu_leave_(token);
    }
}

#define IPROF_GPU_TOKEN_(id, begin)                                                                \
    iprof_token id IPROF_AT_SCOPE_END_(iprof_gpu_scope_end_) = IPROF_ON_ ? begin : 0
#define IPROF_GPU_MEASURE_(id, name, form, cpu_ms, gpu_ms)                                         \
    struct iprof_gpu_measure_ id IPROF_AT_SCOPE_END_(iprof_gpu_measure_end_) =                     \
        iprof_gpu_measure_begin_(name, __FILE__, __LINE__, form, cpu_ms, gpu_ms)
#define IPROF_GPU_LOOP_(id, ...)                                                                   \
    for (IPROF_GPU_MEASURE_(id, __VA_ARGS__); id.running; id.running = 0)
#define IPROF_GPU_BLOCK_(...) IPROF_GPU_LOOP_(IPROF_UNIQUE_, __VA_ARGS__)

#else

IPROF_INLINE_ iprof_hybrid_time iprof_no_times_(void)
{
    iprof_hybrid_time none = {0, 0};
    return none;
}

#define IPROF_GPU_BLOCK_(name, ...) IPROF_ONCE_(IPROF_UNIQUE_, name)

#define iprof_gl_init(...) (IPROF_UNUSED_((__VA_ARGS__)), iprof_zero_())
#define iprof_gl_collect() ((void)0)
#define iprof_gl_shutdown() ((void)0)
#define iprof_gpu_timer_start(timer) IPROF_UNUSED_(timer)
#define iprof_gpu_timer_stop(timer) IPROF_UNUSED_(timer)
#define iprof_gpu_timer_elapsed_ms(timer, wait)                                                    \
    (IPROF_UNUSED_(timer), IPROF_UNUSED_(wait), iprof_no_time_())
#define iprof_gpu_timer_cleanup(timer) IPROF_UNUSED_(timer)
#define iprof_hybrid_timer_start(timer, name) (IPROF_UNUSED_(timer), IPROF_UNUSED_(name))
#define iprof_hybrid_timer_stop(timer) (IPROF_UNUSED_(timer), iprof_no_times_())
#define iprof_hybrid_timer_log(timer, level)                                                       \
    (IPROF_UNUSED_(timer), IPROF_UNUSED_(level), iprof_no_time_())

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __cplusplus
}
#endif

#endif
