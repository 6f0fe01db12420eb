/* Every way for a program to end, each after 100 frames with one call of "work". */
#include "tests/e2e/programs/scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>

#define IS(name) (strcmp(arguments[0], name) == 0)

static void play_frames(int frames)
{
    for (int frame = 0; frame < frames; frame++) {
        repeat("work", 1);
        iprof_frame();
    }
}

static void note_quick_exit(void)
{
    repeat("work", 1);
}

static void exit_in_handler(int signal)
{
    (void)signal;
    _exit(7);
}

static void exits(void)
{
    play_frames(99);
    if (IS("quick_exit")) {
        CHECK(at_quick_exit(note_quick_exit) == 0);
        quick_exit(7);
    }
    repeat("work", 1);
    if (IS("handler")) {
        signal(SIGTERM, exit_in_handler);
        raise(SIGTERM);
    }
    (IS("_Exit") ? _Exit : _exit)(7);
}

/* The shell prints its argument and a variable. */
static void execs(void)
{
    char *words[] = {"sh", "-c", "echo $0 $WHOSE; exit 7", "word", NULL};
    char *variables[] = {"WHOSE=given", NULL};
    play_frames(50);
    CHECK(execlp("no such program", "x", (char *)NULL) == -1 && errno == ENOENT);
    CHECK(execl("/no/such/program", "x", (char *)NULL) == -1 && errno == ENOENT);
    CHECK(execl("/", "x", (char *)NULL) == -1 && errno == EACCES);
    play_frames(50);
    int failed = IS("execv")     ? execv("/bin/sh", words)
                 : IS("execve")  ? execve("/bin/sh", words, variables)
                 : IS("execvp")  ? execvp("sh", words)
                 : IS("execvpe") ? execvpe("sh", words, variables)
                 : IS("execl")   ? execl("/bin/sh", "sh", "-c", words[2], "word", (char *)NULL)
                 : IS("execlp")  ? execlp("sh", "sh", "-c", words[2], "word", (char *)NULL)
                 : IS("execle")
                     ? execle("/bin/sh", "sh", "-c", words[2], "word", (char *)NULL, variables)
                     : fexecve(open("/bin/sh", O_RDONLY | O_CLOEXEC), words, variables);
    CHECK(!failed);
}

static void preforks(void)
{
    for (int i = 0; i < 4; i++) {
        if (fork() == 0) {
            play_frames(25);
            _exit(0);
        }
    }
    while (wait(NULL) > 0) {
    }
}

static void becomes_a_daemon(void)
{
    play_frames(50);
    CHECK(daemon(0, 0) == 0);
    char folder[8];
    CHECK(getsid(0) == getpid() && getcwd(folder, sizeof folder) && strcmp(folder, "/") == 0);
    play_frames(50);
}

/* These children share the parent's memory, or have had no event. */
static void has_idle_children(void)
{
    play_frames(50);
    pid_t child = vfork(); /* NOLINT(*.vfork): it is what is tested */
    if (child == 0) {
        execl("/", "x", (char *)NULL);
        _exit(0);
    }
    await_child(child);
    child = fork();
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", ":", (char *)NULL);
    }
    await_child(child);
    play_frames(50);
}

static void flush_and_die(int number)
{
    iprof_flush();
    signal(number, SIG_DFL);
    raise(number);
}

static void flushes_in_its_crash_handler(void)
{
    static char stack[32 << 10];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = flush_and_die, .sa_flags = SA_ONSTACK},
              NULL);
    play_frames(100);
    abort();
}

/* With or without frames, and after a pause in which the client has gone idle. */
static void waits_to_be_killed(void)
{
    repeat("start", 1);
    sleep_ms(number(1));
    if (number(0)) {
        play_frames(100);
    } else {
        repeat("work", 100);
    }
    dprintf(STDOUT_FILENO, "ready\n");
    CHECK(getchar() == EOF);
}

static void dies_in_a_long_frame(void)
{
    play_frames(5);
    repeat("load", 100);
    if (!arguments[1]) {
        iprof_task_end(IPROF_TASK_BEGIN("download"));
    }
    sleep_ms(number(0));
    if (arguments[1]) {
        iprof_frame_discard();
        iprof_flush();
    }
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    (void)argc;
    return play(
        (const struct scenario[]){
            SCENARIO(exits),
            SCENARIO(execs),
            SCENARIO(preforks),
            SCENARIO(dies_in_a_long_frame),
            SCENARIO(becomes_a_daemon),
            SCENARIO(has_idle_children),
            SCENARIO(flushes_in_its_crash_handler),
            SCENARIO(waits_to_be_killed),
            {0},
        },
        argv);
}
