/*
 * GPU zones on a driver whose clock and delays the program sets, for what no real one does on
 * demand: exact times, a counter that wraps, a disjoint clock, and missing queries.
 */
#include "tests/e2e/programs/automatic_frames.h"

#include <assert.h>
#include <iprof/gl.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { QUERIES = 1 << 16, COUNTER_BITS = 30, FRAMES_LATE = 3, MS = 1000000 };

static struct {
    const char *version, *extension;
    uint64_t now_ns;
    int frame, disjoint, made, deleted, stalls;
    struct {
        uint64_t stamp;
        int frame;
    } queries[QUERIES];
} gpu;

static const char *get_string(unsigned what)
{
    return what == 0x1f01 ? "script" : what == 0x1f02 ? gpu.version : gpu.extension;
}

static void get_integer(unsigned what, int *value)
{
    *value = what == 0x8fbb ? gpu.disjoint : 1;
    gpu.disjoint &= what != 0x8fbb;
}

static void get_query(unsigned target, unsigned what, int *value)
{
    *value = target == 0x8e28 && what == 0x8864 ? COUNTER_BITS : 0;
}

static void generate(int count, unsigned *query)
{
    assert(count == 1 && gpu.made + 1 < QUERIES);
    *query = (unsigned)++gpu.made;
}

static void destroy(int count, const unsigned *queries)
{
    for (int i = 0; i < count; i++) {
        gpu.deleted += queries[i] != 0;
    }
}

static void counter(unsigned query, unsigned target)
{
    assert(target == 0x8e28);
    gpu.queries[query].stamp = gpu.now_ns % (1 << COUNTER_BITS);
    gpu.queries[query].frame = gpu.frame;
}

static void result(unsigned query, unsigned what, uint64_t *value)
{
    int ready = gpu.frame >= gpu.queries[query].frame + FRAMES_LATE;
    gpu.stalls += what == 0x8866 && !ready;
    *value = what == 0x8866 ? gpu.queries[query].stamp : (uint64_t)ready;
}

static void flush(void)
{
    gpu.stalls++;
}

static iprof_gl_function load(const char *name)
{
    static const struct {
        const char *name;
        iprof_gl_function function;
    } functions[] = {
        {"glGetString", (iprof_gl_function)get_string},
        {"glGetIntegerv", (iprof_gl_function)get_integer},
        {"glGetQueryivEXT", (iprof_gl_function)get_query},
        {"glGenQueriesEXT", (iprof_gl_function)generate},
        {"glDeleteQueriesEXT", (iprof_gl_function)destroy},
        {"glQueryCounterEXT", (iprof_gl_function)counter},
        {"glGetQueryObjectui64vEXT", (iprof_gl_function)result},
        {"glFlush", flush},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(functions[i].name, name) == 0) {
            return functions[i].function;
        }
    }
    return NULL;
}

static void next_frame(void)
{
    gpu.now_ns += 400 * MS;
    gpu.frame++;
    iprof_gl_collect();
}

/* Frame N has N + 1 ms of shadows. Every second frame is marked inside its last zone. */
static void steady(void)
{
    stop_automatic_frames();
    for (int frame = 0; frame < 20; frame++) {
        {
            IPROF_GPU_ZONE("scene");
            gpu.now_ns += 300 * MS;
            IPROF_GPU_ZONE("shadows");
            gpu.now_ns += (uint64_t)(frame + 1) * MS;
            if (frame % 2) {
                iprof_frame();
            }
        }
        if (frame % 2 == 0) {
            iprof_frame();
        }
        next_frame();
    }
    {
        IPROF_GPU_ZONE("discarded");
    }
    iprof_frame_discard();
    assert(gpu.stalls == 0 && gpu.made <= 4 * (FRAMES_LATE + 1));
}

static void disjoint(void)
{
    stop_automatic_frames();
    for (int frame = 0; frame < 10; frame++) {
        {
            IPROF_GPU_ZONE("scene");
            gpu.now_ns += MS;
        }
        gpu.disjoint = frame == 5;
        iprof_frame();
        next_frame();
    }
    iprof_gpu_timer timer = IPROF_GPU_TIMER_INIT;
    iprof_gpu_timer_start(&timer);
    gpu.now_ns += 7 * MS;
    assert(iprof_gpu_timer_elapsed_ms(&timer, 0) == -1 && gpu.stalls == 0);
    gpu.now_ns += MS;
    assert(iprof_gpu_timer_elapsed_ms(&timer, 1) == 7);
    iprof_gl_shutdown();
    assert(iprof_gpu_timer_elapsed_ms(&timer, 1) == -1 && gpu.made == gpu.deleted + 2);
    gpu.deleted += 2;
    assert(iprof_gl_init(load) == 0);
    iprof_gpu_timer_start(&timer);
    gpu.disjoint = 1;
    assert(iprof_gpu_timer_elapsed_ms(&timer, 1) == -1);
    iprof_gpu_timer_cleanup(&timer);
}

static void misuse(void)
{
    static jmp_buf out;
    {
        IPROF_GPU_ZONE("outer");
        if (setjmp(out) == 0) {
            IPROF_GPU_ZONE("left by longjmp");
            longjmp(out, 1);
        }
    }
    iprof_gpu_timer_start(NULL);
    assert(iprof_hybrid_timer_stop(NULL).gpu_ms == -1);
    IPROF_GPU_ZONE_DYNAMIC(NULL);
    for (int i = 0; i < 20000; i++) {
        IPROF_GPU_ZONE("never collected");
        gpu.now_ns += MS;
    }
    assert(gpu.stalls == 0);
}

int main(int argc, char **argv)
{
    const char *scenario = argv[argc - 1];
    gpu.version = "OpenGL ES 2.0";
    gpu.extension = strcmp(scenario, "old") == 0
                        ? "GL_OES_texture_npot"
                        : "GL_OES_texture_npot GL_EXT_disjoint_timer_query";
    if (strcmp(scenario, "no init") != 0 &&
        iprof_gl_init(strcmp(scenario, "no loader") == 0 ? NULL : load) == 0) {
        strcmp(scenario, "steady") == 0     ? steady()
        : strcmp(scenario, "disjoint") == 0 ? disjoint()
                                            : misuse();
    } else {
        for (int i = 0; i < 3; i++) {
            IPROF_HYBRID_ZONE("goes on");
            IPROF_GPU_MEASURE_LOG("silent") {
                iprof_gl_collect();
            }
        }
    }
    iprof_gl_shutdown();
    assert(gpu.made == gpu.deleted);
    return 0;
}
