// Exceptions through functions on demand, which get no exit.
#define FUNCTION __attribute__((noinline)) static
#define GO_ON() __asm__ volatile("" ::: "memory")

static volatile char sink;

FUNCTION void after()
{
    GO_ON();
}

struct guard {
    guard() = default;
    guard(const guard &) = delete;
    guard &operator=(const guard &) = delete;
    __attribute__((noinline)) ~guard()
    {
        GO_ON();
    }
};

template <typename T>
FUNCTION void thrower()
{
    throw T(sink);
}

FUNCTION void middle()
{
    const guard local;
    thrower<int>();
}

// What it calls is deeper on the stack than the functions that the exception has left.
__attribute__((no_instrument_function)) FUNCTION void from_deep_down()
{
    volatile char room[4096];
    room[0] = 0;
    after();
    sink = room[0];
}

int main()
{
    for (int i = 0; i < 100; i++) {
        try {
            middle();
        } catch (int) {
            from_deep_down();
        }
    }
}
