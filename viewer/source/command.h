/*
 * A command that a viewer launched, with all that descends from it. Orphans become our children, so
 * the command is over when no child is left. One thread uses it, and all others block every signal.
 */
#ifndef VIEWER_SOURCE_COMMAND_H
#define VIEWER_SOURCE_COMMAND_H

#include "protocol/address.h"
#include "viewer/source/preload.h"

#include <signal.h>
#include <sys/types.h>

enum { MAX_STRANGERS = 256 };

enum command_phase {
    COMMAND_RUNS,
    COMMAND_IS_OUTLIVED, /* it has ended, and descendants still run */
    COMMAND_IS_OVER,
    COMMAND_IS_LEFT, /* a signal ended the wait for it or its descendants */
};

struct command {
    const char *name;
    pid_t pid;   /* 0 once it is reaped */
    pid_t group; /* that it leads where output is captured, or 0 */
    enum command_phase phase;
    int status;
    /* Where output is captured, the two ends of a terminal of its own. Else -1. */
    int output_fd, terminal_fd;
    sigset_t held_signals, mask_before;
    bool was_interrupted;
    int64_t leave_at_ms;
    /* Children that we had before, such as a shell's `> >(tee log)`, which may wait for us. */
    pid_t strangers[MAX_STRANGERS];
    size_t stranger_count;
};

/* Where a command reports to. */
struct destination {
    const struct address *collector;
    const char *token;
    const char *roll; /* the folder of one, or empty */
};

/*
 * Starts it so that it reports to that collector. Unless its output is captured it shares our
 * terminal, and until it ends, signals that would end this process go to it instead.
 */
bool command_start(struct command *command, char *const *words,
                   const struct destination *destination, const struct preload *preload,
                   bool capture_output, struct failure *failure);

/* Reaps what has ended. With `wait` it blocks until the phase changes, unless it is a last one. */
enum command_phase command_advance(struct command *command, bool wait);

/* Names what still runs: "worker (4182) and 3 more". */
void command_name_survivors(const struct command *command, struct failure *names);

/* Where output is captured, asks its process group to end if it still runs, and soon insists. */
void command_end(struct command *command);

#endif
