/*
 * iprof for C++20 coroutines. The manual is docs/tasks.md.
 *
 *     IPROF_CO_ZONE("fetch");
 *     auto reply = IPROF_CO_AWAIT(socket.read());
 *
 * The zone earns no time while the coroutine is suspended, and goes on wherever that is resumed.
 * IPROF_TASK_SCOPE does likewise in a file that includes this header.
 */
#ifndef IPROF_COROUTINE_HPP
#define IPROF_COROUTINE_HPP

#include <iprof/iprof.h>

#include <coroutine>

#if IPROF_ENABLE

#define IPROF_CO_ZONE(name) IPROF_CO_ZONE_(IPROF_UNIQUE_, "" name "")
#define IPROF_CO_AWAIT(...) (co_await ::iprof_co_::awaiter_for((__VA_ARGS__), __func__))
/* Suspends the zones to the end of the block, around a co_yield or a co_await of any kind. */
#define IPROF_CO_SUSPEND() ::iprof_co_::suspended_block IPROF_UNIQUE_(__func__)

/* NOLINTBEGIN(bugprone-macro-parentheses): `id` is a name. */
#define IPROF_CO_ZONE_(id, name)                                                                   \
    ::iprof_co_::scope id;                                                                         \
    IPROF_AT_SITE_((void), ::iprof_co_::zone_opener(&id, __func__), name, 0, 0)
#undef IPROF_TASK_SCOPE_
#define IPROF_TASK_SCOPE_(id, task) ::iprof_co_::scope id(task, __func__)
#undef IPROF_WATCH_
#define IPROF_WATCH_(token)                                                                        \
    ;                                                                                              \
    ::iprof_co_::watch IPROF_JOIN_(token, _watch)(&token, __func__)
/* NOLINTEND(bugprone-macro-parentheses) */

/* No call is moved across a suspension, as the address of a thread-local variable can be. */
#define IPROF_CO_CALLED_                                                                           \
    __attribute__((noinline, no_instrument_function, visibility("hidden"))) inline
#define IPROF_CO_INLINE_ __attribute__((always_inline, no_instrument_function)) inline

