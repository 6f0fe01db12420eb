/*
 * The program behind the kept recordings. It uses a little of all that a stream can hold.
 * A recording is made once, for a new version of the format, and never again. In this folder:
 *
 *     cc -I../../client/include game.c ../../build/lib/libiprof.a -lEGL -o game
 *     unshare -ru sh -c 'hostname desk && IPROF_FILE=version-1.iprof ./game --level 3'
 *     for f in csv frames folded json trace; do
 *         ../../build/bin/iprof-report --format $f -o version-1.$f version-1.iprof
 *     done
 */
#include <iprof/gl.h>
#include <iprof/iprof.h>

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <pthread.h>
#include <time.h>

static void pause_us(long microseconds)
{
    nanosleep(&(struct timespec){0, microseconds * 1000}, NULL);
}

static void solve(int depth) /* NOLINT(misc-no-recursion): it is here to be recorded */
{
    IPROF_FUNCTION();
    if (depth > 1) {
        solve(depth - 1);
    }
}

static void *load(void *unused)
{
    iprof_thread_name("loader");
    IPROF_ZONE_COLOR("load texture", IPROF_RGB(220, 210, 20));
    IPROF_ZONE_TEXT("bricks.png");
    pause_us(30000);
    iprof_message("texture loaded");
    return unused;
}

static void simulate(int frame)
{
    IPROF_ZONE("physics");
    solve(3);
    IPROF_COUNTER("entities", 100 + frame);
    pthread_t loader;
    if (frame == 8 && pthread_create(&loader, NULL, load, NULL) == 0) {
        pthread_join(loader, NULL);
        iprof_capture();
    }
}

static void start_gl(void)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    eglInitialize(display, NULL, NULL);
    eglBindAPI(EGL_OPENGL_API);
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE,
                   eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL));
    iprof_gl_init(eglGetProcAddress);
}

static void mix(iprof_channel *audio)
{
    iprof_channel_bind(audio);
    {
        IPROF_FUNCTION();
        pause_us(200);
    }
    iprof_channel_frame(audio);
    iprof_channel_bind(NULL);
}

int main(void)
{
    start_gl();
    iprof_channel *audio = iprof_channel_open("audio", IPROF_REALTIME);
    for (int frame = 0; frame < 12; frame++) {
        simulate(frame);
        mix(audio);
        {
            IPROF_HYBRID_ZONE("draw");
            pause_us(500);
        }
        {
            IPROF_ZONE_WAIT("vsync");
            pause_us(2000);
        }
        iprof_frame();
        iprof_gl_collect();
    }
    iprof_gl_shutdown();
    IPROF_END(); /* one too many, for a problem in the report */
    return 0;
}
