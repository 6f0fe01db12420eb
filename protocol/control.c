#include "protocol/control.h"

SCHEMA(request, FIELD(request, id), FIELD(request, session), FIELD(request, kind),
       FIELD(request, count), TEXT_FIELD(request, text, MAX_REQUEST_TEXT_BYTES));
SCHEMA(reply, FIELD(reply, id), FIELD(reply, status),
       TEXT_FIELD(reply, text, MAX_REQUEST_TEXT_BYTES));

static const char *explanation(uint32_t status)
{
    switch (status) {
    case REPLY_UNKNOWN_KIND:
        return "has a libiprof that does not know this request";
    case REPLY_OUT_OF_RANGE:
        return "takes no request of that size";
    case REPLY_TIMELINES_OFF:
        return "runs with IPROF_TIMELINE=off";
    case REPLY_NOT_ON_DEMAND:
        return "was not built with iprof-ondemand";
    case REPLY_NO_SUCH_FUNCTION:
        return "has no function ";
    case REPLY_CODE_IS_FIXED:
        return "is not allowed to change its code";
    case REPLY_NOT_OPEN:
        return "has not opened that zone";
    case REPLY_NOT_CONNECTED:
        return "is not connected";
    case REPLY_BUSY:
        return "has too many requests waiting";
    case REPLY_SILENCE:
        return "did not answer: it is stopped, or has libiprof 0.1";
    default:
        return "refused";
    }
}

void reply_explain(const struct reply *reply, uint32_t pid, struct failure *line)
{
    bool has_text = reply->status == REPLY_NO_SUCH_FUNCTION && reply->text;
    failure_set(line, "process %u %s%s", pid, explanation(reply->status),
                has_text ? reply->text : "");
}
