/* Coroutines on a clock that the program sets. Its argument picks a scenario. */
#include <iprof/coroutine.hpp>

#include <cstdlib>
#include <cstring>
#include <pthread.h>

extern "C" void clock_set(__UINT64_TYPE__ ns);

namespace
{

void pass_ms(unsigned ms)
{
    static __UINT64_TYPE__ now_ns = 1000;
    clock_set(now_ns += ms * 1000000UL);
}

struct job {
    struct promise_type {
        job get_return_object()
        {
            return {};
        }
        std::suspend_never initial_suspend()
        {
            return {};
        }
        std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
            std::abort();
        }
    };
};

std::coroutine_handle<> waiting[16];
int queued, resumed;

struct turn {
    bool await_ready()
    {
        return false;
    }
    void await_suspend(std::coroutine_handle<> coroutine)
    {
        waiting[queued++] = coroutine;
    }
    int await_resume()
    {
        return 2;
    }
};

struct input {
    turn operator co_await() const
    {
        return {};
    }
};

void *resume_next(void *unused)
{
    waiting[resumed++].resume();
    return unused;
}

void run_all(bool on_threads)
{
    while (resumed < queued) {
        {
            IPROF_ZONE("idle");
            pass_ms(100);
        }
        pthread_t thread;
        if (!on_threads) {
            resume_next(nullptr);
        } else if (pthread_create(&thread, nullptr, resume_next, nullptr) == 0) {
            pthread_join(thread, nullptr);
        }
    }
}

job child()
{
    IPROF_CO_ZONE("child");
    pass_ms(1);
    IPROF_CO_AWAIT(turn{});
    pass_ms(1);
}

job fetch()
{
    iprof_task task = IPROF_TASK_BEGIN("request");
    {
        IPROF_TASK_SCOPE(task);
        IPROF_CO_ZONE("fetch");
        child();
        pass_ms(1);
        IPROF_CO_ZONE("read");
        input socket;
        pass_ms(static_cast<unsigned>(IPROF_CO_AWAIT(socket)));
        IPROF_CO_AWAIT(std::suspend_never{});
        {
            IPROF_CO_SUSPEND();
            co_await turn{};
        }
        IPROF_ZONE("decode");
        pass_ms(4);
    }
    iprof_task_end(task);
}

job plain(bool is_wrapped)
{
    IPROF_ZONE("plain");
    pass_ms(1);
    if (is_wrapped) {
        IPROF_CO_AWAIT(turn{});
    } else {
        co_await turn{};
    }
}

/* An event loop runs it from one place and depth, both when its zone begins and when that ends. */
job plain_in_a_loop()
{
    co_await turn{};
    IPROF_ZONE("plain");
    co_await turn{};
}

__attribute__((noinline)) void grows_its_frame(unsigned bytes)
{
    iprof_task task = IPROF_TASK_BEGIN("grown");
    IPROF_TASK_SCOPE(task);
    static_cast<volatile char *>(__builtin_alloca(bytes))[0] = 0;
    IPROF_ZONE("use");
}

constexpr int twice(int value)
{
    IPROF_ZONE("twice");
    return 2 * value;
}
static_assert(twice(2) == 4);

} // namespace

int main(int argc, char **argv)
{
    const char *scenario = argv[argc - 1];
    pass_ms(0);
    if (std::strstr(scenario, "grown")) {
        grows_its_frame(1000U * static_cast<unsigned>(argc));
    } else if (std::strstr(scenario, "loop")) {
        plain_in_a_loop();
    } else if (std::strstr(scenario, "plain")) {
        plain(std::strstr(scenario, "wrapped") != nullptr);
    } else {
        fetch();
        fetch();
    }
    if (std::strstr(scenario, "destroyed")) {
        while (resumed < queued) {
            waiting[resumed++].destroy();
        }
    }
    run_all(std::strstr(scenario, "threads") != nullptr);
    iprof_stop();
}
