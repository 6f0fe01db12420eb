// Contends for the C++ library's locks, once each.
#include <iprof/iprof.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>

namespace store
{
std::mutex guard;
}

template <typename Mutex>
static void contend(Mutex &mutex)
{
    IPROF_ZONE("load");
    std::atomic<bool> is_started{false};
    mutex.lock();
    std::thread waiter([&] {
        IPROF_ZONE("query");
        is_started = true;
        const std::lock_guard<Mutex> lock(mutex);
    });
    while (!is_started) {
        std::this_thread::yield();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    mutex.unlock();
    waiter.join();
}

int main()
{
    static std::shared_timed_mutex shared;
    contend(store::guard);
    contend(shared);
    contend(*std::make_unique<std::recursive_mutex>());
}
