/* Leaves `left` without a return, in the way that the argument names, and then marks frames. */
#include <iprof/iprof.h>

#include <lauxlib.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline)) static
#define UNSEEN __attribute__((no_instrument_function)) static

/* From catcher.cpp, which is not instrumented. */
void throw_something(void);
void catch_and_go_on(void (*first)(void), int (*then)(lua_State *));

static const char *way;
static sigjmp_buf place;
static lua_State *lua;
static volatile int sink;

UNSEEN int mark_frames(lua_State *unused)
{
    (void)unused;
    for (int i = 0; i < 3; i++) {
        iprof_frame();
    }
    return 0;
}

KEPT void handler(int number)
{
    siglongjmp(place, number);
}

KEPT void left(void)
{
    if (strcmp(way, "lua") == 0) {
        luaL_error(lua, "no");
    } else if (strcmp(way, "catch") == 0) {
        throw_something();
    } else if (strcmp(way, "signal") == 0) {
        raise(SIGUSR1);
    } else {
        kill(getppid(), SIGUSR1);
        execl("/bin/true", "true", (char *)NULL);
    }
    sink++;
}

UNSEEN int call_left(lua_State *unused)
{
    (void)unused;
    left();
    return 0;
}

KEPT void after(void)
{
    sink++;
}

UNSEEN void *jump_once(void *unused)
{
    jmp_buf here;
    if (setjmp(here) == 0) {
        longjmp(here, 1);
    }
    return unused;
}

KEPT int spawn(void)
{
    int status = 1;
    if (sigsetjmp(place, 1) == 0 && vfork() == 0) { /* NOLINT(*.vfork) */
        left();                                     /* NOLINT(*.Vfork) */
        _exit(1);
    }
    after();
    return wait(&status) < 0 || status != 0;
}

int main(int count, char **words)
{
    way = words[count - 1];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    iprof_frame();
    if (strcmp(way, "lua") == 0) {
        lua = luaL_newstate();
        lua_pushcfunction(lua, call_left);
        lua_pcall(lua, 0, 0, 0);
        mark_frames(lua);
        lua_close(lua);
    } else if (strcmp(way, "catch") == 0) {
        catch_and_go_on(left, mark_frames);
    } else if (strcmp(way, "vfork") == 0) {
        return spawn();
    } else if (strcmp(way, "thread") == 0) {
        pthread_t thread;
        return pthread_create(&thread, NULL, jump_once, NULL) || pthread_join(thread, NULL);
    } else if (sigsetjmp(place, 1) == 0) {
        left();
    } else {
        mark_frames(NULL);
    }
    return 0;
}
