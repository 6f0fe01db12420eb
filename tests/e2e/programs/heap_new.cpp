// Every form of new, once: 8 calls for 1,020 bytes, of which 4 stay. It can be a plug-in too.
#include <iprof/iprof.h>

#include <cstdint>
#include <new>

static void *volatile last;
static int handler_calls;

static void *kept(void *block)
{
    return last = block;
}

static void give_up()
{
    handler_calls++;
    std::set_new_handler(nullptr);
}

static bool fails_as_the_standard_says()
{
    volatile std::size_t too_much = SIZE_MAX / 4;
    if (kept(operator new(too_much, std::nothrow))) {
        return false;
    }
    std::set_new_handler(give_up);
    try {
        kept(operator new[](too_much));
    } catch (const std::bad_alloc &) {
        return handler_calls == 1;
    }
    return false;
}

extern "C" int use_new(int may_fail)
{
    if (may_fail && !fails_as_the_standard_says()) {
        return 1;
    }
    IPROF_ZONE("new");
    const std::align_val_t wide{64};
    kept(operator new(4));
    operator delete[](kept(operator new[](8)));
    operator delete(kept(operator new(16, std::nothrow)), std::nothrow);
    operator delete[](kept(operator new[](32, std::nothrow)));
    operator delete(kept(operator new(64, wide)), wide);
    operator delete[](kept(operator new[](128, wide)), wide);
    operator delete(kept(operator new(256, wide, std::nothrow)), 256, wide);
    operator delete[](kept(operator new[](512, wide, std::nothrow)), wide, std::nothrow);
    return reinterpret_cast<std::uintptr_t>(last) % 64 != 0;
}

int main(int count, char **)
{
    return use_new(count > 1);
}
