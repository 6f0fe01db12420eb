#include "server/daemon/token.h"

#include <string.h>

bool token_admits(const char *secret, const char *offered)
{
    size_t secret_size = strlen(secret);
    if (secret_size == 0) {
        return true;
    }
    size_t offered_size = strlen(offered);
    /* Volatile, so that the compiler cannot stop at the first difference. */
    volatile size_t difference = secret_size ^ offered_size;
    for (size_t i = 0; i < offered_size; i++) {
        difference |= (unsigned char)(offered[i] ^ secret[i % secret_size]);
    }
    return difference == 0;
}
