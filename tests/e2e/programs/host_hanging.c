/* Serves a few requests, and stays in the last one until its input ends. */
#include <iprof/iprof.h>

#include <stdio.h>
#include <unistd.h>

int main(void)
{
    for (int i = 0; i < 10; i++) {
        IPROF_ZONE("request");
        usleep(i == 5 ? 5000 : 100);
    }
    IPROF_ZONE("request");
    return getchar() != EOF;
}
