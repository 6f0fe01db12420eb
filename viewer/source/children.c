#include "viewer/source/children.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

bool children_exist(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Reads `PID (NAME) STATE PARENT GROUP`, where the name can hold any byte. */
static bool read_child(int proc, const char *entry, struct child *child)
{
    char path[NAME_MAX + sizeof "/stat"];
    char line[128] = "";
    snprintf(path, sizeof path, "%s/stat", entry);
    int fd = *entry >= '1' && *entry <= '9' ? openat(proc, path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        return false;
    }
    ssize_t size = read(fd, line, sizeof line - 1);
    close(fd);
    char *name = strchr(line, '(');
    char *rest = strrchr(line, ')');
    if (!name || !rest || rest + sizeof ") S" > line + size) {
        return false;
    }
    snprintf(child->name, sizeof child->name, "%.*s", (int)(rest - name - 1), name + 1);
    child->pid = (pid_t)strtol(line, NULL, 10);
    long parent = strtol(rest + sizeof ") S", &rest, 10);
    child->group = (pid_t)strtol(rest, NULL, 10);
    return parent == getpid();
}

void children_visit(bool (*visit)(void *context, const struct child *child), void *context)
{
    DIR *proc = children_exist() ? opendir("/proc") : NULL;
    if (!proc) {
        return;
    }
    struct child child;
    const struct dirent *entry;
    while ((entry = readdir(proc)) &&
           (!read_child(dirfd(proc), entry->d_name, &child) || visit(context, &child))) {
    }
    closedir(proc);
}
