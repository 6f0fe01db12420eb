#include "server/daemon/allowance.h"

enum { PREPAID_DIVISOR = 32, LIMIT_DIVISOR = 3 };

bool allowance_open(struct allowance *allowance, struct model *model, size_t memory_bytes)
{
    *allowance = (struct allowance){.model = model,
                                    .prepaid_bytes = memory_bytes / PREPAID_DIVISOR,
                                    .limit_bytes = memory_bytes / LIMIT_DIVISOR};
    return model_reserve(model, allowance->prepaid_bytes);
}

static size_t beyond_prepaid(const struct allowance *allowance, size_t bytes)
{
    return bytes > allowance->prepaid_bytes ? bytes - allowance->prepaid_bytes : 0;
}

bool allowance_set_share(struct allowance *allowance, size_t *share, size_t bytes)
{
    size_t total = allowance->held_bytes - *share + bytes;
    size_t reserved = beyond_prepaid(allowance, allowance->held_bytes);
    size_t needed = beyond_prepaid(allowance, total);
    if (needed > reserved &&
        (total > allowance->limit_bytes || !model_reserve(allowance->model, needed - reserved))) {
        return false;
    }
    if (needed < reserved) {
        model_unreserve(allowance->model, reserved - needed);
    }
    allowance->held_bytes = total;
    *share = bytes;
    return true;
}
