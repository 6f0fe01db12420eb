#include "server/model/store/session.h"

#include "server/model/store/account.h"
#include "server/model/store/baseline.h"
#include "server/model/store/call_lengths.h"
#include "server/model/store/capped.h"
#include "server/model/store/definitions.h"
#include "server/model/store/identity.h"
#include "server/model/store/lock_totals.h"
#include "server/model/store/message_log.h"
#include "server/model/store/slow_calls.h"

#include <utlist.h>

/* The hash table's buckets are its own allocation, so each session is charged for a few. */
static const size_t SESSION_BYTES = sizeof(struct session) + 4 * sizeof(UT_hash_bucket);

struct session *session_find(const struct model *model, uint64_t id)
{
    struct session *session = NULL;
    HASH_FIND(hh, model->sessions_by_id, &id, sizeof id, session);
    return session;
}

static void free_contents(struct session *session)
{
    baselines_forget(session, NULL);
    call_lengths_forget(session);
    slow_calls_forget(session);
    lock_totals_forget(session);
    for (uint32_t i = 0; i < session->series.count; i++) {
        series_destroy(session->series.items[i]);
    }
    VECTOR_FREE(&session->pool, session->series);
    session_forget_definitions(session);
    session_forget_messages(session);
    key_index_free(&session->merged_of_key, &session->pool);
    pool_free(&session->pool, (char *)session->heartbeat.data, session->heartbeat.size);
    pool_free_text(&session->pool, session->hello.host);
    pool_free_text(&session->pool, session->hello.command);
    pool_free_text(&session->pool, session->hello.name);
    pool_free(&session->pool, session, SESSION_BYTES);
}

static void set_reclaimable(struct session *session, bool reclaimable)
{
    struct model *model = session->model;
    if (reclaimable && !session->is_reclaimable) {
        DL_APPEND2(model->ended, session, prev_ended, next_ended);
        model->health.ended_sessions++;
        model->ended_bytes += session->pool_bytes;
    } else if (!reclaimable && session->is_reclaimable) {
        assert(model->ended);
        DL_DELETE2(model->ended, session, prev_ended, next_ended);
        model->health.ended_sessions--;
        model->ended_bytes -= session->pool_bytes;
    }
    session->is_reclaimable = reclaimable;
    session->has_had_turn &= reclaimable;
}

static bool enlist(struct session *session)
{
    struct model *model = session->model;
    HASH_ADD(hh, model->sessions_by_id, hello.session, sizeof session->hello.session, session);
    if (!session->hh.tbl) {
        return false;
    }
    struct session *before = model->sessions ? model->sessions->prev : NULL;
    while (before && before->hello.started_unix_ns > session->hello.started_unix_ns) {
        before = before == model->sessions ? NULL : before->prev;
    }
    DL_APPEND_ELEM(model->sessions, before, session);

    return true;
}

struct session *session_create(struct model *model, const struct hello *hello)
{
    struct session start = {.model = model, .serial = ++model->session_serials};
    struct pool pool = account_session_pool(&start);
    struct session *session = pool_take(&pool, SESSION_BYTES);
    if (!session) {
        return NULL;
    }
    *session = start;
    session->pool = account_session_pool(session);
    session->hello = *hello;
    session->hello.token = "";
    session->hello.started_unix_ns = lesser(hello->started_unix_ns, MAX_TIME_NS);
    session->hello.host = pool_copy_text(&session->pool, hello->host);
    session->hello.command = pool_copy_text(&session->pool, hello->command);
    session->hello.name = pool_copy_text(&session->pool, hello->name);
    if (!session->hello.host || !session->hello.command || !session->hello.name ||
        !session_define_own_rows(session) || !session_series(session, 0) || !enlist(session)) {
        free_contents(session);
        return NULL;
    }
    return session;
}

void session_destroy(struct session *session)
{
    struct model *model = session->model;
    assert(!session->feed);
    set_reclaimable(session, false);
    DL_DELETE(model->sessions, session);
    HASH_DELETE(hh, model->sessions_by_id, session);
    free_contents(session);
}

void session_set_feed(struct session *session, struct feed *feed)
{
    struct model_health *health = &session->model->health;
    health->live_sessions += (uint64_t)((feed != NULL) - (session->feed != NULL));
    session->feed = feed;
    set_reclaimable(session, !feed);
}

enum session_state session_state(const struct session *session)
{
    if (session->said_goodbye) {
        return SESSION_ENDED;
    }
    if (session->feed) {
        return SESSION_LIVE;
    }
    return session->cut ? SESSION_CUT : session->is_continued ? SESSION_CONTINUED : SESSION_LOST;
}

struct series *session_series(struct session *session, uint32_t id)
{
    if (id >= session->channels.count) {
        return NULL;
    }
    if (!id && session->series.count) {
        return session->series.items[0];
    }
    if (session->channels.items[id].series) {
        return session->channels.items[id].series;
    }
    if (!VECTOR_MAKE_ROOM(&session->pool, session->series)) {
        return NULL;
    }
    struct series *series = series_create(session, id);
    if (series) {
        session->series.items[session->series.count++] = series;
        session->channels.items[id].series = id ? series : NULL;
    }
    return series;
}

uint64_t session_name_bit(const char *name)
{
    return UINT64_C(1) << identity_of_text(name) % 64;
}

bool session_missed_frames(const struct session *session)
{
    return session->was_merged && session->earlier.totals_sequence + session->frames_since_merge <
                                      session->newest_sequence;
}

struct problem session_overflow_problem(const struct session *session, uint64_t more)
{
    uint64_t count = more + session->defined.nodes - (session->nodes.count - 1) +
                     session->defined.counters - session->counters.count;
    return (struct problem){"collector_overflow", count,
                            "the collector's memory is used up, so new call paths go to (overflow) "
                            "and new counters are left out"};
}

bool session_keep_heartbeat(struct session *session, struct bytes message)
{
    const struct pool *pool = &session->pool;
    char *copy = pool->resize(pool->owner, (char *)session->heartbeat.data, session->heartbeat.size,
                              message.size);
    if (copy) {
        session->heartbeat = (struct bytes){memcpy(copy, message.data, message.size), message.size};
    }
    return copy != NULL;
}

bool session_read_heartbeat(const struct session *session, struct arena *arena,
                            struct heartbeat *heartbeat)
{
    *heartbeat = (struct heartbeat){.clock = ""};
    return !session->heartbeat.size ||
           wire_decode(session->heartbeat, &heartbeat_schema, heartbeat, arena, NULL);
}
