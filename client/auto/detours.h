/* Keeps the tree right where a thread leaves functions with no exit, or lends itself to a child. */
#ifndef CLIENT_AUTO_DETOURS_H
#define CLIENT_AUTO_DETOURS_H

/* A longjmp or an exception goes on with this stack pointer. */
void detours_land(const void *stack);

/* From a constructor. It covers the libraries that are loaded by then, instrumented or not. */
void detours_watch(void);

#endif
