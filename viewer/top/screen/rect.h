/* An area of the screen, in columns and lines. */
#ifndef VIEWER_TOP_SCREEN_RECT_H
#define VIEWER_TOP_SCREEN_RECT_H

struct rect {
    int x, y, width, height;
};

/* Takes lines off one end of `area`, at most those that it has. */
struct rect rect_take_top(struct rect *area, int lines);
struct rect rect_take_bottom(struct rect *area, int lines);

#endif
