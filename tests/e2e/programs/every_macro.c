/*
 * Uses each macro and call once, as C99 and as C++11. Every argument that is not a constant counts
 * its evaluations. It prints that count, and how many measured blocks ran.
 */
#include <iprof/gl.h>
#include <iprof/iprof.h>
#include <stdio.h>

static int evaluations, blocks;

#define COUNTED(value) (count(), value)

static void count(void)
{
    evaluations++;
}

static void *load(const char *name)
{
    (void)name;
    return NULL;
}

/* Compiled away, these are the only uses of the parameters. */
static void zones(const char *name, const char *text, unsigned color, int value)
{
    IPROF_ZONE("zone");
    IPROF_ZONE_WAIT("wait");
    IPROF_ZONE_IF("inactive", sizeof(int) == 1);
    IPROF_ZONE_COLOR("color", IPROF_RGB(1, 2, 3));
    IPROF_FUNCTION();
    IPROF_SCOPE();
    IPROF_ZONE_DYNAMIC(COUNTED(name));
    IPROF_ZONE_DYNAMIC_COLOR(name, color);
    IPROF_BEGIN_COLOR("begin", IPROF_RGB(1, 2, 3));
    IPROF_ZONE_TEXT(COUNTED(text));
    IPROF_COUNTER(COUNTED("counter"), COUNTED(value));
    if (blocks < 0) /* NOLINT(readability-braces-around-statements): each is one statement */
        IPROF_BEGIN("never");
    else /* NOLINT(readability-braces-around-statements) */
        IPROF_END();
}

static void calls(void)
{
    static iprof_options options;
    iprof_start(COUNTED(&options));
    iprof_thread_name(COUNTED("thread"));
    iprof_message(COUNTED("message"));
    iprof_alloc(COUNTED(&options), COUNTED(sizeof options));
    iprof_free(COUNTED(&options));
    iprof_counter(COUNTED("counter"), 1);
    iprof_counter_unit(COUNTED("counter"), COUNTED(IPROF_UNIT_BYTES));
    iprof_zone *zone = iprof_zone_register(COUNTED("handle"), __FILE__, __LINE__, 0, IPROF_WAIT);
    iprof_token token = iprof_zone_begin(COUNTED(zone));
    iprof_zone_begin(zone);
    iprof_zone_text("note");
    iprof_zone_end();
    iprof_zone_leave(COUNTED(token));
    iprof_task task = IPROF_TASK_BEGIN("task");
    iprof_task_text(COUNTED(task), COUNTED("note"));
    iprof_task_enter(COUNTED(task));
    iprof_task_leave(COUNTED(task));
    {
        IPROF_TASK_SCOPE(COUNTED(task));
    }
    iprof_task_end(COUNTED(task));
    iprof_channel *channel = iprof_channel_open(COUNTED("channel"), IPROF_REALTIME);
    iprof_channel_bind(COUNTED(channel));
    iprof_channel_bind(NULL);
    iprof_channel_begin(COUNTED(channel), COUNTED(zone));
    iprof_channel_end(COUNTED(channel));
    iprof_channel_frame(COUNTED(channel));
    iprof_channel_close(COUNTED(channel));
    IPROF_SCOPED_CHANNEL(scoped, COUNTED("scoped"), COUNTED(1));
    iprof_capture();
    iprof_capture_frames(2);
    iprof_frame();
    iprof_frame_discard();
}

static double stopwatches(void)
{
    iprof_timer timer;
    iprof_timer_start(COUNTED(&timer));
    IPROF_MEASURE_MS(outer_ms) {
        IPROF_MEASURE_MS(inner_ms) {
            blocks++;
        }
        IPROF_MEASURE_LOG(COUNTED("logged")) {
            blocks++;
            break;
        }
        blocks++;
    }
    return outer_ms + iprof_timer_elapsed_us(COUNTED(&timer)) + iprof_timer_elapsed_ms(&timer) +
           iprof_timer_elapsed_s(&timer);
}

static double gpu(const char *name)
{
    iprof_gl_init(load);
    IPROF_GPU_ZONE("gpu");
    IPROF_GPU_ZONE_COLOR("gpu color", IPROF_RGB(1, 2, 3));
    IPROF_GPU_ZONE_DYNAMIC(COUNTED(name));
    IPROF_HYBRID_ZONE("hybrid");
    IPROF_HYBRID_ZONE_LOG(COUNTED("hybrid log"));
    IPROF_GPU_MEASURE_MS(a_ms) {
        IPROF_GPU_MEASURE_LOG(COUNTED("b")) {
            IPROF_HYBRID_MEASURE_MS(COUNTED("c"), cpu_ms, gpu_ms) {
                IPROF_HYBRID_MEASURE_LOG(COUNTED("d")) {
                    IPROF_HYBRID_MEASURE_DEBUG(COUNTED("e"), e_ms) {
                        blocks++;
                    }
                }
            }
        }
    }
    iprof_gpu_timer timer = IPROF_GPU_TIMER_INIT;
    iprof_gpu_timer_start(COUNTED(&timer));
    iprof_gpu_timer_stop(COUNTED(&timer));
    iprof_gpu_timer_elapsed_ms(COUNTED(&timer), 1);
    iprof_gpu_timer_cleanup(COUNTED(&timer));
    iprof_hybrid_timer hybrid;
    iprof_hybrid_timer_start(COUNTED(&hybrid), "f");
    iprof_hybrid_timer_log(COUNTED(&hybrid), IPROF_LOG_DEBUG);
    iprof_gl_collect();
    iprof_gl_shutdown();
    return iprof_hybrid_timer_stop(COUNTED(&hybrid)).cpu_ms;
}

int main(void)
{
    calls();
    zones("dynamic", "text", IPROF_RGB(4, 5, 6), 7);
    double total = stopwatches() + gpu("pass");
    iprof_flush();
    iprof_stop();
    printf("%d evaluations, %d blocks, %s\n", evaluations, blocks, total > 0 ? "timed" : "no time");
    return 0;
}
