#include "client/fold/stack.h"

#include "client/base/problems.h"
#include "client/fold/functions.h"
#include "client/fold/ring.h"
#include "client/fold/stalls.h"

void stack_advance(struct fold *fold, uint64_t ticks)
{
    if (ticks <= fold->now) {
        return;
    }
    uint64_t elapsed = ticks - fold->now;
    uint32_t root = fold_stack(fold)->path;
    uint32_t earner = fold_innermost(fold)->path;
    if (fold->pauses) {
        call_log_add(&fold->calls, (struct log_entry){fold->now - fold->paused_ticks, elapsed,
                                                      earner, LOG_PAUSE});
        fold->paused_ticks += elapsed;
        earner = NO_PATH;
    }
    if ((fold->pauses & PAUSE_OWN_COST) && root != NO_PATH) {
        earner = paths_own_cost(&fold->paths, root);
        extras_add_span(&fold->extras, (struct kept_span){fold->now, elapsed, earner, 0});
    }
    struct path *running = paths_activate(&fold->paths, earner);
    if (stalls_are_ahead(fold)) {
        running->tally.self += elapsed;
        stalls_pass(fold, elapsed, earner);
    } else {
        stack_earn(fold, running, (struct gap){fold->now, elapsed, earner});
    }
    fold->now = ticks;
}

void stack_begin(struct fold *fold, uint64_t key, uint64_t token)
{
    if (key == 0) {
        problem_add(PROBLEM_BAD_NAME, 1);
        key = (uintptr_t)&unnamed_name;
    }
    fold->calls.has_zones |= !key_is_function(key);
    struct open_call caller = *fold_innermost(fold);
    uint32_t root = fold_stack(fold)->path;
    struct open_call call = {
        event_leave(token), fold->now - fold->paused_ticks, caller.path, 1, 0, 0};
    if (fold_depth(fold) > 0 && paths_at(&fold->paths, caller.path)->key == key) {
        call.level = caller.level + 1;
    } else if (root != NO_PATH) {
        call.path = paths_child(&fold->paths, root, caller.path, key);
    }
    struct tally *tally = &paths_activate(&fold->paths, call.path)->tally;
    tally->calls++;
    if (call.level > 1) {
        tally_recursion(tally, call.level);
    }
    bool fits = fold_depth(fold) < STACK_LIMIT;
    struct open_call *place = fits && !fold->unstacked && call.path != NO_PATH
                                  ? array_extend(&fold->stack, sizeof call)
                                  : NULL;
    if (place) {
        *place = call;
    } else {
        problem_add(fits ? PROBLEM_OUT_OF_MEMORY : PROBLEM_DEPTH_LIMIT, 1);
        fold->unstacked++;
    }
}

void stack_close_to(struct fold *fold, size_t depth)
{
    fold->unstacked = 0;
    while (fold_depth(fold) > depth) {
        const struct open_call *call = fold_innermost(fold);
        struct path *path = paths_activate(&fold->paths, call->path);
        /* On the sampled clock most functions see no tick, and would fill a timeline with nothing.
         */
        if (call->site == NO_SITE || call->started != fold->now - fold->paused_ticks) {
            stack_measure(fold, call, &path->tally, fold->now);
        }
        call_log_add(&fold->calls, stack_log_entry(fold, call, fold->now));
        fold->stack.size -= sizeof *call;
    }
}

void stack_abandon_to(struct fold *fold, size_t depth)
{
    uint64_t zones = 0;
    for (size_t i = depth + 1; i <= fold_depth(fold); i++) {
        zones += fold_stack(fold)[i].site == NO_SITE;
    }
    if (zones > 0) {
        problem_add(PROBLEM_UNCLOSED_ZONE, zones);
    }
    stack_close_to(fold, depth);
}

COLD void stack_reopen(struct fold *fold, struct open_call call, uint64_t key)
{
    struct open_call caller = *fold_innermost(fold);
    bool recurses = fold_depth(fold) > 0 && paths_at(&fold->paths, caller.path)->key == key;
    call.started = fold->now - fold->paused_ticks;
    call.level = recurses ? caller.level + 1 : 1;
    call.path = recurses ? caller.path
                         : paths_child(&fold->paths, fold_stack(fold)->path, caller.path, key);
    if (fold->unstacked || call.path == NO_PATH ||
        !buffer_append(&fold->stack, &call, sizeof call)) {
        fold->unstacked++;
    }
}

