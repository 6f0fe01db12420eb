/*
 * The C interface of Tracy 0.13, recorded by iprof. docs/tracy.md says what each part becomes.
 * As there, a macro that is a statement brings its own semicolon.
 */
#ifndef IPROF_TRACY_C_H
#define IPROF_TRACY_C_H

#include <iprof/iprof.h>
#include <stddef.h>
#include <stdint.h>

#if defined(TRACY_ENABLE) && IPROF_ENABLE
#define IPROF_TRACY_ON_ 1
#define IPROF_TRACY_(...) __VA_ARGS__
#else
#define IPROF_TRACY_ON_ 0
#define IPROF_TRACY_(...)
#endif

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif
#define TracyConcat(a, b) TracyConcatIndirect(a, b)
#define TracyConcatIndirect(a, b) a##b

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses): Tracy's names. */
#ifdef __cplusplus
extern "C" {
#endif

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber,
    TracyPlotFormatMemory,
    TracyPlotFormatPercentage,
    TracyPlotFormatWatt
};

struct ___tracy_source_location_data {
    const char *name, *function, *file;
    uint32_t line, color;
};

/* The two halves of an iprof_token. The upper one is not 0 in any call that is recorded. */
struct ___tracy_c_zone_context {
    uint32_t id;
    int32_t active;
};

/* For GPU times that the program measures itself. They are accepted, and not recorded. */
/* clang-format off */
struct ___tracy_gpu_time_data { int64_t gpuTime; uint16_t queryId; uint8_t context; };
struct ___tracy_gpu_zone_begin_data { uint64_t srcloc; uint16_t queryId; uint8_t context; };
struct ___tracy_gpu_zone_begin_callstack_data { uint64_t srcloc; int32_t depth; uint16_t queryId; uint8_t context; };
struct ___tracy_gpu_zone_end_data { uint16_t queryId; uint8_t context; };
struct ___tracy_gpu_new_context_data { int64_t gpuTime; float period; uint8_t context, flags, type; };
struct ___tracy_gpu_context_name_data { uint8_t context; const char *name; uint16_t len; };
struct ___tracy_gpu_calibration_data { int64_t gpuTime, cpuDelta; uint8_t context; };
struct ___tracy_gpu_time_sync_data { int64_t gpuTime; uint8_t context; };

#define IPROF_TRACY_GPU_CALLS_(X)                                                                  \
    X(zone_begin, zone_begin) X(zone_begin_alloc, zone_begin)                                      \
    X(zone_begin_callstack, zone_begin_callstack) X(zone_begin_alloc_callstack, zone_begin_callstack) \
    X(zone_end, zone_end) X(time, time) X(new_context, new_context) X(context_name, context_name)  \
    X(calibration, calibration) X(time_sync, time_sync)
/* clang-format on */

#if IPROF_TRACY_ON_

typedef struct ___tracy_c_zone_context TracyCZoneCtx;
typedef struct __tracy_lockable_context_data *TracyCLockCtx;
typedef struct ___tracy_source_location_data iprof_tracy_place_;

#pragma GCC visibility push(default)

void ___tracy_startup_profiler(void);
void ___tracy_shutdown_profiler(void);
int32_t ___tracy_profiler_started(void);
int32_t ___tracy_connected(void);
int ___tracy_begin_sampling_profiler(void);
void ___tracy_end_sampling_profiler(void);
int ___tracy_begin_sampling_profiling(void);
void ___tracy_end_sampling_profiling(void);
void ___tracy_set_thread_name(const char *name);
void ___tracy_fiber_enter(const char *fiber);
void ___tracy_fiber_leave(void);

uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size,
                               const char *function, size_t function_size, uint32_t color);
uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size,
                                    const char *function, size_t function_size, const char *name,
                                    size_t name_size, uint32_t color);
TracyCZoneCtx ___tracy_emit_zone_begin(const iprof_tracy_place_ *place, int32_t active);
TracyCZoneCtx ___tracy_emit_zone_begin_callstack(const iprof_tracy_place_ *place, int32_t depth,
                                                 int32_t active);
TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t place, int32_t active);
TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t place, int32_t depth,
                                                       int32_t active);
void ___tracy_emit_zone_end(TracyCZoneCtx zone);
void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size);
void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t size);
void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t color);
void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value);

