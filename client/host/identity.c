#include "client/host/identity.h"

#include "client/os/process.h"

#include <string.h>

static void put(struct identity *identity, size_t *used, const char *text, size_t length)
{
    for (size_t i = 0; i < length && *used + 1 < sizeof identity->command; i++) {
        identity->command[(*used)++] = text[i];
    }
}

/* Quoted where a shell would split it, so that the line can be run again. */
static void put_argument(struct identity *identity, size_t *used, const char *argument)
{
    bool quoted = !*argument || argument[strcspn(argument, " \t\n'\"\\$`&|;<>()*?#")];
    put(identity, used, "'", quoted);
    for (const char *c = argument; *c; c++) {
        put(identity, used, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
    }
    put(identity, used, "'", quoted);
}

void identity_look_up(struct identity *identity)
{
    if (identity->host[0]) {
        return;
    }
    char arguments[MAX_COMMAND_BYTES + 1] = {0};
    size_t size = os_arguments(arguments, MAX_COMMAND_BYTES);
    size_t used = 0;
    for (size_t at = 0; at < size; at += strlen(arguments + at) + 1) {
        put(identity, &used, " ", at > 0);
        put_argument(identity, &used, arguments + at);
    }
    identity->command[used] = '\0';
    os_host_name(identity->host, sizeof identity->host);
}

struct hello identity_hello(const struct identity *identity, const struct settings *settings)
{
    return (struct hello){
        .version = WIRE_VERSION,
        .role = ROLE_PROGRAM,
        .session = identity->session,
        .parent = identity->parent,
        .host = identity->host,
        .pid = os_process_id(),
        .command = identity->command,
        .started_unix_ns = identity->started_unix_ns,
        .name = settings->name[0] ? settings->name : os_program_name(),
    };
}
