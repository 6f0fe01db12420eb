/*
 * Does what a script on stdin says, by a clock that the script sets.
 *
 * A line is a round, whose parts run at the same time: "0 begin 3 | 2 end". Each part is the number
 * of a thread and its steps. A thread starts when it is first named.
 */
#include "client/base/clock.h"

#include <iprof/iprof.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 256, CHANNELS = 256, ZONES = 16, TOKENS = 1 << 16, START_NS = 1000 };

struct actor {
    pthread_t thread;
    sem_t cue, done;
    char *steps;
    bool started, exited;
};

static struct actor actors[THREADS];
static iprof_channel *channels[CHANNELS];
static iprof_zone *zones[2 * ZONES]; /* two places in the source for each name */
static iprof_token tokens[TOKENS];

static char *next_word(struct actor *actor)
{
    return strtok_r(NULL, " \n", &actor->steps);
}

static uint64_t next_number(struct actor *actor)
{
    return strtoull(next_word(actor), NULL, 10);
}

static void scoped_call(const char *name, uint64_t until_ns)
{
    IPROF_ZONE_DYNAMIC(name);
    clock_set(START_NS + until_ns);
}

static bool take_zone_step(struct actor *actor, const char *step)
{
    if (strcmp(step, "begin") == 0) {
        iprof_token token = iprof_zone_begin(zones[next_number(actor)]);
        tokens[next_number(actor)] = token;
    } else if (strcmp(step, "leave") == 0) {
        iprof_zone_leave(tokens[next_number(actor)]);
    } else if (strcmp(step, "end") == 0) {
        IPROF_END();
    } else if (strcmp(step, "scoped") == 0) {
        const char *name = next_word(actor);
        scoped_call(name, next_number(actor));
    } else {
        return false;
    }
    return true;
}

static bool take_channel_step(struct actor *actor, const char *step)
{
    if (strncmp(step, "channel_", strlen("channel_")) != 0) {
        return false;
    }
    step += strlen("channel_");
    iprof_channel **channel = &channels[next_number(actor)];
    if (strcmp(step, "open") == 0) {
        const char *name = next_word(actor);
        *channel = iprof_channel_open(name, next_number(actor) ? IPROF_REALTIME : 0);
    } else if (strcmp(step, "bind") == 0) {
        iprof_channel_bind(*channel);
    } else if (strcmp(step, "begin") == 0) {
        iprof_channel_begin(*channel, zones[next_number(actor)]);
    } else if (strcmp(step, "end") == 0) {
        iprof_channel_end(*channel);
    } else if (strcmp(step, "frame") == 0) {
        iprof_channel_frame(*channel);
    } else if (strcmp(step, "close") == 0) {
        iprof_channel_close(*channel);
    } else {
        return false;
    }
    return true;
}

static void take_step(struct actor *actor, const char *step)
{
    if (strcmp(step, "at") == 0) {
        clock_set(START_NS + next_number(actor));
    } else if (strcmp(step, "name") == 0) {
        iprof_thread_name(next_word(actor));
    } else if (strcmp(step, "frame") == 0) {
        iprof_frame();
    } else if (strcmp(step, "discard") == 0) {
        iprof_frame_discard();
    } else if (strcmp(step, "flush") == 0) {
        iprof_flush();
    } else if (strcmp(step, "exit") == 0) {
        actor->exited = true;
    } else if (!take_zone_step(actor, step) && !take_channel_step(actor, step)) {
        fprintf(stderr, "unknown step: %s\n", step);
        abort();
    }
}

static void *act(void *context)
{
    struct actor *actor = context;
    while (!actor->exited) {
        sem_wait(&actor->cue);
        for (const char *step; (step = next_word(actor));) {
            take_step(actor, step);
        }
        sem_post(&actor->done);
    }
    return NULL;
}

static struct actor *give_cue(char *part)
{
    struct actor *actor = &actors[strtoul(part, &part, 10)];
    if (!actor->started) {
        actor->started = true;
        if (sem_init(&actor->cue, 0, 0) || sem_init(&actor->done, 0, 0) ||
            pthread_create(&actor->thread, NULL, act, actor)) {
            abort();
        }
    }
    actor->steps = part;
    sem_post(&actor->cue);
    return actor;
}

static void play_round(char *line)
{
    struct actor *playing[THREADS];
    size_t count = 0;
    for (char *part; (part = strsep(&line, "|"));) {
        playing[count++] = give_cue(part);
    }
    for (size_t i = 0; i < count; i++) {
        sem_wait(&playing[i]->done);
        if (playing[i]->exited) {
            pthread_join(playing[i]->thread, NULL);
        }
    }
}

int main(void)
{
    clock_set(START_NS);
    for (int i = 0; i < 2 * ZONES; i++) {
        char name[16];
        snprintf(name, sizeof name, "z%d", i % ZONES);
        zones[i] = iprof_zone_register(name, __FILE__, i, 0, 0);
    }
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        play_round(line);
    }
    free(line);
    return 0;
}