void ___tracy_emit_frame_mark(const char *name);
void ___tracy_emit_frame_mark_start(const char *name);
void ___tracy_emit_frame_mark_end(const char *name);
void ___tracy_emit_frame_image(const void *image, uint16_t width, uint16_t height, uint8_t offset,
                               int32_t flip);

void ___tracy_emit_plot(const char *name, double value);
void ___tracy_emit_plot_float(const char *name, float value);
void ___tracy_emit_plot_int(const char *name, int64_t value);
void ___tracy_emit_plot_config(const char *name, int32_t format, int32_t step, int32_t fill,
                               uint32_t color);

void ___tracy_emit_message(const char *text, size_t size, int32_t depth);
void ___tracy_emit_messageL(const char *text, int32_t depth);
void ___tracy_emit_messageC(const char *text, size_t size, uint32_t color, int32_t depth);
void ___tracy_emit_messageLC(const char *text, uint32_t color, int32_t depth);
void ___tracy_emit_message_appinfo(const char *text, size_t size);

void ___tracy_emit_memory_alloc(const void *block, size_t size, int32_t secure) IPROF_UNREAD_;
void ___tracy_emit_memory_alloc_callstack(const void *block, size_t size, int32_t depth,
                                          int32_t secure) IPROF_UNREAD_;
void ___tracy_emit_memory_alloc_named(const void *block, size_t size, int32_t secure,
                                      const char *pool) IPROF_UNREAD_;
void ___tracy_emit_memory_alloc_callstack_named(const void *block, size_t size, int32_t depth,
                                                int32_t secure, const char *pool) IPROF_UNREAD_;
void ___tracy_emit_memory_free(const void *block, int32_t secure) IPROF_UNREAD_;
void ___tracy_emit_memory_free_callstack(const void *block, int32_t depth,
                                         int32_t secure) IPROF_UNREAD_;
void ___tracy_emit_memory_free_named(const void *block, int32_t secure,
                                     const char *pool) IPROF_UNREAD_;
void ___tracy_emit_memory_free_callstack_named(const void *block, int32_t depth, int32_t secure,
                                               const char *pool) IPROF_UNREAD_;
void ___tracy_emit_memory_discard(const char *pool, int32_t secure);
void ___tracy_emit_memory_discard_callstack(const char *pool, int32_t secure, int32_t depth);

TracyCLockCtx ___tracy_announce_lockable_ctx(const iprof_tracy_place_ *place);
void ___tracy_terminate_lockable_ctx(TracyCLockCtx lock);
int32_t ___tracy_before_lock_lockable_ctx(TracyCLockCtx lock);
void ___tracy_after_lock_lockable_ctx(TracyCLockCtx lock);
void ___tracy_after_unlock_lockable_ctx(TracyCLockCtx lock);
void ___tracy_after_try_lock_lockable_ctx(TracyCLockCtx lock, int32_t acquired);
void ___tracy_mark_lockable_ctx(TracyCLockCtx lock, const iprof_tracy_place_ *place);
void ___tracy_custom_name_lockable_ctx(TracyCLockCtx lock, const char *name, size_t size);

#define IPROF_TRACY_DECLARE_GPU_(call, type)                                                       \
    void ___tracy_emit_gpu_##call(struct ___tracy_gpu_##type##_data);                              \
    void ___tracy_emit_gpu_##call##_serial(struct ___tracy_gpu_##type##_data);
IPROF_TRACY_GPU_CALLS_(IPROF_TRACY_DECLARE_GPU_)

/* For the macros. The flag is set once any zone has been given a name while it ran. */
extern int iprof_tracy_has_renamed_;
iprof_token iprof_tracy_begin_named_(const char *name, size_t size);
void iprof_tracy_name_lock_(const volatile void *lock, const char *name, size_t size);
void iprof_tracy_gl_init_(void);

#pragma GCC visibility pop

IPROF_INLINE_ TracyCZoneCtx iprof_tracy_context_(iprof_token token)
{
    TracyCZoneCtx zone = {IPROF_CAST_(uint32_t, token), IPROF_CAST_(int32_t, token >> 32)};
    return zone;
}

IPROF_INLINE_ iprof_token iprof_tracy_token_(TracyCZoneCtx zone)
{
    return IPROF_CAST_(iprof_token, IPROF_CAST_(uint32_t, zone.active)) << 32 | zone.id;
}

