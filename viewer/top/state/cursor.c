#include "viewer/top/state/cursor.h"

#include <string.h>

static const void *item_at(struct rows rows, size_t index)
{
    return (const char *)rows.items + index * rows.item_size;
}

static uint64_t key_at(struct rows rows, size_t index)
{
    uint64_t key;
    memcpy(&key, (const char *)item_at(rows, index) + rows.key_offset, sizeof key);
    return key;
}

/* `rows.count` where no row has the key. */
static size_t place_of(struct rows rows, uint64_t key)
{
    size_t place = 0;
    while (place < rows.count && (key == 0 || key_at(rows, place) != key)) {
        place++;
    }
    return place;
}

int64_t gesture_distance(enum gesture gesture, int page_height)
{
    const int64_t page = MAX(page_height, 1);
    const int64_t distances[] = {-1, 1, -page, page, -(int64_t)UINT32_MAX, UINT32_MAX};
    return gesture <= GESTURE_LAST ? distances[gesture] : 0;
}

struct window whole_list(size_t count)
{
    return (struct window){0, (uint32_t)count};
}

void cursor_go_to(struct cursor *cursor, struct rows rows, int64_t index)
{
    int64_t total = rows.window.total;
    int64_t height = MAX(rows.height, 1);
    index = MAX(MIN(index, total - 1), 0);
    int64_t offset = MIN(MAX(cursor->offset, index - height + 1), MIN(index, total - height));
    int64_t place = index - rows.window.offset;
    cursor->index = (uint32_t)index;
    cursor->offset = (uint32_t)MAX(offset, 0);
    cursor->key = place >= 0 && (size_t)place < rows.count ? key_at(rows, (size_t)place) : 0;
}

bool cursor_move(struct cursor *cursor, struct rows rows, enum gesture gesture)
{
    int64_t distance = gesture_distance(gesture, rows.height);
    if (distance != 0) {
        cursor_go_to(cursor, rows, cursor->index + distance);
    }
    return distance != 0;
}

bool cursor_click(struct cursor *cursor, struct rows rows, uint64_t index)
{
    bool again = cursor->index == index;
    cursor_go_to(cursor, rows, (int64_t)index);
    return again;
}

void cursor_settle(struct cursor *cursor, struct rows rows)
{
    size_t place = place_of(rows, cursor->key);
    if (rows.count <= (size_t)rows.height) {
        cursor->offset = rows.window.offset;
    }
    cursor_go_to(cursor, rows,
                 place < rows.count ? rows.window.offset + (int64_t)place : cursor->index);
}

const void *cursor_item(const struct cursor *cursor, struct rows rows)
{
    size_t place = place_of(rows, cursor->key);
    return place < rows.count ? item_at(rows, place) : NULL;
}
