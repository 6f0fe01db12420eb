#include "server/recording/survey.h"

#include "protocol/bounds.h"
#include "protocol/stream.h"
#include "server/recording/scanner.h"

#include <stdlib.h>
#include <unistd.h>

/* Frames and snapshots both start with these. */
struct sequenced {
    uint32_t flags;
    uint64_t sequence;
};

static const struct field sequenced_fields[] = {FIELD(sequenced, flags),
                                                FIELD(sequenced, sequence)};
static const struct schema sequenced_schema = {sequenced_fields, 2, sizeof(struct sequenced)};

static uint64_t first_sequence(struct scanner *scanner, struct arena *arena)
{
    struct bytes message;
    while (scanner_next(scanner, &message, NULL) == SCAN_MESSAGE) {
        uint32_t type = wire_type(message);
        if (type == MESSAGE_SNAPSHOT || type == MESSAGE_FRAME) {
            struct sequenced start = {0};
            wire_decode(message, &sequenced_schema, &start, arena, NULL);
            return start.sequence;
        }
        if (type == MESSAGE_HELLO) {
            break;
        }
    }
    return 0;
}

static bool read_greeting(struct bytes message, struct surveyed_file *file, struct arena *arena,
                          struct failure *failure)
{
    struct hello hello = {0};
    bool is_read = greeting_read_hello(message, &hello, arena, failure);
    if (hello.version > WIRE_VERSION) {
        return FAIL(failure,
                    "%s is a recording of the later version %u; this iprof reads version %d",
                    file->path, hello.version, WIRE_VERSION);
    }
    if (!is_read) {
        return FAIL(failure, "%s has a damaged greeting: %s", file->path, failure->text);
    }
    if (hello.role != ROLE_PROGRAM || hello.session == 0) {
        return FAIL(failure, "%s is not the recording of a program", file->path);
    }
    file->session = hello.session;
    file->started_unix_ns = hello.started_unix_ns;
    return true;
}

static bool survey(struct scanner *scanner, struct surveyed_file *file, struct arena *arena,
                   struct failure *failure)
{
    struct bytes message;
    file->size = scanner->size;
    switch (scanner_next(scanner, &message, failure)) {
    case SCAN_END:
        return FAIL(failure, "%s is empty", file->path);
    case SCAN_INVALID:
        return FAIL(failure, "%s is not an iprof recording%s", file->path,
                    access(file->path, X_OK) == 0 ? " (a command to run goes after --)" : "");
    case SCAN_UNREADABLE:
        return FAIL(failure, "cannot read %s: %s", file->path, failure->text);
    case SCAN_CUT:
        return true;
    case SCAN_MESSAGE:
        break;
    }
    if (!read_greeting(message, file, arena, failure)) {
        return false;
    }
    file->sequence = first_sequence(scanner, arena);
    return true;
}

static int by_place_in_time(const void *left_pointer, const void *right_pointer)
{
    const struct surveyed_file *left = left_pointer;
    const struct surveyed_file *right = right_pointer;
    const uint64_t keys[][2] = {
        {left->started_unix_ns, right->started_unix_ns},
        {left->session, right->session},
        {left->sequence, right->sequence},
        {left->size, right->size}, /* of two that start alike, the longer has the last word */
    };
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        if (keys[i][0] != keys[i][1]) {
            return keys[i][0] < keys[i][1] ? -1 : 1;
        }
    }
    return 0;
}

bool survey_files(char *const *paths, size_t count, struct surveyed_file *files,
                  struct failure *failure)
{
    for (size_t i = 0; i < count; i++) {
        struct scanner scanner;
        if (!scanner_open(&scanner, paths[i], 0, failure)) {
            return false;
        }
        struct arena arena = {.limit_bytes = MAX_MESSAGE_BYTES};
        files[i] = (struct surveyed_file){.path = paths[i]};
        bool surveyed = survey(&scanner, &files[i], &arena, failure);
        arena_release(&arena);
        scanner_close(&scanner);
        if (!surveyed) {
            return false;
        }
    }
    qsort(files, count, sizeof *files, by_place_in_time);
    return true;
}
