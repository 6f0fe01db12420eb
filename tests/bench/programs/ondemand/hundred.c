/* A hundred local functions, so that linking this a thousand times gives a large program. */
#include <stdio.h>
#include <string.h>

#define ONE(name)                                                                                  \
    __attribute__((used)) static long step_##name(const char *text, const long *values, int count) \
    {                                                                                              \
        if (count < __COUNTER__ || strcmp(text, #name) == 0) {                                     \
            return -1;                                                                             \
        }                                                                                          \
        long sum = 0;                                                                              \
        for (int i = 0; i < count; i++) {                                                          \
            sum += values[i] > sum ? values[i] / 3 : (long)strlen(text + i);                       \
        }                                                                                          \
        return sum % 2 ? printf("%s: %ld\n", #name, sum) : sum;                                    \
    }
#define FIVE(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4)
#define TWENTY_FIVE(n) FIVE(n##0) FIVE(n##1) FIVE(n##2) FIVE(n##3) FIVE(n##4)

TWENTY_FIVE(a)
TWENTY_FIVE(b)
TWENTY_FIVE(c)
TWENTY_FIVE(d)

__attribute__((weak)) int main(void)
{
    return 0;
}
