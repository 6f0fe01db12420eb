/* neighbour SEED: another tenant. It computes, sweeps memory and rests, in spells of random length.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { SWEPT_BYTES = 64 << 20, STEP_BYTES = 1 << 20, LONGEST_SPELL_MS = 400 };

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    static char memory[SWEPT_BYTES];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    unsigned seed = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    for (size_t at = 0;;) {
        int kind = rand_r(&seed) % 5;
        for (double end = now_ms() + rand_r(&seed) % LONGEST_SPELL_MS; now_ms() < end;) {
            if (kind == 0) {
                usleep(1000);
            } else if (kind <= 2) {
                memset(memory + at, memory[at] + 1, STEP_BYTES);
                at = (at + STEP_BYTES) % SWEPT_BYTES;
            }
        }
    }
}
