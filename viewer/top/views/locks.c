/* Locks: those that were waited for longest, with their waiters and holders, and who waits now. */
#include "server/export/lock_report.h"
#include "viewer/top/parts/hotspot.h"
#include "viewer/top/screen/readout.h"
#include "viewer/top/screen/table.h"
#include "viewer/top/views/view.h"

enum { NAME, WAITED, WAITS, LONGEST, HOLDER };

static int present_height(const struct app *app)
{
    size_t count = app->answer.lock_waits.count;
    return count ? 1 + (int)MIN(count, (size_t)MAX(app->layout.body.height / 3, 1)) : 0;
}

/* The rest is for the selected lock's waiters and holders. */
static int list_height(const struct app *app)
{
    int room = app->layout.body.height - present_height(app) - 1;
    return MAX((int)MIN(app->answer.locks.count, (size_t)MAX(room / 2, 0)), 1);
}

static struct rows lock_rows(const struct app *app)
{
    return ROWS_OF(app->answer.locks, struct lock_row, key, whole_list(app->answer.locks.count),
                   list_height(app));
}

static void ask(const struct app *app, struct query *query)
{
    (void)app;
    query->parts |= PART_LOCKS;
}

static void adopt(struct app *app)
{
    cursor_settle(&app->views.locks.cursor, lock_rows(app));
}

static bool act(struct app *app, enum gesture gesture)
{
    return cursor_move(&app->views.locks.cursor, lock_rows(app), gesture);
}

static uint32_t find(struct app *app, const char *text, uint32_t match)
{
    uint32_t count = 0;
    for (size_t i = 0; i < app->answer.locks.count; i++) {
        if (strcasestr(app->answer.locks.items[i].name, text) != NULL && count++ == match) {
            cursor_go_to(&app->views.locks.cursor, lock_rows(app), (int64_t)i);
        }
    }
    return count;
}

static void click_lock(struct app *app, uint64_t index)
{
    cursor_click(&app->views.locks.cursor, lock_rows(app), index);
}

static void draw_present_waits(struct app *app, struct rect area)
{
    const struct lock_wait_row *waits = app->answer.lock_waits.items;
    size_t count = app->answer.lock_waits.count;
    if (count == 0) {
        return;
    }
    struct pen pen = app_pen(app, rect_take_top(&area, 1), 0);
    put_title(&pen, BOLD_INK(waits->is_deadlocked ? COLOR_BAD : COLOR_WARNING),
              waits->is_deadlocked ? "Deadlock" : "Waiting now");
    if (count > (size_t)area.height) {
        putf(&pen, QUIET, "(%zu more) ", count - (size_t)area.height);
    }
    put_rule(&pen);
    for (int i = 0; i < area.height && (size_t)i < count; i++) {
        pen = app_pen(app, area, i);
        putf(&pen, waits[i].is_deadlocked ? INK(COLOR_BAD) : PLAIN, " %s",
             lock_party_text(&waits[i].waiter).text);
        putf(&pen, PLAIN, " has waited %s for ", readout_duration((double)waits[i].length_ns).text);
        put(&pen, STRONG, waits[i].lock);
        putf(&pen, PLAIN, ", held by %s", lock_party_text(&waits[i].holder).text);
    }
}

static void draw_list(struct app *app, struct rect area)
{
    const struct lock_row *locks = app->answer.locks.items;
    struct table table = {{[NAME] = {" LOCK", 12, .growth = 0},
                           [WAITED] = {"WAITED ms", 12, .sorted = true},
                           [WAITS] = {"WAITS", 9, .optional = 1},
                           [LONGEST] = {"LONGEST ms", 12, .optional = 2},
                           [HOLDER] = {"MAIN HOLDER", 14, .optional = 3}}};
    for (size_t i = 0; i < app->answer.locks.count; i++) {
        int holder =
            locks[i].holders.count ? text_width(lock_party_text(locks[i].holders.items).text) : 0;
        table.columns[NAME].width = MAX(table.columns[NAME].width, text_width(locks[i].name) + 2);
        table.columns[HOLDER].width = MAX(table.columns[HOLDER].width, MIN(holder + 3, 48));
    }
    table_fit(&table, area.width);
    table_put_header(&table, app_pen(app, rect_take_top(&area, 1), 0));
    const struct cursor *cursor = &app->views.locks.cursor;
    struct row_range shown = cursor_shown(cursor, lock_rows(app));
    for (size_t i = shown.first; i < shown.end; i++) {
        const struct lock_row *lock = &locks[i];
        struct pen line = hotspot_row(app, app_pen(app, area, (int)(i - shown.first)),
                                      i == cursor->index, click_lock, i);
        struct pen name = table_cell(&table, line, NAME);
        pen_split(&name, 1);
        put(&name, STRONG, lock->name);
        table_put(&table, line, WAITED, PLAIN, readout_ms(lock->wait_ns).text);
        table_put(&table, line, WAITS, PLAIN, readout_count((double)lock->waits).text);
        table_put(&table, line, LONGEST, PLAIN, readout_ms(lock->longest_ns).text);
        table_put(&table, line, HOLDER, PLAIN,
                  lock->holders.count ? lock_party_text(lock->holders.items).text : "");
    }
}

static void draw_parties(struct app *app, struct rect area, const char *title,
                         const struct lock_party *parties, size_t count, double all_ns)
{
    struct pen pen = app_pen(app, rect_take_top(&area, 1), 0);
    put_title(&pen, STRONG, title);
    if (count > (size_t)area.height) {
        putf(&pen, QUIET, "(%zu more) ", count - (size_t)area.height);
    }
    put_rule(&pen);
    for (int i = 0; i < area.height && (size_t)i < count; i++) {
        pen = app_pen(app, area, i);
        putf(&pen, PLAIN, " %8s ms", readout_ms(parties[i].wait_ns).text);
        putf(&pen, QUIET, " %3d%%  ", scaled(share_of(parties[i].wait_ns, all_ns), 100));
        put(&pen, PLAIN, lock_party_text(&parties[i]).text);
    }
}

static void draw(struct app *app, struct rect area)
{
    const struct answer *answer = &app->answer;
    draw_present_waits(app, rect_take_top(&area, present_height(app)));
    const struct lock_row *lock = cursor_item(&app->views.locks.cursor, lock_rows(app));
    if (lock == NULL) {
        struct pen pen = app_pen(app, area, 1);
        put(&pen, PLAIN,
            !(answer->summary.measured & MEASURE_BIT(MEASURE_LOCK_WAIT))
                ? "  Locks are not timed. Start the program with --locks, or link iprof-locks."
                : "  No wait for a lock has ended in this time.");
        return;
    }
    draw_list(app, rect_take_top(&area, list_height(app) + 1));
    struct pen note = app_pen(app, rect_take_top(&area, 1), 0);
    put(&note, QUIET,
        answer->locks_are_partial ? " Only the frames that are still kept."
        : app->moment.paused      ? ""
                                  : " Totals of the run. Pause for those of a frame or a range.");
    struct rect holders = area;
    area.width /= 2;
    holders.x += area.width;
    holders.width -= area.width;
    draw_parties(app, area, "Waiters", lock->waiters.items, lock->waiters.count, lock->wait_ns);
    draw_parties(app, holders, "Holders", lock->holders.items, lock->holders.count, lock->wait_ns);
}

const struct view locks_view = {"Locks", 500, ask, adopt, draw, act, find};
