/*
 * No one can mark a function that the compiler instrumented as a wait zone, and an idle thread
 * spends all its time in one. So a function that hardly does anything but wait is taken for one.
 */
#include "server/model/query/steps.h"
#include "server/model/store/node_totals.h"

#include <math.h>

static const double BLOCKED_SHARE = 0.95;
/* Without frames, shorter calls are likelier a request's reads, which are what makes it slow. */
static const double SHORTEST_IDLE_CALL_NS = 1e9;

struct use {
    bool fills_a_thread;
    double self_ns, cpu_ns, blocked_ns, calls_without_frames;
};

static bool add_uses(struct inquiry *inquiry, const struct choice *choice, struct use *uses)
{
    const struct session *session = choice->session;
    const struct series *series = session->series.items[0];
    /* What the only thread of a tool waits for is what makes it slow. */
    if (!series->marked && session->channels.count <= 2) {
        return true;
    }
    /* Threads of one name share a channel. */
    double *channel_ns = inquiry_scratch(inquiry, session->channels.count, sizeof *channel_ns);
    for (uint32_t i = 0; channel_ns && i < session->nodes.count; i++) {
        channel_ns[session_channel_zone_of(session, i)->channel] +=
            as_real(session->nodes.items[i].totals.sums[NODE_SELF]);
    }
    for (uint32_t i = 0; channel_ns && i < session->nodes.count; i++) {
        uint32_t entry = choice_entry(choice, i);
        if (inquiry->entries.items[entry].flags & ZONE_COMPILED) {
            struct use *use = &uses[entry];
            struct node_totals totals = session_node_totals(session, i);
            double self_ns = as_real(totals.sums[NODE_SELF]);
            double all_ns = channel_ns[session_channel_zone_of(session, i)->channel];
            use->fills_a_thread |= self_ns >= fmax(all_ns, as_real(series->duration_ns)) / 2;
            use->self_ns += self_ns;
            use->blocked_ns +=
                as_real(totals.sums[NODE_FIRST_SPARSE + MEASURE_BLOCKED - FIRST_SPARSE_MEASURE]);
            use->cpu_ns += as_real(node_totals_cpu_ns(&totals));
            use->calls_without_frames += series->marked ? 0 : as_real(totals.sums[NODE_CALLS]);
        }
    }
    return channel_ns != NULL;
}

bool mark_idle_functions(struct inquiry *inquiry)
{
    struct use *uses = inquiry_scratch(inquiry, inquiry->entries.count, sizeof *uses);
    for (size_t i = 0; uses && i < inquiry->choices.count; i++) {
        if (!add_uses(inquiry, &inquiry->choices.items[i], uses)) {
            return false;
        }
    }
    for (size_t i = 0; uses && i < inquiry->entries.count; i++) {
        const struct use *use = &uses[i];
        /* Time that it was preempted for says nothing either way. */
        double own_ns = use->cpu_ns + use->blocked_ns;
        if (use->fills_a_thread && use->blocked_ns > BLOCKED_SHARE * own_ns &&
            use->self_ns >= use->calls_without_frames * SHORTEST_IDLE_CALL_NS) {
            inquiry->entries.items[i].flags |= ZONE_WAIT;
        }
    }
    return uses != NULL;
}
