/* Tracy's C macros, and the functions that bindings call. It is also built with Tracy's header. */
#include <tracy/TracyC.h>

static void work(int call)
{
    TracyCZone(function, 1);
    TracyCZoneNC(sometimes, "sometimes", 0xff0000, call % 2);
    TracyCZoneText(sometimes, "note", 4);
    TracyCZoneEnd(sometimes);
    TracyCZoneN(job, "job", 1);
    TracyCZoneName(job, "decode, cut here", 6);
    TracyCZoneEnd(job);
    TracyCZoneEnd(function);
    (void)call;
}

int main(void)
{
    TracyCSetThreadName("script");
    for (int call = 0; call < 4; call++) {
        work(call);
#ifdef TRACY_ENABLE
        uint64_t place = ___tracy_alloc_srcloc_name(7, "a.rs", 4, "f", 1, "bound, cut", 5, 0);
        ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(place, 1));
#endif
        TracyCPlotI("calls", call);
        TracyCFrameMark;
    }
    return 0;
}
