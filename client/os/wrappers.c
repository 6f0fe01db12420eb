/*
 * Each wrapper is weak, so that a program's own definition wins. In a static program it takes the
 * place of the C library's function, so there is no next one to call, and each has a stand-in.
 */
#undef _FORTIFY_SOURCE
#include "client/os/wrappers.h"

#include "client/os/imports.h"
#include "client/os/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <sched.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define IF_LINKED __attribute__((weak, visibility("default")))

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses,*-parameter-name) */

int capset(void *header, const void *data);
/* NOLINTNEXTLINE(readability-redundant-declaration): only newer C libraries declare it. */
int execveat(int directory, const char *path, char *const words[], char *const variables[],
             int flags);

/* The name, the parameters, the arguments and the stand-in of each call that changes rights. */
#define CHANGES(X)                                                                                 \
    X(setuid, (uid_t id), (id), on_all_threads(SYS_setuid, id, 0, 0))                              \
    X(setgid, (gid_t id), (id), on_all_threads(SYS_setgid, id, 0, 0))                              \
    X(seteuid, (uid_t id), (id), on_all_threads(SYS_setresuid, -1, id, -1))                        \
    X(setegid, (gid_t id), (id), on_all_threads(SYS_setresgid, -1, id, -1))                        \
    X(setreuid, (uid_t r, uid_t e), (r, e), on_all_threads(SYS_setreuid, r, e, 0))                 \
    X(setresuid, (uid_t r, uid_t e, uid_t s), (r, e, s), on_all_threads(SYS_setresuid, r, e, s))   \
    X(setresgid, (gid_t r, gid_t e, gid_t s), (r, e, s), on_all_threads(SYS_setresgid, r, e, s))   \
    X(capset, (void *head, const void *data), (head, data), syscall(SYS_capset, head, data))       \
    X(unshare, (int flags), (flags), syscall(SYS_unshare, flags))                                  \
    X(setns, (int fd, int type), (fd, type), syscall(SYS_setns, fd, type))                         \
    X(chroot, (const char *path), (path), syscall(SYS_chroot, path))                               \
    GLIBC_CHANGES(X)

/* The same for exec, with the path of the program where that is known. */
#define EXECS(X)                                                                                   \
    X(execve, (const char *path, char *const words[], char *const variables[]),                    \
      (path, words, variables), syscall(SYS_execve, path, words, variables), path)                 \
    X(execvpe, (const char *name, char *const words[], char *const variables[]),                   \
      (name, words, variables), __execvpe(name, words, variables), NULL)                           \
    X(fexecve, (int fd, char *const words[], char *const variables[]), (fd, words, variables),     \
      syscall(SYS_execveat, fd, "", words, variables, AT_EMPTY_PATH), NULL)                        \
    X(execveat, (int at, const char *path, char *const words[], char *const variables[], int how), \
      (at, path, words, variables, how), syscall(SYS_execveat, at, path, words, variables, how),   \
      NULL)

/* The C library's own search of PATH. Naming posix_spawnp links it into a static program. */
IF_LINKED int __execvpe(const char *name, char *const words[], char *const variables[]);
__attribute__((used)) static __typeof__(posix_spawnp) *const links_execvpe = posix_spawnp;

#ifdef __GLIBC__

#define GLIBC_CHANGES(X)                                                                           \
    X(setregid, (gid_t r, gid_t e), (r, e), on_all_threads(SYS_setregid, r, e, 0))                 \
    X(setgroups, (size_t count, const gid_t *ids), (count, ids), set_groups(count, ids))           \
    X(initgroups, (const char *user, gid_t id), (user, id), set_groups_of(user, id))

/* The kernel changes one thread's ids. This, which comes with pthread_create, asks them all. */
struct id_change {
    int call;
    long ids[3];
    int waiting, error;
};
IF_LINKED int __nptl_setxid(struct id_change *change);

static long on_all_threads(int call, long a, long b, long c)
{
    return __nptl_setxid(&(struct id_change){.call = call, .ids = {a, b, c}});
}

