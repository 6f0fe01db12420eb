#include "viewer/common/amount.h"

#include "protocol/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Whole numbers up to here are exact in a double. */
#define MAX_WHOLE 9e15

enum { MAX_NUMBER_BYTES = 40 };

static const struct unit {
    const char *word;
    enum amount_unit unit;
    int exponent; /* of 10, or for bytes of 1,024 */
} units[] = {
    {"", UNIT_NONE, 0},        {"ns", UNIT_TIME, 0},      {"us", UNIT_TIME, 3},
    {"\u00b5s", UNIT_TIME, 3}, {"\u03bcs", UNIT_TIME, 3}, {"ms", UNIT_TIME, 6},
    {"s", UNIT_TIME, 9},       {"%", UNIT_PERCENT, 0},    {"fps", UNIT_RATE, 0},
    {"hz", UNIT_RATE, 0},      {"b", UNIT_BYTES, 0},      {"bytes", UNIT_BYTES, 0},
    {"k", UNIT_BYTES, 1},      {"kb", UNIT_BYTES, 1},     {"kib", UNIT_BYTES, 1},
    {"m", UNIT_BYTES, 2},      {"mb", UNIT_BYTES, 2},     {"mib", UNIT_BYTES, 2},
    {"g", UNIT_BYTES, 3},      {"gb", UNIT_BYTES, 3},     {"gib", UNIT_BYTES, 3},
};

static bool is_filler(char byte)
{
    return byte != '\0' && strchr(TEXT_BLANKS "_-", byte);
}

bool spells(const char *typed, size_t size, const char *word)
{
    for (size_t i = 0; i < size; i++) {
        if (is_filler(typed[i])) {
            continue;
        }
        word += is_filler(*word);
        int lower = typed[i] >= 'A' && typed[i] <= 'Z' ? typed[i] - 'A' + 'a' : typed[i];
        if (*word == '\0' || lower != *word++) {
            return false;
        }
    }
    return *word == '\0';
}

static const struct unit *unit_named(const char *word)
{
    for (size_t i = 0; !strpbrk(word, "_-") && i < sizeof units / sizeof *units; i++) {
        if (spells(word, strlen(word), units[i].word)) {
            return &units[i];
        }
    }
    return NULL;
}

/* Takes "e6" or "E-3" off the front of `text`. */
static long take_exponent(const char **text)
{
    const char *at = *text;
    if (*at != 'e' && *at != 'E') {
        return 0;
    }
    size_t digits = strspn(at + 1 + (at[1] == '+' || at[1] == '-'), DIGITS);
    if (digits == 0 || digits > 3) {
        return 0;
    }
    char *end;
    long exponent = strtol(at + 1, &end, 10);
    *text = end;
    return exponent;
}

bool amount_parse(const char *text, struct amount *amount, struct failure *failure)
{
    const char *number = text + strspn(text, TEXT_BLANKS);
    *amount = (struct amount){.sign = (*number == '+') - (*number == '-')};
    number += amount->sign != 0;
    number += strspn(number, TEXT_BLANKS);

    size_t length = strspn(number, DIGITS ".");
    const char *rest = number + length;
    if (*rest == ',') {
        return FAIL(failure,
                    "'%.80s' has a comma: write decimals with a point, as in 2.5, and "
                    "thousands with nothing between them",
                    text);
    }
    if (strcspn(number, DIGITS) >= length || length > MAX_NUMBER_BYTES ||
        memchr(number, '.', length) != memrchr(number, '.', length)) {
        return FAIL(failure, "'%.80s' is not a number", text);
    }
    long exponent = take_exponent(&rest);
    rest += strspn(rest, TEXT_BLANKS);
    const struct unit *unit = unit_named(rest);
    if (!unit) {
        return FAIL(
            failure,
            "'%.80s' is not a unit: a time is in ns, us, ms or s, and a size in B, K, M or G",
            rest);
    }

    /* Scaling in decimal keeps 1.1 ms at exactly 1100000 ns, which multiplying does not. */
    char scaled[MAX_NUMBER_BYTES + 32];
    bool is_binary = unit->unit == UNIT_BYTES;
    snprintf(scaled, sizeof scaled, "%.*se%ld", (int)length, number,
             exponent + (is_binary ? 0 : unit->exponent));
    amount->value = ldexp(strtod(scaled, NULL), is_binary ? 10 * unit->exponent : 0);
    amount->unit = unit->unit;
    return isfinite(amount->value) || FAIL(failure, "'%.80s' is too large", text);
}

bool amount_parse_whole(const char *text, uint64_t *whole)
{
    struct amount amount;
    if (!amount_parse(text, &amount, NULL) || amount.unit != UNIT_NONE || amount.sign != 0 ||
        amount.value > MAX_WHOLE) {
        return false;
    }
    *whole = (uint64_t)amount.value;
    return (double)*whole == amount.value;
}

bool amount_parse_time(const char *text, double *ns, struct failure *failure)
{
    struct amount amount;
    if (!amount_parse(text, &amount, failure)) {
        return false;
    }
    if (amount.sign < 0 || (amount.unit != UNIT_TIME && amount.unit != UNIT_NONE)) {
        return FAIL(failure, "'%s' is not a time such as 0.5 or 500us", text);
    }
    *ns = round(amount.unit == UNIT_TIME ? amount.value : amount.value * 1e6);
    return true;
}

bool amount_parse_frame_budget(const char *text, double *ns, struct failure *failure)
{
    struct amount amount;
    if (amount_parse(text, &amount, NULL) && amount.unit == UNIT_RATE && amount.sign >= 0) {
        *ns = amount.value > 0 ? 1e9 / amount.value : 0;
    } else if (!amount_parse_time(text, ns, failure)) {
        return false;
    }
    return (*ns >= 1 && *ns <= MAX_WHOLE) || FAIL(failure, "no frame can last '%s'", text);
}
