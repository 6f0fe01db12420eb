#include "client/fold/parked.h"

#include "client/base/problems.h"
#include "client/fold/stack.h"

/* The first items only head the buckets' lists, and the one after them that of the free items. */
enum { BUCKET_BITS = 9, FREE_LIST = 1 << BUCKET_BITS, FIRST_CALL };

struct parked_call {
    uint64_t place, key;
    struct open_call call; /* `started` is how long it has run */
    uint32_t next;
};

static struct parked_call *item_at(const struct fold *fold, size_t index)
{
    return ITEMS(struct parked_call, fold->parked) + index;
}

static size_t bucket_of(uint64_t place)
{
    return hash_word(place) >> (32 - BUCKET_BITS);
}

/* Moves the item that `link` names to the front of a list. */
static struct parked_call *move(const struct fold *fold, uint32_t *link, size_t list)
{
    uint32_t index = *link;
    *link = item_at(fold, index)->next;
    item_at(fold, index)->next = item_at(fold, list)->next;
    item_at(fold, list)->next = index;
    return item_at(fold, index);
}

static bool has_free_item(struct fold *fold)
{
    size_t count = COUNT(struct parked_call, fold->parked);
    while (count < FIRST_CALL || item_at(fold, FREE_LIST)->next == 0) {
        if (count == STACK_LIMIT ||
            !buffer_append(&fold->parked, &(struct parked_call){0}, sizeof(struct parked_call))) {
            problem_add(count == STACK_LIMIT ? PROBLEM_DEPTH_LIMIT : PROBLEM_OUT_OF_MEMORY, 1);
            return false;
        }
        if (count++ >= FIRST_CALL) {
            item_at(fold, FREE_LIST)->next = (uint32_t)count - 1;
        }
    }
    return true;
}

/* Frees the calls that are parked there, outermost first. */
static void take(struct fold *fold, uint64_t place, bool reopens)
{
    if (COUNT(struct parked_call, fold->parked) < FIRST_CALL) {
        return;
    }
    for (uint32_t *link = &item_at(fold, bucket_of(place))->next; *link;) {
        if (item_at(fold, *link)->place != place) {
            link = &item_at(fold, *link)->next;
            continue;
        }
        const struct parked_call *parked = move(fold, link, FREE_LIST);
        if (reopens) {
            stack_reopen(fold, parked->call, parked->key);
            fold_innermost(fold)->started -= fold->unstacked ? 0 : parked->call.started;
        }
    }
}

void parked_leave_stack(struct fold *fold, uint64_t place)
{
    take(fold, place, false); /* of a fiber that was given up, and whose stack this one has */
    for (size_t depth = fold_depth(fold); depth > 0 && has_free_item(fold); depth--) {
        struct parked_call *parked = move(fold, &item_at(fold, FREE_LIST)->next, bucket_of(place));
        parked->place = place;
        parked->call = fold_stack(fold)[depth];
        parked->key = paths_at(&fold->paths, parked->call.path)->key;
        parked->call.started = fold->now - fold->paused_ticks - parked->call.started;
    }
    stack_break_spans(fold);
    fold->stack.size = sizeof(struct open_call);
    fold->unstacked = 0;
}

void parked_return_to_stack(struct fold *fold, uint64_t place)
{
    stack_abandon_to(fold, 0); /* of a fiber that has ended with setcontext */
    stack_break_spans(fold);
    if (fold_stack(fold)->path != NO_PATH) {
        take(fold, place, true);
    }
}
