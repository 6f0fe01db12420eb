#include "client/send/backlog.h"

#include "client/base/array.h"

#include <assert.h>
#include <string.h>

struct header {
    uint64_t sequence;
    uint64_t size;
};

bool backlog_begin(struct backlog *backlog)
{
    return array_extend(&backlog->bytes, sizeof(struct header));
}

void backlog_commit(struct backlog *backlog, uint64_t sequence, bool keep)
{
    size_t start = backlog->end - backlog->base;
    if (!keep) {
        backlog->bytes.size = start;
        return;
    }
    struct header header = {sequence, backlog->bytes.size - start - sizeof header};
    memcpy(backlog->bytes.data + start, &header, sizeof header);
    backlog->end = backlog->base + backlog->bytes.size;
}

struct backlog_frame backlog_at(const struct backlog *backlog, uint64_t position)
{
    assert(position >= backlog->first && position < backlog->end);
    const char *start = backlog->bytes.data + (position - backlog->base);
    struct header header;
    memcpy(&header, start, sizeof header);
    return (struct backlog_frame){header.sequence,
                                  {start + sizeof header, header.size},
                                  position + sizeof header + header.size};
}

void backlog_trim(struct backlog *backlog, uint64_t confirmed)
{
    backlog->first = confirmed > backlog->first ? confirmed : backlog->first;
    while (backlog->end - backlog->first > BACKLOG_BYTES) {
        uint64_t next = backlog_at(backlog, backlog->first).next;
        if (next == backlog->end) {
            break;
        }
        backlog->first = next;
    }
    /* Moving the rest only once a quarter is waste keeps the cost for each byte constant. */
    if (backlog->first - backlog->base >= backlog->bytes.size / 4) {
        buffer_drop_front(&backlog->bytes, backlog->first - backlog->base);
        backlog->base = backlog->first;
    }
    if (backlog->bytes.size == 0) {
        array_clear(&backlog->bytes);
    }
}
