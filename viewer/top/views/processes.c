/* Processes: every session of the source, with its channels and threads, to pick from. */
#include "protocol/text.h"
#include "viewer/top/parts/header.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/screen/table.h"
#include "viewer/top/views/view.h"

#include <limits.h>
#include <stdlib.h>

enum { NAME, ID, STATE, FRAMES, FRAME_TIME, BUSY, DURATION, STARTED, HOST, COMMAND };

struct entry {
    uint64_t key;
    const struct session_row *session;
    const struct channel_row *channel; /* NULL in the session's own row */
    bool is_child;
};

struct member {
    const struct session_row *session, *program; /* its first ancestor, or itself */
};

/* A thread that is alone under its name would only repeat the row above it. */
static bool is_listed(const struct session_row *session, size_t index)
{
    const struct channel_row *channels = session->channels.items;
    return channels[index].thread == 0 || (index > 0 && channels[index - 1].thread != 0) ||
           (index + 1 < session->channels.count && channels[index + 1].thread != 0);
}

static int by_id(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return (a->session->id > b->session->id) - (a->session->id < b->session->id);
}

/* The answer has them newest first, and a program goes before its children. */
static int by_family(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    if (a->program != b->program) {
        return a->program < b->program ? -1 : 1;
    }
    int rank = (a->session != a->program) - (b->session != b->program);
    return rank ? rank : (a->session > b->session) - (a->session < b->session);
}

static const struct member *group_sessions(struct app *app)
{
    enum { MAX_GENERATIONS = 64 };
    size_t count = app->answer.sessions.count;
    struct member *members = arena_array(&app->scratch, count, sizeof *members);
    if (members == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        members[i].session = members[i].program = &app->answer.sessions.items[i];
    }
    qsort(members, count, sizeof *members, by_id);
    for (size_t i = 0; i < count; i++) {
        const struct member *parent = &members[i];
        for (int depth = 0; parent != NULL && depth < MAX_GENERATIONS; depth++) {
            members[i].program = parent->session;
            struct member wanted = {&(struct session_row){.id = parent->session->parent}, NULL};
            parent = bsearch(&wanted, members, count, sizeof *members, by_id);
        }
    }
    qsort(members, count, sizeof *members, by_family);
    return members;
}

static struct rows list_entries(struct app *app)
{
    const struct answer *answer = &app->answer;
    size_t most = answer->sessions.count;
    for (size_t i = 0; i < answer->sessions.count; i++) {
        most += answer->sessions.items[i].channels.count;
    }
    LIST(struct entry) list = {arena_array(&app->scratch, most, sizeof(struct entry)), 0};
    const struct member *members = group_sessions(app);
    for (size_t i = 0; i < answer->sessions.count && list.items != NULL && members != NULL; i++) {
        const struct session_row *session = members[i].session;
        bool is_child = session != members[i].program;
        list.items[list.count++] = (struct entry){session->id, session, NULL, is_child};
        for (size_t j = 0; j < session->channels.count; j++) {
            const struct channel_row *channel = &session->channels.items[j];
            uint64_t key =
                text_hash(session->id + channel->thread, channel->name, strlen(channel->name));
            if (is_listed(session, j)) {
                list.items[list.count++] = (struct entry){key, session, channel, is_child};
            }
        }
    }
    return ROWS_OF(list, struct entry, key, whole_list(list.count), app->layout.body.height - 1);
}

static void ask(const struct app *app, struct query *query)
{
    (void)app;
    query->parts = PART_SESSIONS | (query->parts & PART_OPEN_ZONES);
}

static void adopt(struct app *app)
{
    cursor_settle(&app->views.processes, list_entries(app));
}

static void pick(struct app *app, const struct entry *entry, enum gesture gesture)
{
    struct selection selection = {0};
    if (gesture == GESTURE_MERGE_ALL) {
        selection.process = "all";
    } else if (gesture == GESTURE_MERGE) {
        selection.process = entry->session->name;
    } else if (gesture == GESTURE_ENTER) {
        selection.session = entry->session->id;
    }
    if (entry->channel != NULL && (gesture == GESTURE_ENTER || gesture == GESTURE_MERGE)) {
        selection.channel = entry->channel->name;
        selection.thread = gesture == GESTURE_ENTER ? entry->channel->thread : 0;
    }
    app_set_focus(app, &selection);
    app_show_view(app, VIEW_ZONES);
}

static bool act(struct app *app, enum gesture gesture)
{
    struct rows rows = list_entries(app);
    const struct entry *entry = cursor_item(&app->views.processes, rows);
    if (entry != NULL && (gesture == GESTURE_ENTER || gesture >= GESTURE_MERGE)) {
        pick(app, entry, gesture);
        return true;
    }
    return cursor_move(&app->views.processes, rows, gesture);
}

