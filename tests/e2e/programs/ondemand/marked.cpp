/* Runs frames until its input ends, with a function that is marked by hand, and a lambda. */
#include <iprof/iprof.h>

#include <poll.h>

static volatile int sink;

__attribute__((noinline)) void draw()
{
    IPROF_FUNCTION();
    sink = 1;
}

int main()
{
    auto step = []() __attribute__((noinline))
    {
        sink = 2;
    };
    pollfd input = {0, POLLIN, 0};
    do {
        draw();
        {
            IPROF_ZONE("update");
            step();
        }
        iprof_frame();
    } while (poll(&input, 1, 5) == 0);
}
