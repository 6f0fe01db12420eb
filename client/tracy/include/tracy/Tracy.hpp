/* The C++ interface of Tracy 0.13, recorded by iprof. docs/tracy.md says what each part becomes. */
#ifndef IPROF_TRACY_HPP
#define IPROF_TRACY_HPP

#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"

#if IPROF_TRACY_ON_

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define IPROF_TRACY_INLINE_ __attribute__((always_inline, no_instrument_function))

namespace tracy
{

using SourceLocationData = iprof_tracy_place_;

enum class PlotFormatType : uint8_t { Number, Memory, Percentage, Watt };

inline void StartupProfiler()
{
    ___tracy_startup_profiler();
}

inline void ShutdownProfiler()
{
    ___tracy_shutdown_profiler();
}

/* NOLINTBEGIN(cert-dcl50-cpp,misc-non-private-*): it takes formats, and the macros set it. */
class ScopedZone
{
public:
    IPROF_TRACY_INLINE_ ScopedZone()
    {
    }
    explicit ScopedZone(const SourceLocationData *place, int32_t = -1, bool active = true)
        : token_(iprof_tracy_token_(___tracy_emit_zone_begin(place, active)))
    {
    }
    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t name_size, uint32_t color, int32_t,
               bool active)
    {
        if (active) {
            token_ = iprof_tracy_token_(___tracy_emit_zone_begin_alloc(
                ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, name,
                                           name_size, color),
                1));
        }
    }
    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t name_size, int32_t depth, bool active)
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0, depth,
                     active)
    {
    }
    ScopedZone(const ScopedZone &) = delete;
    ScopedZone &operator=(const ScopedZone &) = delete;
    IPROF_TRACY_INLINE_ ~ScopedZone()
    {
        if (named_) {
            iprof_zone_leave(named_);
        }
        iprof_scope_end_(&token_);
    }

    /* These are in line so that the object can stay in registers. */
    IPROF_TRACY_INLINE_ bool IsActive() const
    {
        return token_ != 0;
    }
    IPROF_TRACY_INLINE_ void Text(const char *text, size_t size) const
    {
        ___tracy_emit_zone_text(iprof_tracy_context_(token_), text, size);
    }
    IPROF_TRACY_INLINE_ void Value(uint64_t value) const
    {
        ___tracy_emit_zone_value(iprof_tracy_context_(token_), value);
    }
    IPROF_TRACY_INLINE_ void Color(uint32_t) const
    {
    }
    IPROF_TRACY_INLINE_ void Name(const char *text, size_t size)
    {
        if (token_ && !named_) {
            named_ = iprof_tracy_begin_named_(text, size);
        }
    }
    __attribute__((format(printf, 2, 3))) void TextFmt(const char *format, ...) const
    {
        char text[TEXT_BYTES];
        va_list values;
        va_start(values, format);
        Text(text, print(text, format, values));
        va_end(values);
    }
    __attribute__((format(printf, 2, 3))) void NameFmt(const char *format, ...)
    {
        char text[TEXT_BYTES];
        va_list values;
        va_start(values, format);
        Name(text, print(text, format, values));
        va_end(values);
    }

    iprof_token token_ = 0;

private:
    enum { TEXT_BYTES = 1028 };

    __attribute__((format(printf, 3, 0))) size_t print(char *text, const char *format,
                                                       va_list values) const
    {
        return token_ && vsnprintf(text, TEXT_BYTES, format, values) >= 0 ? strlen(text) : 0;
    }

    iprof_token named_ = 0; /* the zone that Name has opened inside this one */
};

/* NOLINTEND(cert-dcl50-cpp,misc-non-private-*) */

template <class Mutex>
class Lockable
{
public:
    explicit Lockable(const char *name) noexcept
    {
        iprof_lock_name(&mutex_, name);
    }
    explicit Lockable(const SourceLocationData *place)
        : Lockable(place->name ? place->name : place->function)
    {
    }
    Lockable(const Lockable &) = delete;
    Lockable &operator=(const Lockable &) = delete;
    ~Lockable()
    {
        iprof_lock_name(&mutex_, nullptr);
    }

    void lock()
    {
        iprof_lock_wait(&mutex_);
        mutex_.lock();
        iprof_lock_taken(&mutex_);
    }
    bool try_lock()
    {
        return note(mutex_.try_lock());
    }
    void unlock()
    {
        iprof_lock_released(&mutex_);
        mutex_.unlock();
    }

