// What only C++ has: methods, overloads, templates, lambdas, exceptions and static objects.
#include <iprof/iprof.h>

struct Body {
    void step()
    {
        IPROF_FUNCTION();
    }
};

struct Fluid {
    Fluid() noexcept
    {
        IPROF_ZONE("static constructor");
    }
    void step()
    {
        IPROF_FUNCTION();
    }
};

static Fluid fluid;

template <typename T>
static void scale(T /*unused*/)
{
    IPROF_FUNCTION();
}

static void fail()
{
    IPROF_SCOPED_CHANNEL(channel, "failing", true);
    IPROF_MEASURE_LOG("thrown") {
        throw 1;
    }
}

int main()
{
    Body().step();
    fluid.step();
    fluid.step();
    scale(1);
    scale(1.0);
    scale(2.0);
    for (int i = 0; i < 3; i++) {
        try {
            IPROF_ZONE("tried");
            fail();
        } catch (int) {
            [] { IPROF_ZONE("caught"); }();
        }
    }
}
