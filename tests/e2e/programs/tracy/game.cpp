/* A game that knows only Tracy. With an argument, it also has GPU zones. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <atomic>
#include <mutex>
#include <thread>
#include <tracy/Tracy.hpp>
#include <tracy/TracyOpenGL.hpp>
#include <unistd.h>

static constexpr const char *PHYSICS = "physics";
static TracyLockable(std::mutex, cache);
static TracySharedLockableN(std::mutex, unused, "never taken");
static char arena[256];

static void think(int frame)
{
    ZoneScoped;
    ZoneText("a note, cut here", 6);
    ZoneValue(42);
    {
        ZoneScopedNC(PHYSICS, tracy::Color::SteelBlue);
        ZoneNamedN(sometimes, "sometimes", frame % 2 == 0);
        ZoneTextVF(sometimes, "frame %d", frame);
    }
    ZoneNamedN(own_name, __func__, true);
    ZoneTransientN(transient, frame < 1 ? "first" : "later", true);
}

static void run_job()
{
    ZoneScopedNS("job", 8);
    ZoneName("decode, cut here", 6);
    TracyAlloc(arena, sizeof arena);
    TracyAllocN(arena, 16, "pool");
    TracySecureFreeN(arena, "pool");
}

static void wait_for_the_cache()
{
    std::atomic<bool> is_held{false};
    std::thread loader([&] {
        tracy::SetThreadName("loader");
        ZoneScopedN("load");
        std::lock_guard<LockableBase(std::mutex)> guard(cache);
        LockMark(cache);
        is_held = true;
        usleep(300000);
    });
    while (!is_held) {
        std::this_thread::yield();
    }
    {
        ZoneScopedN("fetch");
        std::lock_guard<LockableBase(std::mutex)> guard(cache);
    }
    loader.join();
}

static void draw()
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    eglInitialize(display, nullptr, nullptr);
    eglBindAPI(EGL_OPENGL_API);
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE,
                   eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr));
    TracyGpuContext;
    {
        TracyGpuZone("shadows");
        TracyGpuNamedZone(skipped, "skipped", false);
    }
    eglGetProcAddress("glFinish")();
    FrameMark;
    TracyGpuCollect;
}

int main(int count, char **)
{
    TracyPlotConfig("heap", tracy::PlotFormatType::Memory, false, true, 0);
    for (int frame = 0; frame < 4; frame++) {
        FrameMarkStart("upload");
        think(frame);
        FrameMarkEnd("upload");
        TracyFiberEnter("fiber");
        run_job();
        TracyFiberLeave;
        TracyPlot("heap", int64_t{1024} * frame);
        FrameImage(arena, 8, 8, 0, false);
        FrameMarkNamed("audio");
        FrameMark;
    }
    TracyMessage("hello, cut here", 5);
    wait_for_the_cache();
    if (count > 1) {
        draw();
    }
}
