/* Tasks, and what <iprof/coroutine.hpp> needs. They travel through the ring, as zones do. */
#include "client/base/problems.h"
#include "client/fold/task_log.h"
#include "client/record/zones.h"
#include "client/runtime/edge.h"
#include "client/runtime/runtime.h"
#include "protocol/text.h"

#include <string.h>

ALWAYS_INLINE uint64_t put(uint64_t body, bool begins)
{
    struct edge_plan plan = {&clock_word, edge_now, edge_put_slowly, .needs_token = begins,
                             .fetches_ahead = begins};
    return edge_now_in_line(plan, this_thread.ring, body);
}

iprof_task iprof_task_begin(iprof_zone *zone)
{
    return put(event_about(EVENT_TASK_BEGIN, zone), true);
}

iprof_task iprof_task_site_begin_(struct iprof_site_ *site)
{
    iprof_zone *zone = __atomic_load_n(&site->zone, __ATOMIC_ACQUIRE);
    return iprof_task_begin(LIKELY(zone != NULL) ? zone : (iprof_zone *)zones_of_site(site));
}

void iprof_task_end(iprof_task task)
{
    if (task != 0) {
        put(token_in(task) + EVENT_TASK_END, false);
    }
}

void iprof_task_enter(iprof_task task)
{
    if (task != 0) {
        edge_now(this_thread.ring, token_in(task) + EVENT_TASK_ENTER);
    }
}

void iprof_task_leave(iprof_task task)
{
    if (task != 0) {
        edge_now(this_thread.ring, event_task_leave(task));
    }
}

void iprof_task_text(iprof_task task, const char *text)
{
    struct channel *channel = task != 0 ? thread_channel(NULL) : NULL;
    if (!channel) {
        return;
    }
    if (!text) {
        problem_add(PROBLEM_BAD_NAME, 1);
        return;
    }
    char data[MAX_EVENT_DATA_BYTES];
    size_t length = text_cut_length(text, sizeof data - sizeof task);
    memcpy(data, &task, sizeof task);
    memcpy(data + sizeof task, text, length);
    edge_put_long(channel->entry, event_body(EVENT_TASK_TEXT, 0),
                  (struct bytes){data, sizeof task + length});
}

void iprof_piece_begin_(struct iprof_pieces_ *call, struct iprof_site_ *site)
{
    if (site) {
        call->zone = (iprof_zone *)zones_of_site(site);
    }
    call->token = site ? iprof_zone_begin(call->zone)
                       : edge_now(this_thread.ring, event_about(EVENT_CONTINUE, call->zone));
    call->since = clock_now();
}

void iprof_piece_end_(struct iprof_pieces_ *call, int is_last)
{
    /* One that was never suspended is a call like any other. */
    if (call->token != 0 && (call->ran > 0 || !is_last)) {
        uint64_t now = clock_now();
        call->ran += now > call->since ? now - call->since : 1;
        struct zone_piece piece = {call->token, is_last ? call->ran : 0};
        edge_put_long(this_thread.ring, event_body(EVENT_PIECE, 0),
                      (struct bytes){(const char *)&piece, sizeof piece});
    }
    iprof_zone_leave(call->token);
}

void iprof_crossed_await_(void)
{
    problem_add(PROBLEM_ZONE_ACROSS_AWAIT, 1);
}