    /* Readers do not wait for each other, so only one that is turned away says that it waits. */
    void lock_shared()
    {
        if (!mutex_.try_lock_shared()) {
            iprof_lock_wait(&mutex_);
            mutex_.lock_shared();
        }
        iprof_lock_taken(&mutex_);
    }
    bool try_lock_shared()
    {
        return note(mutex_.try_lock_shared());
    }
    void unlock_shared()
    {
        iprof_lock_released(&mutex_);
        mutex_.unlock_shared();
    }

    void Mark(const SourceLocationData *)
    {
    }
    void CustomName(const char *name, size_t size)
    {
        iprof_tracy_name_lock_(&mutex_, name, size);
    }

private:
    bool note(bool is_taken)
    {
        if (is_taken) {
            iprof_lock_taken(&mutex_);
        }
        return is_taken;
    }

    Mutex mutex_;
};

template <class Mutex>
using SharedLockable = Lockable<Mutex>;

} // namespace tracy

#endif

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses): Tracy's names. */
/* clang-format off */
#if IPROF_TRACY_ON_
#define LockableBase(type) tracy::Lockable<type>
#define TracyLockableN(type, variable, name) tracy::Lockable<type> variable{name}
#define ZoneIsActiveV(zone) zone.IsActive()
#define TracyIsConnected (___tracy_connected() != 0)
#else
#define LockableBase(type) type
#define TracyLockableN(type, variable, name) type variable
#define ZoneIsActiveV(zone) false
#define TracyIsConnected false
#endif
#define TracyIsStarted TracyIsConnected
#define TracyNoop

#define SuppressVarShadowWarning(declaration)                                                      \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")                  \
    declaration;                                                                                   \
    _Pragma("GCC diagnostic pop")

#define IPROF_TRACY_ZONE_(zone, ...) IPROF_TRACY_(SuppressVarShadowWarning(tracy::ScopedZone zone) IPROF_TRACY_BEGIN_(zone.token_ =, __VA_ARGS__);)
#define ZoneNamed(zone, active) ZoneNamedC(zone, 0, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, color, active) IPROF_TRACY_ZONE_(zone, __func__, __PRETTY_FUNCTION__, color, active, IPROF_SITE_FUNCTION_)
#define ZoneNamedNC(zone, name, color, active) IPROF_TRACY_ZONE_(zone, name, "", color, active, 0)
#define ZoneNamedS(zone, depth, active) ZoneNamed(zone, active)
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedN(zone, name, active)
#define ZoneNamedCS(zone, color, depth, active) ZoneNamedC(zone, color, active)
#define ZoneNamedNCS(zone, name, color, depth, active) ZoneNamedNC(zone, name, color, active)

#define ZoneScoped ZoneNamed(___tracy_scoped_zone, true)
#define ZoneScopedN(name) ZoneNamedN(___tracy_scoped_zone, name, true)
#define ZoneScopedC(color) ZoneNamedC(___tracy_scoped_zone, color, true)
#define ZoneScopedNC(name, color) ZoneNamedNC(___tracy_scoped_zone, name, color, true)
#define ZoneScopedS(depth) ZoneScoped
#define ZoneScopedNS(name, depth) ZoneScopedN(name)
#define ZoneScopedCS(color, depth) ZoneScopedC(color)
#define ZoneScopedNCS(name, color, depth) ZoneScopedNC(name, color)

#define ZoneTransient(zone, active) ZoneNamed(zone, active)
#define ZoneTransientN(zone, name, active) ZoneTransientNC(zone, name, 0, active)
#define ZoneTransientNC(zone, name, color, active) IPROF_TRACY_(tracy::ScopedZone zone; zone.token_ = IPROF_ON_ && (active) ? iprof_dynamic_begin_(name, __FILE__, __LINE__, color) : 0)
#define ZoneTransientS(zone, depth, active) ZoneTransient(zone, active)
#define ZoneTransientNS(zone, name, depth, active) ZoneTransientN(zone, name, active)

#define ZoneTextV(zone, text, size) IPROF_TRACY_(zone.Text(text, size))
#define ZoneTextVF(zone, ...) IPROF_TRACY_(zone.TextFmt(__VA_ARGS__))
#define ZoneNameV(zone, text, size) IPROF_TRACY_(zone.Name(text, size))
#define ZoneNameVF(zone, ...) IPROF_TRACY_(zone.NameFmt(__VA_ARGS__))
#define ZoneColorV(zone, color) IPROF_TRACY_(zone.Color(color))
#define ZoneValueV(zone, value) IPROF_TRACY_(zone.Value(value))
#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(text, size) ZoneNameV(___tracy_scoped_zone, text, size)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

