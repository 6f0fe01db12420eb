#include "viewer/top/screen/terminal.h"

#include "viewer/source/clock.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

enum { CODE_MOUSE_LEGACY = KEY_MAX + 1000, CODE_MOUSE_SGR };
enum {
    ESCAPE_DELAY_MS = 25,        /* unless ESCDELAY is set */
    SEQUENCE_PATIENCE_MS = 2000, /* for the rest of one, on a slow link */
};

static const int handled_signals[] = {SIGINT,  SIGTERM,  SIGHUP,  SIGQUIT,
                                      SIGTSTP, SIGWINCH, SIGPIPE, SIGXFSZ};

/* A handler can reach nothing else. It may run on any thread, so it wakes the loop by a pipe. */
static int signal_pipe_input = -1;

static void note_signal(int number)
{
    int saved_errno = errno;
    unsigned char byte = (unsigned char)number;
    ssize_t written = write(signal_pipe_input, &byte, 1);
    (void)written;
    errno = saved_errno;
}

static void handle_signal(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(number, &action, NULL);
}

static void report_mouse(const struct terminal *terminal, bool on)
{
    if (terminal->mouse) {
        fputs(on ? "\033[?1000h\033[?1003h\033[?1006h" : "\033[?1006l\033[?1003l\033[?1000l",
              stdout);
        fflush(stdout);
    }
}

static void measure(struct terminal *terminal)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0) {
        resize_term(size.ws_row, size.ws_col);
    }
    getmaxyx(stdscr, terminal->height, terminal->width);
    terminal_forget();
}

/*
 * Curses decodes only the one kind of mouse report that the terminal's description names, which
 * under tmux ends at column 223. So we take both kinds ourselves.
 */
static void claim_mouse_reports(void)
{
    define_key(NULL, KEY_MOUSE);
    define_key("\033[M", CODE_MOUSE_LEGACY);
    define_key("\033[<", CODE_MOUSE_SGR);
}

/* Terminals differ in what these keys send, and TERM often names another than the one in use. */
static void accept_other_key_forms(void)
{
    static const struct {
        const char *sequence;
        int code;
    } forms[] = {
        {"\033[A", KEY_UP},   {"\033[B", KEY_DOWN}, {"\033[C", KEY_RIGHT}, {"\033[D", KEY_LEFT},
        {"\033[H", KEY_HOME}, {"\033OH", KEY_HOME}, {"\033[1~", KEY_HOME}, {"\033[F", KEY_END},
        {"\033OF", KEY_END},  {"\033[4~", KEY_END},
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        if (key_defined(forms[i].sequence) == 0) {
            define_key(forms[i].sequence, forms[i].code);
        }
    }
}

/* Asked before curses starts, which leaks when it fails. */
static bool can_move_cursor(void)
{
    int reason;
    if (setupterm(NULL, STDOUT_FILENO, &reason) != OK) {
        return false;
    }
    bool can = tigetstr("cup") != NULL;
    del_curterm(set_curterm(NULL));
    return can;
}

bool terminal_open(struct terminal *terminal, bool mouse, struct failure *failure)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        return FAIL(failure, "input and output must be a terminal; iprof-report needs none");
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        return FAIL(failure, "cannot make a pipe: %s", strerror(errno));
    }
    signal_pipe_input = ends[1];
    /* Before curses starts, as it then installs no handlers of its own. */
    for (size_t i = 0; i < sizeof handled_signals / sizeof *handled_signals; i++) {
        handle_signal(handled_signals[i], note_signal);
    }
    setlocale(LC_ALL, "");
    setlocale(LC_NUMERIC, "C");
    *terminal = (struct terminal){
        .signal_fd = ends[0], .screen = can_move_cursor() ? newterm(NULL, stdout, stdin) : NULL};
    if (terminal->screen == NULL) {
        const char *name = getenv("TERM");
        return FAIL(failure, "cannot draw on a terminal of type '%s'; set TERM, as to xterm",
                    name != NULL ? name : "");
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    leaveok(stdscr, true);
    typeahead(-1);
    if (getenv("ESCDELAY") == NULL) {
        set_escdelay(ESCAPE_DELAY_MS);
    }
    claim_mouse_reports();
    accept_other_key_forms();
    terminal->theme = theme_detect();
    terminal->mouse = mouse && tigetstr("kmous") != NULL;
    report_mouse(terminal, true);
    measure(terminal);
    return true;
}

void terminal_close(struct terminal *terminal)
{
    report_mouse(terminal, false);
    flushinp();
    endwin();
    delscreen(terminal->screen);
}

static void suspend(struct terminal *terminal)
{
    report_mouse(terminal, false);
    endwin();
    handle_signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    handle_signal(SIGTSTP, note_signal);
    refresh();
    report_mouse(terminal, true);
}

static bool take_signals(struct terminal *terminal)
{
    bool changed = false;
    unsigned char number;
    while (read(terminal->signal_fd, &number, 1) == 1) {
        if (number == SIGTSTP) {
            suspend(terminal);
        }
        if (number == SIGTSTP || number == SIGWINCH) {
            measure(terminal);
            changed = true;
        } else if (number != SIGPIPE && number != SIGXFSZ) {
            terminal->closing = true;
        }
    }
    return changed;
}