static long set_groups(size_t count, const gid_t *ids)
{
    return on_all_threads(SYS_setgroups, (long)count, (long)ids, 0);
}

static long set_groups_of(const char *user, gid_t id)
{
    int count = NGROUPS_MAX;
    gid_t *ids = calloc(NGROUPS_MAX, sizeof *ids);
    long result =
        ids && getgrouplist(user, id, ids, &count) >= 0 ? set_groups((size_t)count, ids) : -1;
    free(ids);
    return result;
}

#else

/* musl itself carries these to our threads. Naming one links its way to do so into the program. */
#define GLIBC_CHANGES(X)
IF_LINKED int __setxid(int call, int a, int b, int c);
__attribute__((used)) static __typeof__(setregid) *const links_setxid = setregid;

static long on_all_threads(int call, long a, long b, long c)
{
    return __setxid(call, (int)a, (int)b, (int)c);
}

#endif

/* These need no next call, as they end in one of those, or in _exit. */
#define OTHERS(X) X(_Exit, ) X(daemon, ) X(execv, ) X(execvp, ) X(execl, ) X(execle, ) X(execlp, )
#define ALL(X) CHANGES(X) EXECS(X) X(_exit, ) OTHERS(X)

#define AS_INDEX(name, ...) CALL_##name,
#define AS_NAME(name, ...) #name,
enum call { ALL(AS_INDEX) CALLS };
static const char names[CALLS][sizeof "initgroups"] = {ALL(AS_NAME)};

/* The release store of `hooks` publishes `next` to the acquire in current_hooks. */
static void *next[CALLS];
static const struct os_wrapper_hooks *_Atomic installed;

static void *look_up_in_library(enum call call)
{
    void *library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    void *found = library ? dlsym(library, names[call]) : NULL;
    /* The program must not find our message. */
    dlerror();
    dlerror();
    return found;
}

static bool is_static_program(void)
{
    return __execvpe != NULL;
}

static void *look_up(enum call call)
{
    void *found = is_static_program() ? NULL : dlsym(RTLD_NEXT, names[call]);
    /* The C library may come before us. */
    return found || is_static_program() ? found : look_up_in_library(call);
}

static const struct os_wrapper_hooks *current_hooks(void)
{
    return atomic_load_explicit(&installed, memory_order_acquire);
}

/* They are looked up at load, as dlsym is not for signal handlers or the child of vfork. */
static void *next_of(enum call call)
{
    return current_hooks() ? next[call] : look_up(call);
}

static const struct os_wrapper_hooks *hooks_of_this_process(void)
{
    return os_knows_process() ? current_hooks() : NULL;
}

/* Many programs search PATH by trying each folder, and a goodbye for each would be slow. */
static bool may_exist(const char *path)
{
    int saved_errno = errno;
    bool is_missing = path && access(path, F_OK) != 0 && errno == ENOENT;
    errno = saved_errno;
    return !is_missing;
}

#define WRAP(name, parameters, arguments, stand_in, before, is_wanted)                             \
    static int wrapped_##name parameters                                                           \
    {                                                                                              \
        const struct os_wrapper_hooks *hooks = hooks_of_this_process();                            \
        int(*real) parameters;                                                                     \
        *(void **)&real = next_of(CALL_##name);                                                    \
        bool is_held = hooks && (is_wanted) && hooks->before();                                    \
        int result = real ? real arguments : (int)(stand_in);                                      \
        if (is_held) {                                                                             \
            hooks->after_call();                                                                   \
        }                                                                                          \
        return result;                                                                             \
    }
#define WRAP_CHANGE(name, parameters, arguments, stand_in)                                         \
    WRAP(name, parameters, arguments, stand_in, before_change, true)
#define WRAP_EXEC(name, parameters, arguments, stand_in, path)                                     \
    WRAP(name, parameters, arguments, stand_in, before_exec, may_exist(path))

CHANGES(WRAP_CHANGE)
EXECS(WRAP_EXEC) /* NOLINT(*.CallAndMessage): a stand-in is linked where there is no next call */

/* The C library's other forms of exec do not go through the dynamic linker to reach those. */
static int wrapped_execv(const char *path, char *const words[])
{
    return wrapped_execve(path, words, environ);
}

static int wrapped_execvp(const char *name, char *const words[])
{
    return wrapped_execvpe(name, words, environ);
}

static int exec_list(int (*exec)(const char *, char *const[], char *const[]), const char *path,
                     const char *first, va_list rest, bool has_variables)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, char *)) {
        count++;
    }
    char *const *variables = has_variables ? va_arg(counted, char *const *) : environ;
    va_end(counted);
    char **words = __builtin_alloca(count * sizeof *words);
    for (size_t i = 0; i < count; i++) {
        words[i] = i == 0 ? (char *)first : va_arg(rest, char *);
    }
    return exec(path, words, variables);
}

