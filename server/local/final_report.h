/* The report that IPROF_REPORT asks for. */
#ifndef SERVER_LOCAL_FINAL_REPORT_H
#define SERVER_LOCAL_FINAL_REPORT_H

#include <stdint.h>

/* Call as the library loads, before the program can change its environment or its directory. */
void final_report_configure(void);

/* `session` is 0 where none has begun. */
void final_report_write(uint64_t session);

#endif
