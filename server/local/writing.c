/* Reports as text, to a stream, a path or a callback. */
#include "server/local/public.h"
#include "server/local/view.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The signals with which a write to a closed pipe, or past a size limit, would end the program. */
static const int WRITE_SIGNALS[] = {SIGPIPE, SIGXFSZ};

struct shield {
    sigset_t mask_before;
    sigset_t ours; /* those that were not pending already */
};

static struct shield shield_raise(void)
{
    struct shield shield;
    sigset_t pending;
    sigpending(&pending);
    sigemptyset(&shield.ours);
    for (size_t i = 0; i < sizeof WRITE_SIGNALS / sizeof *WRITE_SIGNALS; i++) {
        if (!sigismember(&pending, WRITE_SIGNALS[i])) {
            sigaddset(&shield.ours, WRITE_SIGNALS[i]);
        }
    }
    pthread_sigmask(SIG_BLOCK, &shield.ours, &shield.mask_before);
    return shield;
}

static void shield_lower(const struct shield *shield, bool write_failed)
{
    while (write_failed && sigtimedwait(&shield->ours, NULL, &(struct timespec){0}) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &shield->mask_before, NULL);
}

static export_function *choose_export(iprof_view *view, iprof_format format,
                                      struct failure *failure)
{
    if (format == IPROF_FORMAT_TREE || format == IPROF_FORMAT_CSV) {
        return format == IPROF_FORMAT_TREE ? export_tree : export_csv;
    }
    if (format != IPROF_FORMAT_TEXT) {
        failure_set(failure, "%d is not an iprof_format", (int)format);
        return NULL;
    }
    struct arena arena = {0};
    bool prepared = view_prepare(view, &arena, failure);
    arena_release(&arena);
    bool call_graph = view && view->options.mode == IPROF_MODE_CALL_GRAPH;
    return !prepared ? NULL : call_graph ? export_call_graph : export_text;
}

/* To `file` or, where that is NULL, to `path`. */
static int write_report(iprof_view *view, iprof_format format, FILE *file, const char *path)
{
    KEEP_HOST_STATE();
    struct failure failure;
    export_function *export = choose_export(view, format, &failure);
    struct query query = view_query(view);
    struct asker asker = own_model_asker(view_reader(view));
    struct shield shield = shield_raise();
    errno = 0;
    bool written = export && (file ? export(asker, &query, file, &failure)
                                   : export_to_path(export, asker, &query, path, &failure));
    shield_lower(&shield, !written);
    return written ? 0 : public_fail("no report: %s", failure.text);
}

int iprof_report_write(iprof_view *view, iprof_format format, FILE *file)
{
    return file ? write_report(view, format, file, NULL)
                : public_fail("no report: the file is NULL");
}

int iprof_report_write_path(iprof_view *view, iprof_format format, const char *path)
{
    return path && *path ? write_report(view, format, NULL, path)
                         : public_fail("no report: the path is NULL or empty");
}

static int write_lines(char *text, iprof_report_writer *writer, void *context)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        length += text[length] == '\n';
        char next = text[length];
        text[length] = '\0';
        if (writer(context, text, length) != 0) {
            return public_fail("no report: its callback failed");
        }
        text += length;
        *text = next;
    }
    return 0;
}

/* The text is made first, so that the callback runs with the program's own signal mask. */
int iprof_report_write_callback(iprof_view *view, iprof_format format, iprof_report_writer *writer,
                                void *context)
{
    KEEP_HOST_STATE();
    char *text = NULL;
    size_t size = 0;
    FILE *memory = writer ? open_memstream(&text, &size) : NULL;
    if (!memory) {
        return public_fail("no report: %s", writer ? "out of memory" : "the callback is NULL");
    }
    int result = write_report(view, format, memory, NULL);
    fclose(memory);
    if (result == 0) {
        result =
            text ? write_lines(text, writer, context) : public_fail("no report: out of memory");
    }
    free(text);
    return result;
}
