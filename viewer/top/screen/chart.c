#include "viewer/top/screen/chart.h"

#include "server/export/emphasis.h"

#include <math.h>
#include <sys/param.h>

enum { EIGHTHS = 8, MAX_SPARKS = 1000 };

static const char *const standing[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
static const char *const lying[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};

double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

int scaled(double share, int steps)
{
    return (int)lround(fmin(fmax(share, 0), 1) * steps);
}

double largest(const double *values, size_t count)
{
    double top = 0;
    for (size_t i = 0; i < count; i++) {
        top = fmax(top, values[i]);
    }
    return top;
}

const char *bar_glyph(double share, int line, int height)
{
    int eighths = MAX(scaled(share, height * EIGHTHS), share > 0);
    return standing[MIN(MAX(eighths - (height - 1 - line) * EIGHTHS, 0), EIGHTHS)];
}

void put_bar(struct pen *pen, struct style style, double share)
{
    int eighths = scaled(share, pen_room(pen) * EIGHTHS);
    put_repeated(pen, style, "█", eighths / EIGHTHS);
    put(pen, style, lying[eighths % EIGHTHS]);
}

void put_sparkline(struct pen *pen, struct style style, const double *values, size_t count)
{
    size_t first = count - MIN(count, (size_t)pen_room(pen));
    double copy[MAX_SPARKS];
    first = MAX(first, count - MIN(count, MAX_SPARKS));
    for (size_t i = first; i < count; i++) {
        copy[i - first] = values[i];
    }
    double top = emphasis_ceiling(copy, count - first);
    pen_split(pen, pen_room(pen) - (int)(count - first));
    /* Short of the full height, so that the lines of neighbouring rows do not touch. */
    for (size_t i = first; i < count; i++) {
        put(pen, style, bar_glyph(fmin(share_of(values[i], top), 1) * 0.75, 0, 1));
    }
}
