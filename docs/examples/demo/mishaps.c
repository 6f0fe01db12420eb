#include "mishaps.h"

#include <iprof/iprof.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { MISHAP_NS = 30000000, PHOTO_ROWS = 12000, PHOTO_ROW_BYTES = 4096, RIVALS = 4 };

void mishap_save_game(void)
{
    IPROF_ZONE("save game");
    iprof_message("autosave");
    nanosleep(&(struct timespec){.tv_nsec = MISHAP_NS}, NULL);
}

void mishap_take_photo(const struct galaxy *galaxy)
{
    IPROF_ZONE("take photo");
    size_t size = (size_t)PHOTO_ROWS * PHOTO_ROW_BYTES;
    char *photo = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (photo == MAP_FAILED) {
        return;
    }
    madvise(photo, size, MADV_NOHUGEPAGE);
    for (size_t row = 0; row < PHOTO_ROWS; row++) {
        memcpy(photo + row * PHOTO_ROW_BYTES, galaxy->image[row * IMAGE_SIZE / PHOTO_ROWS],
               sizeof *galaxy->image);
    }
    munmap(photo, size);
}

static void *compete(void *unused)
{
    struct timespec used = {0};
    while (used.tv_nsec < MISHAP_NS / RIVALS) {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return unused;
}

void mishap_share_processor(void)
{
    cpu_set_t all, one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    if (sched_getaffinity(0, sizeof all, &all) != 0 ||
        sched_setaffinity(0, sizeof one, &one) != 0) {
        return;
    }
    pthread_t rivals[RIVALS];
    int count = 0;
    while (count < RIVALS && pthread_create(&rivals[count], NULL, compete, NULL) == 0) {
        count++;
    }
    /* A thread that yields is still ready to run, and so is not blocked. */
    while (count > 0) {
        sched_yield();
        count -= pthread_tryjoin_np(rivals[count - 1], NULL) == 0;
    }
    sched_setaffinity(0, sizeof all, &all);
}
