/* Keeps users' text harmless. Nothing here depends on the locale. */
#ifndef PROTOCOL_TEXT_H
#define PROTOCOL_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Reads one UTF-8 character. Returns its length, or 0 where the bytes are not one. */
size_t text_decode(const char *text, size_t size, uint32_t *code_point);

/* The length of the longest prefix of at most `limit` bytes that splits no character. */
size_t text_cut_length(const char *text, size_t limit);

/* What an editor or a shell can leave around a value unseen, such as Windows' line end. */
#define TEXT_BLANKS " \t\r\n"

/* Returns `text` without the blanks around it, in `out`. One that does not fit stays as it is. */
const char *text_trimmed(char *out, size_t capacity, const char *text);

/* The length of `size` bytes once text_copy_valid has escaped them. */
size_t text_valid_length(const char *text, size_t size);

/*
 * Copies `size` bytes into at most `limit`, and a NUL. An invalid byte or a NUL becomes an escape
 * such as \xe9, so names in another encoding stay apart. It cuts between characters; where escapes
 * have taken the room, the copy ends in a hash of the whole.
 */
void text_copy_valid(char *out, size_t limit, const char *text, size_t size);

/*
 * Copies `text` so that it is safe on a terminal: control and direction-changing characters and
 * invalid bytes become escapes such as \n and \x1b. Cuts to fit, and returns `out`.
 */
char *text_printable(char *out, size_t capacity, const char *text);

/* A hash that never changes between releases, as default colours and keys come from it. */
uint64_t text_hash(uint64_t seed, const char *text, size_t size);

#endif
