#include "viewer/top/loop.h"

#include "viewer/top/actions.h"
#include "viewer/top/draw.h"
#include "viewer/top/fetch.h"
#include "viewer/top/parts/graph.h"
#include "viewer/top/parts/prompt.h"
#include "viewer/top/save.h"
#include "viewer/top/state/moment.h"

enum {
    DRAW_PATIENCE_MS = 40, /* for the answer to a key, before drawing without it */
    EASING_STEP_MS = 60,
    OUTPUT_REDRAW_MS = 100,
    PENDING_POLL_MS = 250,
    INPUTS_PER_TURN = 64,
    WHEEL_ROWS = 3,
};

struct loop {
    struct app *app;
    struct input held; /* read, but waiting for the answer to the one before */
    uint32_t last_key;
    int64_t stale_since_ms; /* 0 while the screen is up to date */
    int64_t redraw_ms;      /* when the screen goes stale by itself */
};

static void take_mouse(struct app *app, struct input input)
{
    app->mouse = (struct mouse){.present = true, .x = input.x, .y = input.y};
    if (input.key == MOUSE_MOVE || app->prompt.question != NULL) {
        return;
    }
    if (input.key == MOUSE_CLICK) {
        draw_screen(app);
        if (app->mouse.on_click != NULL) {
            app->mouse.on_click(app, app->mouse.value);
        }
    } else if (input.y >= app->layout.graph.y && input.y <= app->layout.axis.y &&
               app->page.id == PAGE_NONE) {
        moment_zoom(app, input.key == MOUSE_WHEEL_UP ? 1 : -1);
    } else {
        for (int i = 0; i < WHEEL_ROWS; i++) {
            actions_run(app, input.key == MOUSE_WHEEL_UP ? PRESS_UP : PRESS_DOWN);
        }
    }
}

static void take_input(struct app *app, struct input input)
{
    if (input.key != MOUSE_MOVE) {
        app->message.text[0] = '\0';
    }
    if (input.key >= MOUSE_MOVE) {
        take_mouse(app, input);
    } else {
        app->mouse.present = false;
        if (app->prompt.question != NULL) {
            prompt_take_key(app, input.key);
        } else {
            actions_run(app, input.key);
        }
    }
    if (*app->save_name != '\0') {
        save_run(app);
    }
    app->stale_screen = true;
    fetch_reconsider(app);
}

/*
 * Keys mean the same however fast they are typed: Enter after `w` acts on the worst frame's zone.
 * Only those that merely add up go ahead, so that a key held down on a slow link builds no queue.
 */
static bool must_wait(const struct loop *loop, uint32_t key)
{
    const struct app *app = loop->app;
    if (!fetcher_is_catching_up(&app->fetcher) || key == MOUSE_MOVE) {
        return false;
    }
    if (app->prompt.question != NULL) {
        return key >= PRESS_UP || key < ' ';
    }
    return key != 'q' && !(key == loop->last_key && actions_add_up(app, key));
}

/* Returns whether more may be waiting inside curses, where poll cannot see it. */
static bool take_inputs(struct loop *loop)
{
    for (int i = 0; i < INPUTS_PER_TURN && !loop->app->terminal.closing; i++) {
        if (loop->held.key == PRESS_NONE) {
            loop->held = terminal_read(&loop->app->terminal);
        }
        if (loop->held.key == PRESS_NONE || must_wait(loop, loop->held.key)) {
            return false;
        }
        take_input(loop->app, loop->held);
        loop->last_key = loop->held.key;
        loop->held.key = PRESS_NONE;
    }
    return true;
}

static void draw_if_due(struct loop *loop)
{
    struct app *app = loop->app;
    int64_t now = clock_now_ms();
    if (app->message.text[0] != '\0' && now >= app->message.until_ms) {
        app->message.text[0] = '\0';
        app->stale_screen = true;
    }
    if (!app->stale_screen && now < loop->redraw_ms && fetcher_overdue_ms(&app->fetcher) == 0) {
        return;
    }
    loop->stale_since_ms = loop->stale_since_ms != 0 ? loop->stale_since_ms : now;
    if (fetcher_is_catching_up(&app->fetcher) && !app->fetcher.shown &&
        now < loop->stale_since_ms + DRAW_PATIENCE_MS) {
        return;
    }
    draw_screen(app);
    loop->stale_since_ms = 0;
    loop->redraw_ms = graph_is_easing(app) ? now + EASING_STEP_MS : INT64_MAX;
}

static int sleep_ms(const struct loop *loop)
{
    const struct app *app = loop->app;
    const struct fetcher *fetcher = &app->fetcher;
    int64_t now = clock_now_ms();
    int64_t wake_ms = fetcher->pending ? now + PENDING_POLL_MS : fetcher->due_ms;
    if (!fetcher->pending && fetcher->outdated) {
        return 0;
    }
    if (loop->held.key != PRESS_NONE && !must_wait(loop, loop->held.key)) {
        return 0;
    }
    if (loop->stale_since_ms != 0) {
        wake_ms = MIN(wake_ms, loop->stale_since_ms + DRAW_PATIENCE_MS);
    } else {
        wake_ms = MIN(wake_ms, loop->redraw_ms);
    }
    if (app->message.text[0] != '\0') {
        wake_ms = MIN(wake_ms, app->message.until_ms);
    }
    return (int)MIN(MAX(wake_ms - now, 0), 60000);
}

static void watch_command(struct loop *loop, bool readable)
{
    struct app *app = loop->app;
    struct command_output *output = &app->output;
    if (readable && command_output_read(output)) {
        loop->redraw_ms = MIN(loop->redraw_ms, clock_now_ms() + OUTPUT_REDRAW_MS);
    }
    if (app->options->source.command != NULL && !output->ended) {
        bool had_notice = *source_notice(app->source) != '\0';
        output->ended = source_command_ended(app->source, false, &output->status);
        app->stale_screen |= output->ended || had_notice != (*source_notice(app->source) != '\0');
    }
}

void loop_run(struct app *app)
{
    struct loop loop = {.app = app, .redraw_ms = INT64_MAX};
    fetch_reconsider(app);
    while (!app->terminal.closing) {
        arena_reset(&app->scratch);
        bool more_input = take_inputs(&loop);
        fetch_step(app);
        draw_if_due(&loop);
        struct pollfd fds[MAX_WAITED_FDS] = {{.fd = app->output.fd, .events = POLLIN}, {.fd = -1}};
        if (app->fetcher.pending) {
            fds[1] = source_pollfd(app->source);
        }
        if (terminal_wait(&app->terminal, loop.held.key == PRESS_NONE, fds, MAX_WAITED_FDS,
                          more_input ? 0 : sleep_ms(&loop))) {
            app->stale_screen = true;
            fetch_reconsider(app);
        }
        watch_command(&loop, fds[0].revents != 0);
    }
}
