#include "client/record/addon_api.h"

#include "client/os/note.h"
#include "client/record/blocks.h"
#include "client/record/locks.h"

static struct thread *thread(void)
{
    return &this_thread;
}

static void put_block(const void *block, uint64_t action)
{
    if (!blocks_put_in_line(this_thread.ring, (uintptr_t)block, action)) {
        blocks_put_slowly((void *)block, action);
    }
}

__attribute__((used)) static const struct addon_api addon_api = {
    .release = IPROF_RELEASE,
    .thread = thread,
    .add_problem = problem_add,
    .count_malloc = blocks_count_malloc,
    .put_block_slowly = blocks_put_slowly,
    .put_block = put_block,
    .time_pthread_locks = locks_time_pthreads,
    .begin_lock_wait = locks_begin_wait,
    .end_lock_wait = locks_end_wait,
    .note_lock_release = locks_note_release,
    .forget_lock = locks_forget,
    .thread_id = os_thread_id,
};
OS_PUBLISH_IN_NOTE(addon_api);
