/* A large frame follows a jump out of small ones, with the stack at each place in a page. */
#include <setjmp.h>

static jmp_buf target;

static void jumper(void)
{
    longjmp(target, 1);
}

__attribute__((no_instrument_function)) static void leave_copies(void *address)
{
    void *volatile copies[120];
    for (int i = 0; i < 120; i++) {
        copies[i] = address;
    }
}

static void middle(void)
{
    leave_copies(__builtin_return_address(0));
    jumper();
}

static void after(void)
{
    volatile char bytes[1000];
    bytes[0] = 1;
}

/* One call serves both, so the first leaves a stale copy of the second's return address. */
static void run_tasks(void)
{
    static void (*const tasks[])(void) = {middle, after};
    volatile int turn = 0;
    setjmp(target);
    while (turn < 4) {
        tasks[turn++ % 2]();
    }
}

static void shifted(int size)
{
    volatile char *bytes = __builtin_alloca(size);
    bytes[0] = 1;
    run_tasks();
}

int main(void)
{
    for (int size = 16; size <= 4096; size += 16) {
        shifted(size);
    }
    return 0;
}
