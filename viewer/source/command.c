#include "viewer/source/command.h"

#include "viewer/source/children.h"
#include "viewer/source/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { END_GRACE_MS = 2000, END_POLL_MS = 5, LEAVE_GRACE_MS = 3000 };
enum { SETTINGS = 3, SETTING_BYTES = sizeof "IPROF_ADDR=" + sizeof(struct address_text) };

static bool is_captured(const struct command *command)
{
    return command->output_fd >= 0;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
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
    if (!is_ignored(SIGHUP)) {
        sigaddset(&signals, SIGHUP);
    }
    return signals;
}

static bool is_replaced(const char *variable, char *const *ours, size_t count)
{
    bool replaced = strncmp(variable, "IPROF_FILE=", strlen("IPROF_FILE=")) == 0;
    for (size_t i = 0; i < count; i++) {
        replaced |= strncmp(variable, ours[i], strcspn(ours[i], "=") + 1) == 0;
    }
    return replaced;
}

/* The caller frees the list alone. */
static char **environment_with(char settings[SETTINGS][SETTING_BYTES],
                               const struct preload *preload)
{
    size_t count = 0;
    while (environ[count]) {
        count++;
    }
    size_t ours = SETTINGS + preload->count;
    char **variables = calloc(ours + count + 1, sizeof *variables);
    if (!variables) {
        return NULL;
    }
    for (size_t i = 0; i < SETTINGS; i++) {
        variables[i] = settings[i];
    }
    memcpy(variables + SETTINGS, preload->variables, preload->count * sizeof *variables);
    for (size_t i = 0, next = ours; i < count; i++) {
        if (!is_replaced(environ[i], variables, ours)) {
            variables[next++] = environ[i];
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
    sigdelset(&signals, SIGHUP); /* so that it stays ignored under nohup */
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

static bool note_stranger(void *context, const struct child *child)
{
    struct command *command = context;
    command->strangers[command->stranger_count++] = child->pid;
    return command->stranger_count < MAX_STRANGERS;
}

/* Returns `stranger_count` where it is none. */
static size_t find_stranger(const struct command *command, pid_t pid)
{
    size_t index = 0;
    while (index < command->stranger_count && command->strangers[index] != pid) {
        index++;
    }
    return index;
}

bool command_start(struct command *command, char *const *words,
                   const struct destination *destination, const struct preload *preload,
                   bool capture_output, struct failure *failure)
{
    *command = (struct command){
        .name = words[0], .output_fd = -1, .terminal_fd = -1, .leave_at_ms = INT64_MAX};
    if (capture_output && !open_terminal(command)) {
        failure_set(failure, "cannot open a terminal for the command: %s", strerror(errno));
        close_terminal(command);
        return false;
    }
    /* Where our parent left it ignored, the command's status would be thrown away. */
    if (is_ignored(SIGCHLD)) {
        signal(SIGCHLD, SIG_DFL);
    }
    children_visit(note_stranger, command);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    command->held_signals = awaited_signals();
    pthread_sigmask(SIG_BLOCK, capture_output ? NULL : &command->held_signals,
                    &command->mask_before);

    char settings[SETTINGS][SETTING_BYTES];
    snprintf(settings[0], SETTING_BYTES, "IPROF_ADDR=%s",
             address_format(destination->collector).text);
    snprintf(settings[1], SETTING_BYTES, "IPROF_TOKEN=%s", destination->token);
    snprintf(settings[2], SETTING_BYTES, "IPROF_ROLL=%s", destination->roll);
    char **variables = environment_with(settings, preload);
    int error = variables ? spawn(command, words, variables) : ENOMEM;
    free(variables);
    if (error) {
        pthread_sigmask(SIG_SETMASK, &command->mask_before, NULL);
        close_terminal(command);
        return FAIL(failure, "cannot run %s: %s", words[0], strerror(error));
    }
    command->group = capture_output ? command->pid : 0;
    return true;
}

struct survivors {
    const struct command *command;
    struct child first;
    size_t count;
    bool has_group_member;
};

static bool count_survivor(void *context, const struct child *child)
{
    struct survivors *survivors = context;
    const struct command *command = survivors->command;
    if (find_stranger(command, child->pid) == command->stranger_count) {
        survivors->first = survivors->count++ == 0 ? *child : survivors->first;
        survivors->has_group_member |= child->group == command->group;
    }
    return true;
}

static struct survivors find_survivors(const struct command *command)
{
    struct survivors survivors = {.command = command};
    children_visit(count_survivor, &survivors);
    return survivors;
}

void command_name_survivors(const struct command *command, struct failure *names)
{
    struct survivors survivors = find_survivors(command);
    if (survivors.count == 0) {
        failure_set(names, "a process");
    } else if (survivors.count == 1) {
        failure_set(names, "%s (%d)", survivors.first.name, survivors.first.pid);
    } else {
        failure_set(names, "%s (%d) and %zu more", survivors.first.name, survivors.first.pid,
                    survivors.count - 1);
    }
}

static void leave_soon(struct command *command)
{
    int64_t due_ms = clock_now_ms() + LEAVE_GRACE_MS;
    command->leave_at_ms = due_ms < command->leave_at_ms ? due_ms : command->leave_at_ms;
}

static void reap(struct command *command)
{
    bool has_reaped = false;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0; has_reaped = true) {
        size_t stranger = find_stranger(command, pid);
        if (stranger < command->stranger_count) {
            command->strangers[stranger] = command->strangers[--command->stranger_count];
        } else if (pid == command->pid) {
            command->pid = 0;
            command->status = status;
        }
    }
    if (has_reaped && command->pid == 0) {
        bool is_outlived =
            command->stranger_count > 0 ? find_survivors(command).count > 0 : children_exist();
        command->phase = is_outlived ? COMMAND_IS_OUTLIVED : COMMAND_IS_OVER;
        /* Ctrl-C has reached the descendants too, or it never will. */
        if (command->was_interrupted) {
            leave_soon(command);
        }
    }
}

static void await_signal(struct command *command)
{
    int64_t wait_ms = command->leave_at_ms - clock_now_ms();
    wait_ms = wait_ms < 0 ? 0 : wait_ms > INT32_MAX ? INT32_MAX : wait_ms;
    siginfo_t info;
    int number = sigtimedwait(&command->held_signals, &info,
                              &(struct timespec){wait_ms / 1000, wait_ms % 1000 * 1000000});
    if (number <= 0 || number == SIGCHLD) {
        return;
    }
    command->was_interrupted = true;
    if (command->phase != COMMAND_RUNS) {
        command->leave_at_ms = 0;
        return;
    }
    /* What is typed has reached the command already. A hang-up reaches only the session's leader.
     */
    if (info.si_code != SI_KERNEL || number == SIGHUP) {
        kill(command->pid, number);
    }
    if (number == SIGTERM || number == SIGHUP) {
        kill(command->pid, SIGCONT);
        leave_soon(command);
    }
}

enum command_phase command_advance(struct command *command, bool wait)
{
    enum command_phase before = command->phase;
    if (before >= COMMAND_IS_OVER) {
        return before;
    }
    for (reap(command); wait && command->phase == before; reap(command)) {
        if (clock_now_ms() >= command->leave_at_ms) {
            command->phase = COMMAND_IS_LEFT;
            break;
        }
        if (is_captured(command)) {
            poll(NULL, 0, END_POLL_MS);
        } else {
            await_signal(command);
        }
    }
    if (command->phase >= COMMAND_IS_OVER && !is_captured(command)) {
        /* This drops the signals that were meant for the command. */
        while (sigtimedwait(&command->held_signals, NULL, &(struct timespec){0}) > 0) {
        }
        pthread_sigmask(SIG_SETMASK, &command->mask_before, NULL);
    }
    return command->phase;
}

static void discard_output(const struct command *command)
{
    char discarded[4096];
    if (poll(&(struct pollfd){command->output_fd, POLLIN, 0}, 1, END_POLL_MS) == 1 &&
        read(command->output_fd, discarded, sizeof discarded) < 0) {
        poll(NULL, 0, END_POLL_MS);
    }
}

/* The group's id is not given to another while a child of ours, even an ended one, is in it. */
static bool group_runs(struct command *command)
{
    reap(command);
    return command->pid != 0 || find_survivors(command).has_group_member;
}

void command_end(struct command *command)
{
    if (is_captured(command) && group_runs(command)) {
        kill(-command->group, SIGTERM);
        kill(-command->group, SIGCONT);
        int64_t kill_ms = clock_now_ms() + END_GRACE_MS;
        /* One that has changed its user is beyond our signals, and is left. */
        while (group_runs(command) && clock_now_ms() < kill_ms + END_GRACE_MS) {
            if (clock_now_ms() >= kill_ms) {
                kill(-command->group, SIGKILL);
            }
            discard_output(command);
        }
    }
    close_terminal(command);
}
