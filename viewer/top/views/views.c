#include "viewer/top/views/views.h"

const struct view *const views[VIEW_COUNT] = {
    &zones_view,    &call_graph_view, &tree_view,      &flame_view,   &heat_view,
    &timeline_view, &counters_view,   &processes_view, &threads_view,
};

const struct view *view_of(const struct app *app)
{
    if (app->view == VIEW_THREADS && app->views.locks.shown) {
        return &locks_view;
    }
    if (app->view == VIEW_TIMELINE && app->views.slowest.shown) {
        return &slowest_view;
    }
    if (app->view == VIEW_ZONES && app->views.zones.shows_heap) {
        return &heap_view;
    }
    return app->view == VIEW_ZONES && app->views.changes.shown ? &changes_view : views[app->view];
}
