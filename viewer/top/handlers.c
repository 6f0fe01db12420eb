#include "viewer/top/handlers.h"

#include "viewer/top/state/moment.h"
#include "viewer/top/views/views.h"

/* NOLINTBEGIN(misc-unused-parameters): every handler has the same form. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void scroll_page(struct app *app, enum gesture gesture)
{
    struct page_state *page = &app->page;
    if (gesture == GESTURE_FIRST || gesture == GESTURE_LAST) {
        *page = (struct page_state){page->id, 0, gesture == GESTURE_LAST};
    } else {
        int64_t offset = page->offset + gesture_distance(gesture, app->layout.body.height - 1);
        page->offset = page->from_end ? MIN(offset, 0) : MAX(offset, 0);
    }
}

void do_gesture(struct app *app, int argument)
{
    if (app->page.id != PAGE_NONE) {
        scroll_page(app, (enum gesture)argument);
    } else if (app->answered_view == view_of(app) &&
               (app_has_figures(app) || app->view == VIEW_PROCESSES)) {
        view_of(app)->act(app, (enum gesture)argument);
    }
}

void do_show_view(struct app *app, int argument)
{
    app_show_view(app, (enum view_id)argument);
}

void do_toggle_locks(struct app *app, int argument)
{
    struct locks_state *state = &app->views.locks;
    bool was_shown = state->shown;
    state->origin = was_shown ? state->origin : app->view;
    app_show_view(app, was_shown ? state->origin : VIEW_THREADS);
    state->shown = !was_shown;
}

void do_toggle_page(struct app *app, int argument)
{
    enum page_id id = (enum page_id)argument;
    app->page = (struct page_state){app->page.id == id ? PAGE_NONE : id, 0, id == PAGE_OUTPUT};
}

void do_cycle_view(struct app *app, int argument)
{
    do_show_view(app, ((int)app->view + VIEW_COUNT + argument) % VIEW_COUNT);
}

void do_step(struct app *app, int argument)
{
    moment_seek(app, SEEK_STEP, argument);
}

void do_leap(struct app *app, int argument)
{
    struct axis axis = moment_axis(app);
    moment_seek(app, SEEK_STEP, (int64_t)argument * axis.frames_per_column * (axis.columns / 8));
}

void do_worst(struct app *app, int argument)
{
    struct slowest_state *slowest = &app->views.slowest;
    if (slowest->shown) {
        slowest->is_inside = false;
        do_gesture(app, argument > 0 ? GESTURE_DOWN : GESTURE_UP);
    } else if (app_lacks_frames(app)) {
        app_show_slowest(app, false);
    } else {
        moment_show_worst(app, argument);
    }
}

void do_slowest(struct app *app, int argument)
{
    app_show_slowest(app, !app->views.slowest.shown || !app->views.slowest.of_zone);
}

/* From the present, the only way to look is back. */
void do_hitch(struct app *app, int argument)
{
    moment_seek(app, SEEK_HITCH, app->moment.paused ? argument : -1);
}

void do_timeline(struct app *app, int argument)
{
    app->views.slowest.shown = false;
    bool at_frame = app->moment.paused || app->view == VIEW_TIMELINE;
    moment_seek(app, SEEK_TIMELINE, at_frame ? argument : -1);
}

void do_zoom(struct app *app, int argument)
{
    moment_zoom(app, argument);
}

void do_pause(struct app *app, int argument)
{
    if (app->moment.paused) {
        moment_go_live(app);
    } else {
        moment_pause(app);
    }
}

void do_range(struct app *app, int argument)
{
    moment_toggle_range(app);
}

/* Undoes the latest kind of narrowing that is in force. */
void do_back(struct app *app, int argument)
{
    if (app->page.id != PAGE_NONE) {
        app->page.id = PAGE_NONE;
    } else if (app->zone_name != NULL) {
        app->zone_name = NULL;
        app_show_view(app, VIEW_ZONES);
    } else if (app->answer.status > ANSWER_NO_SESSION) {
        bool narrowed = app_shows_one_channel(app);
        app_set_focus(app, &(struct selection){.process = narrowed ? app->focus.process : NULL});
    } else if (view_of(app)->act(app, GESTURE_BACK)) {
        return;
    } else if (app->moment.ranged) {
        app->moment.ranged = false;
    } else if (*app->filter != '\0') {
        app->filter[0] = '\0';
    } else if (app->moment.paused) {
        moment_go_live(app);
    } else if (app_shows_one_channel(app)) {
        app_set_focus(app, &(struct selection){app->focus.process, app->focus.session, "", 0});
    }
}

void do_cycle_quantity(struct app *app, int argument)
{
    uint64_t measured = app->answer.summary.measured;
    uint32_t next = app->quantity + 1;
    while (next >= BASIC_QUANTITIES && next < QUANTITY_COUNT &&
           (quantity_is_hier(next) || !(measured & MEASURE_BIT(quantity_measure(next))))) {
        next++;
    }
    app->quantity = next % QUANTITY_COUNT;
}

void do_toggle_period(struct app *app, int argument)
{
    bool showed_run = app_shows_totals(app);
    app->period = showed_run ? PERIOD_FRAME : PERIOD_RUN;
    moment_go_live(app);
}

void do_cycle_smoothing(struct app *app, int argument)
{
    app->smoothing = (app->smoothing + 1) % 3;
    app->period = PERIOD_FRAME;
    moment_go_live(app);
}

void do_reset(struct app *app, int argument)
{
    if (!app_program_runs(app)) {
        app_say(app, "Nothing was reset: no new figures would come, as the program has ended");
        return;
    }
    app->reset_wanted = true;
    moment_go_live(app);
    app_say(app, "The totals and the smoothing start anew, in this viewer alone");
}

void do_toggle_pane(struct app *app, int argument)
{
    app->views.zones.pane_hidden = !app->views.zones.pane_hidden;
}

void do_toggle_heap(struct app *app, int argument)
{
    bool was_shown = app->views.zones.shows_heap;
    app_show_view(app, VIEW_ZONES);
    app->views.zones.shows_heap = !was_shown;
    /* The answer is on top, wherever the cursor was. */
    app->zone_chosen &= was_shown;
}

void do_toggle_changes(struct app *app, int argument)
{
    if (app->base.count == 0) {
        app_complain(app, "There is no run to compare with: start iprof-top with --diff BASE");
        return;
    }
    app->views.changes.shown = !app->views.changes.shown;
    app->follow_zone = true;
}

void do_redraw(struct app *app, int argument)
{
    terminal_forget();
}

void do_quit(struct app *app, int argument)
{
    app->terminal.closing = true;
}

/* NOLINTEND(misc-unused-parameters) */
