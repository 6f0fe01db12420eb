/* Zones where a language restricts what may stand. As C99, and as C++11 and later, with OpenMP. */
#include <iprof/gl.h>
#include <iprof/iprof.h>

#if defined(__cplusplus) && __cplusplus >= 201402L
#define RESTRICTED constexpr
#else
#define RESTRICTED inline __attribute__((always_inline))
#endif

RESTRICTED int twice(int value)
{
    IPROF_FUNCTION();
    IPROF_ZONE("named");
    IPROF_ZONE_DYNAMIC("dynamic");
    IPROF_BEGIN("begun");
    IPROF_ZONE_TEXT("note");
    IPROF_COUNTER("value", value);
    IPROF_END();
    return 2 * value;
}

#if defined(__cplusplus) && __cplusplus >= 201402L
struct Constant {
    int value;
    constexpr Constant() : value(twice(2))
    {
        IPROF_HYBRID_ZONE("constructor");
    }
};
static_assert(Constant().value == 4, "the compiler can run it");

template <typename T>
T in_a_generic_lambda(T value)
{
    return [](auto same) {
        IPROF_FUNCTION();
        return same;
    }(value);
}
template int in_a_generic_lambda(int);
#endif

inline void draw(void)
{
    IPROF_HYBRID_ZONE("draw");
    iprof_channel_close(iprof_channel_open("channel", 0));
}

int main(void)
{
#pragma omp parallel for default(none) num_threads(2)
    for (int i = 0; i < 100; i++) {
        IPROF_FUNCTION();
        IPROF_ZONE("row");
        IPROF_GPU_ZONE("no context");
        IPROF_COUNTER("row", i);
        IPROF_MEASURE_MS(ms) {
            twice(i);
        }
    }
    return 0;
}
