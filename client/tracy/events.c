/* The rest of Tracy's C functions: plots, messages, memory, locks, and what is only accepted. */
#include "client/os/tracy/gl_loader.h"
#include "client/tracy/text.h"

#include <errno.h>
#include <iprof/gl.h>
#include <stdlib.h>
#include <tracy/TracyC.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-int-to-ptr,misc-unused-*): Tracy's interface. */

void ___tracy_startup_profiler(void)
{
    if (!IPROF_ON_) {
        iprof_start(NULL);
    }
}

void ___tracy_shutdown_profiler(void)
{
    iprof_stop();
}

int32_t ___tracy_profiler_started(void)
{
    return iprof_is_on_();
}

int32_t ___tracy_connected(void)
{
    return iprof_is_on_();
}

void ___tracy_set_thread_name(const char *name)
{
    iprof_thread_name(name);
}

void iprof_tracy_gl_init_(void)
{
    iprof_gl_init(os_gl_function);
}

void ___tracy_emit_plot(const char *name, double value)
{
    IPROF_COUNTER(name, value);
}

void ___tracy_emit_plot_float(const char *name, float value)
{
    IPROF_COUNTER(name, value);
}

void ___tracy_emit_plot_int(const char *name, int64_t value)
{
    IPROF_COUNTER(name, value);
}

void ___tracy_emit_plot_config(const char *name, int32_t format, int32_t step, int32_t fill,
                               uint32_t color)
{
    iprof_counter_unit(name, format == TracyPlotFormatMemory       ? IPROF_UNIT_BYTES
                             : format == TracyPlotFormatPercentage ? IPROF_UNIT_PERCENT
                                                                   : IPROF_UNIT_NONE);
}

void ___tracy_emit_messageL(const char *text, int32_t depth)
{
    if (text && *text) {
        iprof_message(text);
    }
}

void ___tracy_emit_message(const char *text, size_t size, int32_t depth)
{
    struct ended_text message;
    ___tracy_emit_messageL(end_text(&message, text, size), 0);
}

void ___tracy_emit_messageC(const char *text, size_t size, uint32_t color, int32_t depth)
{
    ___tracy_emit_message(text, size, 0);
}

void ___tracy_emit_messageLC(const char *text, uint32_t color, int32_t depth)
{
    ___tracy_emit_messageL(text, 0);
}

void ___tracy_emit_message_appinfo(const char *text, size_t size)
{
    ___tracy_emit_message(text, size, 0);
}

/* A pool's first block often has the address of the pool's own, so each pool has other keys. */
static const void *key_in(const char *pool, const void *block)
{
    uint64_t mixed = (uintptr_t)pool * UINT64_C(0x9e3779b97f4a7c15);
    return block && pool ? (const void *)((uintptr_t)block ^ ((mixed >> 53 | 1) << 36)) : block;
}

void ___tracy_emit_memory_alloc(const void *block, size_t size, int32_t secure)
{
    iprof_alloc(block, size);
}

void ___tracy_emit_memory_free(const void *block, int32_t secure)
{
    iprof_free(block);
}

void ___tracy_emit_memory_alloc_named(const void *block, size_t size, int32_t secure,
                                      const char *pool)
{
    iprof_alloc(key_in(pool, block), size);
}

void ___tracy_emit_memory_free_named(const void *block, int32_t secure, const char *pool)
{
    iprof_free(key_in(pool, block));
}

void ___tracy_emit_memory_alloc_callstack(const void *block, size_t size, int32_t depth,
                                          int32_t secure)
{
    iprof_alloc(block, size);
}

void ___tracy_emit_memory_free_callstack(const void *block, int32_t depth, int32_t secure)
{
    iprof_free(block);
}

void ___tracy_emit_memory_alloc_callstack_named(const void *block, size_t size, int32_t depth,
                                                int32_t secure, const char *pool)
{
    iprof_alloc(key_in(pool, block), size);
}

void ___tracy_emit_memory_free_callstack_named(const void *block, int32_t depth, int32_t secure,
                                               const char *pool)
{
    iprof_free(key_in(pool, block));
}

/* The context is only an address that no other lock has. */
TracyCLockCtx ___tracy_announce_lockable_ctx(const iprof_tracy_place_ *place)
{
    int saved_errno = errno;
    TracyCLockCtx lock = malloc(1);
    errno = saved_errno;
    iprof_lock_name(lock, place->name ? place->name : place->function);
    return lock;
}

void ___tracy_terminate_lockable_ctx(TracyCLockCtx lock)
{
    iprof_lock_name(lock, NULL);
    free(lock);
}

int32_t ___tracy_before_lock_lockable_ctx(TracyCLockCtx lock)
{
    iprof_lock_wait(lock);
    return 1;
}

void ___tracy_after_lock_lockable_ctx(TracyCLockCtx lock)
{
    iprof_lock_taken(lock);
}

void ___tracy_after_unlock_lockable_ctx(TracyCLockCtx lock)
{
    iprof_lock_released(lock);
}

void ___tracy_after_try_lock_lockable_ctx(TracyCLockCtx lock, int32_t acquired)
{
    if (acquired) {
        iprof_lock_taken(lock);
    }
}

void iprof_tracy_name_lock_(const volatile void *lock, const char *name, size_t size)
{
    struct ended_text text;
    iprof_lock_name(lock, end_text(&text, name, size));
}

void ___tracy_custom_name_lockable_ctx(TracyCLockCtx lock, const char *name, size_t size)
{
    iprof_tracy_name_lock_(lock, name, size);
}

/* iprof has no use for these. */
/* clang-format off */
void ___tracy_mark_lockable_ctx(TracyCLockCtx lock, const iprof_tracy_place_ *place) {}
void ___tracy_emit_memory_discard(const char *pool, int32_t secure) {}
void ___tracy_emit_memory_discard_callstack(const char *pool, int32_t secure, int32_t depth) {}
void ___tracy_emit_frame_image(const void *image, uint16_t width, uint16_t height, uint8_t offset, int32_t flip) {}
int ___tracy_begin_sampling_profiler(void) { return 0; }
int ___tracy_begin_sampling_profiling(void) { return 0; }
void ___tracy_end_sampling_profiler(void) {}
void ___tracy_end_sampling_profiling(void) {}

#define ACCEPT_GPU(call, type)                                                                     \
    void ___tracy_emit_gpu_##call(struct ___tracy_gpu_##type##_data data) {}                       \
    void ___tracy_emit_gpu_##call##_serial(struct ___tracy_gpu_##type##_data data) {}
IPROF_TRACY_GPU_CALLS_(ACCEPT_GPU)
/* clang-format on */

/* NOLINTEND(*-reserved-identifier,cert-dcl*,*-int-to-ptr,misc-unused-*) */
