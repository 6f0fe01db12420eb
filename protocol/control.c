#include "protocol/control.h"

SCHEMA(request, FIELD(request, id), FIELD(request, session), FIELD(request, kind),
       FIELD(request, count));
SCHEMA(reply, FIELD(reply, id), FIELD(reply, status));

const char *reply_explanation(uint32_t status)
{
    switch (status) {
    case REPLY_UNKNOWN_KIND:
        return "has a libiprof that does not know this request";
    case REPLY_OUT_OF_RANGE:
        return "takes no such number";
    case REPLY_TIMELINES_OFF:
        return "runs with IPROF_TIMELINE=off";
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
