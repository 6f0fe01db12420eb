/*
 * A function on demand that was never on has no zone in its process. That is told from one that
 * never ran by the other processes that made the same choice of functions.
 */
#include "server/model/query/steps.h"

enum { MOST_KINDS = 64 }; /* of choices, each with a bit */

static bool has_functions(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->entries.count; i++) {
        if (inquiry->entries.items[i].flags & ZONE_COMPILED) {
            return true;
        }
    }
    return false;
}

bool mark_unseen_functions(struct inquiry *inquiry)
{
    if (!has_functions(inquiry)) {
        return true;
    }
    uint64_t *seen_by = inquiry_scratch(inquiry, inquiry->entries.count, sizeof *seen_by);
    uint32_t kinds[MOST_KINDS];
    size_t count = 0;
    uint64_t all = 0;
    bool is_unknown = false;
    for (size_t i = 0; seen_by && !is_unknown && i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        struct heartbeat heartbeat;
        arena_reset(&inquiry->model->decoding);
        if (!session_read_heartbeat(choice->session, &inquiry->model->decoding, &heartbeat)) {
            inquiry->out_of_memory = true;
            return false;
        }
        size_t kind = 0;
        while (kind < count && kinds[kind] != heartbeat.function_choice) {
            kind++;
        }
        is_unknown = kind == MOST_KINDS || heartbeat.function_choice == MIXED_FUNCTION_CHOICES;
        if (heartbeat.function_choice && !is_unknown) {
            kinds[kind] = heartbeat.function_choice;
            count += kind == count;
            all |= UINT64_C(1) << kind;
            for (uint32_t zone = 0; zone < choice->session->zones.count; zone++) {
                seen_by[choice->entry_of_zone[zone]] |= UINT64_C(1) << kind;
            }
        }
    }
    for (size_t i = 0; seen_by && i < inquiry->entries.count; i++) {
        struct entry *entry = &inquiry->entries.items[i];
        if ((entry->flags & ZONE_COMPILED) && (is_unknown || seen_by[i] != all)) {
            entry->flags |= ZONE_SWITCHED_OFF;
        }
    }
    return seen_by != NULL;
}
