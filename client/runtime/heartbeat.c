#include "client/runtime/heartbeat.h"

#include "client/base/problems.h"
#include "client/fold/functions.h"
#include "client/fold/ring.h"
#include "client/os/thread.h"
#include "client/runtime/cpu_readings.h"
#include "client/runtime/ticker.h"
#include "client/send/lock_waits.h"

/* Times the steps of real edges on a ring that nobody reads. The best round had no interruption. */
double heartbeat_edge_ticks(void)
{
    enum { ROUNDS = 3, EDGES = 32 };
    struct event events[2 * EDGES];
    struct ring ring = {0};
    uint64_t best = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        ring_start(&ring, events, 2 * EDGES, 0);
        ring_take(&ring);
        uint64_t start = clock_exact();
        for (int edge = 0; edge < EDGES; edge++) {
            uint64_t stamp = clock_now();
            ring_fill(&ring, ring_claim(&ring), stamp, 0);
        }
        uint64_t ticks = clock_exact() - start;
        best = ticks < best ? ticks : best;
    }
    return (double)best / EDGES;
}

double heartbeat_zone_cost_ns(const struct sender *sender)
{
    return 2 * heartbeat_edge_ticks() * sender->calibration.ns_per_tick;
}

bool heartbeat_write(const struct sender *sender, struct buffer *out)
{
    struct problem problems[PROBLEM_KINDS];
    struct heartbeat heartbeat = {
        .now_ns = sender->collected_ns,
        .marked_ns = sender->marked_ns,
        .clock = ticker_has_kept_time() ? "sampled" : "exact",
        .zone_cost_ns = heartbeat_zone_cost_ns(sender),
        .problems = {problems, problems_list(problems)},
        .open_zones = {ITEMS(struct open_zone, sender->open_zones),
                       COUNT(struct open_zone, sender->open_zones)},
    };
    heartbeat.own_cpu_ns =
        os_own_threads_cpu_ns() + sender_span_ns(sender, cpu_readings_cost_ticks());
    uint64_t cpu_ns = os_cpu_ns_of_process();
    heartbeat.process_cpu_ns = cpu_ns - smaller(cpu_ns, sender->first_cpu_ns);
    heartbeat.cycles_per_second =
        calibration_cycles_per_second(&sender->calibration, &heartbeat.cycles_estimated);
    const struct switching *switching = functions_switching();
    heartbeat.function_choice =
        switching ? atomic_load_explicit(&switching->selective_choices, memory_order_relaxed) : 0;
    heartbeat.chose_functions = heartbeat.function_choice != 0;
    lock_waits_list_present(sender, &heartbeat);
    return wire_encode(out, MESSAGE_HEARTBEAT, &heartbeat_schema, &heartbeat);
}
