#include "viewer/top/state/command_output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { TAB_STOP = 8, ESCAPE = 27 };

static char *open_line(const struct command_output *output)
{
    return output->lines[output->finished_lines % OUTPUT_LINES];
}

static void append(struct command_output *output, char byte)
{
    if (output->column < OUTPUT_LINE_BYTES - 1) {
        open_line(output)[output->column++] = byte;
        open_line(output)[output->column] = '\0';
    }
}

/* A string, such as a title or a link, ends with a bell or with an escape of its own. */
static void skip_byte(struct command_output *output, char byte)
{
    if (output->parsing == IN_STRING) {
        output->parsing = byte == '\a' ? IN_TEXT : IN_STRING;
    } else if (output->parsing == IN_CONTROL_SEQUENCE) {
        output->parsing = byte >= '@' && byte <= '~' ? IN_TEXT : IN_CONTROL_SEQUENCE;
    } else if (byte == '[' || byte == ']') {
        output->parsing = byte == '[' ? IN_CONTROL_SEQUENCE : IN_STRING;
    } else if (byte < ' ' || byte > '/') {
        output->parsing = IN_TEXT;
    }
}

/* Escapes are dropped, and a carriage return starts the line again, as progress bars want. */
static void take_byte(struct command_output *output, char byte)
{
    if (byte == '\n') {
        output->finished_lines++;
        output->column = 0;
        output->parsing = IN_TEXT;
        open_line(output)[0] = '\0';
    } else if (byte == ESCAPE) {
        output->parsing = IN_ESCAPE;
    } else if (output->parsing != IN_TEXT) {
        skip_byte(output, byte);
    } else if (byte == '\r') {
        output->column = 0;
    } else if (byte == '\t') {
        for (size_t left = TAB_STOP - output->column % TAB_STOP; left > 0; left--) {
            append(output, ' ');
        }
    } else if (byte != '\0') {
        append(output, byte);
    }
}

bool command_output_read(struct command_output *output)
{
    char bytes[1 << 16];
    ssize_t size = read(output->fd, bytes, sizeof bytes);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
        output->fd = -1;
    }
    if (size > 0 && output->lines == NULL) {
        output->lines = calloc(OUTPUT_LINES, OUTPUT_LINE_BYTES);
    }
    for (ssize_t i = 0; i < size && output->lines != NULL; i++) {
        take_byte(output, bytes[i]);
    }
    return size > 0;
}

static size_t lines_written(const struct command_output *output)
{
    return output->finished_lines + (output->lines != NULL && open_line(output)[0] != '\0');
}

size_t command_output_count(const struct command_output *output)
{
    return MIN(lines_written(output), OUTPUT_LINES - 1);
}

const char *command_output_line(const struct command_output *output, size_t index)
{
    size_t first = lines_written(output) - command_output_count(output);
    return output->lines[(first + index) % OUTPUT_LINES];
}

void command_output_release(struct command_output *output)
{
    free(output->lines);
    output->lines = NULL;
}
