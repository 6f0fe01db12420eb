/* Gives one counter its unit before its first value, one after that has been sent, and one twice.
 */
#include <iprof/iprof.h>

int main(void)
{
    iprof_counter_unit("heap", IPROF_UNIT_BYTES);
    iprof_counter_unit("never set", IPROF_UNIT_BYTES);
    iprof_counter_unit("load", IPROF_UNIT_SECONDS);
    for (int frame = 0; frame < 4; frame++) {
        IPROF_COUNTER("heap", 3 * 1024 * 1024 + frame);
        IPROF_COUNTER("lag", 0.0125);
        IPROF_COUNTER("load", 37.5);
        IPROF_COUNTER("plain", 123456789);
        iprof_capture();
        iprof_frame();
        iprof_flush();
        if (frame == 1) {
            iprof_counter_unit("lag", IPROF_UNIT_SECONDS);
            iprof_counter_unit("load", IPROF_UNIT_PERCENT);
            iprof_counter_unit("plain", (iprof_unit)99);
        }
    }
    return 0;
}