static uint32_t find(struct app *app, const char *text, uint32_t match)
{
    struct rows rows = list_entries(app);
    const struct entry *entries = rows.items;
    uint32_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const struct channel_row *channel = entries[i].channel;
        char name[MAX_NAME_BYTES + 16];
        snprintf(name, sizeof name, "%s %u", channel ? channel->name : entries[i].session->name,
                 channel ? channel->thread : entries[i].session->pid);
        if (strcasestr(name, text) != NULL && count++ == match) {
            cursor_go_to(&app->views.processes, rows, (int64_t)i);
        }
    }
    return count;
}

static void click_entry(struct app *app, uint64_t index)
{
    if (cursor_click(&app->views.processes, list_entries(app), index)) {
        act(app, GESTURE_ENTER);
    }
}

static bool is_chosen(const struct app *app, const struct entry *entry)
{
    const struct channel_row *channel = entry->channel;
    if (channel != NULL &&
        (channel->thread != app->focus.thread || strcmp(channel->name, app->focus.channel) != 0)) {
        return false;
    }
    for (size_t i = 0; i < app->answer.summary.processes.count; i++) {
        if (app->answer.summary.processes.items[i].id == entry->session->id) {
            return true;
        }
    }
    return false;
}

static void put_id(const struct table *table, struct pen line, uint32_t id)
{
    struct readout text;
    snprintf(text.text, sizeof text.text, "%u", id);
    table_put(table, line, ID, PLAIN, id != 0 ? text.text : "");
}

static void draw_session(const struct table *table, struct pen line,
                         const struct session_row *session)
{
    put_id(table, line, session->pid);
    table_put(table, line, STATE, session_state_style(session->state),
              session_state_name(session->state));
    table_put(table, line, FRAMES, PLAIN, readout_count((double)session->frames).text);
    table_put(table, line, FRAME_TIME, PLAIN, readout_ms(session->frame_mean_ns).text);
    table_put(table, line, DURATION, PLAIN, readout_duration((double)session->duration_ns).text);
    struct readout started = readout_time_of_day(session->started_unix_ns);
    started.text[strlen("12:00:00")] = '\0';
    table_put(table, line, STARTED, PLAIN, started.text);
    struct pen cell = table_cell(table, line, HOST);
    put(&cell, PLAIN, session->host);
    cell = table_cell(table, line, COMMAND);
    put(&cell, QUIET, session->command);
}

static void draw_entry(const struct app *app, const struct table *table, struct pen line,
                       const struct entry *entry)
{
    const struct channel_row *channel = entry->channel;
    struct pen name = table_cell(table, line, NAME);
    pen_split(&name, (channel == NULL        ? 1
                      : channel->thread == 0 ? 3
                                             : 5) +
                         (entry->is_child && channel != NULL ? 2 : 0));
    put(&name, INK(COLOR_ACCENT), is_chosen(app, entry) ? "● " : "  ");
    if (channel == NULL) {
        put(&name, QUIET, entry->is_child ? "└ " : "");
        put(&name, STRONG, entry->session->name);
        draw_session(table, line, entry->session);
        return;
    }
    put_name(&name, PLAIN, channel->name);
    if (channel->thread == 0 && channel->live > 1) {
        putf(&name, QUIET, " ×%u", channel->live);
    }
    put(&name, QUIET, channel->own_frames ? " (own frames)" : "");
    put_id(table, line, channel->thread);
    table_put(table, line, BUSY, PLAIN, readout_percent(channel->busy_share).text);
}

static void draw(struct app *app, struct rect area)
{
    const struct cursor *cursor = &app->views.processes;
    struct rows rows = list_entries(app);
    const struct entry *entries = rows.items;
    struct row_range shown = cursor_shown(cursor, rows);
    int name_width = 24;
    for (size_t i = shown.first; i < shown.end; i++) {
        const struct channel_row *channel = entries[i].channel;
        name_width =
            MAX(name_width,
                2 * entries[i].is_child +
                    (channel != NULL ? text_width(channel->name) + (channel->own_frames ? 18 : 9)
                                     : text_width(entries[i].session->name) + 3));
    }
    struct table table = {{
        [NAME] = {"   PROCESS, CHANNEL", name_width, 0, 4, false},
        [ID] = {"ID", 8, 0, 0, false},
        [STATE] = {"STATE", 7, 0, 0, false},
        [FRAMES] = {"FRAMES", 9, 3, 0, false},
        [FRAME_TIME] = {"FRAME ms", 10, 1, 0, false},
        [BUSY] = {"BUSY%", 8, 2, 0, false},
        [DURATION] = {"RAN", 12, 4, 0, false},
        [STARTED] = {"STARTED", 10, 6, 0, false},
        [HOST] = {"HOST", 10, 7, 6, false},
        [COMMAND] = {"COMMAND", 20, 5, INT_MAX, false},
    }};
    table_fit(&table, area.width);
    table_put_header(&table, app_pen(app, area, 0));
    for (size_t i = shown.first; i < shown.end; i++) {
        struct pen line = app_pen(app, area, 1 + (int)(i - shown.first));
        draw_entry(app, &table,
                   hotspot_row(app, line, entries[i].key == cursor->key, click_entry, i),
                   &entries[i]);
    }
}

const struct view processes_view = {"Processes", 500, ask, adopt, draw, act, find};
