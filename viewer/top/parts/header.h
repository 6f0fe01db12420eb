/* The top line: whose figures these are, and how their frames are doing. */
#ifndef VIEWER_TOP_PARTS_HEADER_H
#define VIEWER_TOP_PARTS_HEADER_H

#include "viewer/top/state/app.h"

void header_draw(struct app *app, struct pen pen);

/* "live", "ended" and so on, for an enum session_state. */
const char *session_state_name(uint32_t state);
struct style session_state_style(uint32_t state);

#endif
