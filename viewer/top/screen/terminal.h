/* Takes the terminal, reads it, and gives it back as it was on every way out. */
#ifndef VIEWER_TOP_SCREEN_TERMINAL_H
#define VIEWER_TOP_SCREEN_TERMINAL_H

#include "protocol/failure.h"
#include "viewer/top/screen/style.h"

#include <poll.h>
#include <stddef.h>

/* A key is a character, or one of these. */
enum key {
    PRESS_NONE = 0,
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 27,
    PRESS_BACKSPACE = 127,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_DELETE,
    PRESS_BACK_TAB,
    PRESS_HELP,
    PRESS_OTHER,
    MOUSE_MOVE,
    MOUSE_CLICK,
    MOUSE_WHEEL_UP,
    MOUSE_WHEEL_DOWN,
};

#define PRESS_CONTROL(letter) ((letter)&0x1f)

struct input {
    uint32_t key;
    int x, y; /* of the mouse */
};

enum sequence_stage {
    SEQUENCE_NONE,
    SEQUENCE_ESCAPE,
    SEQUENCE_BRACKET,
    SEQUENCE_LEGACY,
    SEQUENCE_SGR
};

/* What may be a mouse report, as far as it has arrived. */
struct sequence {
    enum sequence_stage stage;
    int numbers[3], count;
    int64_t began_ms;
};

struct terminal {
    struct sequence sequence;
    struct theme theme;
    int width, height;
    bool mouse;
    bool closing; /* it hung up, or a signal asked us to end */
    int signal_fd;
    struct screen *screen;
};

enum { MAX_WAITED_FDS = 2 };

/* It handles signals, so there can be only one. */
bool terminal_open(struct terminal *terminal, bool mouse, struct failure *failure);
void terminal_close(struct terminal *terminal);

/*
 * Waits for one of `fds`, a signal and, with `for_keys`, input. It handles suspension and resizing,
 * and returns true where the screen must be drawn anew.
 */
bool terminal_wait(struct terminal *terminal, bool for_keys, struct pollfd *fds, size_t count,
                   int timeout_ms);

/* PRESS_NONE where nothing waits. */
struct input terminal_read(struct terminal *terminal);

/* Around drawing. Only the cells that changed are sent, unless terminal_forget came before. */
void terminal_begin_drawing(void);
void terminal_end_drawing(void);
void terminal_forget(void);

#endif
