#include "server/model/store/account.h"

#include <stdlib.h>

size_t account_cost(size_t size)
{
    return size ? (size + 31) & ~(size_t)15 : 0;
}

size_t account_session_share(const struct model *model)
{
    return model->health.limit_bytes / 4 * 3;
}

/* Frames, arenas and ended sessions can go once the work in hand is done, so they are no bar. */
static bool can_afford(const struct model *model, size_t bytes, size_t limit_bytes)
{
    size_t reclaimable = model->frame_bytes + model->arena_bytes + model->ended_bytes;
    assert(reclaimable <= model->health.used_bytes);
    return !bytes || bytes <= excess(limit_bytes, model->health.used_bytes - reclaimable);
}

bool account_charge(struct model *model, size_t bytes)
{
    bool affordable = can_afford(model, bytes, model->health.limit_bytes);
    model->health.used_bytes += affordable ? bytes : 0;
    return affordable;
}

void account_refund(struct model *model, size_t bytes)
{
    assert(bytes <= model->health.used_bytes);
    model->health.used_bytes -= bytes;
    model->freed_bytes += bytes;
}

/* `counted` also gets the change, before `data` is freed: it may lie inside. */
static void *resize(struct model *model, size_t limit_bytes, size_t *counted, void *data,
                    size_t old_size, size_t new_size)
{
    size_t old_cost = account_cost(old_size);
    size_t new_cost = account_cost(new_size);
    void *moved = new_size && can_afford(model, excess(new_cost, old_cost), limit_bytes)
                      ? realloc(data, new_size)
                      : NULL;
    if (new_size && !moved) {
        return NULL;
    }
    account_refund(model, old_cost);
    model->health.used_bytes += new_cost;
    *counted += new_cost - old_cost;
    if (!new_size) {
        free(data);
    }
    return moved;
}

static void *resize_buffer(void *owner, void *data, size_t old_size, size_t new_size)
{
    struct model *model = owner;
    return resize(model, model->health.limit_bytes, &(size_t){0}, data, old_size, new_size);
}

static void *resize_frame(void *owner, void *data, size_t old_size, size_t new_size)
{
    struct model *model = owner;
    return resize(model, model->health.limit_bytes, &model->frame_bytes, data, old_size, new_size);
}

static void *resize_in_session(void *owner, void *data, size_t old_size, size_t new_size)
{
    struct session *session = owner;
    assert(!session->is_reclaimable);
    return resize(session->model, account_session_share(session->model), &session->pool_bytes, data,
                  old_size, new_size);
}

struct pool account_session_pool(struct session *session)
{
    return (struct pool){resize_in_session, session};
}

void account_open(struct model *model, size_t limit_bytes)
{
    model->health.limit_bytes = limit_bytes;
    model->health.used_bytes = account_cost(sizeof *model);
    model->frame_pool = (struct pool){resize_frame, model};
    model->buffer_pool = (struct pool){resize_buffer, model};
}
