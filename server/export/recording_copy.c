/* Saves what a model holds as a recording. */
#include "server/export/ask.h"

static bool write_page(void *out, const struct query *query, const struct answer *answer,
                       struct failure *failure)
{
    (void)query, (void)failure;
    if (answer->recording.size > 0) {
        fwrite(answer->recording.data, 1, answer->recording.size, out);
    }
    return true;
}

bool export_recording(struct asker asker, const struct query *query, FILE *out,
                      struct failure *failure)
{
    return export_pages(asker, query, PART_RECORDING, write_page, out, out, failure);
}
