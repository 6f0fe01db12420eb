/*
 * The overlay over a moving scene, with SDL2. Its one argument is a TrueType font.
 *
 *     cc *.c $(pkg-config --cflags --libs iprof-local SDL2_ttf) -lm -o overlay
 */
#include "flock.h"
#include "painter.h"

#include <stdio.h>

#define DEFAULT_FONT "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
#define KEYS "1-4 mode   0 smoothing   Enter select   Bksp parent   W worst   Space live"

enum { FRAME_MS = 16 };

struct profiler {
    iprof_view *view;
    iprof_report *report;
    iprof_overlay *overlay;
    long long hovered_row, hovered_frame;
};

static void press(const struct profiler *profiler, SDL_Keycode key)
{
    iprof_view *view = profiler->view;
    if (key >= SDLK_1 && key <= SDLK_4) {
        iprof_view_set_mode(view, (iprof_mode)(key - SDLK_1));
    } else if (key == SDLK_0 && profiler->report) {
        iprof_view_set_smoothing(view, (iprof_smoothing)((profiler->report->smoothing + 1) % 4));
    } else if (key == SDLK_UP || key == SDLK_DOWN) {
        iprof_view_move_cursor(view, key == SDLK_UP ? -1 : 1);
    } else if (key == SDLK_LEFT || key == SDLK_RIGHT) {
        iprof_view_move_frame(view, key == SDLK_LEFT ? -1 : 1);
    } else if (key == SDLK_RETURN) {
        iprof_view_select(view);
    } else if (key == SDLK_BACKSPACE) {
        iprof_view_select_parent(view);
    } else if (key == SDLK_ESCAPE) {
        iprof_view_select_zone(view, NULL);
        iprof_view_set_mode(view, IPROF_MODE_SELF);
    } else if (key == SDLK_w || key == SDLK_SPACE) {
        iprof_view_set_frame(view, key == SDLK_w ? IPROF_FRAME_WORST : IPROF_FRAME_LIVE);
    } else if (key == SDLK_r) {
        iprof_report_reset(view);
    } else if (key == SDLK_p) {
        iprof_report_write(view, IPROF_FORMAT_TEXT, stdout);
    }
}

static void click(const struct profiler *profiler)
{
    if (profiler->hovered_row >= 0) {
        iprof_view_set_cursor(profiler->view, profiler->hovered_row);
        iprof_view_select(profiler->view);
    } else if (profiler->hovered_frame >= 0) {
        iprof_view_set_frame(profiler->view, profiler->hovered_frame);
    }
}

/* Returns false when it is time to quit. */
static bool handle_events(const struct profiler *profiler)
{
    IPROF_ZONE("input");
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT || (event.type == SDL_KEYDOWN && event.key.keysym.sym == 'q')) {
            return false;
        }
        if (event.type == SDL_KEYDOWN) {
            press(profiler, event.key.keysym.sym);
        } else if (event.type == SDL_MOUSEMOTION) {
            iprof_overlay_set_mouse(profiler->overlay, (float)event.motion.x,
                                    (float)event.motion.y);
        } else if (event.type == SDL_MOUSEBUTTONDOWN) {
            click(profiler);
        }
    }
    return true;
}

static void draw_overlay(struct profiler *profiler)
{
    IPROF_ZONE("overlay");
    iprof_report_update(profiler->report, profiler->view);
    profiler->hovered_row =
        iprof_overlay_draw_report(profiler->overlay, profiler->report, 16, 16, 480, 274);
    profiler->hovered_frame =
        iprof_overlay_draw_graph(profiler->overlay, profiler->report, 16, 300, 480, 198);
}

static void present(SDL_Renderer *renderer)
{
    IPROF_ZONE("present");
    SDL_RenderPresent(renderer);
}

static void wait_until(Uint64 due_ms)
{
    IPROF_ZONE_WAIT("wait for next frame");
    Uint64 now_ms = SDL_GetTicks64();
    SDL_Delay(due_ms > now_ms ? (Uint32)(due_ms - now_ms) : 0);
}

static void run(struct painter *painter)
{
    iprof_view_options view_options = {.size = sizeof view_options,
                                       .smoothing = IPROF_SMOOTHING_FAST};
    iprof_overlay_options overlay_options = {.size = sizeof overlay_options,
                                             .context = painter,
                                             .draw_text = paint_text,
                                             .text_width = measure_text,
                                             .draw_rectangle = paint_rectangle,
                                             .font_size = FONT_SIZE};
    struct profiler profiler = {.view = iprof_view_create(&view_options),
                                .overlay = iprof_overlay_create(&overlay_options),
                                .hovered_row = -1,
                                .hovered_frame = -1};
    profiler.report = iprof_report_create(profiler.view);

    static struct flock flock;
    flock_start(&flock);
    while (handle_events(&profiler)) {
        Uint64 due_ms = SDL_GetTicks64() + FRAME_MS;
        flock_update(&flock);
        flock_draw(&flock, painter->renderer);
        draw_overlay(&profiler);
        paint_text(painter, 16, 512, KEYS, FONT_SIZE, (iprof_rgba){255, 240, 230, 255});
        present(painter->renderer);
        wait_until(due_ms);
        iprof_frame();
    }
    iprof_overlay_destroy(profiler.overlay);
    iprof_report_destroy(profiler.report);
    iprof_view_destroy(profiler.view);
}

int main(int argc, char **argv)
{
    SDL_Window *window = NULL;
    SDL_Renderer *renderer = NULL;
    struct painter painter;
    bool ready =
        SDL_Init(SDL_INIT_VIDEO) == 0 &&
        SDL_CreateWindowAndRenderer(SCENE_WIDTH, SCENE_HEIGHT, 0, &window, &renderer) == 0 &&
        SDL_SetRenderDrawBlendMode(renderer, SDL_BLENDMODE_BLEND) == 0 &&
        painter_open(&painter, renderer, argc > 1 ? argv[1] : DEFAULT_FONT);
    if (ready) {
        SDL_SetWindowTitle(window, "iprof overlay");
        run(&painter);
    } else {
        fprintf(stderr, "overlay: %s\n", SDL_GetError());
    }
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
    return ready ? 0 : 1;
}
