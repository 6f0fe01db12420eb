#include "protocol/address.h"

#include "protocol/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HOST_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_"

static bool parse_port(const char *text, uint16_t *port)
{
    size_t digits = strspn(text, DIGITS);
    uint64_t value = digits <= 5 ? strtoull(text, NULL, 10) : UINT32_MAX;
    *port = (uint16_t)value;
    return digits > 0 && text[digits] == '\0' && value <= UINT16_MAX;
}

/* Returns what is wrong with it, or NULL. */
static const char *parse(const char *text, struct address *address)
{
    bool bracketed = text[0] == '[';
    const char *host = text + bracketed;
    size_t length = strspn(host, bracketed ? HOST_CHARACTERS ":%" : HOST_CHARACTERS);
    const char *rest = host + length;
    bool stray_zone = host[strspn(host, HOST_CHARACTERS)] == '%';
    if (bracketed && (length == 0 || stray_zone || *rest++ != ']')) {
        return "expected [IPv6 address]:port";
    }
    if ((*rest && *rest != ':') || strstr(text, "://")) {
        return "expected host:port, [IPv6 address]:port, host or :port";
    }
    if (*rest && strchr(rest + 1, ':')) {
        return "an IPv6 address goes in brackets, as in [::1]:7470";
    }
    if (length > MAX_HOST_BYTES) {
        return "the host name is too long";
    }
    if (length > 0 && strspn(host, DIGITS) == length) {
        return "a port alone needs a colon before it";
    }
    if (*rest && !parse_port(rest + 1, &address->port)) {
        return "the port must be a number from 0 to 65535";
    }
    if (length > 0) {
        memcpy(address->host, host, length);
        address->host[length] = '\0';
    }
    return NULL;
}

bool address_parse(const char *text, struct address *address, struct failure *failure)
{
    struct address parsed = {DEFAULT_HOST, DEFAULT_PORT};
    char trimmed[sizeof(struct address_text)];
    const char *wrong = text ? parse(text_trimmed(trimmed, sizeof trimmed, text), &parsed) : NULL;
    if (wrong) {
        return FAIL(failure, "bad address '%.80s': %s", text, wrong);
    }
    *address = parsed;
    return true;
}

struct address_text address_format(const struct address *address)
{
    struct address_text out;
    bool is_v6 = strchr(address->host, ':');
    snprintf(out.text, sizeof out.text, "%s%s%s:%u", is_v6 ? "[" : "", address->host,
             is_v6 ? "]" : "", address->port);
    return out;
}
