// Marked functions whose names the compilers and the demangler spell in different ways.
#include <iprof/iprof.h>

#define KEPT __attribute__((noinline))
#define MARKED                                                                                     \
    {                                                                                              \
        IPROF_FUNCTION();                                                                          \
    }

template <class First, class Second>
struct pair_of {
};
struct parsed {
};
using callback = void (*)(int, int);

namespace
{
KEPT void id() MARKED
}

struct grid {
    KEPT void operator<(int) MARKED KEPT void operator>>(int) MARKED KEPT void
    operator()(int, int) MARKED KEPT void
    operator[](int) MARKED KEPT explicit
    operator long()
    {
        IPROF_FUNCTION();
        return 1;
    }
};

template <class... Types>
KEPT void take_all(Types...) MARKED KEPT void take_pair(pair_of<int, int> *) MARKED KEPT
    void take_callback(callback) MARKED KEPT parsed parse()
{
    IPROF_FUNCTION();
    return {};
}

// NOLINTBEGIN(bugprone-lambda-function-name): that name is what is tested.
int main()
{
    struct local {
        KEPT static void run() MARKED
    };
    auto outer = [](int, int) KEPT {
        IPROF_FUNCTION();
        auto inner = []() KEPT MARKED;
        inner();
    };
    grid cells;
    id();
    cells.operator<(1);
    cells >> 1;
    cells(1, 2);
    cells[1];
    take_all(1, 2.0, static_cast<long>(cells));
    take_pair(nullptr);
    take_callback(nullptr);
    parse();
    local::run();
    outer(1, 2);
}
// NOLINTEND(bugprone-lambda-function-name)
