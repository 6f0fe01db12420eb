#include "server/recording/inventory.h"

#include "protocol/bounds.h"
#include "server/recording/scanner.h"

#include <stdlib.h>

void inventory_release(struct inventory *inventory)
{
    HASH_RELEASE(inventory->sessions, free);
    frame_index_release(&inventory->index);
    free(inventory->files);
}

static struct recorded_session *find_session(const struct inventory *inventory, uint64_t id)
{
    struct recorded_session *session;
    HASH_FIND(hh, inventory->sessions, &id, sizeof id, session);
    return session;
}

struct recorded_session *inventory_session(struct inventory *inventory, uint64_t id,
                                           struct failure *failure)
{
    struct recorded_session *session = find_session(inventory, id);
    if (session) {
        return session;
    }
    if (HASH_COUNT(inventory->sessions) == MAX_RECORDED_SESSIONS) {
        failure_set(failure, "more than %d processes", MAX_RECORDED_SESSIONS);
        return NULL;
    }
    session = calloc(1, sizeof *session);
    if (session) {
        session->id = id;
        HASH_ADD(hh, inventory->sessions, id, sizeof id, session);
    }
    if (!session || !session->hh.tbl) {
        free(session);
        failure_set(failure, OUT_OF_MEMORY);
        return NULL;
    }
    return session;
}

void inventory_forget_absent(struct inventory *inventory, const struct model *model)
{
    struct recorded_session *session, *next;
    HASH_ITER(hh, inventory->sessions, session, next)
    {
        if (!model_has_session(model, session->id)) {
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it is unlinked first. */
            HASH_DELETE(hh, inventory->sessions, session);
            free(session);
        }
    }
    frame_index_forget_absent(&inventory->index, model);
}

static bool is_hello_of(struct bytes message, uint64_t session)
{
    struct arena arena = {.limit_bytes = MAX_MESSAGE_BYTES};
    struct hello hello = {0};
    wire_decode(message, &hello_schema, &hello, &arena, NULL);
    arena_release(&arena);
    return hello.session == session;
}

/* Returns whether the visitor wants more. A file that has gone since loading has no messages. */
static bool replay_file(const char *path, uint64_t offset, uint64_t end, uint64_t session,
                        bool (*visit)(void *visitor, struct bytes message), void *visitor)
{
    struct scanner scanner;
    if (!scanner_open(&scanner, path, offset, NULL)) {
        return true;
    }
    bool is_speaking = true;
    bool wants_more = true;
    struct bytes message;
    while (wants_more && scanner.offset < end &&
           scanner_next(&scanner, &message, NULL) == SCAN_MESSAGE) {
        if (wire_type(message) == MESSAGE_HELLO) {
            is_speaking = is_hello_of(message, session);
        } else if (is_speaking) {
            wants_more = visit(visitor, message);
        }
    }
    scanner_close(&scanner);
    return wants_more;
}

static void replay(void *context, uint64_t id, uint32_t series, uint64_t from_number,
                   bool (*visit)(void *visitor, struct bytes message), void *visitor)
{
    const struct inventory *inventory = context;
    const struct recorded_session *session = find_session(inventory, id);
    struct place place;
    if (!session || !frame_index_find(&inventory->index, id, series, from_number, &place)) {
        return;
    }
    for (; place.file <= session->end.file; place = (struct place){place.file + 1, 0}) {
        const struct surveyed_file *file = &inventory->files[place.file];
        uint64_t end = place.file == session->end.file ? session->end.offset : file->size;
        if (!replay_file(file->path, place.offset, end, id, visit, visitor)) {
            return;
        }
    }
}

struct archive inventory_archive(struct inventory *inventory)
{
    return (struct archive){replay, inventory};
}
