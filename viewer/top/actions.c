#include "viewer/top/actions.h"

#include "viewer/top/handlers.h"
#include "viewer/top/questions.h"
#include "viewer/top/remote.h"
#include "viewer/top/save_question.h"

enum {
    ALL = 0,
    ZONES = 1 << VIEW_ZONES,
    CALLS = 1 << VIEW_CALL_GRAPH,
    TREE = 1 << VIEW_TREE,
    FLAME = 1 << VIEW_FLAME,
    HEAT = 1 << VIEW_HEAT,
    TIMELINE = 1 << VIEW_TIMELINE,
    COUNTERS = 1 << VIEW_COUNTERS,
    PROCESSES = 1 << VIEW_PROCESSES,
    THREADS = 1 << VIEW_THREADS,
    SIDEWAYS = TREE | FLAME | TIMELINE, /* views with a use of their own for left and right */
    MOVES = ADDS_UP | ON_PAGES,
    ALWAYS = ON_PAGES | NO_FIGURES,
};

/* clang-format off */
#define HEADING(title) {title, NULL, {0}, NULL, 0, ALL, 0, NULL, 0}

const struct action actions[] = {
    HEADING("Find a slow frame"),
    {"w W", "the worst frame; again, the next worst; back up", {'w'}, do_worst, 1, ALL, WHEN_LIVE | WITH_FRAMES, "w worst frame", 1},
    {"w", "without frames: the call furthest over its usual", {'w'}, do_worst, 1, ALL, NO_FRAMES, "w slow call", 1},
    {"C", "the selected zone's slowest calls; again, all zones'", {'C'}, do_slowest, 0, ALL, NO_FRAMES, "C zone's slowest", 5},
    {"W", NULL, {'W'}, do_worst, -1, ALL, 0, NULL, 0},
    {"Space", "pause while collection goes on; go back to live", {' '}, do_pause, 0, ALL, WHEN_LIVE, "Space pause", 3},
    {"Space", NULL, {' '}, do_pause, 0, ALL, WHEN_PAUSED, "Space live", 1},
    {"n N", "the next hitch, the previous one", {'n'}, do_hitch, 1, ALL, WHEN_PAUSED, "n/N hitch", 5},
    {"N", NULL, {'N'}, do_hitch, -1, ALL, 0, NULL, 0},
    {"t T", "the next frame with a timeline, the previous one", {'t'}, do_timeline, 1, ALL, 0, NULL, 0},
    {"T", NULL, {'T'}, do_timeline, -1, ALL, 0, NULL, 0},
    {"c", "capture the timelines of the next 120 frames", {'c'}, remote_capture, 120, ALL, 0, NULL, 0},
    {"Left Right", "one frame back, one on (also h, l)", {PRESS_LEFT, 'h'}, do_step, -1, ~(uint32_t)SIDEWAYS, ADDS_UP | WHEN_PAUSED, "←→ frame", 4},
    {"→", NULL, {PRESS_RIGHT, 'l'}, do_step, 1, ~(uint32_t)SIDEWAYS, ADDS_UP, NULL, 0},
    {", .", "one frame back, one on, in every view", {','}, do_step, -1, ALL, ADDS_UP, NULL, 0},
    {".", NULL, {'.'}, do_step, 1, ALL, ADDS_UP, NULL, 0},
    {"< >", "an eighth of the graph back, on", {'<'}, do_leap, -1, ~(uint32_t)TIMELINE, ADDS_UP, NULL, 0},
    {">", NULL, {'>'}, do_leap, 1, ~(uint32_t)TIMELINE, ADDS_UP, NULL, 0},
    {":", "go to a frame by its number", {':'}, ask_for_frame, 0, ALL, 0, NULL, 0},
    {"v", "mark a range from here: move, and see its totals", {'v'}, do_range, 0, ALL, WHEN_PAUSED, "v range", 8},
    {"+ - 0", "zoom the graph in, out, to fit", {'+', '='}, do_zoom, 1, ~(uint32_t)TIMELINE, 0, "+/- zoom", 10},
    {"-", NULL, {'-'}, do_zoom, -1, ~(uint32_t)TIMELINE, 0, NULL, 0},
    {"0", NULL, {'0'}, do_zoom, 0, ~(uint32_t)TIMELINE, 0, NULL, 0},
    {"b", "set the frame budget", {'b'}, ask_for_budget, 0, ALL, 0, NULL, 0},

    HEADING("Move"),
    {"1-9", "show a view", {'1'}, do_show_view, VIEW_ZONES, ALL, ON_PAGES, NULL, 0},
    {"2", NULL, {'2'}, do_show_view, VIEW_CALL_GRAPH, ALL, ON_PAGES, NULL, 0},
    {"3", NULL, {'3'}, do_show_view, VIEW_TREE, ALL, ON_PAGES, NULL, 0},
    {"4", NULL, {'4'}, do_show_view, VIEW_FLAME, ALL, ON_PAGES, NULL, 0},
    {"5", NULL, {'5'}, do_show_view, VIEW_HEAT, ALL, ON_PAGES, NULL, 0},
    {"6", NULL, {'6'}, do_show_view, VIEW_TIMELINE, ALL, ON_PAGES, NULL, 0},
    {"7", NULL, {'7'}, do_show_view, VIEW_COUNTERS, ALL, ON_PAGES, NULL, 0},
    {"8", NULL, {'8'}, do_show_view, VIEW_PROCESSES, ALL, ON_PAGES, NULL, 0},
    {"9", NULL, {'9'}, do_show_view, VIEW_THREADS, ALL, ON_PAGES, NULL, 0},
    {"K", "locks: waiters, holders, and who waits for whom now", {'K'}, do_toggle_locks, 0, ALL, WITH_LOCKS, "K locks", 3},
    {"Tab", "the next view; with Shift, the previous one", {PRESS_TAB}, do_cycle_view, 1, ALL, 0, NULL, 0},
    {"Shift-Tab", NULL, {PRESS_BACK_TAB}, do_cycle_view, -1, ALL, 0, NULL, 0},
    {"Up Down", "a row up, down (also k, j)", {PRESS_UP, 'k'}, do_gesture, GESTURE_UP, ALL, MOVES, NULL, 0},
    {"↓", NULL, {PRESS_DOWN, 'j'}, do_gesture, GESTURE_DOWN, ALL, MOVES, NULL, 0},
    {"PgUp PgDn", "a page up, down (also Ctrl-B, Ctrl-F)", {PRESS_PAGE_UP, PRESS_CONTROL('b')}, do_gesture, GESTURE_PAGE_UP, ALL, MOVES, NULL, 0},
    {"PgDn", NULL, {PRESS_PAGE_DOWN, PRESS_CONTROL('f')}, do_gesture, GESTURE_PAGE_DOWN, ALL, MOVES, NULL, 0},
    {"Home End", "the first row, the last (also g, G)", {PRESS_HOME, 'g'}, do_gesture, GESTURE_FIRST, ALL, ON_PAGES, NULL, 0},
    {"End", NULL, {PRESS_END, 'G'}, do_gesture, GESTURE_LAST, ALL, ON_PAGES, NULL, 0},
    {"/", "find by name; / and Enter finds the next", {'/'}, ask_for_search, 0, ALL, 0, "/ find", 6},
    {"f", "filter the zones by name", {'f'}, ask_for_filter, 0, ~(uint32_t)(COUNTERS | PROCESSES | THREADS), 0, "f filter", 9},
    {"Esc", "go back, or undo a zoom, range, filter or pause", {PRESS_ESCAPE}, do_back, 0, ALL, ON_PAGES, NULL, 0},

    HEADING("Figures"),
    {"m", "sort and graph by the next measure", {'m'}, do_cycle_quantity, 0, ALL, 0, "m sort", 7},
    {"H", "the heap: which zones' live bytes keep growing", {'H'}, do_toggle_heap, 0, ALL, WITH_ALLOCATIONS, "H heap", 3},
    {"a", "per frame, or all of the run", {'a'}, do_toggle_period, 0, ALL, WHEN_LIVE, "a frame/run", 8},
    {"S", "smoothing: none, 0.8 s or 2.5 s", {'S'}, do_cycle_smoothing, 0, ALL, WHEN_LIVE, "S smoothing", 11},
    {"r", "reset the totals and smoothing that you see", {'r'}, do_reset, 0, ALL, WHEN_LIVE, "r reset", 12},

    HEADING("Functions on demand"),
    {"x X", "open the selected zone: see what it calls; close it", {'x'}, remote_open, REQUEST_OPEN, ALL, 0, NULL, 0},
    {"X", NULL, {'X'}, remote_open, REQUEST_CLOSE, ALL, 0, NULL, 0},
    {"F", "find any function by name, and switch it on", {'F'}, ask_for_function, 0, ALL, 0, NULL, 0},

    HEADING("In one view"),
    {"Enter", "Zones, Heat: callers and callees", {PRESS_ENTER}, do_gesture, GESTURE_ENTER, ZONES | HEAT, 0, "Enter callers", 2},
    {"i", "Zones: hide or show the selected zone's pane", {'i'}, do_toggle_pane, 0, ZONES, 0, NULL, 0},
    {"d", "Zones: with --diff, list the largest changes", {'d'}, do_toggle_changes, 0, ZONES, WITH_BASE, "d changes", 1},
    {"Enter", "Call graph: walk on to this zone", {PRESS_ENTER}, do_gesture, GESTURE_ENTER, CALLS, 0, "Enter walk", 2},
    {"Backspace", "Call graph, Tree: the parent; Flame: zoom out", {PRESS_BACKSPACE}, do_gesture, GESTURE_PARENT, CALLS | TREE | FLAME, 0, "Bksp parent", 4},
    {"Esc", NULL, {PRESS_ESCAPE}, do_back, 0, CALLS, 0, "Esc back", 3},
    {"Enter", "Tree: fold or unfold", {PRESS_ENTER}, do_gesture, GESTURE_ENTER, TREE, 0, "Enter fold", 2},
    {"e", "Tree: expand the hottest path from here", {'e'}, do_gesture, GESTURE_HOTTEST, TREE, 0, "e hottest path", 2},
    {"Left Right", "Tree: fold, unfold; Flame, Timeline: sideways", {PRESS_LEFT, 'h'}, do_gesture, GESTURE_LEFT, SIDEWAYS, 0, NULL, 0},
    {"→", NULL, {PRESS_RIGHT, 'l'}, do_gesture, GESTURE_RIGHT, SIDEWAYS, 0, NULL, 0},
    {"Enter", "Flame, Timeline: zoom to the selection", {PRESS_ENTER}, do_gesture, GESTURE_ENTER, FLAME | TIMELINE, 0, "Enter zoom", 2},
    {"i", "Flame: show or leave out the time in wait zones", {'i'}, do_gesture, GESTURE_WAITS, FLAME, 0, NULL, 0},
    {"+ - 0", "Timeline: zoom in, out past the frame, to it", {'+', '='}, do_gesture, GESTURE_ZOOM_IN, TIMELINE, 0, "+/- zoom", 2},
    {"-", NULL, {'-'}, do_gesture, GESTURE_ZOOM_OUT, TIMELINE, 0, NULL, 0},
    {"0", NULL, {'0'}, do_gesture, GESTURE_BACK, TIMELINE, 0, NULL, 0},
    {"< >", "Timeline: pan", {'<'}, do_gesture, GESTURE_PAN_LEFT, TIMELINE, 0, "</> pan", 3},
    {">", NULL, {'>'}, do_gesture, GESTURE_PAN_RIGHT, TIMELINE, 0, NULL, 0},
    {"i", "Slowest: only the last ten minutes, or all", {'i'}, do_gesture, GESTURE_RECENT, TIMELINE, IN_SLOWEST, "i last 10 min", 2},
    {"t", NULL, {'t'}, do_timeline, 1, TIMELINE, NOT_IN_SLOWEST, "t/T timeline", 4},
    {"c", NULL, {'c'}, remote_capture, 120, TIMELINE, WHEN_LIVE | NOT_IN_SLOWEST, "c capture", 3},
    {"Enter", "Counters: go to the message's frame", {PRESS_ENTER}, do_gesture, GESTURE_ENTER, COUNTERS, 0, "Enter go to message", 2},
    {"Enter", "Processes: pick this process, channel or thread", {PRESS_ENTER}, do_gesture, GESTURE_ENTER, PROCESSES, NO_FIGURES, "Enter pick", 1},
    {"M", "Processes: merge all of this name", {'M'}, do_gesture, GESTURE_MERGE, PROCESSES, NO_FIGURES, "M merge name", 1},
    {"A", "Processes: merge them all", {'A'}, do_gesture, GESTURE_MERGE_ALL, PROCESSES, NO_FIGURES, "A merge all", 1},
    {"L", "Processes: follow the latest to start", {'L'}, do_gesture, GESTURE_NEWEST, PROCESSES, NO_FIGURES, "L latest", 1},
    {"Enter", "Threads: the zones of this thread", {PRESS_ENTER}, do_gesture, GESTURE_ENTER, THREADS, 0, "Enter its zones", 2},

    HEADING("Session"),
    {"s", "save the session CSV, or a format by its extension", {'s'}, ask_for_file_name, SAVE_CSV, ALL, 0, "s save", 3},
    {"R", "save all that is held, as a recording", {'R'}, ask_for_file_name, SAVE_RECORDING, ALL, 0, NULL, 0},
    {"!", "list the warnings and problems", {'!'}, do_toggle_page, PAGE_NOTICES, ALL, ON_PAGES, NULL, 0},
    {"o", "the launched command's output", {'o'}, do_toggle_page, PAGE_OUTPUT, ALL, ON_PAGES, NULL, 0},
    {"Ctrl-L", "draw the screen anew", {PRESS_CONTROL('l')}, do_redraw, 0, ALL, ON_PAGES, NULL, 0},
    {"?", "this help", {'?', PRESS_HELP}, do_toggle_page, PAGE_HELP, ALL, ALWAYS, "? help", 0},
    {"q", "quit", {'q'}, do_quit, 0, ALL, ALWAYS, "q quit", 0},
};
/* clang-format on */

const size_t action_count = sizeof actions / sizeof *actions;

bool action_applies(const struct app *app, const struct action *action)
{
    if (app->page.id != PAGE_NONE) {
        return action->flags & ON_PAGES;
    }
    return action->run != NULL && (action->views == ALL || action->views & 1U << app->view);
}

static const struct action *bound_to(const struct app *app, uint32_t key)
{
    for (const struct action *action = actions; action < actions + action_count; action++) {
        for (size_t i = 0; i < sizeof action->keys / sizeof *action->keys; i++) {
            if (action->keys[i] == key && action_applies(app, action)) {
                return action;
            }
        }
    }
    return NULL;
}

void actions_run(struct app *app, uint32_t key)
{
    const struct action *action = bound_to(app, key);
    if (action != NULL) {
        action->run(app, action->argument);
    }
}

bool actions_add_up(const struct app *app, uint32_t key)
{
    const struct action *action = bound_to(app, key);
    return action != NULL && action->flags & ADDS_UP;
}