#define WRAP_LIST(name, exec, has_variables)                                                       \
    static int wrapped_##name(const char *path, const char *first, ...)                            \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(exec, path, first, rest, has_variables);                            \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_LIST(execl, wrapped_execve, false)
WRAP_LIST(execle, wrapped_execve, true)
WRAP_LIST(execlp, wrapped_execvpe, false)

static _Noreturn void wrapped__exit(int status)
{
    const struct os_wrapper_hooks *hooks = hooks_of_this_process();
    void (*real)(int);
    *(void **)&real = next_of(CALL__exit);
    if (hooks) {
        hooks->before_exit();
    }
    if (real) {
        real(status);
    }
    for (;;) {
        syscall(SYS_exit_group, status);
    }
}

static _Noreturn void wrapped__Exit(int status)
{
    wrapped__exit(status);
}

/* The C library's ends the parent by a call that no wrapper sees. */
static int wrapped_daemon(int keeps_directory, int keeps_descriptors)
{
    pid_t child = fork();
    if (child > 0) {
        wrapped__exit(0);
    }
    if (child < 0 || setsid() < 0 || (!keeps_directory && chdir("/") != 0)) {
        return -1;
    }
    if (keeps_descriptors) {
        return 0;
    }
    int null = open("/dev/null", O_RDWR); /* NOLINT(*-cloexec-open): it may become stdin */
    for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++) {
        dup2(null, fd);
    }
    if (null > STDERR_FILENO) {
        close(null);
    }
    return null >= 0 ? 0 : -1;
}

#define EXPORT(name, ...)                                                                          \
    __typeof__(name) name __attribute__((weak, visibility("default"), alias("wrapped_" #name)));
ALL(EXPORT)

/*
 * Where a library or a plug-in has brought us in, the loader finds the C library first. A name that
 * anything else has taken is left to that.
 */
static void get_in_front(void)
{
    uintptr_t targets[CALLS];
#define SET_TARGET(name, ...) targets[CALL_##name] = (uintptr_t)wrapped_##name;
    ALL(SET_TARGET)
    struct os_redirection passed_by[CALLS];
    size_t count = 0;
    for (enum call call = 0; call < CALLS; call++) {
        void *found = dlsym(RTLD_DEFAULT, names[call]);
        if ((uintptr_t)found != targets[call] && found == look_up_in_library(call)) {
            /* What follows us is among the plug-in's own libraries, and may be unloaded. */
            next[call] = found;
            passed_by[count++] =
                (struct os_redirection){names[call], (uintptr_t)found, targets[call]};
        }
    }
    os_redirect_imports(passed_by, count);
}

void os_wrap_calls(const struct os_wrapper_hooks *hooks)
{
    for (enum call call = 0; call <= CALL__exit; call++) {
        next[call] = look_up(call);
    }
    atomic_store_explicit(&installed, hooks, memory_order_release);
    if (!is_static_program()) {
        get_in_front();
    }
    /* Registered first, it runs after the program's own. */
    at_quick_exit(hooks->before_exit);
}

/* NOLINTEND(*-reserved-identifier,cert-dcl*,bugprone-macro-parentheses,*-parameter-name) */