IPROF_INLINE_ void iprof_tracy_end_(TracyCZoneCtx zone)
{
    iprof_token token = iprof_tracy_token_(zone);
    if (__builtin_expect(__atomic_load_n(&iprof_tracy_has_renamed_, __ATOMIC_RELAXED), 0)) {
        ___tracy_emit_zone_end(zone);
    } else {
        iprof_scope_end_(&token);
    }
}

#define TracyCIsConnected ___tracy_connected()
#define TracyCIsStarted ___tracy_profiler_started()
#define TracyCLockBeforeLock(lock) ___tracy_before_lock_lockable_ctx(lock);

#else

typedef const void *TracyCZoneCtx;
typedef const void *TracyCLockCtx;

#define TracyCIsConnected 0
#define TracyCIsStarted 0
#define TracyCLockBeforeLock(lock)

#endif

/* IPROF_TRACY_BEGIN_ is a statement that puts `use` ahead of a token. A null name is the
 * function's. */
#ifdef __cplusplus
} /* extern "C" */

#if IPROF_TRACY_ON_
/* The name comes at the call, as the class that holds a site cannot see __func__ or a local. */
struct iprof_tracy_begin_ {
    const char *name, *signature; /* NOLINT(misc-non-private-*): the macros set them */
    __attribute__((always_inline, no_instrument_function)) iprof_token
    operator()(iprof_site_ *site) const
    {
        return iprof_function_begin_(site, name, signature);
    }
};
#endif
#define IPROF_TRACY_BEGIN_(use, name, signature, color, active, flags)                             \
    IPROF_AT_SITE_(use, !(active) ? 0 : (iprof_tracy_begin_{name, signature}), "",                 \
                   static_cast<unsigned>(color), flags)
#define IPROF_TRACY_C_ZONE_(zone, ...)                                                             \
    TracyCZoneCtx zone;                                                                            \
    IPROF_TRACY_BEGIN_(zone = iprof_tracy_context_, __VA_ARGS__);
#else
#define IPROF_TRACY_C_ZONE_(zone, name, signature, color, active, flags)                           \
    TracyCZoneCtx zone = iprof_tracy_context_(                                                     \
        IPROF_AT_SITE_(, !(active) ? 0 : iprof_site_begin_, name, color, flags));
#endif

/* clang-format off */
#define TracyCZone(zone, active) TracyCZoneC(zone, 0, active)
#define TracyCZoneN(zone, name, active) TracyCZoneNC(zone, name, 0, active)
#define TracyCZoneC(zone, color, active) IPROF_TRACY_(IPROF_TRACY_C_ZONE_(zone, __func__, "", color, active, IPROF_SITE_FUNCTION_))
#define TracyCZoneNC(zone, name, color, active) IPROF_TRACY_(IPROF_TRACY_C_ZONE_(zone, name, "", color, active, 0))
#define TracyCZoneS(zone, depth, active) TracyCZone(zone, active)
#define TracyCZoneNS(zone, name, depth, active) TracyCZoneN(zone, name, active)
#define TracyCZoneCS(zone, color, depth, active) TracyCZoneC(zone, color, active)
#define TracyCZoneNCS(zone, name, color, depth, active) TracyCZoneNC(zone, name, color, active)
#define TracyCZoneEnd(zone) IPROF_TRACY_(iprof_tracy_end_(zone);)
#define TracyCZoneText(zone, text, size) IPROF_TRACY_(___tracy_emit_zone_text(zone, text, size);)
#define TracyCZoneName(zone, text, size) IPROF_TRACY_(___tracy_emit_zone_name(zone, text, size);)
#define TracyCZoneColor(zone, color) IPROF_TRACY_(___tracy_emit_zone_color(zone, color);)
#define TracyCZoneValue(zone, value) IPROF_TRACY_(___tracy_emit_zone_value(zone, value);)

#define TracyCFrameMark IPROF_TRACY_(iprof_frame();)
#define TracyCFrameMarkNamed(name) IPROF_TRACY_(___tracy_emit_frame_mark(name);)
#define TracyCFrameMarkStart(name) IPROF_TRACY_(___tracy_emit_frame_mark_start(name);)
#define TracyCFrameMarkEnd(name) IPROF_TRACY_(___tracy_emit_frame_mark_end(name);)
#define TracyCFrameImage(image, width, height, offset, flip) IPROF_TRACY_(___tracy_emit_frame_image(image, width, height, offset, flip);)

