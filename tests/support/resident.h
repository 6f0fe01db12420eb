#ifndef TESTS_SUPPORT_RESIDENT_H
#define TESTS_SUPPORT_RESIDENT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after `field` in this process's status file. */
static inline long status_number(const char *field)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0) {
            fclose(status);
            return strtol(line + strlen(field), NULL, 10);
        }
    }
    abort();
}

/* Not getrusage, whose peak starts from that of the process that launched this one. */
static inline long peak_resident_kib(void)
{
    return status_number("VmHWM:");
}

#endif
