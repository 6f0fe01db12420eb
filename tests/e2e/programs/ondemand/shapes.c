/* Functions with frames of many shapes. It writes its own code, as it is once main runs. */
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>

#define SHAPE __attribute__((noinline, used)) static
#define EIGHT(code) code code code code code code code code

SHAPE int without_frame(int a, int b)
{
    return a > b ? a / b : b * a;
}

SHAPE int returns_early(const char *text, int count)
{
    if (count == 0) {
        return 0;
    }
    int sum = puts(text);
    return count > 9 ? puts(text + sum) : sum + count * puts(text);
}

SHAPE int grows(size_t size)
{
    return size > 0 ? puts(fgets(alloca(size), (int)size, stdin)) + 1 : 0;
}

SHAPE int is_realigned(size_t size)
{
    _Alignas(128) char line[128];
    return puts(fgets(line, sizeof line, stdin)) + puts(fgets(alloca(size), (int)size, stdin));
}

SHAPE int is_long(int sum)
{
    EIGHT(EIGHT(sum += printf("%d %d %d %d %d %d %d", sum, 1, 2, 3, 4, 5, 6);))
    return sum;
}

__attribute__((cold, noinline)) static int complain(const char *text)
{
    return fputs(text, stderr) + 1;
}

SHAPE int has_cold_part(const char *text)
{
    int sum = puts(text);
    return sum < 0 ? complain(text) + sum * complain(text + 1) : sum;
}

/* NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*): the linker's names. */
extern const volatile char __executable_start[], __etext[];

__attribute__((no_sanitize("address", "thread"))) int main(void)
{
    for (const volatile char *at = __executable_start; at < __etext; at++) {
        putchar(*at);
    }
    return 0;
}
