#include "server/export/exclusions.h"

#include "server/export/number.h"

#include <string.h>

/* Leaving out a function with a smaller share of the calls would gain nothing. */
#define HOT_SHARE 0.01
/* Below this for all of them together, the advice is not worth its lines. */
#define ADVISED_SHARE 0.1

static double all_calls(const struct answer *answer)
{
    double calls = 0;
    for (size_t i = 0; i < answer->zones.count; i++) {
        calls += answer->zones.items[i].figures.calls;
    }
    return calls;
}

static void keep_if_hotter(struct exclusions *exclusions, const struct zone_row *row)
{
    size_t place = exclusions->count;
    for (; place > 0 && exclusions->rows[place - 1]->figures.calls < row->figures.calls; place--) {
        if (place < MAX_EXCLUSIONS) {
            exclusions->rows[place] = exclusions->rows[place - 1];
        }
    }
    if (place < MAX_EXCLUSIONS) {
        exclusions->rows[place] = row;
        exclusions->count += exclusions->count < MAX_EXCLUSIONS;
    }
}

struct exclusions exclusions_pick(const struct answer *answer)
{
    struct exclusions exclusions = {0};
    double hot_calls = HOT_SHARE * all_calls(answer);
    for (size_t i = 0; i < answer->zones.count; i++) {
        const struct zone_row *row = &answer->zones.items[i];
        if (row->distorted && (row->zone.flags & ZONE_COMPILED) && row->figures.calls > hot_calls) {
            keep_if_hotter(&exclusions, row);
        }
    }
    return exclusions;
}

/* Drops what the model added to tell namesakes apart. A '?' stands for each awkward byte. */
static void write_glob(const char *name, FILE *out)
{
    const char *qualifier = strstr(name, " (");
    const char *end = qualifier ? qualifier : name + strlen(name);
    for (; name < end; name++) {
        bool plain = *name >= ' ' && *name <= '~' && !strchr("',*[]\\", *name);
        fputc(plain ? *name : '?', out);
    }
}

void exclusions_write(const struct answer *answer, FILE *out)
{
    struct exclusions exclusions = exclusions_pick(answer);
    double calls = 0;
    for (size_t i = 0; i < exclusions.count; i++) {
        calls += exclusions.rows[i]->figures.calls;
    }
    if (calls <= ADVISED_SHARE * all_calls(answer)) {
        return;
    }
    fprintf(out, "Tiny, hot functions take %s%% of these calls. To exclude them, run with:\n",
            number_fixed(100 * calls / all_calls(answer), 0).text);
    fputs("  IPROF_EXCLUDE='", out);
    for (size_t i = 0; i < exclusions.count; i++) {
        fputs(i > 0 ? "," : "", out);
        write_glob(exclusions.rows[i]->zone.name, out);
    }
    fputs("'\n", out);
}
