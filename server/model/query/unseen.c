/*
 * A function on demand that was never on has no zone in its process. That is told from one that
 * never ran by the other processes of its program that made the same choice of functions.
 */
#include "server/model/query/steps.h"

enum { MOST_KINDS = 64 };

/* The processes of one program that made one choice. Each kind has a bit. */
struct kinds {
    struct {
        const char *program;
        uint32_t choice;
    } items[MOST_KINDS];
    size_t count;
    bool are_too_many, are_selective;
};

static uint64_t bit_of_kind(struct kinds *kinds, const char *program, uint32_t choice)
{
    size_t at = 0;
    while (at < kinds->count &&
           (kinds->items[at].choice != choice || strcmp(kinds->items[at].program, program) != 0)) {
        at++;
    }
    kinds->are_selective |= choice != 0;
    if (at == MOST_KINDS) {
        kinds->are_too_many = true;
        return 0;
    }
    kinds->items[at].program = program;
    kinds->items[at].choice = choice;
    kinds->count += at == kinds->count;
    return UINT64_C(1) << at;
}

static void mark_for_kind(struct inquiry *inquiry, const struct kinds *kinds, size_t kind,
                          const uint64_t *seen_by)
{
    uint64_t program = 0;
    for (size_t i = 0; i < kinds->count; i++) {
        program |= (uint64_t)(strcmp(kinds->items[i].program, kinds->items[kind].program) == 0)
                   << i;
    }
    bool is_mixed = kinds->items[kind].choice == MIXED_FUNCTION_CHOICES;
    for (size_t i = 0; i < inquiry->entries.count; i++) {
        struct entry *entry = &inquiry->entries.items[i];
        bool is_unseen = (seen_by[i] & program) && (is_mixed || !(seen_by[i] >> kind & 1));
        if ((entry->flags & ZONE_COMPILED) && (is_unseen || kinds->are_too_many)) {
            entry->flags |= ZONE_SWITCHED_OFF;
        }
    }
}

bool mark_unseen_functions(struct inquiry *inquiry)
{
    uint64_t *seen_by = inquiry_scratch(inquiry, inquiry->entries.count, sizeof *seen_by);
    if (!seen_by) {
        return false;
    }
    struct kinds kinds = {0};
    for (size_t i = 0; i < inquiry->choices.count; i++) {
        const struct choice *choice = &inquiry->choices.items[i];
        struct heartbeat heartbeat;
        arena_reset(&inquiry->model->decoding);
        if (!session_read_heartbeat(choice->session, &inquiry->model->decoding, &heartbeat)) {
            inquiry->out_of_memory = true;
            return false;
        }
        uint64_t bit = bit_of_kind(&kinds, choice->session->hello.name, heartbeat.function_choice);
        for (uint32_t zone = 0; zone < choice->session->zones.count; zone++) {
            seen_by[choice->entry_of_zone[zone]] |= bit;
        }
    }
    for (size_t kind = 0; kinds.are_selective && kind < kinds.count; kind++) {
        if (kinds.items[kind].choice || kinds.are_too_many) {
            mark_for_kind(inquiry, &kinds, kind, seen_by);
        }
    }
    return true;
}
