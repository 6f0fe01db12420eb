/* The latest lines that a launched command wrote. */
#ifndef VIEWER_TOP_STATE_COMMAND_OUTPUT_H
#define VIEWER_TOP_STATE_COMMAND_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

enum { OUTPUT_LINES = 2000, OUTPUT_LINE_BYTES = 512 };

struct command_output {
    int fd;                           /* -1 where there is no more to read */
    char (*lines)[OUTPUT_LINE_BYTES]; /* a ring, allocated at the first output */
    size_t finished_lines;
    size_t column;
    enum { IN_TEXT, IN_ESCAPE, IN_CONTROL_SEQUENCE, IN_STRING } parsing;
    bool ended;
    int status; /* once it has ended, as from waitpid */
};

/* Takes what is there, up to a bound. Returns whether there was any. */
bool command_output_read(struct command_output *output);

size_t command_output_count(const struct command_output *output);

/* The oldest kept line is 0. */
const char *command_output_line(const struct command_output *output, size_t index);

void command_output_release(struct command_output *output);

#endif
