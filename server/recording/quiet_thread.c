#include "server/recording/quiet_thread.h"

#include <signal.h>
#include <string.h>

bool quiet_thread_start(pthread_t *thread, void *(*run)(void *), void *argument,
                        struct failure *failure)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error == 0 || FAIL(failure, "cannot start a thread: %s", strerror(error));
}
