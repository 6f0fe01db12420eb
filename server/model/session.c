#include "server/model/session.h"

#include "server/model/baseline.h"
#include "server/model/capped.h"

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
    struct model *model = session->model;
    baselines_forget(session, NULL);
    for (uint32_t i = 0; i < session->series.count; i++) {
        series_destroy(session->series.items[i]);
    }
    VECTOR_FREE(&model->lasting, session->series);
    session_forget_definitions(session);
    session_forget_messages(session);
    pool_free(&model->passing, (char *)session->heartbeat.data, session->heartbeat.size);
    pool_free_text(&model->lasting, session->hello.host);
    pool_free_text(&model->lasting, session->hello.command);
    pool_free_text(&model->lasting, session->hello.name);
    pool_free(&model->lasting, session, SESSION_BYTES);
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
    DL_APPEND2(model->ended, session, prev_ended, next_ended);
    model->health.ended_sessions++;
    return true;
}

struct session *session_create(struct model *model, const struct hello *hello)
{
    struct session *session = pool_take_zeroed(&model->lasting, SESSION_BYTES);
    if (!session) {
        return NULL;
    }
    session->model = model;
    session->serial = ++model->session_serials;
    session->earlier = departures_find(&model->departures, hello->session);
    session->hello = *hello;
    session->hello.token = "";
    session->hello.started_unix_ns = lesser(hello->started_unix_ns, MAX_TIME_NS);
    session->hello.host = pool_copy_text(&model->lasting, hello->host);
    session->hello.command = pool_copy_text(&model->lasting, hello->command);
    session->hello.name = pool_copy_text(&model->lasting, hello->name);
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
    struct departure departure = session->earlier;
    departure.session = session->hello.session;
    raise_to(&departure.totals_sequence, session->totals_sequence);
    raise_to(&departure.statistics_sequence, session->statistics_sequence);
    departures_add(&model->departures, departure);
    session_set_feed(session, NULL);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): without a feed it is in this list. */
    DL_DELETE2(model->ended, session, prev_ended, next_ended);
    model->health.ended_sessions--;
    DL_DELETE(model->sessions, session);
    HASH_DELETE(hh, model->sessions_by_id, session);
    free_contents(session);
}

void session_set_feed(struct session *session, struct feed *feed)
{
    struct model *model = session->model;
    if (feed && !session->feed) {
        DL_DELETE2(model->ended, session, prev_ended, next_ended);
        model->health.ended_sessions--;
        model->health.live_sessions++;
    } else if (!feed && session->feed) {
        DL_APPEND2(model->ended, session, prev_ended, next_ended);
        model->health.ended_sessions++;
        model->health.live_sessions--;
    }
    session->feed = feed;
}

enum session_state session_state(const struct session *session)
{
    if (session->said_goodbye) {
        return SESSION_ENDED;
    }
    if (session->feed) {
        return SESSION_LIVE;
    }
    return session->cut ? SESSION_CUT : SESSION_LOST;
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
    if (!VECTOR_MAKE_ROOM(&session->model->lasting, session->series)) {
        return NULL;
    }
    struct series *series = series_create(session, id);
    if (series) {
        session->series.items[session->series.count++] = series;
        session->channels.items[id].series = id ? series : NULL;
    }
    return series;
}
