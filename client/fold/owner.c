#include "client/fold/owner.h"

#include "client/fold/cut.h"
#include "client/fold/stack.h"

static void tell_owner(struct fold *fold, uint32_t flags)
{
    if (fold->owner.root != NO_PATH) {
        paths_log_change(&fold->paths,
                         (struct path_change){.kind = ROOT_OWNED,
                                              .flags = (uint16_t)(fold->owner.flags | flags),
                                              .path = fold->owner.root,
                                              .thread = fold->owner.thread,
                                              .measured = fold->owner.measured,
                                              .since = fold->owner.since});
    }
}

void owner_arrive(struct fold *fold, uint32_t thread, uint32_t flags)
{
    fold->owner.thread = thread;
    fold->owner.flags = flags;
    fold->owner.names = 0;
    fold->owner.measured = 0;
    if (flags & CHANNEL_LATE) {
        /* The worker may have cut it at a mark before it knew that it has a clock of its own. */
        fold->now = fold->frame_start = fold->span_start = fold->marks->origin_ticks;
    }
}

void owner_take_root(struct fold *fold, uint32_t root, const struct paths *keys)
{
    struct path *path = paths_at(&fold->paths, root);
    fold->owner.flags = (fold->owner.flags & ~(uint32_t)CHANNEL_REUSED) |
                        (path->used ? (uint32_t)CHANNEL_REUSED : 0);
    path->used = true;
    fold->owner.root = root;
    fold->owner.since = fold->now;
    stack_move(fold, root, keys);
    tell_owner(fold, CHANNEL_LIVE);
}

/*
 * A thread often names itself inside its first zones. Those that began in this frame take their
 * call along, and the time that they cannot have shared with an earlier thread.
 */
static void carry_open_calls(struct fold *fold, uint32_t root)
{
    enum { MOST_CARRIED = 64 };
    struct tally carried[MOST_CARRIED + 1] = {{0}};
    struct open_call *stack = fold_stack(fold);
    uint64_t now = fold->now - fold->paused_ticks;
    size_t depth = fold_depth(fold) < MOST_CARRIED ? fold_depth(fold) : MOST_CARRIED;
    for (size_t i = 1; i <= depth; i++) {
        struct tally *left = &paths_at(&fold->paths, stack[i].path)->tally;
        if (stack[i].level == 1 && left->calls > left->recursive_calls &&
            stack[i].started >= fold->frame_start - fold->paused_before) {
            uint64_t open = (i < fold_depth(fold) ? stack[i + 1].started : now) - stack[i].started;
            carried[i] = (struct tally){.self = open < left->self ? open : left->self, .calls = 1};
            left->self -= carried[i].self;
            left->calls--;
        }
    }
    owner_take_root(fold, root, &fold->paths);
    for (size_t i = 1; i <= depth && i <= fold_depth(fold); i++) {
        struct tally *tally = &paths_activate(&fold->paths, stack[i].path)->tally;
        tally->self += carried[i].self;
        tally->calls += carried[i].calls;
    }
}

void owner_name(struct fold *fold, struct name *name)
{
    uint32_t root = fold_stack(fold)->path;
    uint32_t named = paths_find(&fold->paths, NO_PATH, (uintptr_t)name);
    bool first_rename = fold->owner.names++ == 1;
    if (root == NO_PATH) {
        owner_take_root(fold, paths_root(&fold->paths, name), &fold->paths);
    } else if (named == NO_PATH && first_rename && !(fold->owner.flags & CHANNEL_REUSED)) {
        paths_rename_root(&fold->paths, root, name);
    } else if (named != root) {
        tell_owner(fold, 0);
        carry_open_calls(fold, paths_root(&fold->paths, name));
    }
}

void owner_declare(struct fold *fold, uint32_t measures)
{
    if (measures & ~fold->owner.measured) {
        fold->owner.measured |= measures;
        if (fold_stack(fold)->path != NO_PATH) {
            tell_owner(fold, CHANNEL_LIVE);
        }
    }
}

void owner_leave(struct fold *fold)
{
    stack_close_to(fold, 0);
    fold->parked.size = 0;
    cut_own_rest(fold);
    tell_owner(fold, 0);
    fold->owner.own_frames = false;
    fold->pauses = 0;
    fold->stalls.last.thread = 0;
    fold_stack(fold)->path = NO_PATH;
}
