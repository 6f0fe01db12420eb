/* Pauses, steps through the history, and goes back to the present. */
#ifndef VIEWER_TOP_STATE_MOMENT_H
#define VIEWER_TOP_STATE_MOMENT_H

#include "viewer/top/state/app.h"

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

/* Whether that is the paused frame, or in the range. */
bool moment_holds_frame(const struct app *app, uint64_t frame);

/* Whether a column of the graph on screen holds the paused frame, or part of the range. */
bool moment_covers(const struct app *app, const struct column *column);

/* Stretches the frames of a new answer over the whole axis, where no more will come to fill it. */
void moment_widen_columns(struct app *app);

#endif
