#include "viewer/report/functions.h"

#include "server/export/ask.h"
#include "viewer/common/viewer.h"
#include "viewer/source/asking.h"

enum { POLL_MS = 20, MEASURING_MS = 1000 };

bool functions_switch(struct source *source, const struct selection *selection, const char *list,
                      struct failure *failure)
{
    struct arena arena = {0};
    struct query query = {.selection = *selection};
    struct answer answer;
    struct asking asking;
    bool ok = export_ask(source_asker(source), &query, 0, &arena, &answer, failure) &&
              asking_begin(&asking, source, &answer.summary,
                           (struct request){.kind = REQUEST_FUNCTIONS, .text = list}, failure);
    /* Replies are read along with answers. */
    while (ok && !asking_step(&asking, source)) {
        poll(NULL, 0, POLL_MS);
        arena_reset(&arena);
        ok = export_ask(source_asker(source), &query, 0, &arena, &answer, failure);
    }
    arena_release(&arena);
    if (!ok || asking.done == 0) {
        return FAIL(failure, "--functions: %s", ok ? asking.objection.text : failure->text);
    }
    if (*asking.objection.text) {
        viewer_complain(VIEWER_REPORT, "--functions: %s", asking.objection.text);
    }
    poll(NULL, 0, MEASURING_MS);
    return true;
}
