/* Exceptions, which clang leaves without calling the exit hook, and C++ names. */
#include <pthread.h>
#include <stdlib.h>

/* NOLINTBEGIN(misc-no-recursion,bugprone-exception-escape): these are what is tested. */

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

static thread_local volatile int sink;

namespace shapes
{
struct grid {
    grid()
    {
        sink = 1;
    }
    ~grid()
    {
        sink = 2;
    }
    int operator[](int index) const
    {
        return index + sink;
    }
};

template <typename T>
T twice(T value)
{
    return value + value;
}

void scale(int by)
{
    sink = by;
}
void scale(double by)
{
    sink = static_cast<int>(by);
}
} // namespace shapes

APART static void thrower()
{
    throw 1;
}

APART static void middle()
{
    thrower();
}

INLINED void inlined_thrower()
{
    throw 2;
}

APART static void after()
{
    volatile unsigned char bytes[1000];
    bytes[3] = 1;
    sink = bytes[3];
}

APART static void recurse(int depth)
{
    if (depth == 5) {
        thrower();
    }
    if (depth != 2) {
        recurse(depth + 1);
        sink = depth;
        return;
    }
    try {
        recurse(depth + 1);
    } catch (int) {
        after();
    }
}

APART static void names()
{
    shapes::grid grid;
    shapes::scale(shapes::twice(grid[1]));
    shapes::scale(1.5);
}

APART static void catch_often()
{
    for (int turn = 0; turn < 1000; turn++) {
        try {
            middle();
        } catch (int) {
            sink = 3;
        }
        after();
        try {
            inlined_thrower();
        } catch (int) {
            after();
        }
    }
}

static void *run_thread(void *unused)
{
    catch_often();
    return unused;
}

int main()
{
    names();
    recurse(0);
    pthread_t thread;
    pthread_create(&thread, nullptr, run_thread, nullptr);
    catch_often();
    pthread_join(thread, nullptr);
    exit(0);
}

/* NOLINTEND(misc-no-recursion,bugprone-exception-escape) */
