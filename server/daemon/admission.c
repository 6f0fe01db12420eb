#include "server/daemon/admission.h"

#include <string.h>

bool admission_is_token(const struct admission *admission, const char *offered)
{
    const char *secret = admission->token;
    size_t secret_size = strlen(secret);
    size_t offered_size = strlen(offered);
    /* Volatile, so that the compiler cannot stop at the first difference. */
    volatile size_t difference = secret_size ^ offered_size;
    for (size_t i = 0; secret_size > 0 && i < offered_size; i++) {
        difference |= (unsigned char)(offered[i] ^ secret[i % secret_size]);
    }
    return difference == 0;
}

void admission_remember(struct admission *admission, uint64_t session)
{
    admission->sessions[admission->session_count++ % REMEMBERED_SESSIONS] = session;
}

static bool is_remembered(const struct admission *admission, uint64_t session)
{
    for (size_t i = 0; session != 0 && i < REMEMBERED_SESSIONS; i++) {
        if (admission->sessions[i] == session) {
            return true;
        }
    }
    return false;
}

bool admission_check(struct admission *admission, const struct hello *hello, enum peer_owner owner,
                     struct failure *failure)
{
    if (*admission->token) {
        return admission_is_token(admission, hello->token) ||
               FAIL(failure, "%s",
                    *hello->token ? "wrong token in IPROF_TOKEN"
                                  : "this collector needs its token in IPROF_TOKEN");
    }
    bool is_program = hello->role == ROLE_PROGRAM;
    /* It does not check whose collector this is, and takes its data to be kept behind the token. */
    if (is_program && *hello->token) {
        return FAIL(failure, "the program has an IPROF_TOKEN and this collector has none: set the "
                             "same for both");
    }
    if (owner != PEER_TRUSTED && is_program && is_remembered(admission, hello->parent)) {
        admission_remember(admission, hello->parent);
    } else if (owner != PEER_TRUSTED && !(is_program && is_remembered(admission, hello->session))) {
        return FAIL(failure, "the %s %s: set the same IPROF_TOKEN for it and the collector",
                    is_program ? "program" : "viewer", peer_objection(owner));
    }
    if (is_program) {
        admission_remember(admission, hello->session);
    }
    return true;
}
