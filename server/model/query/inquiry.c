#include "server/model/query/inquiry.h"

#include <stdarg.h>
#include <stdio.h>

static void *take_items(struct inquiry *inquiry, struct arena *arena, size_t count,
                        size_t item_size)
{
    void *items = arena_array(arena, count, item_size);
    inquiry->out_of_memory = inquiry->out_of_memory || !items;
    return items;
}

void *inquiry_items(struct inquiry *inquiry, size_t count, size_t item_size)
{
    return take_items(inquiry, inquiry->out.owner, count, item_size);
}

void *inquiry_scratch(struct inquiry *inquiry, size_t count, size_t item_size)
{
    return take_items(inquiry, inquiry->scratch.owner, count, item_size);
}

const char *inquiry_text(struct inquiry *inquiry, const char *text)
{
    const char *copy = *text ? arena_text(inquiry->out.owner, text) : "";
    inquiry->out_of_memory = inquiry->out_of_memory || !copy;
    return copy ? copy : "";
}

bool inquiry_fail(struct inquiry *inquiry, enum answer_status status, const char *format, ...)
{
    struct failure failure;
    char text[sizeof failure.text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    failure_set(&failure, "%s", text);
    inquiry->answer->status = status;
    inquiry->answer->error = inquiry_text(inquiry, failure.text);
    return false;
}

struct ranked *inquiry_ranks(struct inquiry *inquiry, size_t count)
{
    return inquiry_scratch(inquiry, count, 2 * sizeof(struct ranked));
}

size_t inquiry_window(const struct inquiry *inquiry, size_t total, uint32_t revealed,
                      struct window *window)
{
    const struct query *query = inquiry->query;
    size_t offset = lesser(query->offset, total);
    if (query->reveal && revealed != NOWHERE) {
        offset = lesser(offset, revealed);
        if (query->limit && revealed >= offset + query->limit) {
            offset = revealed + 1 - query->limit;
        }
    }
    *window = (struct window){(uint32_t)offset, (uint32_t)total};
    return query->limit ? lesser(query->limit, total - offset) : total - offset;
}