static void reopen(struct fold *fold, struct open_call call)
{
    stack_reopen(fold, call, paths_at(&fold->paths, call.path)->key);
}

COLD void stack_remove(struct fold *fold, size_t depth)
{
    size_t top = fold_depth(fold);
    assert(depth > 0 && depth <= top);
    /* Those that go on have not ended, and so stay out of the log. */
    size_t logged = fold->calls.entries.size;
    stack_close_to(fold, depth);
    fold->calls.entries.size = logged;
    stack_close_to(fold, depth - 1);
    /* Closing leaves the calls in memory, and each moves down by one. */
    for (size_t i = depth + 1; i <= top; i++) {
        reopen(fold, fold_stack(fold)[i]);
    }
}

COLD void stack_remove_all(struct fold *fold, bool (*is_removed)(const struct open_call *call))
{
    size_t top = fold_depth(fold), first = 1;
    while (first <= top && !is_removed(&fold_stack(fold)[first])) {
        first++;
    }
    if (first <= top) {
        stack_break_spans(fold);
        fold->stack.size = first * sizeof(struct open_call);
        fold->unstacked = 0;
    }
    for (size_t i = first + 1; i <= top; i++) {
        struct open_call call = fold_stack(fold)[i];
        if (!is_removed(&call)) {
            reopen(fold, call);
            fold_innermost(fold)->started =
                fold->unstacked ? fold_innermost(fold)->started : call.started;
        }
    }
}

void stack_end(struct fold *fold)
{
    enum { MOST_FUNCTIONS_PASSED = 256 };
    size_t depth = fold_depth(fold);
    while (fold_stack(fold)[depth].site != NO_SITE &&
           fold_depth(fold) - depth < MOST_FUNCTIONS_PASSED) {
        depth--;
    }
    if (fold->unstacked) {
        fold->unstacked--;
    } else if (depth > 0 && fold_stack(fold)[depth].site == NO_SITE) {
        stack_remove(fold, depth);
    } else {
        problem_add(PROBLEM_UNMATCHED_END, 1);
    }
}

void stack_leave(struct fold *fold, uint64_t token)
{
    const struct open_call *stack = fold_stack(fold);
    size_t top = fold_depth(fold);
    /* Tokens only rise, so those of the open zones are in order. */
    uint64_t closing = event_leave(token);
    if (fold->unstacked &&
        (top == 0 || stack[top].site != NO_SITE || closing > stack[top].closing)) {
        fold->unstacked--;
        return;
    }
    size_t depth = top;
    while (depth > 0 && (stack[depth].site != NO_SITE || stack[depth].closing > closing)) {
        depth--;
    }
    if (depth == 0 || stack[depth].closing != closing) {
        problem_add(PROBLEM_UNMATCHED_END, 1);
        return;
    }
    stack_abandon_to(fold, depth);
    stack_close_to(fold, depth - 1);
}

COLD void stack_break_spans(struct fold *fold)
{
    if (!fold->pauses && fold->extras.shortest_span != KEEP_NO_SPANS) {
        size_t depth = fold_depth(fold);
        depth = depth > PATH_DEPTH_LIMIT ? PATH_DEPTH_LIMIT + 1 : depth;
        for (size_t i = 1; i <= depth && fold->now > fold->span_start; i++) {
            struct kept_span span = stack_span(fold, &fold_stack(fold)[i], fold->now);
            if (span.length > 0) {
                extras_add_span(&fold->extras, span);
            }
        }
    }
    fold->span_start = fold->now;
}

void stack_set_pauses(struct fold *fold, uint32_t pauses)
{
    stack_break_spans(fold);
    fold->pauses = pauses;
}

COLD void stack_move(struct fold *fold, uint32_t root, const struct paths *keys)
{
    struct open_call *stack = fold_stack(fold);
    stack[0].path = root;
    for (size_t i = 1; i <= fold_depth(fold); i++) {
        uint64_t key = paths_at(keys, stack[i].path)->key;
        uint32_t path = stack[i].level > 1 ? stack[i - 1].path
                        : root == NO_PATH  ? NO_PATH
                                          : paths_child(&fold->paths, root, stack[i - 1].path, key);
        if (path == NO_PATH) {
            fold->unstacked += fold_depth(fold) - i + 1;
            fold->stack.size = i * sizeof *stack;
            return;
        }
        stack[i].path = path;
    }
}
