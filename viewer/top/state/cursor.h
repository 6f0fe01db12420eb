/* A place in a list whose rows move, and of which only a window may be at hand. */
#ifndef VIEWER_TOP_STATE_CURSOR_H
#define VIEWER_TOP_STATE_CURSOR_H

#include "protocol/answer.h"

#include <sys/param.h>

/* What a key asks of a view. */
enum gesture {
    GESTURE_UP,
    GESTURE_DOWN,
    GESTURE_PAGE_UP,
    GESTURE_PAGE_DOWN,
    GESTURE_FIRST,
    GESTURE_LAST,
    GESTURE_LEFT,
    GESTURE_RIGHT,
    GESTURE_ENTER,
    GESTURE_PARENT,
    GESTURE_BACK,
    GESTURE_HOTTEST,
    GESTURE_UNFOLD, /* also a row that has nothing under it yet */
    GESTURE_WAITS,
    GESTURE_RECENT,
    GESTURE_ZOOM_IN,
    GESTURE_ZOOM_OUT,
    GESTURE_PAN_LEFT,
    GESTURE_PAN_RIGHT,
    GESTURE_MERGE,
    GESTURE_MERGE_ALL,
    GESTURE_NEWEST,
};

/* In rows, downwards; 0 for a gesture that is no vertical move. */
int64_t gesture_distance(enum gesture gesture, int page_height);

struct cursor {
    uint64_t key;    /* of its row; 0 while that row is not at hand */
    uint32_t index;  /* in the whole list */
    uint32_t offset; /* of the first row on screen */
};

/* The rows at hand. Each holds its key, a uint64_t, `key_offset` bytes in. */
struct rows {
    const void *items;
    size_t count, item_size, key_offset;
    struct window window;
    int height; /* on screen */
};

#define ROWS_OF(list, type, key, window, height)                                                   \
    ((struct rows){(list).items, (list).count, sizeof(type), offsetof(type, key), window, height})

/* The window of a list that is all at hand. */
struct window whole_list(size_t count);

void cursor_go_to(struct cursor *cursor, struct rows rows, int64_t index);

/* Returns false for a gesture that is no vertical move. */
bool cursor_move(struct cursor *cursor, struct rows rows, enum gesture gesture);

/* A click moves the cursor. Returns true where it was on that row already. */
bool cursor_click(struct cursor *cursor, struct rows rows, uint64_t index);

/* Follows its row to where that now is; if it is gone, takes the one in its place. */
void cursor_settle(struct cursor *cursor, struct rows rows);

/* The item that the cursor is on, or NULL. */
const void *cursor_item(const struct cursor *cursor, struct rows rows);

struct row_range {
    size_t first, end;
};

/* Among the rows at hand, those to draw. */
static inline struct row_range cursor_shown(const struct cursor *cursor, struct rows rows)
{
    int64_t last_start = (int64_t)rows.count - rows.height;
    size_t first = (size_t)MAX(MIN((int64_t)cursor->offset - rows.window.offset, last_start), 0);
    return (struct row_range){first, MIN(rows.count, first + (size_t)MAX(rows.height, 0))};
}

#endif
