/* Which time is on screen: the present, one frame of the history, or a range of them. */
#ifndef VIEWER_TOP_MOMENT_H
#define VIEWER_TOP_MOMENT_H

#include "protocol/answer.h"
#include "protocol/query.h"

struct app;

struct moment {
    bool paused;
    bool pause_at_start; /* --frame waits for the first figures */
    uint64_t session;    /* a frame belongs to one, also where several are merged */
    uint64_t frame;
    bool ranged;
    uint64_t anchor; /* the range goes from here to `frame` */

    uint32_t seek; /* yet to be sent, with `step` */
    int64_t step;
    int64_t worst_rank; /* 1 on the worst frame, 2 on the next; 0 where we came another way */

    uint32_t frames_per_column; /* 0 to choose it from the frame rate */
    uint64_t axis_end;
};

/* Pauses on the frame of the answer on screen, which must have figures, and changes no more. */
void moment_stay_on_frame(struct app *app);

/* Pauses, and moves as enum query_seek says. */
void moment_seek(struct app *app, uint32_t seek, int64_t step);
void moment_show_frame(struct app *app, uint64_t frame);
void moment_show_worst(struct app *app, int direction);
void moment_pause(struct app *app);
void moment_go_live(struct app *app);
void moment_toggle_range(struct app *app);

/* 1 zooms in, -1 out, and 0 leaves it to the viewer again. */
void moment_zoom(struct app *app, int direction);

void moment_ask(const struct app *app, struct query *query);
struct axis moment_axis(const struct app *app);
void moment_take_seek(struct app *app, const struct query *sent, const struct answer *answer);
void moment_adopt(struct app *app);

/* Whether a column of the graph on screen holds the paused frame, or part of the range. */
bool moment_covers(const struct app *app, const struct column *column);

#endif
