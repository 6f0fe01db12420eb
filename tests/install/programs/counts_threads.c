/* Prints its threads after a first frame. Without PIE, taking calloc's address makes that a stub.
 */
#include <iprof/iprof.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *(*volatile allocate)(size_t, size_t);

int main(void)
{
    allocate = calloc;
    iprof_frame();
    FILE *status = fopen("/proc/self/status", "re");
    for (char line[256]; status && fgets(line, sizeof line, status);) {
        fputs(strstr(line, "Threads:") ? line : "", stdout);
    }
    return !status || fclose(status) != 0;
}
