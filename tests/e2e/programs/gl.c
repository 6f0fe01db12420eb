/*
 * Times real draws on whatever driver EGL finds, with no window, and checks its own figures.
 *
 *     gl core|legacy|es|none
 */
#include "tests/e2e/programs/automatic_frames.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <errno.h>
#include <iprof/gl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define GL(type, name) ((PFNGL##type##PROC)eglGetProcAddress("gl" #name))
#define CHECK(condition) check(condition, #condition, __LINE__)

enum { SIDE = 256, FRAMES = 8, HEAVY_FRAME = 5 };

static int failures;
static int unit = 1; /* the draws that make one unit of work */

static void check(int holds, const char *condition, int line)
{
    if (!holds) {
        printf("FAILED at line %d: %s\n", line, condition);
        failures++;
    }
}

static EGLDisplay open_display(void)
{
    EGLDeviceEXT device;
    EGLint count = 0;
    PFNEGLQUERYDEVICESEXTPROC query =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    if (!getenv("LIBGL_ALWAYS_SOFTWARE") && query && query(1, &device, &count) && count > 0) {
        return eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    }
    return eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
}

static int make_context(const char *kind)
{
    int es = strcmp(kind, "es") == 0;
    EGLint modern[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, es ? 0 : 2,
                       EGL_NONE};
    EGLDisplay display = open_display();
    if (!eglInitialize(display, NULL, NULL) ||
        !eglBindAPI(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API)) {
        return 0;
    }
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT,
                                          strcmp(kind, "legacy") == 0 ? NULL : modern);
    return context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

static void attach_shader(GLuint program, GLenum type, const char *version, const char *source)
{
    GLuint shader = GL(CREATESHADER, CreateShader)(type);
    GL(SHADERSOURCE, ShaderSource)(shader, 2, (const char *[]){version, source}, NULL);
    GL(COMPILESHADER, CompileShader)(shader);
    GL(ATTACHSHADER, AttachShader)(program, shader);
}

