#include "viewer/top/fetch.h"

#include "protocol/text.h"
#include "viewer/top/remote.h"
#include "viewer/top/request.h"
#include "viewer/top/state/moment.h"
#include "viewer/top/views/views.h"

enum { IDLE_REFRESH_MS = 500, MAX_FOLLOW_UPS = 4 };

static uint64_t hash_of(struct fetcher *fetcher, const struct schema *schema, const void *value)
{
    fetcher->encoded.size = 0;
    if (!wire_encode(&fetcher->encoded, MESSAGE_QUERY, schema, value)) {
        return (uint64_t)clock_now_ms();
    }
    return text_hash(0, fetcher->encoded.data, fetcher->encoded.size);
}

/* With the filter, as a view that applies it by itself must find its cursor again too. */
static uint64_t hash_of_request(struct app *app)
{
    struct query query = request_make(app);
    return text_hash(hash_of(&app->fetcher, &query_schema, &query), app->filter,
                     strlen(app->filter));
}

static bool query_changed(struct app *app)
{
    return view_of(app) != app->fetcher.sent_view ||
           hash_of_request(app) != app->fetcher.query_hash;
}

void fetch_reconsider(struct app *app)
{
    app->fetcher.outdated = query_changed(app);
    app->fetcher.shown &= !app->fetcher.outdated;
    app->fetcher.follow_ups = 0;
}

static void send_query(struct app *app)
{
    struct fetcher *fetcher = &app->fetcher;
    fetcher->sent = request_make(app);
    fetcher->sent_view = view_of(app);
    source_send(app->source, &fetcher->sent);
    request_sent(app);
    fetcher->query_hash = hash_of_request(app);
    fetcher->routine = !fetcher->outdated;
    fetcher->outdated = false;
    fetcher->pending = true;
    fetcher->sent_ms = clock_now_ms();
}

/* A slow answer is asked for less often, so that a viewer takes at most a fifth of a collector. */
static void schedule_refresh(struct app *app)
{
    struct fetcher *fetcher = &app->fetcher;
    bool moving = app_program_runs(app) && !app->moment.paused && !fetcher->offline;
    int64_t now = clock_now_ms();
    int64_t rest_ms = fetcher->offline ? 0 : MIN(4 * (now - fetcher->sent_ms), 4000);
    fetcher->due_ms = now + MAX(moving ? view_of(app)->refresh_ms : IDLE_REFRESH_MS, rest_ms);
    if (app->options->source.file_count > 0 && !fetcher->offline) {
        fetcher->due_ms = INT64_MAX;
    }
}

static void show_answer(struct app *app, struct answer *answer)
{
    struct fetcher *fetcher = &app->fetcher;
    answer->id = 0;
    uint64_t hash = hash_of(fetcher, &answer_schema, answer);
    app->stale_screen |= hash != fetcher->answer_hash || !fetcher->routine;
    fetcher->answer_hash = hash;
    fetcher->spare ^= 1;
    app->answer = *answer;
    app->asked = fetcher->sent;
    app->answered_view = fetcher->sent_view;
    palette_apply(&app->palette, &app->answer, &app->scratch);
    moment_widen_columns(app);
}

static void take_answer(struct app *app, struct answer *answer)
{
    struct fetcher *fetcher = &app->fetcher;
    app->stale_screen |= fetcher->offline || fetcher_overdue_ms(fetcher) > 0;
    fetcher->offline = false;
    fetcher->answered = true;
    bool ask_again = !request_answered(app, &fetcher->sent, answer);
    if (!ask_again) {
        show_answer(app, answer);
    }
    if (fetcher->outdated) {
        return;
    }
    if (!ask_again) {
        request_adopt(app);
        fetcher->shown = true;
    }
    /* What an answer changes can change the query, and with a live program so on without end. */
    if (ask_again || (query_changed(app) && fetcher->follow_ups < MAX_FOLLOW_UPS)) {
        fetcher->outdated = true;
        fetcher->follow_ups++;
    }
}

static void receive(struct app *app)
{
    struct fetcher *fetcher = &app->fetcher;
    struct arena *arena = &fetcher->arenas[fetcher->spare];
    struct answer answer = {0};
    struct failure failure;
    arena_reset(arena);
    enum source_step step = source_receive(app->source, arena, &answer, &failure);
    if (step == SOURCE_PENDING) {
        return;
    }
    if (step == SOURCE_ANSWERED) {
        take_answer(app, &answer);
    } else {
        app->stale_screen |= !fetcher->offline || strcmp(failure.text, fetcher->failure.text) != 0;
        fetcher->offline = true;
        fetcher->failure = failure;
    }
    fetcher->pending = false;
    schedule_refresh(app);
}

void fetch_step(struct app *app)
{
    struct fetcher *fetcher = &app->fetcher;
    if (fetcher->pending) {
        receive(app);
    }
    remote_step(app);
    if (fetcher->pending || (!fetcher->outdated && clock_now_ms() < fetcher->due_ms)) {
        return;
    }
    if (!fetcher->outdated) {
        fetcher->follow_ups = 0;
    }
    send_query(app);
    receive(app); /* A source in this process has answered already. */
}