#define FrameMark IPROF_TRACY_(iprof_frame())
#define FrameMarkNamed(name) IPROF_TRACY_(___tracy_emit_frame_mark(name))
#define FrameMarkStart(name) IPROF_TRACY_(___tracy_emit_frame_mark_start(name))
#define FrameMarkEnd(name) IPROF_TRACY_(___tracy_emit_frame_mark_end(name))
#define FrameImage(image, width, height, offset, flip) IPROF_TRACY_(___tracy_emit_frame_image(image, width, height, offset, flip))

#define TracyLockable(type, variable) TracyLockableN(type, variable, #variable)
#define TracySharedLockable TracyLockable
#define TracySharedLockableN TracyLockableN
#define SharedLockableBase LockableBase
#define LockMark(lock) (void)lock
#define LockableName(lock, name, size) IPROF_TRACY_(lock.CustomName(name, size))

#define TracyPlot(name, value) IPROF_TRACY_(iprof_counter(name, static_cast<double>(value)))
#define TracyPlotConfig(name, format, step, fill, color) IPROF_TRACY_(___tracy_emit_plot_config(name, static_cast<int32_t>(format), step, fill, color))

#define TracyMessage(text, size) IPROF_TRACY_(___tracy_emit_message(text, size, 0))
#define TracyMessageL(text) IPROF_TRACY_(___tracy_emit_messageL(text, 0))
#define TracyMessageC(text, size, color) IPROF_TRACY_(___tracy_emit_messageC(text, size, color, 0))
#define TracyMessageLC(text, color) IPROF_TRACY_(___tracy_emit_messageLC(text, color, 0))
#define TracyMessageS(text, size, depth) TracyMessage(text, size)
#define TracyMessageLS(text, depth) TracyMessageL(text)
#define TracyMessageCS(text, size, color, depth) TracyMessageC(text, size, color)
#define TracyMessageLCS(text, color, depth) TracyMessageLC(text, color)
#define TracyAppInfo(text, size) TracyMessage(text, size)

#define TracyAlloc(block, size) IPROF_TRACY_(iprof_alloc(block, size))
#define TracyFree(block) IPROF_TRACY_(iprof_free(block))
#define TracyAllocN(block, size, pool) IPROF_TRACY_(___tracy_emit_memory_alloc_named(block, size, 0, pool))
#define TracyFreeN(block, pool) IPROF_TRACY_(___tracy_emit_memory_free_named(block, 0, pool))
#define TracyMemoryDiscard(pool) IPROF_TRACY_(___tracy_emit_memory_discard(pool, 0))
#define TracyAllocS(block, size, depth) TracyAlloc(block, size)
#define TracyFreeS(block, depth) TracyFree(block)
#define TracyAllocNS(block, size, depth, pool) TracyAllocN(block, size, pool)
#define TracyFreeNS(block, depth, pool) TracyFreeN(block, pool)
#define TracyMemoryDiscardS(pool, depth) TracyMemoryDiscard(pool)
#define TracySecureAlloc TracyAlloc
#define TracySecureFree TracyFree
#define TracySecureAllocN TracyAllocN
#define TracySecureFreeN TracyFreeN
#define TracySecureMemoryDiscard TracyMemoryDiscard
#define TracySecureAllocS TracyAllocS
#define TracySecureFreeS TracyFreeS
#define TracySecureAllocNS TracyAllocNS
#define TracySecureFreeNS TracyFreeNS
#define TracySecureMemoryDiscardS TracyMemoryDiscardS

#define TracyFiberEnter(fiber) IPROF_TRACY_(___tracy_fiber_enter(fiber))
#define TracyFiberEnterHint(fiber, group) TracyFiberEnter(fiber)
#define TracyFiberLeave IPROF_TRACY_(___tracy_fiber_leave())

#define TracySetProgramName(name) IPROF_TRACY_(IPROF_UNUSED_(name))
#define TracySourceCallbackRegister(callback, data) IPROF_TRACY_((IPROF_UNUSED_(callback), IPROF_UNUSED_(data)))
#define TracyParameterRegister TracySourceCallbackRegister
#define TracyParameterSetup(index, name, is_bool, value) IPROF_TRACY_((IPROF_UNUSED_(index), IPROF_UNUSED_(name), IPROF_UNUSED_(is_bool), IPROF_UNUSED_(value)))
/* clang-format on */
/* NOLINTEND(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */

#endif
