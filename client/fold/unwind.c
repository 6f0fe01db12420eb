#include "client/fold/unwind.h"

#include "client/fold/load.h"
#include "client/fold/stack.h"

/* Searches go no further, so that no event's cost follows the depth of the stack. */
enum { NEARBY_CALLS = 64 };

static const struct call_site *site_at(uint32_t number)
{
    return call_site_at(functions_source()->sites, number);
}

/* How far `frame` is above `other`. Stacks grow down, so a caller is above its callees. */
static int64_t height(uint32_t frame, uint32_t other)
{
    return (int32_t)(frame - other);
}

static int64_t distance(uint32_t frame, uint32_t other)
{
    return height(frame, other) < 0 ? -height(frame, other) : height(frame, other);
}

/* The depth of the innermost function among the first `depth` calls, or 0. */
static size_t function_within(const struct open_call *stack, size_t depth)
{
    for (size_t i = depth; i > 0 && depth - i < NEARBY_CALLS; i--) {
        if (stack[i].site != NO_SITE) {
            return i;
        }
    }
    return 0;
}

/* Whether `entered`, at `frame`, can be inlined into the same compiled function as `call`. */
static bool shares_frame(const struct open_call *call, const struct call_site *entered,
                         uint32_t frame)
{
    const struct call_site *open = site_at(call->site);
    uint32_t open_host = SITE_HINT(open, scope) >> SCOPE_SHIFT;
    uint32_t host = SITE_HINT(entered, scope) >> SCOPE_SHIFT;
    return open->function_return == entered->function_return &&
           (!open_host || !host || open_host == host) &&
           height(frame, unwind_frame(call)) < site_frame_bytes(open);
}

/* No site is open twice in one frame, which is all there is to go by without debug information. */
static size_t drop_repeat(const struct open_call *stack, size_t depth, uint64_t body)
{
    for (size_t i = function_within(stack, depth);
         i > 0 && unwind_frame(&stack[i]) == event_frame(body) && depth - i < NEARBY_CALLS;
         i = function_within(stack, i - 1)) {
        if (stack[i].site == event_function(body)) {
            return i - 1;
        }
    }
    return depth;
}

/* Drops a signal handler that ran on a stack of its own, if `frame` is back on the first stack. */
static size_t drop_handler(const struct open_call *stack, size_t depth, uint32_t frame)
{
    size_t top = function_within(stack, depth);
    if (top == 0 || distance(unwind_frame(&stack[top]), frame) < FAR_BYTES) {
        return depth;
    }
    for (size_t i = top; i > 0 && top - i < NEARBY_CALLS; i--) {
        if (SITE_HINT(site_at(stack[i].site), flags) & SITE_HANDLER) {
            size_t interrupted = function_within(stack, i - 1);
            bool is_back = interrupted > 0 && distance(unwind_frame(&stack[interrupted]), frame) <
                                                  distance(unwind_frame(&stack[top]), frame);
            return is_back ? i - 1 : depth;
        }
    }
    return depth;
}

/* Far above the outermost function is another stack, which says nothing about this one. */
static bool is_on_another_stack(const struct open_call *stack, size_t depth, uint32_t frame)
{
    for (size_t i = 1; i <= depth && i <= NEARBY_CALLS; i++) {
        if (stack[i].site != NO_SITE) {
            size_t top = function_within(stack, depth);
            return height(frame, unwind_frame(&stack[i])) > FAR_BYTES &&
                   height(frame, unwind_frame(&stack[top])) > FAR_BYTES;
        }
    }
    return false;
}

static bool has_ended(const struct open_call *call, const struct call_site *entered, uint32_t frame)
{
    if (shares_frame(call, entered, frame)) {
        return unwind_is_out_of_scope(SITE_HINT(site_at(call->site), scope), entered);
    }
    if (SITE_HINT(entered, flags) & SITE_INLINED) {
        return height(unwind_frame(call), frame) <= 0;
    }
    return height(unwind_frame(call), frame) < site_frame_bytes(entered) ||
           unwind_is_out_of_scope(SITE_HINT(site_at(call->site), scope), entered);
}

size_t unwind_live_depth(const struct open_call *stack, size_t depth, uint64_t body)
{
    const struct call_site *entered = site_at(event_function(body));
    uint32_t frame = event_frame(body);
    if (SITE_HINT(entered, flags) & SITE_HANDLER) {
        return drop_repeat(stack, depth, body);
    }
    depth = drop_handler(stack, depth, frame);
    if (is_on_another_stack(stack, depth, frame)) {
        return depth;
    }
    size_t top;
    while ((top = function_within(stack, depth)) > 0 && has_ended(&stack[top], entered, frame)) {
        depth = top - 1;
    }
    return drop_repeat(stack, depth, body);
}

