#include "tests/unit/local/game.h"

#include "client/base/clock.h"

#include <stdlib.h>

char game_log[4096];
static uint64_t now_ns = 1000000000;

static void keep_line(void *context, const char *category, iprof_log_level level, const char *line)
{
    (void)context, (void)level;
    size_t used = strlen(game_log);
    snprintf(game_log + used, sizeof game_log - used, "%s: %s\n", category, line);
}

int game_start(void **state)
{
    (void)state;
    clock_set(now_ns);
    int result = iprof_start(&(iprof_options){.file = "/dev/null", .log_callback = keep_line});
    iprof_frame();
    return result;
}

iprof_view *game_view(iprof_view_options options)
{
    game_log[0] = '\0';
    iprof_view *view = iprof_view_create(&options);
    assert_non_null(view);
    assert_int_equal(iprof_report_reset(view), 0);
    return view;
}

void spend(double ms)
{
    now_ns += (uint64_t)(ms * 1e6);
    clock_set(now_ns);
}

void work(const char *zone, double ms)
{
    IPROF_ZONE_DYNAMIC(zone);
    spend(ms);
}

void play_frame(double solve_ms)
{
    {
        IPROF_ZONE_COLOR("update", IPROF_RGB(1, 2, 3));
        spend(1);
        work("solve", solve_ms);
        for (int i = 0; i < 3; i++) {
            work("sort", 0.5);
        }
    }
    {
        IPROF_ZONE("draw");
        spend(2);
        work("sort", 0.5);
    }
    {
        IPROF_ZONE_WAIT("vsync");
        spend(3);
    }
    iprof_frame();
}

const char *row_names(const iprof_report *report)
{
    static char names[1024];
    names[0] = '\0';
    for (size_t i = 0; i < report->row_count; i++) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? " " : "", report->rows[i]->name);
    }
    return names;
}
