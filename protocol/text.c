#include "protocol/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t text_decode(const char *text, size_t size, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (size == 0) {
        return 0;
    }
    uint32_t value = (unsigned char)text[0];
    if (value < 0x80) {
        *code_point = value;
        return 1;
    }
    size_t length = value >= 0xf0 ? 4 : value >= 0xe0 ? 3 : 2;
    if (value < 0xc0 || value > 0xf4 || length > size) {
        return 0;
    }
    value &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text[i])) {
            return 0;
        }
        value = value << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) {
        return 0;
    }
    *code_point = value;
    return length;
}

size_t text_cut_length(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    if (length < limit) {
        return length;
    }
    for (int back = 0; back < 3 && length > 0 && is_continuation(text[length]); back++) {
        length--;
    }
    return length;
}

const char *text_trimmed(char *out, size_t capacity, const char *text)
{
    const char *start = text + strspn(text, TEXT_BLANKS);
    size_t length = strlen(start);
    while (length > 0 && strchr(TEXT_BLANKS, start[length - 1])) {
        length--;
    }
    if (length >= capacity) {
        return text;
    }
    memcpy(out, start, length);
    out[length] = '\0';
    return out;
}

enum { ESCAPE_BYTES = sizeof "\\xff" - 1, HASH_BYTES = sizeof "~01234567" - 1 };

/* The length of the next character, or 0 where its first byte must be escaped. */
static size_t valid_character(const char *text, size_t size)
{
    uint32_t code_point = 0;
    size_t length = text_decode(text, size, &code_point);
    return code_point ? length : 0;
}

size_t text_valid_length(const char *text, size_t size)
{
    size_t total = 0;
    for (size_t at = 0; at < size;) {
        size_t length = valid_character(text + at, size - at);
        total += length ? length : ESCAPE_BYTES;
        at += length ? length : 1;
    }
    return total;
}

static void write_hex(char *out, uint64_t value, size_t digits)
{
    for (; digits--; value >>= 4) {
        out[digits] = "0123456789abcdef"[value & 0xf];
    }
}

void text_copy_valid(char *out, size_t limit, const char *text, size_t size)
{
    size_t used = 0;
    size_t before_hash = 0;
    size_t at = 0;
    bool escaped = false;
    while (at < size) {
        size_t length = valid_character(text + at, size - at);
        escaped |= !length && at < limit;
        if (used + (length ? length : ESCAPE_BYTES) > limit) {
            break;
        }
        if (length) {
            memcpy(out + used, text + at, length);
        } else {
            out[used] = '\\';
            out[used + 1] = 'x';
            write_hex(out + used + 2, (unsigned char)text[at], 2);
        }
        used += length ? length : ESCAPE_BYTES;
        at += length ? length : 1;
        before_hash = used + HASH_BYTES <= limit ? used : before_hash;
    }
    if (at < size && escaped && limit >= HASH_BYTES) {
        out[before_hash] = '~';
        write_hex(out + before_hash + 1, text_hash(0, text, size), HASH_BYTES - 1);
        used = before_hash + HASH_BYTES;
    }
    out[used] = '\0';
}

/* Line separators, and the marks that make a terminal draw text in another order. */
static bool moves_text(uint32_t c)
{
    return c == 0x061c || c == 0x200e || c == 0x200f || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Writes what stands for the next character, and returns how many bytes of `text` that was. */
static size_t printable_character(char piece[static 12], const char *text)
{
    uint32_t c = 0;
    size_t length = text_decode(text, strnlen(text, 4), &c);
    if (c == '\n' || c == '\r' || c == '\t') {
        snprintf(piece, 12, "\\%c", c == '\n' ? 'n' : c == '\r' ? 'r' : 't');
    } else if (c < 0x20 || c == 0x7f) {
        snprintf(piece, 12, "\\x%02x", (unsigned char)text[0]);
        length = 1;
    } else if ((c >= 0x80 && c < 0xa0) || moves_text(c)) {
        snprintf(piece, 12, "\\u%04x", c);
    } else {
        memcpy(piece, text, length);
        piece[length] = '\0';
    }
    return length;
}

char *text_printable(char *out, size_t capacity, const char *text)
{
    size_t used = 0;
    while (*text) {
        for (char c; (c = *text) >= ' ' && c <= '~' && used + 1 < capacity; text++) {
            out[used++] = c;
        }
        if (!*text) {
            break;
        }
        char piece[12];
        text += printable_character(piece, text);
        size_t length = strlen(piece);
        if (used + length >= capacity) {
            break;
        }
        memcpy(out + used, piece, length + 1);
        used += length;
    }
    out[used] = '\0';
    return out;
}

uint64_t text_hash(uint64_t seed, const char *text, size_t size)
{
    /* FNV-1a, with the seed spread first and the high bits folded down last. */
    uint64_t hash = UINT64_C(0xcbf29ce484222325) ^ (seed * UINT64_C(0x9e3779b97f4a7c15));
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ (unsigned char)text[i]) * UINT64_C(0x100000001b3);
    }
    hash = (hash ^ (hash >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}