#define TracyCPlot(name, value) IPROF_TRACY_(___tracy_emit_plot(name, value);)
#define TracyCPlotF(name, value) IPROF_TRACY_(___tracy_emit_plot_float(name, value);)
#define TracyCPlotI(name, value) IPROF_TRACY_(___tracy_emit_plot_int(name, value);)
#define TracyCPlotConfig(name, format, step, fill, color) IPROF_TRACY_(___tracy_emit_plot_config(name, format, step, fill, color);)

#define TracyCMessage(text, size) IPROF_TRACY_(___tracy_emit_message(text, size, 0);)
#define TracyCMessageL(text) IPROF_TRACY_(___tracy_emit_messageL(text, 0);)
#define TracyCMessageC(text, size, color) IPROF_TRACY_(___tracy_emit_messageC(text, size, color, 0);)
#define TracyCMessageLC(text, color) IPROF_TRACY_(___tracy_emit_messageLC(text, color, 0);)
#define TracyCMessageS(text, size, depth) TracyCMessage(text, size)
#define TracyCMessageLS(text, depth) TracyCMessageL(text)
#define TracyCMessageCS(text, size, color, depth) TracyCMessageC(text, size, color)
#define TracyCMessageLCS(text, color, depth) TracyCMessageLC(text, color)
#define TracyCAppInfo(text, size) TracyCMessage(text, size)

#define TracyCAlloc(block, size) IPROF_TRACY_(iprof_alloc(block, size);)
#define TracyCFree(block) IPROF_TRACY_(iprof_free(block);)
#define TracyCAllocN(block, size, pool) IPROF_TRACY_(___tracy_emit_memory_alloc_named(block, size, 0, pool);)
#define TracyCFreeN(block, pool) IPROF_TRACY_(___tracy_emit_memory_free_named(block, 0, pool);)
#define TracyCMemoryDiscard(pool) IPROF_TRACY_(___tracy_emit_memory_discard(pool, 0);)
#define TracyCAllocS(block, size, depth) TracyCAlloc(block, size)
#define TracyCFreeS(block, depth) TracyCFree(block)
#define TracyCAllocNS(block, size, depth, pool) TracyCAllocN(block, size, pool)
#define TracyCFreeNS(block, depth, pool) TracyCFreeN(block, pool)
#define TracyCMemoryDiscardS(pool, depth) TracyCMemoryDiscard(pool)
#define TracyCSecureAlloc TracyCAlloc
#define TracyCSecureFree TracyCFree
#define TracyCSecureAllocN TracyCAllocN
#define TracyCSecureFreeN TracyCFreeN
#define TracyCSecureMemoryDiscard TracyCMemoryDiscard
#define TracyCSecureAllocS TracyCAllocS
#define TracyCSecureFreeS TracyCFreeS
#define TracyCSecureAllocNS TracyCAllocNS
#define TracyCSecureFreeNS TracyCFreeNS
#define TracyCSecureMemoryDiscardS TracyCMemoryDiscardS

#if !IPROF_TRACY_ON_
#define TracyCLockCtx(lock)
#endif
#define TracyCLockAnnounce(lock) IPROF_TRACY_({ iprof_tracy_place_ iprof_place_ = {#lock, "", "", 0, 0}; lock = ___tracy_announce_lockable_ctx(&iprof_place_); })
#define TracyCLockTerminate(lock) IPROF_TRACY_(___tracy_terminate_lockable_ctx(lock);)
#define TracyCLockAfterLock(lock) IPROF_TRACY_(___tracy_after_lock_lockable_ctx(lock);)
#define TracyCLockAfterUnlock(lock) IPROF_TRACY_(___tracy_after_unlock_lockable_ctx(lock);)
#define TracyCLockAfterTryLock(lock, acquired) IPROF_TRACY_(___tracy_after_try_lock_lockable_ctx(lock, acquired);)
#define TracyCLockMark(lock) IPROF_TRACY_((void)(lock);)
#define TracyCLockCustomName(lock, name, size) IPROF_TRACY_(___tracy_custom_name_lockable_ctx(lock, name, size);)

#define TracyCSetThreadName(name) IPROF_TRACY_(iprof_thread_name(name);)
#define TracyCFiberEnter(fiber) IPROF_TRACY_(___tracy_fiber_enter(fiber);)
#define TracyCFiberLeave IPROF_TRACY_(___tracy_fiber_leave();)
#define TracyCBeginSamplingProfiling() 0
#define TracyCEndSamplingProfiling()
/* clang-format on */

/* NOLINTEND(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */

#endif
