/* Keeps the model inside its memory limit. */
#include "server/model/capped.h"
#include "server/model/session.h"

#include <malloc.h>
#include <stdlib.h>

enum { ALWAYS_KEPT_ARENA_BYTES = 256 << 10 };

size_t account_cost(size_t size)
{
    return size ? (size + 31) & ~(size_t)15 : 0;
}

static bool evict_session(struct model *model)
{
    if (!model->ended || model->answering) {
        return false;
    }
    session_destroy(model->ended);
    model->health.evicted_sessions++;
    return true;
}

static bool evict_frame(struct model *model)
{
    if (!model->frames) {
        return false;
    }
    series_evict_oldest(model->frames->series);
    return true;
}

/* Holes in the heap stay resident unless they are handed back. */
static void return_free_pages(struct model *model)
{
#ifdef __GLIBC__
    if (!model->embedded_history_bytes && model->freed_bytes > model->health.limit_bytes / 16) {
        model->freed_bytes = 0;
        malloc_trim(0);
    }
#else
    (void)model;
#endif
}

bool account_make_room(struct model *model, size_t bytes)
{
    size_t limit = model->health.limit_bytes;
    if (bytes > limit) {
        return false;
    }
    while (model->health.used_bytes > limit - bytes) {
        /* Ended sessions outlast frames until the histories get short, or can be read again. */
        bool frames_first = model->history_bytes > limit / 4 || model->archive.replay;
        if (!(frames_first && evict_frame(model)) && !evict_session(model) && !evict_frame(model)) {
            return false;
        }
    }
    return true;
}

static void *resize_passing(void *owner, void *data, size_t old_size, size_t new_size)
{
    struct model *model = owner;
    size_t old_cost = account_cost(old_size);
    size_t new_cost = account_cost(new_size);
    void *moved = NULL;
    if (!new_size) {
        free(data);
    } else {
        if (!account_make_room(model, excess(new_cost, old_cost))) {
            return NULL;
        }
        return_free_pages(model);
        moved = data || !model->embedded_history_bytes ? NULL : stock_take(&model->stock, new_size);
        moved = moved ? moved : realloc(data, new_size);
        if (!moved) {
            return NULL;
        }
    }
    model->freed_bytes += old_cost;
    model->health.used_bytes = model->health.used_bytes - old_cost + new_cost;
    return moved;
}

/* A quarter of the limit is left for frames, buffers and queries. */
static void *resize_lasting(void *owner, void *data, size_t old_size, size_t new_size)
{
    struct model *model = owner;
    size_t share = model->health.limit_bytes / 4 * 3;
    size_t growth = excess(account_cost(new_size), account_cost(old_size));
    while (growth &&
           model->health.used_bytes - model->history_bytes - model->arena_bytes + growth > share) {
        if (growth > share || !evict_session(model)) {
            return NULL;
        }
    }
    return resize_passing(owner, data, old_size, new_size);
}

void account_open(struct model *model, size_t limit_bytes)
{
    model->health.limit_bytes = limit_bytes;
    model->health.used_bytes = account_cost(sizeof *model);
    model->lasting = (struct pool){resize_lasting, model};
    model->passing = (struct pool){resize_passing, model};
}

void account_close(struct model *model)
{
    stock_release(&model->stock);
    arena_release(&model->scratch);
    arena_release(&model->decoding);
    arena_release(&model->replayed.arena);
}

static bool release_if_large(struct model *model, struct arena *arena)
{
    if (arena->held_bytes <= model->health.limit_bytes / 8 + ALWAYS_KEPT_ARENA_BYTES) {
        return false;
    }
    model->freed_bytes += arena->held_bytes;
    arena_release(arena);
    return true;
}

void account_settle(struct model *model)
{
    if (!release_if_large(model, &model->scratch)) {
        arena_reset(&model->scratch);
    }
    release_if_large(model, &model->decoding);
    if (release_if_large(model, &model->replayed.arena)) {
        model->replayed = (struct replayed){0};
    }
    size_t held =
        model->scratch.held_bytes + model->decoding.held_bytes + model->replayed.arena.held_bytes;
    model->health.used_bytes = model->health.used_bytes - model->arena_bytes + held;
    model->arena_bytes = held;
    account_make_room(model, 0);
    while (model->embedded_history_bytes && model->history_bytes > model->embedded_history_bytes &&
           evict_frame(model)) {
    }
    return_free_pages(model);
}

void model_embed(struct model *model, size_t history_bytes)
{
    model->embedded_history_bytes = history_bytes;
}

void model_stock_up(struct model *model)
{
    const struct kept_frame *newest =
        model->sessions ? model->sessions->prev->series.items[0]->latest : NULL;
    if (newest) {
        stock_fill(&model->stock, sizeof *newest, kept_frame_body_size(newest));
    }
}

bool model_reserve(struct model *model, size_t bytes)
{
    if (!account_make_room(model, bytes)) {
        return false;
    }
    model->health.used_bytes += bytes;
    return true;
}

bool model_shed_frames(struct model *model, size_t bytes)
{
    bool shed = false;
    while (model->health.used_bytes + bytes > model->health.limit_bytes && evict_frame(model)) {
        shed = true;
    }
    return_free_pages(model);
    return shed;
}

void model_unreserve(struct model *model, size_t bytes)
{
    model->health.used_bytes -= bytes;
    model->freed_bytes += bytes;
}
