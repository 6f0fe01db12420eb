/* Fills its rings many times over, while the main thread cuts frames across them. */
#include <iprof/iprof.h>
#include <pthread.h>
#include <stddef.h>

enum { THREADS = 4, JOBS = 2000, STEPS = 100 };

static void *work(void *marks_frames)
{
    for (int job = 0; job < JOBS; job++) {
        IPROF_ZONE("job");
        for (int step = 0; step < STEPS; step++) {
            IPROF_ZONE("größe");
        }
        if (marks_frames && job % 20 == 0) {
            iprof_frame();
        }
    }
    return NULL;
}

int main(void)
{
    pthread_t others[THREADS - 1];
    for (int i = 0; i < THREADS - 1; i++) {
        if (pthread_create(&others[i], NULL, work, NULL) != 0) {
            return 1;
        }
    }
    work(others);
    for (int i = 0; i < THREADS - 1; i++) {
        pthread_join(others[i], NULL);
    }
    return 0;
}
