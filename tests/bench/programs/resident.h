#ifndef TESTS_BENCH_PROGRAMS_RESIDENT_H
#define TESTS_BENCH_PROGRAMS_RESIDENT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not getrusage, whose peak starts from that of the process that launched this one. */
static inline long peak_resident_kib(void)
{
    char line[128];
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) {
        kib = strncmp(line, "VmHWM:", 6) == 0 ? strtol(line + 6, NULL, 10) : kib;
    }
    if (status) {
        fclose(status);
    }
    return kib;
}

#endif
