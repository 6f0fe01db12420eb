// Zones before main, after it, at the end of a thread, and under exceptions.
#include <iprof/iprof.h>

#include <pthread.h>
#include <stdlib.h>

namespace
{

struct Global {
    Global() noexcept
    {
        IPROF_ZONE("static constructor");
    }
    ~Global()
    {
        IPROF_ZONE("static destructor");
    }
} global;

struct Local {
    void use()
    {
    }
    ~Local()
    {
        IPROF_ZONE("thread-local destructor");
    }
};

thread_local Local local;
pthread_key_t key;

__attribute__((constructor(101))) void earliest()
{
    IPROF_ZONE("first constructor");
}
__attribute__((destructor(101))) void latest()
{
    IPROF_ZONE("last destructor");
}

// It asks for every round of destructors that the C library makes.
void end_key(void *value)
{
    IPROF_ZONE("key destructor");
    pthread_setspecific(key, --*static_cast<int *>(value) > 0 ? value : nullptr);
}

void *run(void *rounds)
{
    IPROF_ZONE("thread");
    local.use();
    pthread_setspecific(key, rounds);
    return nullptr;
}

void fail()
{
    IPROF_ZONE("scoped");
    IPROF_BEGIN("begun");
    throw 1;
}

} // namespace

int main(int, char **argv)
{
    int rounds = static_cast<int>(strtol(argv[1], nullptr, 10));
    pthread_t thread;
    if (atexit([] { IPROF_ZONE("atexit"); }) != 0 || pthread_key_create(&key, end_key) != 0 ||
        pthread_create(&thread, nullptr, run, &rounds) != 0) {
        return 1;
    }
    pthread_join(thread, nullptr);
    local.use();
    for (int i = 0; i < 2000; i++) {
        try {
            fail();
        } catch (int) {
            IPROF_ZONE("caught");
        }
    }
}