/* One triangle that covers the target, blended so that no draw hides the one before. */
static void make_scene(const char *version)
{
    static const float corners[] = {-1, -1, 3, -1, -1, 3};
    GLuint name;
    GL(GENFRAMEBUFFERS, GenFramebuffers)(1, &name);
    GL(BINDFRAMEBUFFER, BindFramebuffer)(GL_FRAMEBUFFER, name);
    GL(GENRENDERBUFFERS, GenRenderbuffers)(1, &name);
    GL(BINDRENDERBUFFER, BindRenderbuffer)(GL_RENDERBUFFER, name);
    GL(RENDERBUFFERSTORAGE, RenderbufferStorage)(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    GL(FRAMEBUFFERRENDERBUFFER, FramebufferRenderbuffer)
    (GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
    GL(GENVERTEXARRAYS, GenVertexArrays)(1, &name);
    GL(BINDVERTEXARRAY, BindVertexArray)(name);
    GL(GENBUFFERS, GenBuffers)(1, &name);
    GL(BINDBUFFER, BindBuffer)(GL_ARRAY_BUFFER, name);
    GL(BUFFERDATA, BufferData)(GL_ARRAY_BUFFER, sizeof corners, corners, GL_STATIC_DRAW);
    GL(VERTEXATTRIBPOINTER, VertexAttribPointer)(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    GL(ENABLEVERTEXATTRIBARRAY, EnableVertexAttribArray)(0);
    GLuint program = GL(CREATEPROGRAM, CreateProgram)();
    attach_shader(program, GL_VERTEX_SHADER, version,
                  "attribute vec4 corner; void main() { gl_Position = corner; }");
    attach_shader(program, GL_FRAGMENT_SHADER, version,
                  "void main() { vec4 v = gl_FragCoord;"
                  "  for (int i = 0; i < 12; i++) v = sin(v * 3.0) + v.yzwx;"
                  "  gl_FragColor = v; }");
    GL(LINKPROGRAM, LinkProgram)(program);
    GL(USEPROGRAM, UseProgram)(program);
    GL(VIEWPORT, Viewport)(0, 0, SIDE, SIDE);
    GL(ENABLE, Enable)(GL_BLEND);
    GL(BLENDFUNC, BlendFunc)(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
}

static void draw(int units)
{
    GL(DRAWARRAYSINSTANCED, DrawArraysInstanced)(GL_TRIANGLES, 0, 3, units * unit);
}

/* The best of a few, as a busy machine only ever adds time. */
static double best_ms(int units)
{
    double best = 1e9;
    for (int i = 0; i < 4; i++) {
        IPROF_GPU_MEASURE_MS(ms) {
            draw(units);
        }
        best = ms < best ? ms : best;
    }
    return best;
}

/* For a software renderer, an estimate of one unit that other processes cannot lengthen. */
static double processor_ms_per_unit(void)
{
    enum { UNITS = 10 };
    GL(FINISH, Finish)();
    clock_t start = clock();
    draw(UNITS);
    GL(FINISH, Finish)();
    double ms = (double)(clock() - start) * 1000 / CLOCKS_PER_SEC;
    const char *threads = getenv("LP_NUM_THREADS");
    return threads ? ms / UNITS / strtod(threads, NULL) : 1e9;
}

static void check_timer(double one_ms)
{
    iprof_gpu_timer timer = IPROF_GPU_TIMER_INIT;
    CHECK(iprof_gpu_timer_elapsed_ms(&timer, 1) == -1);
    iprof_timer wall;
    iprof_timer_start(&wall);
    errno = EDOM;
    iprof_gpu_timer_start(&timer);
    CHECK(errno == EDOM);
    draw(10);
    double early_ms = iprof_gpu_timer_elapsed_ms(&timer, 0);
    double ms = iprof_gpu_timer_elapsed_ms(&timer, 1);
    double wall_ms = iprof_timer_elapsed_ms(&wall);
    printf("timer: %.3f ms of %.3f on the wall, and %.3f without waiting\n", ms, wall_ms, early_ms);
    CHECK(early_ms == -1 || early_ms == ms);
    CHECK(ms > 3 * one_ms && ms <= wall_ms * 1.01);
    draw(1);
    iprof_gpu_timer_stop(&timer);
    CHECK(iprof_gpu_timer_elapsed_ms(&timer, 0) == ms);
    iprof_gpu_timer_cleanup(&timer);
    CHECK(iprof_gpu_timer_elapsed_ms(&timer, 1) == -1);
}

static void use_hybrid_forms(double least_gpu_ms)
{
    IPROF_HYBRID_MEASURE_MS("both", cpu_ms, gpu_ms) {
        draw(2);
        break;
    }
    printf("hybrid: CPU %.3f ms, GPU %.3f ms\n", cpu_ms, gpu_ms);
    CHECK(cpu_ms > 0 && gpu_ms >= least_gpu_ms);
    iprof_hybrid_timer timer;
    iprof_hybrid_timer_start(&timer, "by hand");
    draw(2);
    iprof_hybrid_time time = iprof_hybrid_timer_stop(&timer);
    CHECK(time.cpu_ms > 0 && time.gpu_ms >= least_gpu_ms);
    CHECK(iprof_hybrid_timer_log(&timer, IPROF_LOG_INFO) == time.gpu_ms);
    IPROF_HYBRID_MEASURE_DEBUG("quiet", quiet_ms) {
        draw(2);
    }
    CHECK(quiet_ms >= least_gpu_ms);
    IPROF_GPU_MEASURE_LOG("logged") {
        draw(1);
    }
    IPROF_HYBRID_MEASURE_LOG("logged twice") {
        draw(1);
    }
    IPROF_HYBRID_ZONE_LOG("scope");
    draw(1);
}

static void render(int frame)
{
    IPROF_HYBRID_ZONE("render");
    {
        IPROF_GPU_ZONE_COLOR("light", IPROF_RGB(1, 2, 3));
        draw(1);
    }
    if (frame == HEAVY_FRAME) {
        IPROF_GPU_ZONE_DYNAMIC("heavy");
        draw(10);
    }
}

static void render_frames(void)
{
    stop_automatic_frames();
    for (int frame = 0; frame < FRAMES; frame++) {
        render(frame);
        iprof_frame();
        iprof_gl_collect();
    }
}

static void print_line(void *context, const char *category, iprof_log_level level, const char *line)
{
    fprintf(context, "log %s %s: %s\n", category, level == IPROF_LOG_DEBUG ? "debug" : "info",
            line);
}

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "core";
    iprof_start(&(iprof_options){.log_callback = print_line, .log_context = stdout});
    if (strcmp(kind, "none") != 0) {
        if (!make_context(kind)) {
            printf("no context: EGL error %#x\n", eglGetError());
            return 1;
        }
        printf("renderer: %s, %s\n", GL(GETSTRING, GetString)(GL_RENDERER),
               GL(GETSTRING, GetString)(GL_VERSION));
        make_scene(strcmp(kind, "es") == 0 ? "#version 100\nprecision highp float;\n"
                                           : "#version 120\n");
    }
    double one_ms = -1;
    if (iprof_gl_init(eglGetProcAddress) == 0) {
        while ((one_ms = best_ms(1)) < 1 && unit < 1 << 16) {
            unit *= 2;
        }
        one_ms = fmin(one_ms, processor_ms_per_unit());
        double ten_ms = best_ms(10);
        printf("%d draws: %.3f ms; ten times as many: %.3f ms\n", unit, one_ms, ten_ms);
        CHECK(one_ms > 0 && ten_ms > 3 * one_ms);
        check_timer(one_ms);
    }
    render_frames();
    use_hybrid_forms(one_ms < 0 ? -1 : one_ms / 4);
    iprof_gl_shutdown();
    CHECK(GL(GETERROR, GetError)() == GL_NO_ERROR);
    printf("%d failures\n", failures);
    return failures != 0;
}
