/* A command that a viewer launched. One thread uses it, and all others block every signal. */
#ifndef VIEWER_SOURCE_COMMAND_H
#define VIEWER_SOURCE_COMMAND_H

#include "protocol/address.h"

#include <signal.h>
#include <sys/types.h>

struct command {
    pid_t pid;
    bool has_ended;
    int status;
    /* Where output is captured, the two ends of a terminal of its own. Else -1. */
    int output_fd, terminal_fd;
    sigset_t mask_before;
};

/*
 * Starts it so that it reports to that collector. Unless its output is captured it shares our
 * terminal, and until it ends, signals that would end this process go to it instead.
 */
bool command_start(struct command *command, char *const *words, const struct address *collector,
                   const char *token, bool capture_output, struct failure *failure);

bool command_has_ended(struct command *command, bool wait);

/* Asks it to end if it still runs, and soon insists. */
void command_end(struct command *command);

#endif
