/*
 * watcher PROCESS: asks what iprof-top's zone table does, ten times a second, until its stdin ends.
 * Prints how many ms each answer took.
 */
#include "viewer/source/clock.h"
#include "viewer/source/source.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { REFRESH_MS = 100 };

int main(int argc, char **argv)
{
    struct source_options options = {0};
    struct failure failure = {"usage: watcher PROCESS"};
    bool going = argc == 2 && address_parse(getenv("IPROF_ADDR"), &options.address, &failure);
    struct source *source = going ? source_open(&options, &failure) : NULL;
    struct asker asker = source_asker(source);
    struct query query = {.parts = PART_ZONES | PART_ROW_HISTORY | PART_GRAPH,
                          .selection.process = argv[1],
                          .scope = SCOPE_SMOOTHED,
                          .smoothing = 1,
                          .limit = 40,
                          .axis.columns = 120,
                          .row_columns = 20};
    struct arena arena = {0};
    going = source;
    while (going && poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, REFRESH_MS) == 0) {
        struct answer answer;
        int64_t start_ms = clock_now_ms();
        arena_reset(&arena);
        going = asker.ask(asker.context, &query, &arena, &answer, &failure);
        if (going && answer.zones.count > 0) {
            printf("%ju\n", (uintmax_t)(clock_now_ms() - start_ms));
        }
    }
    if (!going) {
        fprintf(stderr, "watcher: %s\n", failure.text);
    }
    arena_release(&arena);
    source_close(source, NULL);
    return !going;
}
