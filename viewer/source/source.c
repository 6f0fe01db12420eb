#include "viewer/source/source.h"

#include "viewer/source/files.h"
#include "viewer/source/launch.h"
#include "viewer/source/link.h"

#include <stdlib.h>

enum { DEADLINE_CHECK_MS = 100 };

struct source {
    struct files *files; /* where there are none, `link` answers */
    struct link link;
    bool is_launched;
    struct launch launch;
};

static bool start(struct source *source, const struct source_options *options,
                  struct failure *failure)
{
    source->link = link_to(&options->address, getenv("IPROF_TOKEN"));
    if (options->command && options->command[0]) {
        source->is_launched = launch_start(&source->launch, options, failure);
        source->link = link_to(&source->launch.address, source->launch.token);
        return source->is_launched;
    }
    return options->file_count == 0 || (source->files = files_open(options, failure));
}

struct source *source_open(const struct source_options *options, struct failure *failure)
{
    struct source *source = calloc(1, sizeof *source);
    if (!source) {
        failure_set(failure, "out of memory");
    } else if (!start(source, options, failure)) {
        free(source);
        source = NULL;
    }
    return source;
}

bool source_close(struct source *source, struct failure *failure)
{
    if (!source) {
        return true;
    }
    link_close(&source->link);
    if (source->files) {
        files_close(source->files);
    }
    bool recorded = !source->is_launched || launch_close(&source->launch, failure);
    free(source);
    return recorded;
}

void source_send(struct source *source, const struct query *query)
{
    if (source->files) {
        files_send(source->files, query);
    } else {
        link_send(&source->link, query);
    }
}

enum source_step source_receive(struct source *source, struct arena *arena, struct answer *answer,
                                struct failure *failure)
{
    return source->files ? files_receive(source->files, arena, answer, failure)
                         : link_receive(&source->link, arena, answer, failure);
}

struct pollfd source_pollfd(const struct source *source)
{
    return source->files ? files_pollfd(source->files) : link_pollfd(&source->link);
}

bool source_request(struct source *source, const struct request *request, struct failure *failure)
{
    return source->files ? FAIL(failure, "this is a recording")
                         : link_request(&source->link, request, failure);
}

bool source_take_reply(struct source *source, struct reply *reply)
{
    return link_take_reply(&source->link, reply);
}

static bool ask_and_wait(void *context, const struct query *query, struct arena *arena,
                         struct answer *answer, struct failure *failure)
{
    struct source *source = context;
    source_send(source, query);
    enum source_step step;
    while ((step = source_receive(source, arena, answer, failure)) == SOURCE_PENDING) {
        struct pollfd awaited = source_pollfd(source);
        poll(&awaited, 1, DEADLINE_CHECK_MS);
    }
    return step == SOURCE_ANSWERED;
}

struct asker source_asker(struct source *source)
{
    return (struct asker){ask_and_wait, source};
}

const char *source_warning(const struct source *source, size_t index)
{
    return source->files ? files_warning(source->files, index)
                         : launch_warning(&source->launch, index);
}

int source_output_fd(const struct source *source)
{
    return source->is_launched ? source->launch.command.output_fd : -1;
}

bool source_command_ended(struct source *source, bool wait, int *status)
{
    return source->is_launched && launch_has_ended(&source->launch, wait, status);
}

bool source_was_left_running(const struct source *source)
{
    return source->launch.command.phase == COMMAND_IS_LEFT;
}

bool source_was_interrupted(const struct source *source)
{
    return source->launch.command.was_interrupted;
}

const char *source_notice(const struct source *source)
{
    return source->launch.notice.text;
}
