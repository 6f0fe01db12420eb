#include "client/send/samples.h"

#include "client/base/order.h"

#include <string.h>

static void add_values(struct sender *sender, uint32_t node, struct node_values *values)
{
    if (!sender->is_previewing) {
        catalog_add_values(&sender->catalog, node, values);
    }
    parts_add(&sender->parts, node, values);
}

static uint64_t scaled(uint64_t ticks, double ns_per_tick)
{
    return (uint64_t)(int64_t)((double)(int64_t)ticks * ns_per_tick);
}

/* Time off the processor is a part of self time, whatever rounding has done to either. */
static void add_further(struct node_values *values, const struct further_tally *further,
                        double ns_per_tick, uint64_t self_ns)
{
    for (unsigned measure = FIRST_SPARSE_MEASURE; measure < MEASURE_COUNT; measure++) {
        uint64_t value = further->of[measure - FIRST_SPARSE_MEASURE];
        value = MEASURES_IN_NS & MEASURE_BIT(measure) ? scaled(value, ns_per_tick) : value;
        if (MEASURES_OFF_CPU & MEASURE_BIT(measure)) {
            value = smaller(value, self_ns);
            self_ns -= value;
        }
        measure_combine(measure, &values->of[measure], value);
    }
}

/*
 * What is not in a zone is the root's, so that the channel adds up to the frame exactly. Where that
 * is more than the root has earned, the channel had no thread to run it, which counts as blocked.
 */
COLD static void add_root(struct sender *sender, uint32_t node, struct node_values *root,
                          uint64_t outside_ns)
{
    uint64_t *of = root->of;
    const struct channel_definition *channel =
        &catalog_channel_of(&sender->catalog, node)->definition;
    if (!(channel->measured & MEASURE_BIT(MEASURE_BLOCKED))) {
        /* It may yet be bound, and its totals must then be right for the time before. */
        bool is_fiber =
            (channel->flags & (CHANNEL_CUSTOM | CHANNEL_REALTIME | CHANNEL_LATE)) == CHANNEL_CUSTOM;
        of[MEASURE_BLOCKED] = is_fiber && sender->splits_time ? outside_ns : 0;
    } else {
        /* A little is only the rounding of the zones' times. */
        uint64_t unearned_ns = outside_ns - smaller(outside_ns, of[MEASURE_SELF]);
        of[MEASURE_BLOCKED] += unearned_ns > CHECK_NS ? unearned_ns : 0;
    }
    of[MEASURE_SELF] = outside_ns;
    of[MEASURE_BLOCKED] = smaller(of[MEASURE_BLOCKED], outside_ns);
    of[MEASURE_PREEMPTED] = smaller(of[MEASURE_PREEMPTED], outside_ns - of[MEASURE_BLOCKED]);
    if (memcmp(root, &(struct node_values){0}, sizeof *root) != 0) {
        add_values(sender, node, root);
    }
}

void samples_add(struct sender *sender, const struct intake *intake, struct slice *slice,
                 const struct frame *frame)
{
    const struct tally *tallies = slice_tallies(slice);
    if (slice->tally_count == 0 || slice->root == NO_PATH) {
        return;
    }
    bool late = slice->kind == SLICE_LATE_FRAME;
    double ns_per_tick = late ? 1 : sender->calibration.ns_per_tick;
    uint64_t longest_ns = late ? MAX_TIME_NS - 1 : frame->start_ns + frame->length_ns;
    uint64_t ticks = 0;
    for (uint32_t i = 0; i < slice->tally_count; i++) {
        ticks += tallies[i].path == slice->root ? 0 : tallies[i].self;
    }
    double self_scale = !late && scaled(ticks, ns_per_tick) > frame->length_ns
                            ? (double)frame->length_ns / (double)ticks
                            : ns_per_tick;
    const struct further_tally *further = slice_further(slice);
    const struct further_tally *const further_end = further + slice->further_count;
    const uint32_t root_node = intake_node(intake, slice->root);
    struct node_values root = {0};
    uint64_t inside_ns = 0;
    for (const struct tally *tally = tallies; tally < tallies + slice->tally_count; tally++) {
        uint32_t node = intake_node(intake, tally->path);
        uint64_t self_ns = scaled(tally->self, self_scale);
        struct sample sample = {0, self_ns, tally->calls,
                                smaller(scaled(tally->longest, ns_per_tick), longest_ns)};
        bool has_further = further < further_end && further->path == tally->path;
        if (LIKELY(!has_further && node != root_node && !tally->recursive_calls &&
                   !intake_flags(intake, tally->path))) {
            if (!sender->is_previewing) {
                catalog_add_sample(&sender->catalog, node, sample);
            }
            parts_add_sample(&sender->parts, node, sample);
            inside_ns += self_ns;
            continue;
        }
        struct node_values values = {{[MEASURE_SELF] = self_ns,
                                      [MEASURE_CALLS] = sample.calls,
                                      [MEASURE_LONGEST] = sample.longest_ns},
                                     tally->recursive_calls,
                                     tally->deepest};
        if (has_further) {
            add_further(node == root_node ? &root : &values, further++, self_scale, self_ns);
        }
        if (node == root_node) {
            root.of[MEASURE_SELF] += self_ns;
            continue;
        }
        if (intake_flags(intake, tally->path)) {
            intake_adjust_values(&values, intake_flags(intake, tally->path));
        }
        inside_ns += self_ns;
        add_values(sender, node, &values);
    }
    assert(further == further_end);
    add_root(sender, root_node, &root, frame->length_ns - smaller(inside_ns, frame->length_ns));
}
