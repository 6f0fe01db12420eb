#include "server/daemon/roll.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct path {
    char text[PATH_MAX];
};

static struct path path_of_signatures(const struct roll *roll)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", roll->folder, roll->token);
    return path;
}

void roll_open(struct roll *roll, const char *token)
{
    *roll = (struct roll){ROLL_FOLDER_PATTERN, token, NULL};
    if (!mkdtemp(roll->folder)) {
        *roll = (struct roll){0};
        return;
    }
    struct path path = path_of_signatures(roll);
    if (mkdir(path.text, 0700) != 0 || chmod(path.text, 0733) != 0 ||
        chmod(roll->folder, 0711) != 0 || !(roll->signatures = opendir(path.text))) {
        roll_close(roll);
    }
}

void roll_strike(struct roll *roll, uint64_t session)
{
    if (roll->signatures) {
        char name[2 * sizeof session + 1];
        snprintf(name, sizeof name, "%016" PRIx64, session);
        unlinkat(dirfd(roll->signatures), name, 0);
    }
}

bool roll_close(struct roll *roll)
{
    bool any_was_left = false;
    if (roll->signatures) {
        /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream. */
        for (const struct dirent *entry; (entry = readdir(roll->signatures));) {
            any_was_left |= unlinkat(dirfd(roll->signatures), entry->d_name, 0) == 0;
        }
        closedir(roll->signatures);
    }
    if (roll->token) {
        rmdir(path_of_signatures(roll).text);
        rmdir(roll->folder);
    }
    *roll = (struct roll){0};
    return any_was_left;
}
