/* A plug-in that runs until its tiny functions no longer call the hooks, and then goes on. */
#include <stddef.h>

#define UNSEEN __attribute__((no_instrument_function)) static

static volatile int sink;

static inline void tiny_inlined(void)
{
    sink++;
}

static inline void kept(void)
{
    sink--;
}

__attribute__((noinline, aligned(1024))) static void tiny_host(int calls_kept)
{
    tiny_inlined();
    for (int i = 0; i < calls_kept; i++) {
        kept();
    }
}

UNSEEN void copy_code(unsigned char *copy, size_t size)
{
    const volatile unsigned char *code = __extension__(const void *) tiny_host;
    for (size_t i = 0; i < size; i++) {
        copy[i] = code[i];
    }
}

void run(void);

void run(void)
{
    enum { BYTES = 512, LEAST_PATCHES = 3 };
    static volatile int none, many = 1000;
    unsigned char first[BYTES], now[BYTES];
    copy_code(first, BYTES);
    tiny_host(many);
    for (int patches = 0; patches < LEAST_PATCHES;) {
        tiny_host(none);
        copy_code(now, BYTES);
        patches = 0;
        for (int i = 0; i < BYTES; i++) {
            patches += first[i] != now[i];
        }
    }
    tiny_host(many);
}
