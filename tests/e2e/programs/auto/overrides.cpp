// Only one of three namesakes has a marker. The others call it long after it has been noticed.
#include <iprof/iprof.h>

#include <time.h>

#define KEPT __attribute__((noinline))

static volatile int sink;

struct base {
    KEPT void update(long step)
    {
        update(static_cast<int>(step));
        sink = 1;
    }
    KEPT void update(int step)
    {
        IPROF_FUNCTION();
        sink = step;
    }
};

struct derived : base {
    KEPT void update(int step)
    {
        base::update(step);
        sink = 2;
    }
};

int main()
{
    derived object;
    object.base::update(sink);
    timespec pause = {0, 300 * 1000 * 1000};
    nanosleep(&pause, nullptr);
    for (int i = 0; i < 10; i++) {
        object.update(sink);
        object.base::update(static_cast<long>(sink));
        object.base::update(static_cast<long>(sink));
    }
}
