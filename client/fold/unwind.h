/*
 * Inside the fold: entries to and exits from instrumented functions.
 *
 * A longjmp, or an exception under clang, skips exits. The stack pointer in the next event shows
 * which frames are gone, and the debug information which of the calls inlined into one frame.
 */
#ifndef CLIENT_FOLD_UNWIND_H
#define CLIENT_FOLD_UNWIND_H

#include "client/fold/functions.h"
#include "client/fold/state.h"

/* Frames further apart than this may be on different stacks. */
enum { FAR_BYTES = 64 << 10 };

void unwind_enter(struct fold *fold, uint64_t body);
void unwind_exit(struct fold *fold, uint64_t body);

/* After functions were switched off: their exits will not come, and their calls do not count. */
void unwind_drop_left_out(struct fold *fold);

/* How many of the `depth` open calls still run, given the entry that `body` describes. */
size_t unwind_live_depth(const struct open_call *stack, size_t depth, uint64_t body);

/* Whether the scope `open` is inlined into the code that calls `entered`, and deeper than that call
 * is. */
static inline bool unwind_is_out_of_scope(uint32_t open, const struct call_site *entered)
{
    return open - SITE_HINT(entered, caller_scope) - 1 < SCOPE_DEPTH_LIMIT - 1;
}

static inline void unwind_fill_call(struct open_call *call, const struct call_site *site,
                                    uint64_t body)
{
    call->closing = body ^ site->entry_to_exit;
    call->site = event_function(body);
    call->scope = SITE_HINT(site, scope);
}

/* The low bits of an open function's stack pointer. */
static inline uint32_t unwind_frame(const struct open_call *call)
{
    return event_frame(call->closing);
}

#endif
