/* Functions that gcc would split in two, or end with a jump to another. */
#include <iprof/iprof.h>

#include <stdio.h>
#include <unistd.h>

static volatile int sink;

void check(int count)
{
    if (__builtin_expect(count < 0, 1)) {
        return;
    }
    for (int i = 0; i < count; i++) {
        sink += i;
        if (sink == -5) {
            printf("%d %d\n", sink, i);
        }
        if (sink == -6) {
            printf("%d of %d\n", sink, i);
        }
        if (sink == -7) {
            printf("%d in %d\n", sink, count);
        }
    }
    sink++;
}

/* Its direct calls make a split worth while. */
void check_twice(int count)
{
    check(count);
    check(count + 1);
    sink++;
}

__attribute__((noinline)) void save(void)
{
    usleep(20 * 1000);
}

__attribute__((noinline)) void update(void)
{
    IPROF_ZONE("physics");
    sink++;
}

int main(void)
{
    void (*volatile call)(int) = check;
    for (int i = 0; i < 1000; i++) {
        call(5);
    }
    save();
    update();
    return 0;
}
