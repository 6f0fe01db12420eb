/* Numbers with units, as people type them. Both viewers keep LC_NUMERIC at "C". */
#ifndef VIEWER_COMMON_AMOUNT_H
#define VIEWER_COMMON_AMOUNT_H

#include "protocol/failure.h"

#include <stddef.h>
#include <stdint.h>

enum amount_unit { UNIT_NONE, UNIT_TIME, UNIT_PERCENT, UNIT_RATE, UNIT_BYTES };

struct amount {
    double value; /* never negative; for UNIT_TIME in ns, for UNIT_RATE per second */
    enum amount_unit unit;
    int sign; /* 1 or -1 where one was typed, else 0 */
};

/* Reads "2.5 ms", "+10%", "60fps", "64 KiB" or "1e6", in any letter case. */
bool amount_parse(const char *text, struct amount *amount, struct failure *failure);

bool amount_parse_whole(const char *text, uint64_t *whole);

/* A number with no unit is in ms. */
bool amount_parse_time(const char *text, double *ns, struct failure *failure);

/* A time, or a rate such as "60 fps". */
bool amount_parse_frame_budget(const char *text, double *ns, struct failure *failure);

/* Whether `size` bytes of `typed` spell `word`, apart from letter case, spaces, '_' and '-'. */
bool spells(const char *typed, size_t size, const char *word);

#endif