namespace iprof_co_
{

using address = __UINTPTR_TYPE__;

enum class kind : unsigned char { zone, task_scope, plain_zone };

/* What goes along with a suspended coroutine. `owner` tells scopes apart, and is never read. */
struct saved_scope {
    const void *owner;
    iprof_zone *zone;
    iprof_token ran_or_task;
};

struct open_scope {
    const void *owner;
    const char *function;
    address stack;
    iprof_pieces_ call; /* of a task's scope, only the token */
    kind what;
    bool was_left; /* code ran that its function cannot have called */
};

/*
 * The scopes that are running on a thread. They are copies, so a coroutine that is suspended behind
 * our back and ends elsewhere leaves nothing that dangles.
 */
struct open_scopes {
    static constexpr unsigned limit = 32;
    unsigned count;
    open_scope items[limit];
};

IPROF_CO_CALLED_ open_scopes &this_thread() noexcept
{
    static thread_local open_scopes scopes;
    __asm__ volatile("");
    return scopes;
}

/*
 * Just below the caller's stack pointer, so call it straight from the coroutine. It is one function
 * for all, as on aarch64 a frame's address depends on the frame's size.
 */
IPROF_CO_CALLED_ address stack_here() noexcept
{
    __asm__ volatile("");
    return reinterpret_cast<address>(__builtin_frame_address(0));
}

/* A function can have the arguments of an earlier call still on its stack. */
IPROF_CO_INLINE_ bool is_same_activation(address a, address b) noexcept
{
    return (a > b ? a - b : b - a) < 32;
}

/* What is a megabyte away is on another stack, or on none. */
IPROF_CO_INLINE_ bool is_just_above(address place, address stack) noexcept
{
    return place - stack < 1 << 20;
}

/* A function is about to open a zone. If the innermost scope had called it, it would be deeper. */
IPROF_CO_CALLED_ void check_nesting(address stack) noexcept
{
    open_scopes &scopes = this_thread();
    if (scopes.count > 0) {
        open_scope &innermost = scopes.items[scopes.count - 1];
        innermost.was_left |=
            !is_same_activation(innermost.stack, stack) && is_just_above(stack, innermost.stack);
    }
}

IPROF_CO_INLINE_ open_scope take_out(open_scopes &scopes, unsigned at) noexcept
{
    open_scope taken = scopes.items[at];
    for (scopes.count--; at < scopes.count; at++) {
        scopes.items[at] = scopes.items[at + 1];
    }
    return taken;
}

IPROF_CO_INLINE_ void end(open_scope &open, bool is_last) noexcept
{
    if (open.what == kind::task_scope) {
        iprof_task_leave(open.call.token);
    } else {
        iprof_piece_end_(&open.call, is_last || open.what == kind::plain_zone);
    }
}

/* Past the limit, the outermost ends early. */
IPROF_CO_INLINE_ void push(const open_scope &open) noexcept
{
    open_scopes &scopes = this_thread();
    if (scopes.count == open_scopes::limit) {
        open_scope outermost = take_out(scopes, 0);
        iprof_crossed_await_();
        end(outermost, true);
    }
    scopes.items[scopes.count++] = open;
}

IPROF_CO_CALLED_ void open(const void *owner, const char *function, kind what, iprof_site_ *site,
                           iprof_token token, address stack) noexcept
{
    open_scope opened = {owner, function, stack, {nullptr, token, 0, 0}, what, false};
    check_nesting(stack);
    if (what == kind::zone) {
        iprof_piece_begin_(&opened.call, site);
    } else if (what == kind::task_scope) {
        iprof_task_enter(token);
    }
    push(opened);
}

/* It is not on this thread if the coroutine has moved unseen, or the scope had to end early. */
IPROF_CO_CALLED_ void close(const void *owner, bool has_new_caller, address stack) noexcept
{
    open_scopes &scopes = this_thread();
    for (unsigned at = scopes.count; at-- > 0;) {
        if (scopes.items[at].owner == owner) {
            bool is_innermost = at + 1 == scopes.count;
            open_scope closed = take_out(scopes, at);
            /* An ordinary function's frame may have grown, by alloca or an array. */
            bool has_grown = stack < closed.stack &&
                             is_just_above(reinterpret_cast<address>(owner), closed.stack);
            if (!is_innermost || has_new_caller || closed.was_left ||
                !(has_grown || is_same_activation(closed.stack, stack))) {
                iprof_crossed_await_();
            }
            end(closed, true);
            return;
        }
    }
    iprof_crossed_await_();
}

struct suspension {
    static constexpr unsigned limit = 8;
    const char *function;
    unsigned count;
    saved_scope saved[limit]; /* the innermost first */
};

IPROF_CO_CALLED_ void suspend(suspension &into, address stack) noexcept
{
    open_scopes &scopes = this_thread();
    into.count = 0;
    while (scopes.count > 0) {
        open_scope &open = scopes.items[scopes.count - 1];
        if (open.function != into.function || !is_same_activation(open.stack, stack)) {
            return;
        }
        bool goes_along = open.what != kind::plain_zone && into.count < suspension::limit;
        end(open, !goes_along);
        scopes.count--;
        if (goes_along) {
            into.saved[into.count++] = {open.owner, open.call.zone,
                                        open.call.zone ? open.call.ran : open.call.token};
        }
        if (!goes_along || open.was_left) {
            iprof_crossed_await_();
        }
    }
}

IPROF_CO_CALLED_ void resume(suspension &from, address stack) noexcept
{
    while (from.count > 0) {
        const saved_scope &saved = from.saved[--from.count];
        open_scope open = {saved.owner,
                           from.function,
                           stack,
                           {saved.zone, saved.ran_or_task, 0, saved.ran_or_task},
                           saved.zone ? kind::zone : kind::task_scope,
                           false};
        check_nesting(stack);
        if (saved.zone) {
            iprof_piece_begin_(&open.call, nullptr);
        } else {
            iprof_task_enter(saved.ran_or_task);
        }
        push(open);
    }
}

/* Of a zone or a task. A task's can be in any function. */
class scope
{
public:
    IPROF_CO_INLINE_ scope() noexcept
    {
    }
    IPROF_CO_INLINE_ scope(iprof_task task, const char *function) noexcept : is_open(task != 0)
    {
        if (is_open) {
            open(this, function, kind::task_scope, nullptr, task, stack_here());
        }
    }
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;
    IPROF_CO_INLINE_ ~scope()
    {
        if (is_open) {
            close(this, false, stack_here());
        }
    }

private:
    friend class zone_opener;
    bool is_open = false;
};

class zone_opener
{
public:
    IPROF_CO_INLINE_ zone_opener(scope *zone, const char *in) noexcept : owner(zone), function(in)
    {
    }
    IPROF_CO_INLINE_ int operator()(iprof_site_ *site) const noexcept
    {
        open(owner, function, kind::zone, site, 0, stack_here());
        owner->is_open = true;
        return 0;
    }

private:
    scope *owner;
    const char *function;
};

/* Takes over a plain zone whose token is not on the stack, and so is in a coroutine's frame. */
class watch
{
public:
    IPROF_CO_INLINE_ constexpr watch(iprof_token *token, const char *function) noexcept
    {
        if (!__builtin_is_constant_evaluated() && *token != 0) {
            take_over(token, function);
        }
    }
    watch(const watch &) = delete;
    watch &operator=(const watch &) = delete;
    IPROF_CO_INLINE_ constexpr ~watch()
    {
        if (caller) {
            close(this, caller != __builtin_return_address(0), stack_here());
        }
    }

private:
    IPROF_CO_INLINE_ void take_over(iprof_token *token, const char *function) noexcept
    {
        const address stack = stack_here();
        if (is_just_above(reinterpret_cast<address>(this), stack)) {
            check_nesting(stack);
        } else {
            open(this, function, kind::plain_zone, nullptr, *token, stack);
            *token = 0;
            caller = __builtin_return_address(0);
        }
    }

