// Functions that two files both define. Each zone's name says how often it runs.
#ifndef SHARED_H
#define SHARED_H

#include <iprof/gl.h>
#include <iprof/iprof.h>

#define TWO_ZONES(first, second)                                                                   \
    IPROF_ZONE(first);                                                                             \
    IPROF_ZONE(second)
#define AS_AN_ARGUMENT(statements) statements

// Inlined, so that each file runs its own copy of the code.
__attribute__((always_inline)) inline void nested()
{
    IPROF_ZONE("2 outer");
    for (int i = 0; i < 2; i++) {
        TWO_ZONES("4 first on a line", "4 second on a line");
        AS_AN_ARGUMENT(IPROF_ZONE("4 in an argument"));
        IPROF_BEGIN("4 begun");
        IPROF_END();
        IPROF_GPU_ZONE("no context");
    }
}

template <unsigned Color>
struct __attribute__((visibility("default"))) Exported {
    __attribute__((always_inline)) Exported()
    {
        TWO_ZONES("2 constructor", "2 also constructor");
    }
    template <typename T>
    __attribute__((always_inline)) void method(T /*unused*/)
    {
        const unsigned color = Color | 1U;
        IPROF_ZONE_COLOR("4 colored", color);
        TWO_ZONES("4 method", "4 also method");
        [] { TWO_ZONES("4 lambda", "4 also lambda"); }();
    }
};

__attribute__((always_inline)) inline void shared()
{
    nested();
    Exported<IPROF_RGB(1, 2, 3)> exported;
    exported.method(1);
    exported.method(1.0);
}

extern "C" void other_file();

#endif
