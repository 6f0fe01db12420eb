#include "server/model/store/reclaim.h"

#include "server/model/store/account.h"
#include "server/model/store/merge.h"
#include "server/model/store/periods.h"
#include "server/model/store/session.h"

#include <malloc.h>
#include <stdlib.h>
#include <utlist.h>

enum {
    ALWAYS_KEPT_ARENA_BYTES = 256 << 10,
    LOGGED_EVICTION_BYTES = 80, /* with its place in the index */
    /* Ended sessions are merged past the most, and past the fewest once they take much memory. */
    FEWEST_UNMERGED = 256,
    MOST_UNMERGED = 4096,
    LAST_WORST_FRAMES = 4,
};

void reclaim_note_return(struct session *session)
{
    const struct eviction_log *log = &session->model->evictions;
    uint32_t at = key_index_find(&log->of_id, session->hello.session);
    if (at == NOWHERE) {
        return;
    }
    session->earlier = log->sessions.items[at];
    session->was_merged = session->model->merges;
    if (session->was_merged) {
        session->totals_sequence = session->statistics_sequence = session->earlier.totals_sequence;
    }
}

static void log_eviction(const struct session *session)
{
    struct eviction_log *log = &session->model->evictions;
    const struct pool *pool = &session->model->buffer_pool;
    if (log->sessions.count && log->sessions.count >= log->most) {
        /* The index cannot forget one key, so the older half goes at once. */
        uint32_t kept = log->sessions.count / 2;
        struct evicted_session *items = log->sessions.items;
        memmove(items, items + log->sessions.count - kept, kept * sizeof *items);
        key_index_clear(&log->of_id);
        for (log->sessions.count = 0; log->sessions.count < kept; log->sessions.count++) {
            key_index_intern(&log->of_id, items[log->sessions.count].session, log->sessions.count);
        }
    }
    if (log->most && VECTOR_MAKE_ROOM(pool, log->sessions) &&
        key_index_reserve(&log->of_id, pool, 1)) {
        struct evicted_session evicted = session->earlier;
        evicted.session = session->hello.session;
        raise_to(&evicted.totals_sequence, session->totals_sequence);
        raise_to(&evicted.statistics_sequence, session->statistics_sequence);
        raise_to(&evicted.lengths_sequence, session->lengths_sequence);
        uint32_t at = key_index_intern(&log->of_id, evicted.session, log->sessions.count);
        log->sessions.count += at == log->sessions.count;
        log->sessions.items[at] = evicted;
    }
}

static void shed_lesser_worst_frames(struct session *session)
{
    for (uint32_t i = 0; i < session->series.count; i++) {
        struct series *series = session->series.items[i];
        while (series->worst_count > LAST_WORST_FRAMES) {
            series_drop_least_worst(series);
        }
    }
}

/*
 * Worst frames can outweigh a session's totals, so at its first turn it only gives most of those
 * up. Then it queues again, which leaves the newer sessions theirs for a whole round.
 */
static bool evict_session(struct model *model)
{
    assert(!model->busy);
    struct session *session = model->ended;
    if (!session) {
        return false;
    }
    if (!model->merges && !session->has_had_turn) {
        shed_lesser_worst_frames(session);
        session->has_had_turn = true;
        DL_DELETE2(model->ended, session, prev_ended, next_ended);
        DL_APPEND2(model->ended, session, prev_ended, next_ended);
        return true;
    }
    if (!model->merges || !merge_session(session)) {
        model->health.evicted_sessions++;
        model->dropped_names |= session_name_bit(session->hello.name);
        raise_to(&model->dropped_until_unix_ns,
                 session->hello.started_unix_ns + session->measured_until_ns);
    }
    arena_reset(&model->scratch);
    log_eviction(session);
    session_destroy(session);
    return true;
}

static bool evict_frame(struct model *model)
{
    assert(!model->busy);
    if (!model->frames) {
        return false;
    }
    periods_age_oldest(model->frames->series);
    series_evict_oldest(model->frames->series);
    periods_settle(model);
    return true;
}

/* The last resort, as totals matter more: a worst frame of the series that has most, or a latest.
 */
