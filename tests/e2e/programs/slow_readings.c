/* Empty zones after waits, where each reading of the thread's counts takes 5 ms. */
#include <iprof/iprof.h>

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local int readings;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getrusage(__rusage_who_t who, struct rusage *usage)
{
    readings++;
    usleep(5000);
    return (int)syscall(SYS_getrusage, who, usage);
}

int main(void)
{
    for (int i = 0; i < 15; i++) {
        usleep(1000);
        IPROF_ZONE("empty");
    }
    return readings < 10;
}