static void drop_to(struct fold *fold, size_t depth)
{
    if (depth < fold_depth(fold)) {
        stack_abandon_to(fold, depth);
    }
}

void unwind_enter(struct fold *fold, uint64_t body)
{
    const struct call_site *site = site_at(event_function(body));
    drop_to(fold, unwind_live_depth(fold_stack(fold), fold_depth(fold), body));
    if (SITE_HINT(site, flags) & SITE_LEFT_OUT) {
        return;
    }
    size_t depth = fold_depth(fold);
    stack_begin(fold, site->key, 0);
    if (fold_depth(fold) > depth) {
        unwind_fill_call(&fold_stack(fold)[depth + 1], site, body);
        load_add_events(1);
        if (load_is_watched()) {
            load_note_entry(fold, fold_innermost(fold));
        }
    }
}

/* The depth without the functions whose frames are below that of the exit. */
static size_t depth_at(const struct open_call *stack, size_t depth, uint64_t body)
{
    uint32_t frame = event_frame(body);
    depth = drop_handler(stack, depth, frame);
    if (is_on_another_stack(stack, depth, frame)) {
        return depth;
    }
    size_t top;
    while ((top = function_within(stack, depth)) > 0 &&
           height(unwind_frame(&stack[top]), frame) < 0) {
        depth = top - 1;
        if (SITE_HINT(site_at(stack[top].site), flags) & SITE_HANDLER &&
            event_function(body) != TAG_OF_A_ZONE) {
            /* Its own exit may be on another stack than what it interrupted. A jump's end is not.
             */
            break;
        }
    }
    return depth;
}

/* The call with this exit tag among those that share the innermost frame, or 0. */
static size_t find_in_frame(const struct open_call *stack, size_t depth, uint32_t tag)
{
    size_t top = function_within(stack, depth);
    for (size_t i = top; i > 0 && top - i < NEARBY_CALLS; i = function_within(stack, i - 1)) {
        if (site_at(stack[i].site)->function_return != site_at(stack[top].site)->function_return) {
            break;
        }
        if (event_function(stack[i].closing) == tag) {
            return i;
        }
    }
    return 0;
}

void unwind_exit(struct fold *fold, uint64_t body)
{
    const struct open_call *stack = fold_stack(fold);
    uint32_t tag = event_function(body);
    uint32_t frame = event_frame(body);
    size_t depth = fold_depth(fold);
    size_t live = depth_at(stack, depth, body);
    if (fold->unstacked && live + !!(body & EXIT_IS_TAIL_CALL) >= depth) {
        fold->unstacked -= tag != TAG_OF_A_ZONE;
        return;
    }
    bool is_just_below = live < depth && event_function(stack[live + 1].closing) == tag;
    size_t call =
        is_just_below && (body & EXIT_IS_TAIL_CALL) ? live + 1 : find_in_frame(stack, live, tag);
    if (tag == TAG_AT_RETURN && call > 0 && unwind_frame(&stack[call]) != frame) {
        call = 0; /* of a function that was off as it began */
    }
    load_add_events(call > 0);
    if (call > 0 && load_is_watched()) {
        load_note_exit(fold, &stack[call]);
    }
    if (call == 0) {
        drop_to(fold, live);
    } else if (function_within(stack, depth) == call) {
        stack_remove(fold, call);
    } else {
        /* Zones that it began itself, before the first function that was skipped, go on. */
        size_t own = call;
        while (own < depth && stack[own + 1].site == NO_SITE) {
            own++;
        }
        drop_to(fold, own);
        stack_remove(fold, call);
    }
}

static bool is_left_out(uint32_t site)
{
    return SITE_HINT(site_at(site), flags) & SITE_LEFT_OUT;
}

static bool call_is_left_out(const struct open_call *call)
{
    return call->site != NO_SITE && is_left_out(call->site);
}

void unwind_drop_left_out(struct fold *fold)
{
    stack_remove_all(fold, call_is_left_out);
    struct paths *paths = &fold->paths;
    for (size_t i = 0; i < COUNT(uint32_t, paths->active); i++) {
        struct path *path = paths_at(paths, ITEMS(uint32_t, paths->active)[i]);
        if (key_is_function(path->key) && is_left_out(key_function(path->key))) {
            path->tally.calls = path->tally.recursive_calls = path->tally.longest = 0;
            path->tally.deepest = 0;
        }
    }
}
