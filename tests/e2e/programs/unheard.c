/* Counts one call, and forks a child that makes another but has no descriptor to connect with. */
#include <iprof/iprof.h>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argv;
    pid_t child = fork();
    if (child == 0 && argc > 1) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    }
    IPROF_BEGIN("work");
    IPROF_END();
    if (child == 0) {
        _exit(0);
    }
    return waitpid(child, NULL, 0) != child;
}
