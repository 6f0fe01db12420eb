/*
 * Short texts that are made at every frame. printf follows the locale and, once a frame has pushed
 * it out of the caches, takes longer than drawing a whole table.
 */
#ifndef SERVER_LOCAL_LABEL_H
#define SERVER_LOCAL_LABEL_H

#include <stddef.h>
#include <stdint.h>

/* Returned by value, so `label_whole(x).text` lasts to the end of the full expression. */
struct label {
    char text[24];
};

struct label label_whole(uint64_t value);

/* With `decimals` decimals, at most 9. What is not above 0 is 0. */
struct label label_fixed(double value, int decimals);

/* With up to `decimals` decimals, fewer as it grows, and a suffix past a million: 7 characters. */
struct label label_short(double value, int decimals);

/* Puts the texts that follow end to end, as far as they fit in `size` bytes. */
#define LABEL_JOIN(out, size, ...) label_join(out, size, (const char *const[]){__VA_ARGS__, NULL})
void label_join(char *out, size_t size, const char *const *texts);

#endif