    const void *caller = nullptr; /* who ran the coroutine when the zone began */
};

class suspended_block
{
public:
    IPROF_CO_INLINE_ explicit suspended_block(const char *function) noexcept
    {
        scopes.function = function;
        suspend(scopes, stack_here());
    }
    suspended_block(const suspended_block &) = delete;
    suspended_block &operator=(const suspended_block &) = delete;
    IPROF_CO_INLINE_ ~suspended_block()
    {
        resume(scopes, stack_here());
    }

private:
    suspension scopes;
};

template <class T>
IPROF_CO_INLINE_ decltype(auto) awaiter_of(T &&awaitable)
{
    if constexpr (requires { static_cast<T &&>(awaitable).operator co_await(); }) {
        return static_cast<T &&>(awaitable).operator co_await();
    } else if constexpr (requires { operator co_await(static_cast<T &&>(awaitable)); }) {
        return operator co_await(static_cast<T &&>(awaitable));
    } else {
        return static_cast<T &>(awaitable);
    }
}

template <class T>
T &&value_of() noexcept;

/* What it refers to is part of the same expression, and so outlives the co_await. */
template <class T>
class awaiter_for
{
public:
    IPROF_CO_INLINE_ awaiter_for(T &&awaitable, const char *function)
        : inner(awaiter_of(static_cast<T &&>(awaitable)))
    {
        scopes.function = function;
        scopes.count = 0;
    }
    /* Where await_suspend has thrown, or the coroutine is destroyed, the scopes have yet to end. */
    IPROF_CO_INLINE_ ~awaiter_for()
    {
        if (scopes.count > 0) {
            resume(scopes, stack_here());
        }
    }
    IPROF_CO_INLINE_ bool await_ready()
    {
        if (inner.await_ready()) {
            return true;
        }
        suspend(scopes, stack_here());
        return false;
    }
    template <class Promise>
    IPROF_CO_INLINE_ decltype(auto) await_suspend(std::coroutine_handle<Promise> coroutine)
    {
        return inner.await_suspend(coroutine);
    }
    IPROF_CO_INLINE_ decltype(auto) await_resume()
    {
        resume(scopes, stack_here());
        return inner.await_resume();
    }

private:
    decltype(awaiter_of(value_of<T>())) inner;
    suspension scopes;
};

template <class T>
awaiter_for(T &&, const char *) -> awaiter_for<T>;

} // namespace iprof_co_

#else

#define IPROF_CO_ZONE(name) IPROF_UNUSED_("" name "")
#define IPROF_CO_AWAIT(...) (co_await (__VA_ARGS__))
#define IPROF_CO_SUSPEND() ((void)0)

#endif

#endif
