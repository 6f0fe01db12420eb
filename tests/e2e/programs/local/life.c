/* Goes through one kind of life, which its argument names, with libiprof-local on board. */
#include <iprof/local.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 200 };

static pthread_t main_thread;

static void play(const char *zone, int frames)
{
    for (int i = 0; i < frames; i++) {
        iprof_zone_leave(iprof_zone_begin(iprof_zone_register(zone, __FILE__, __LINE__, 0, 0)));
        iprof_frame();
    }
}

static void print_calls(const char *event)
{
    iprof_report *report = iprof_report_create(NULL);
    double calls = 0;
    for (size_t i = 0; i < report->row_count; i++) {
        calls += report->rows[i]->calls;
    }
    printf("%s %g%s\n", event, calls, pthread_equal(pthread_self(), main_thread) ? "" : " astray");
    iprof_report_destroy(report);
}

static void on_start(void *context)
{
    puts(context);
}

static void on_frame(void *context)
{
    (void)context;
    print_calls("frame");
}

static void on_final_report(void *context)
{
    (void)context;
    print_calls("final");
}

static void clean_up(void)
{
    IPROF_ZONE("clean up");
}

static void *work_and_report(void *unused)
{
    iprof_view *view = iprof_view_create(NULL);
    iprof_report *report = iprof_report_create(view);
    for (int i = 0; i < ROUNDS; i++) {
        IPROF_ZONE("job");
        play("step", 1);
        iprof_report_update(report, view);
    }
    iprof_report_destroy(report);
    iprof_view_destroy(view);
    return unused;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, work_and_report, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
}

/* The children outlive the parent's report, so they would overwrite it if they could. */
static void have_children(const char *program)
{
    iprof_view *view = iprof_view_create(NULL);
    play("parent", 2);
    iprof_report_reset(view);
    int parent_alive[2];
    if (pipe(parent_alive) != 0) {
        exit(1);
    }
    for (int child = 0; child < 2; child++) {
        if (fork() != 0) {
            continue;
        }
        char byte;
        close(parent_alive[1]);
        (void)!read(parent_alive[0], &byte, 1);
        if (child == 0) {
            execl(program, program, "plain", (char *)NULL);
        }
        play("child", 5);
        iprof_report_write(view, IPROF_FORMAT_CSV, stdout);
        break;
    }
    iprof_view_destroy(view);
}

/* As the first process of a container does, which is in the same session as the orphans. */
static void adopt_children_of(const char *program)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0) {
        execl(program, program, "children", (char *)NULL);
    }
    while (wait(NULL) > 0) {
    }
}

int main(int argc, char **argv)
{
    const char *life = argc > 1 ? argv[1] : "";
    main_thread = pthread_self();
    if (strcmp(life, "callbacks") == 0) {
        iprof_report_set_callbacks(&(iprof_report_callbacks){.context = "start",
                                                             .on_start = on_start,
                                                             .on_frame = on_frame,
                                                             .on_final_report = on_final_report});
        puts("set");
        iprof_start(NULL);
        puts("started");
    } else if (strcmp(life, "threads") == 0) {
        run_threads();
    } else if (strcmp(life, "children") == 0) {
        have_children(argv[0]);
        return 0;
    } else if (strcmp(life, "adopted children") == 0) {
        adopt_children_of(argv[0]);
        _exit(0);
    } else if (strcmp(life, "frameless") == 0) {
        clean_up();
        return iprof_report_write(NULL, IPROF_FORMAT_CSV, stdout) != 0;
    }
    atexit(clean_up);
    play("play", 2);
    return chdir("/");
}
