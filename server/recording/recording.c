#include "server/recording/recording.h"

#include "protocol/bounds.h"
#include "server/recording/inventory.h"
#include "server/recording/scanner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WARNINGS = 16,
    FORGET_STEP_SESSIONS = 4096,
    PROGRESS_STEP_BYTES = 4 << 20,
};

struct recording {
    struct inventory inventory;
    struct failure warnings[MAX_WARNINGS + 1]; /* the last one counts those that had no room */
    size_t warning_count;
};

struct load {
    struct recording *recording;
    struct model *model;
    const struct recording_options *options;
    uint64_t total_bytes, earlier_files_bytes, next_progress_bytes;

    size_t kept_sessions; /* in the inventory, when it last forgot any */
    size_t file;
    struct recorded_session *speaker; /* whose hello came last */
    struct recorded_session *fed;     /* all of this file */
};

static void warn(struct recording *recording, const struct failure *warning)
{
    if (recording->warning_count < MAX_WARNINGS) {
        recording->warnings[recording->warning_count] = *warning;
    } else {
        failure_set(&recording->warnings[MAX_WARNINGS], "and %zu more warnings",
                    recording->warning_count - MAX_WARNINGS + 1);
    }
    recording->warning_count++;
}

static void close_feed(struct recorded_session *session, bool cut)
{
    feed_close(session->feed, cut);
    session->feed = NULL;
}

/* So that memory follows the sessions in the model, and not all that it has merged. */
static void forget_merged(struct load *load)
{
    struct inventory *inventory = &load->recording->inventory;
    if (HASH_COUNT(inventory->sessions) < load->kept_sessions + FORGET_STEP_SESSIONS) {
        return;
    }
    for (struct recorded_session **link = &load->fed; *link;) {
        if (model_has_session(load->model, (*link)->id)) {
            link = &(*link)->next_fed;
        } else {
            *link = (*link)->next_fed;
        }
    }
    inventory_forget_absent(inventory, load->model);
    load->kept_sessions = HASH_COUNT(inventory->sessions);
}

static bool switch_session(struct load *load, const struct hello *hello, struct failure *failure)
{
    if (load->speaker && load->speaker->explained) {
        close_feed(load->speaker, false);
    }
    forget_merged(load);
    load->speaker = inventory_session(&load->recording->inventory, hello->session, failure);
    struct recorded_session *session = load->speaker;
    if (!session) {
        return false;
    }
    if (!session->is_listed) {
        session->is_listed = true;
        session->next_fed = load->fed;
        load->fed = session;
    }
    if (!session->feed) {
        session->explained = false;
        session->feed = feed_open(load->model, hello, failure);
    }
    return session->feed != NULL;
}

static bool take_hello(struct load *load, struct bytes message, struct failure *failure)
{
    struct arena arena = {.limit_bytes = MAX_MESSAGE_BYTES};
    struct hello hello;
    bool taken = greeting_read_hello(message, &hello, &arena, failure) &&
                 switch_session(load, &hello, failure);
    arena_release(&arena);
    return taken;
}

static bool take_message(struct load *load, struct bytes message, uint64_t end_offset,
                         struct failure *failure)
{
    uint32_t type = wire_type(message);
    struct receipt receipt = {.whole = true};
    if (type != MESSAGE_HELLO && !load->speaker) {
        return FAIL(failure, "it does not start with a greeting");
    }
    if (type == MESSAGE_LOSS) {
        model_note_loss(load->model, "some of the recorded run's data never came");
        return true;
    }
    if (type == MESSAGE_HELLO ? !take_hello(load, message, failure)
                              : !feed_message(load->speaker->feed, message, &receipt, failure)) {
        return false;
    }
    struct recorded_session *session = load->speaker;
    if (receipt.ended_frame &&
        !frame_index_note(&load->recording->inventory.index, session->id, &receipt,
                          (struct place){load->file, session->whole_offset},
                          end_offset - session->whole_offset, failure)) {
        return false;
    }
    if (receipt.whole) {
        session->whole_offset = end_offset;
    }
    session->end = (struct place){load->file, end_offset};
    session->explained |= type == MESSAGE_GOODBYE || type == MESSAGE_PIECE_END;
    return true;
}

static bool show_progress(struct load *load, uint64_t offset, struct failure *failure)
{
    uint64_t done_bytes = load->earlier_files_bytes + offset;
    if (done_bytes < load->next_progress_bytes || !load->options->on_progress) {
        return true;
    }
    load->next_progress_bytes = done_bytes + PROGRESS_STEP_BYTES;
    return load->options->on_progress(load->options->progress_context, done_bytes,
                                      load->total_bytes) ||
           FAIL(failure, "loading was given up");
}

