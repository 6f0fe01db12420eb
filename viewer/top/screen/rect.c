#include "viewer/top/screen/rect.h"

#include <sys/param.h>

struct rect rect_take_top(struct rect *area, int lines)
{
    struct rect top = *area;
    top.height = MIN(MAX(lines, 0), area->height);
    area->y += top.height;
    area->height -= top.height;
    return top;
}

struct rect rect_take_bottom(struct rect *area, int lines)
{
    struct rect bottom = *area;
    bottom.height = MIN(MAX(lines, 0), area->height);
    area->height -= bottom.height;
    bottom.y += area->height;
    return bottom;
}
