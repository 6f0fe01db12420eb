/* `take` is so short and frequent that it is switched off while its blocks are live. */
#include <iprof/iprof.h>

#include <stdlib.h>

enum { BLOCKS = 2000000 };
static void *blocks[BLOCKS];

__attribute__((noinline)) static void take(int index)
{
    blocks[index] = malloc(24);
}

__attribute__((noinline)) static void fill(void)
{
    for (int i = 0; i < BLOCKS; i++) {
        take(i);
        if (i % 100000 == 0) {
            iprof_flush();
        }
    }
}

int main(void)
{
    fill();
    for (int i = 1; i < BLOCKS; i++) {
        free(blocks[i]);
    }
    return 0;
}
