#include "viewer/source/launch.h"

#include "server/daemon/collector.h"
#include "server/daemon/hub.h"
#include "server/recording/quiet_thread.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

static bool make_token(struct launch *launch, struct failure *failure)
{
    unsigned char bytes[LAUNCH_TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0) {
        return FAIL(failure, "cannot make a token: %s", strerror(errno));
    }
    for (size_t i = 0; i < sizeof bytes; i++) {
        snprintf(launch->token + 2 * i, 3, "%02x", bytes[i]);
    }
    return true;
}

static void keep_warning(void *context, const char *line)
{
    struct launch *launch = context;
    /* Relaxed, as only this thread stores it. */
    size_t count = atomic_load_explicit(&launch->warning_count, memory_order_relaxed);
    if (count < MAX_LAUNCH_WARNINGS) {
        failure_set(&launch->warnings[count], "%s", line);
        /* Release, paired with the load in launch_warning. */
        atomic_store_explicit(&launch->warning_count, count + 1, memory_order_release);
    }
}

const char *launch_warning(const struct launch *launch, size_t index)
{
    /* Acquire, paired with the store in keep_warning. */
    size_t count = atomic_load_explicit(&launch->warning_count, memory_order_acquire);
    return index < count ? launch->warnings[index].text : NULL;
}

static void *run_collector(void *collector)
{
    collector_run(collector);
    return NULL;
}

static bool close_collector(struct launch *launch, struct failure *failure)
{
    collector_stop(launch->collector);
    pthread_join(launch->thread, NULL);
    return collector_close(launch->collector, failure);
}

bool launch_start(struct launch *launch, const struct source_options *options,
                  struct failure *failure)
{
    struct collector_options private = {.address = {DEFAULT_HOST, 0},
                                        .token = launch->token,
                                        .record_file = options->record_path,
                                        .log = {keep_warning, launch}};
    if (!make_token(launch, failure) || !(launch->collector = collector_open(&private, failure))) {
        return false;
    }
    launch->tell = options->tell;
    model_merge_ended(collector_hub(launch->collector)->model);
    launch->address = collector_address(launch->collector);
    struct roll *roll = &collector_hub(launch->collector)->roll;
    roll_open(roll, launch->token);
    const struct destination destination = {&launch->address, launch->token, roll->folder};
    if (!quiet_thread_start(&launch->thread, run_collector, launch->collector, failure)) {
        collector_close(launch->collector, NULL);
        return false;
    }
    collector_raise_descriptor_limit(false);
    struct preload preload;
    bool started = preload_prepare(&preload, options->addons, failure) &&
                   command_start(&launch->command, options->command, &destination, &preload,
                                 options->capture_output, failure);
    preload_release(&preload);
    collector_raise_descriptor_limit(true);
    if (!started) {
        close_collector(launch, NULL);
    }
    return started;
}

static bool is_drained(struct launch *launch, bool wait)
{
    if (!launch->is_draining) {
        launch->is_draining = true;
        collector_begin_drain(launch->collector, launch->command.phase == COMMAND_IS_LEFT);
    }
    while (wait && !collector_is_drained(launch->collector)) {
        poll(NULL, 0, 1);
    }
    return collector_is_drained(launch->collector);
}

static void describe_phase(struct launch *launch)
{
    const struct command *command = &launch->command;
    struct failure names;
    launch->notice.text[0] = '\0';
    if (command->phase == COMMAND_IS_OUTLIVED) {
        command_name_survivors(command, &names);
        failure_set(&launch->notice, "%.80s has ended: waiting for %s, which it started%s",
                    command->name, names.text,
                    command->output_fd < 0 ? " (Ctrl-C reports now)" : "");
    } else if (command->phase == COMMAND_IS_LEFT) {
        command_name_survivors(command, &names);
        failure_set(&launch->notice, "no longer waiting for %s, so this is a part of the run",
                    names.text);
    }
}

bool launch_has_ended(struct launch *launch, bool wait, int *status)
{
    struct command *command = &launch->command;
    do {
        enum command_phase before = command->phase;
        if (command_advance(command, wait) != before) {
            describe_phase(launch);
            if (wait && launch->tell && *launch->notice.text) {
                launch->tell(launch->notice.text);
            }
        }
    } while (wait && command->phase < COMMAND_IS_OVER);
    if (command->phase < COMMAND_IS_OVER || !is_drained(launch, wait)) {
        return false;
    }
    *status = command->status;
    return true;
}

bool launch_close(struct launch *launch, struct failure *failure)
{
    command_end(&launch->command);
    is_drained(launch, true);
    return close_collector(launch, failure);
}