static bool evict_held_frame(struct model *model)
{
    struct series *fullest = NULL;
    for (const struct session *session = model->sessions; session; session = session->next) {
        for (uint32_t i = 0; i < session->series.count; i++) {
            struct series *series = session->series.items[i];
            if (fullest ? series->worst_count > fullest->worst_count
                        : series->worst_count || series->latest) {
                fullest = series;
            }
        }
    }
    if (!fullest) {
        return false;
    }
    if (fullest->worst_count) {
        series_drop_least_worst(fullest);
    } else {
        kept_frame_release(fullest->latest, &model->frame_pool);
        fullest->latest = NULL;
    }
    fullest->session->unkept++;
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

/* Ended sessions outlast frames until the histories get short, and longer if they are small. */
static bool frames_go_first(const struct model *model)
{
    size_t limit = model->health.limit_bytes;
    return model->archive.replay ||
           model->history_bytes > limit / (model->ended_bytes < limit / 8 ? 32 : 4);
}

static bool make_room(struct model *model, size_t bytes)
{
    size_t limit = model->health.limit_bytes;
    if (bytes > limit) {
        return false;
    }
    while (model->health.used_bytes > limit - bytes) {
        if (!(frames_go_first(model) && evict_frame(model)) && !evict_session(model) &&
            !evict_frame(model) && !periods_shed(model)) {
            return false;
        }
    }
    return true;
}

static size_t held_in_arenas(const struct model *model)
{
    return model->scratch.held_bytes + model->decoding.held_bytes +
           model->replayed.arena.held_bytes;
}

static bool release_if_large(struct model *model, struct arena *arena)
{
    /* What only makes the next query quicker is not worth the last frames, or a session. */
    const struct model_health *health = &model->health;
    size_t lacking = excess(health->used_bytes - model->arena_bytes + held_in_arenas(model),
                            health->limit_bytes);
    bool is_tight = lacking > excess(model->history_bytes, health->limit_bytes / 4);
    if (arena->held_bytes <= (is_tight ? 0 : health->limit_bytes / 8) + ALWAYS_KEPT_ARENA_BYTES) {
        return false;
    }
    model->freed_bytes += arena->held_bytes;
    arena_release(arena);
    return true;
}

void reclaim_after_query(struct model *model)
{
    model->busy = false;
    if (!release_if_large(model, &model->scratch)) {
        arena_reset(&model->scratch);
    }
    release_if_large(model, &model->decoding);
    if (release_if_large(model, &model->replayed.arena)) {
        model->replayed = (struct replayed){0};
    }
    size_t held = held_in_arenas(model);
    model->health.used_bytes = model->health.used_bytes - model->arena_bytes + held;
    model->arena_bytes = held;
    make_room(model, 0);
    while (model->embedded_history_bytes && model->history_bytes > model->embedded_history_bytes &&
           evict_frame(model)) {
    }
    return_free_pages(model);
}

static bool has_too_many_ended(const struct model *model)
{
    const struct model_health *health = &model->health;
    uint64_t most = model->ended_bytes > health->limit_bytes / 4 ? FEWEST_UNMERGED : MOST_UNMERGED;
    return (model->merges && health->ended_sessions > most) ||
           health->used_bytes - model->history_bytes - model->arena_bytes -
                   model->periods[PERIODS_OF_FRAMES].bytes -
                   model->periods[PERIODS_OF_CALLS].bytes >
               account_session_share(model);
}

void reclaim_after_message(struct model *model)
{
    model->busy = false;
    const struct model_health *health = &model->health;
    periods_settle(model);
    while (has_too_many_ended(model) && evict_session(model)) {
    }
    reclaim_after_query(model);
    while (health->used_bytes > health->limit_bytes && evict_held_frame(model)) {
    }
}

bool model_reserve(struct model *model, size_t bytes)
{
    return make_room(model, bytes) && account_charge(model, bytes);
}

void model_unreserve(struct model *model, size_t bytes)
{
    account_refund(model, bytes);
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

void model_embed(struct model *model, size_t history_bytes)
{
    model->embedded_history_bytes = history_bytes;
}

struct model *model_create(size_t memory_limit_bytes)
{
    struct model *model = calloc(1, sizeof *model);
    if (model) {
        account_open(model, memory_limit_bytes);
    }
    return model;
}

void model_destroy(struct model *model)
{
    if (!model) {
        return;
    }
    while (model->sessions) {
        session_destroy(model->sessions);
    }
    VECTOR_FREE(&model->buffer_pool, model->evictions.sessions);
    key_index_free(&model->evictions.of_id, &model->buffer_pool);
    VECTOR_FREE(&model->buffer_pool, model->merged);
    key_index_free(&model->merged_of_name, &model->buffer_pool);
    arena_release(&model->scratch);
    arena_release(&model->decoding);
    arena_release(&model->replayed.arena);
    free(model);
}

struct model_health model_health(const struct model *model)
{
    return model->health;
}

void model_set_archive(struct model *model, struct archive archive)
{
    model->archive = archive;
    model->replayed.session_serial = 0;
}

void model_set_observer(struct model *model, struct observer observer)
{
    model->observer = observer;
    model->evictions.most = model->health.limit_bytes / 512 / LOGGED_EVICTION_BYTES;
}

void model_merge_ended(struct model *model)
{
    model->merges = true;
    model->evictions.most = model->health.limit_bytes / 32 / LOGGED_EVICTION_BYTES;
}

void model_note_loss(struct model *model, const char *what)
{
    model->loss = what;
}

bool model_has_session(const struct model *model, uint64_t id)
{
    return session_find(model, id) != NULL;
}
