#include "viewer/source/command.h"

#include "viewer/source/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { END_GRACE_MS = 2000, END_POLL_MS = 5 };

static bool is_captured(const struct command *command)
{
    return command->output_fd >= 0;
}

/* The signals that are held back while a command shares our terminal, and its own end. */
static sigset_t awaited_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGCHLD};
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        sigaddset(&signals, numbers[i]);
    }
    return signals;
}

static bool is_ours_to_set(const char *variable)
{
    const char *const names[] = {"IPROF_ADDR=", "IPROF_TOKEN=", "IPROF_FILE="};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (strncmp(variable, names[i], strlen(names[i])) == 0) {
            return true;
        }
    }
    return false;
}

/* The caller frees the list alone. */
static char **environment_with(char *address_variable, char *token_variable)
{
    size_t count = 0;
    while (environ[count]) {
        count++;
    }
    char **variables = calloc(count + 3, sizeof *variables);
    if (!variables) {
        return NULL;
    }
    char **next = variables;
    *next++ = address_variable;
    *next++ = token_variable;
    for (size_t i = 0; i < count; i++) {
        if (!is_ours_to_set(environ[i])) {
            *next++ = environ[i];
        }
    }
    return variables;
}

/*
 * On a terminal, unlike a pipe, stdio writes each line as it comes. We keep its far end open, so
 * that reading never fails once the command has gone.
 */
static bool open_terminal(struct command *command)
{
    command->output_fd = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (command->output_fd < 0 || unlockpt(command->output_fd) != 0) {
        return false;
    }
    command->terminal_fd = ioctl(command->output_fd, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios settings;
    if (command->terminal_fd < 0 || tcgetattr(command->terminal_fd, &settings) != 0) {
        return false;
    }
    cfmakeraw(&settings);
    return tcsetattr(command->terminal_fd, TCSANOW, &settings) == 0;
}

/* All of our descriptors close on exec. Those that we inherited are the user's, and pass on. */
static int spawn(struct command *command, char *const *words, char *const *variables)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&actions);
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    short flags = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
    bool prepared = true;
    if (is_captured(command)) {
        flags |= POSIX_SPAWN_SETSID; /* so that not even /dev/tty leads to our screen */
        prepared =
            posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ==
                0 &&
            posix_spawn_file_actions_adddup2(&actions, command->terminal_fd, STDOUT_FILENO) == 0 &&
            posix_spawn_file_actions_adddup2(&actions, command->terminal_fd, STDERR_FILENO) == 0;
    }
    posix_spawnattr_setflags(&attributes, flags);
    int error = prepared
                    ? posix_spawnp(&command->pid, words[0], &actions, &attributes, words, variables)
                    : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static void close_terminal(struct command *command)
{
    if (command->terminal_fd >= 0) {
        close(command->terminal_fd);
    }
    if (command->output_fd >= 0) {
        close(command->output_fd);
    }
    command->terminal_fd = command->output_fd = -1;
}

bool command_start(struct command *command, char *const *words, const struct address *collector,
                   const char *token, bool capture_output, struct failure *failure)
{
    *command = (struct command){.output_fd = -1, .terminal_fd = -1};
    if (capture_output && !open_terminal(command)) {
        failure_set(failure, "cannot open a terminal for the command: %s", strerror(errno));
        close_terminal(command);
        return false;
    }
    /* Where our parent left it ignored, the command's status would be thrown away. */
    struct sigaction on_child;
    if (sigaction(SIGCHLD, NULL, &on_child) == 0 && on_child.sa_handler == SIG_IGN) {
        signal(SIGCHLD, SIG_DFL);
    }
    sigset_t held = awaited_signals();
    pthread_sigmask(SIG_BLOCK, capture_output ? NULL : &held, &command->mask_before);

    char address_variable[sizeof "IPROF_ADDR=" + sizeof(struct address_text)];
    char token_variable[128];
    snprintf(address_variable, sizeof address_variable, "IPROF_ADDR=%s",
             address_format(collector).text);
    snprintf(token_variable, sizeof token_variable, "IPROF_TOKEN=%s", token);
    char **variables = environment_with(address_variable, token_variable);
    int error = variables ? spawn(command, words, variables) : ENOMEM;
    free(variables);
    if (error) {
        pthread_sigmask(SIG_SETMASK, &command->mask_before, NULL);
        close_terminal(command);
        return FAIL(failure, "cannot run %s: %s", words[0], strerror(error));
    }
    return true;
}

/* Returns whether a signal came. */
static bool pass_on_signal(const struct command *command, bool wait)
{
    sigset_t signals = awaited_signals();
    siginfo_t info;
    int number = sigtimedwait(&signals, &info, wait ? NULL : &(struct timespec){0});
    /* What the terminal sends has reached the command already. */
    if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL && !command->has_ended) {
        kill(command->pid, number);
    }
    return number > 0;
}

/* It is not reaped before command_end, so that nobody else can get its process group's id. */
static void look_for_end(struct command *command, bool wait)
{
    siginfo_t info = {0};
    int result = waitid(P_PID, (id_t)command->pid, &info, WEXITED | WNOWAIT | (wait ? 0 : WNOHANG));
    command->has_ended = result == 0 ? info.si_pid != 0 : errno != EINTR;
    command->status =
        info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : W_EXITCODE(0, info.si_status);
}

bool command_has_ended(struct command *command, bool wait)
{
    if (command->has_ended) {
        return true;
    }
    if (is_captured(command)) {
        do {
            look_for_end(command, wait);
        } while (wait && !command->has_ended);
        return command->has_ended;
    }
    /* Once it has ended, this goes on to drop the signals that were meant for it. */
    do {
        look_for_end(command, false);
    } while (pass_on_signal(command, wait && !command->has_ended) || (wait && !command->has_ended));
    if (command->has_ended) {
        pthread_sigmask(SIG_SETMASK, &command->mask_before, NULL);
    }
    return command->has_ended;
}

static void discard_output(const struct command *command)
{
    char discarded[4096];
    if (poll(&(struct pollfd){command->output_fd, POLLIN, 0}, 1, END_POLL_MS) == 1 &&
        read(command->output_fd, discarded, sizeof discarded) < 0) {
        poll(NULL, 0, END_POLL_MS);
    }
}

void command_end(struct command *command)
{
    /* A captured command leads a process group, with all that it started. */
    pid_t target = is_captured(command) ? -command->pid : command->pid;
    kill(target, SIGTERM);
    kill(target, SIGCONT);
    int64_t end_ms = clock_now_ms() + END_GRACE_MS;
    while (!command_has_ended(command, false) && clock_now_ms() < end_ms) {
        discard_output(command);
    }
    if (!command->has_ended) {
        kill(target, SIGKILL);
        command_has_ended(command, true);
    }
    waitpid(command->pid, NULL, 0);
    close_terminal(command);
}