static void end_file(struct load *load, bool broken)
{
    for (struct recorded_session *session = load->fed; session; session = session->next_fed) {
        close_feed(session, broken && !session->explained);
        session->explained |= broken;
        session->is_listed = false;
    }
    load->fed = load->speaker = NULL;
}

static bool load_messages(struct load *load, struct scanner *scanner, struct failure *failure)
{
    struct surveyed_file *file = &load->recording->inventory.files[load->file];
    struct failure cause;
    struct bytes message;
    enum scan_step step;
    uint64_t good_bytes = 0;
    while ((step = scanner_next(scanner, &message, &cause)) == SCAN_MESSAGE &&
           take_message(load, message, scanner->offset, &cause)) {
        good_bytes = scanner->offset;
        if (!show_progress(load, good_bytes, failure)) {
            end_file(load, true);
            return false;
        }
    }
    end_file(load, step != SCAN_END);
    load->earlier_files_bytes += file->size;
    file->size = good_bytes;

    if (step == SCAN_UNREADABLE || (step == SCAN_MESSAGE && good_bytes == 0)) {
        return FAIL(failure, "cannot load %s: %s", file->path, cause.text);
    }
    if (step == SCAN_CUT) {
        failure_set(&cause, "%s was cut %s", file->path,
                    good_bytes ? "short: it is shown up to its last whole frame"
                               : "inside its greeting, and holds no frames");
    } else if (step != SCAN_END && strncmp(cause.text, OUT_OF_MEMORY, strlen(OUT_OF_MEMORY)) == 0) {
        failure_set(&cause, "%s is shown only up to byte %" PRIu64 ": %s", file->path, good_bytes,
                    cause.text);
    } else if (step != SCAN_END) {
        failure_set(&cause, "%s is damaged at byte %" PRIu64 ", and is shown up to there: %s",
                    file->path, good_bytes, cause.text);
    }
    if (step != SCAN_END) {
        model_note_loss(load->model, step == SCAN_CUT ? "a recording was cut"
                                                      : "a recording could not be read to its end");
        warn(load->recording, &cause);
    }
    return true;
}

static bool load_file(struct load *load, struct failure *failure)
{
    const struct surveyed_file *file = &load->recording->inventory.files[load->file];
    struct scanner scanner;
    if (!scanner_open(&scanner, file->path, 0, failure)) {
        return false;
    }
    scanner.size = file->size;
    bool loaded = load_messages(load, &scanner, failure);
    scanner_close(&scanner);
    return loaded;
}

static void warn_of_open_ends(struct recording *recording)
{
    const struct inventory *inventory = &recording->inventory;
    size_t warned_file = SIZE_MAX;
    for (const struct recorded_session *session = inventory->sessions; session;
         session = session->hh.next) {
        if (!session->explained && session->end.file != warned_file) {
            warned_file = session->end.file;
            struct failure warning;
            failure_set(&warning,
                        "%s ends without its program's goodbye: the file was cut, or the program "
                        "was killed or ran on",
                        inventory->files[warned_file].path);
            warn(recording, &warning);
        }
    }
}

static bool load_all(struct load *load, struct failure *failure)
{
    struct inventory *inventory = &load->recording->inventory;
    if (!survey_files(load->options->paths, inventory->file_count, inventory->files, failure)) {
        return false;
    }
    for (size_t i = 0; i < inventory->file_count; i++) {
        load->total_bytes += inventory->files[i].size;
    }
    inventory->index = frame_index_for(load->total_bytes);
    model_set_archive(load->model, inventory_archive(inventory));
    for (; load->file < inventory->file_count; load->file++) {
        if (!load_file(load, failure)) {
            return false;
        }
    }
    warn_of_open_ends(load->recording);
    return inventory->sessions || FAIL(failure, "%s", load->recording->warnings[0].text);
}

struct recording *recording_load(struct model *model, const struct recording_options *options,
                                 struct failure *failure)
{
    struct recording *recording = calloc(1, sizeof *recording);
    struct surveyed_file *files = calloc(options->path_count, sizeof *files);
    if (!recording || !files) {
        free(recording);
        free(files);
        failure_set(failure, "out of memory");
        return NULL;
    }
    recording->inventory = (struct inventory){.files = files, .file_count = options->path_count};
    struct load load = {.recording = recording,
                        .model = model,
                        .options = options,
                        .next_progress_bytes = PROGRESS_STEP_BYTES};
    if (!load_all(&load, failure)) {
        recording_close(recording);
        return NULL;
    }
    return recording;
}

void recording_close(struct recording *recording)
{
    inventory_release(&recording->inventory);
    free(recording);
}

const char *recording_warning(const struct recording *recording, size_t index)
{
    return index < recording->warning_count && index <= MAX_WARNINGS
               ? recording->warnings[index].text
               : NULL;
}