bool terminal_wait(struct terminal *terminal, bool for_keys, struct pollfd *fds, size_t count,
                   int timeout_ms)
{
    struct pollfd all[2 + MAX_WAITED_FDS] = {
        {.fd = STDIN_FILENO, .events = for_keys ? POLLIN : 0},
        {.fd = terminal->signal_fd, .events = POLLIN},
    };
    for (size_t i = 0; i < count; i++) {
        all[2 + i] = fds[i];
    }
    poll(all, 2 + count, timeout_ms);
    for (size_t i = 0; i < count; i++) {
        fds[i].revents = all[2 + i].revents;
    }
    terminal->closing |= (all[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    return take_signals(terminal);
}

static struct input mouse_input(int button, int x, int y, bool released)
{
    enum { MODIFIERS = 4 | 8 | 16, WHEEL = 64 };
    button &= ~MODIFIERS;
    uint32_t key = button == WHEEL       ? MOUSE_WHEEL_UP
                   : button == WHEEL + 1 ? MOUSE_WHEEL_DOWN
                   : button == 0         ? MOUSE_CLICK
                                         : MOUSE_MOVE;
    return (struct input){released ? MOUSE_MOVE : key, x - 1, y - 1};
}

static void begin_sequence(struct sequence *sequence, enum sequence_stage stage)
{
    *sequence = (struct sequence){.stage = stage, .began_ms = clock_now_ms()};
}

/*
 * Returns whether the byte belongs to the sequence, and sets `input` at its end. A mouse report is
 * three numbers: each one byte, or in the SGR form in decimal and ended by M or, for a release, m.
 */
static bool extend_sequence(struct sequence *sequence, int byte, struct input *input)
{
    int *numbers = sequence->numbers;
    switch (sequence->stage) {
    case SEQUENCE_ESCAPE:
        sequence->stage = SEQUENCE_BRACKET;
        return byte == '[';
    case SEQUENCE_BRACKET:
        sequence->stage = byte == '<' ? SEQUENCE_SGR : SEQUENCE_LEGACY;
        return byte == '<' || byte == 'M';
    case SEQUENCE_LEGACY:
        numbers[sequence->count++] = byte - ' ';
        if (sequence->count == 3) {
            *input = mouse_input(numbers[0], numbers[1], numbers[2], false);
        }
        return byte <= UCHAR_MAX;
    default:
        if (byte >= '0' && byte <= '9' && numbers[sequence->count] < 10000) {
            numbers[sequence->count] = numbers[sequence->count] * 10 + byte - '0';
            return true;
        }
        *input =
            byte == ';' ? *input : mouse_input(numbers[0], numbers[1], numbers[2], byte != 'M');
        return byte == ';' ? ++sequence->count < 3 : byte == 'M' || byte == 'm';
    }
}

/* Takes what has arrived of it, and never waits for the rest. */
static struct input read_sequence(struct sequence *sequence)
{
    while (sequence->stage != SEQUENCE_NONE) {
        struct input input = {.key = PRESS_NONE};
        int byte = getch();
        if (byte == ERR) {
            break;
        }
        if (clock_now_ms() > sequence->began_ms + SEQUENCE_PATIENCE_MS ||
            !extend_sequence(sequence, byte, &input)) {
            sequence->stage = SEQUENCE_NONE;
            ungetch(byte);
        } else if (input.key != PRESS_NONE) {
            sequence->stage = SEQUENCE_NONE;
            return input;
        }
    }
    return (struct input){.key = PRESS_NONE};
}

static uint32_t key_of_code(wint_t code)
{
    static const struct {
        wint_t code;
        uint32_t key;
    } keys[] = {
        {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
        {KEY_BTAB, PRESS_BACK_TAB}, {KEY_BACKSPACE, PRESS_BACKSPACE},
        {KEY_ENTER, PRESS_ENTER},   {KEY_F(1), PRESS_HELP},
        {KEY_DC, PRESS_DELETE},
    };
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (keys[i].code == code) {
            return keys[i].key;
        }
    }
    return PRESS_OTHER;
}

struct input terminal_read(struct terminal *terminal)
{
    struct sequence *sequence = &terminal->sequence;
    struct input input = read_sequence(sequence);
    wint_t code = 0;
    int kind = input.key != PRESS_NONE || sequence->stage != SEQUENCE_NONE ? ERR : get_wch(&code);
    if (kind == ERR) {
        return input;
    }
    if (kind == KEY_CODE_YES && (code == CODE_MOUSE_LEGACY || code == CODE_MOUSE_SGR)) {
        begin_sequence(sequence, code == CODE_MOUSE_SGR ? SEQUENCE_SGR : SEQUENCE_LEGACY);
        input = read_sequence(sequence);
        /* Of a broken one, what follows may be waiting inside curses. */
        bool broken = input.key == PRESS_NONE && sequence->stage == SEQUENCE_NONE;
        return broken ? (struct input){.key = PRESS_OTHER} : input;
    }
    if (kind == KEY_CODE_YES) {
        return (struct input){.key = key_of_code(code)};
    }
    if (code == PRESS_ESCAPE) {
        /* Curses gave up waiting. It is the key, unless a bracket has come with it. */
        begin_sequence(sequence, SEQUENCE_ESCAPE);
        input = read_sequence(sequence);
        if (input.key != PRESS_NONE || sequence->stage > SEQUENCE_ESCAPE) {
            return input;
        }
    }
    return (struct input){.key = code == '\b' ? PRESS_BACKSPACE : code ? code : PRESS_OTHER};
}

void terminal_begin_drawing(void)
{
    erase();
}

void terminal_end_drawing(void)
{
    refresh();
}

void terminal_forget(void)
{
    clearok(curscr, true);
}
