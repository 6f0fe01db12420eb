/*
 * For programs built with ThreadSanitizer, when this library is not. It then sees our calls of
 * memcpy and mmap but none of the atomics that order them, so it is told to look away.
 */
#ifndef CLIENT_BASE_SANITIZER_H
#define CLIENT_BASE_SANITIZER_H

#include <stdbool.h>

#if defined(__SANITIZE_THREAD__)
#define LIBRARY_IS_INSTRUMENTED 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define LIBRARY_IS_INSTRUMENTED 1
#endif
#endif
#ifndef LIBRARY_IS_INSTRUMENTED
#define LIBRARY_IS_INSTRUMENTED 0
#endif

/* NOLINTBEGIN: the names are the sanitizer's. Each is null in a program without it. */
__attribute__((weak, visibility("default"))) void __tsan_acquire(void *address);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesBegin(const char *, int);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesEnd(const char *, int);
/* NOLINTEND */

static inline bool sanitizer_watches_threads(void)
{
    return __tsan_acquire;
}

/* These nest, and cover reads too. */
static inline void sanitizer_look_away(void)
{
    if (!LIBRARY_IS_INSTRUMENTED && sanitizer_watches_threads()) {
        AnnotateIgnoreWritesBegin("", 0);
    }
}

static inline void sanitizer_look_back(void)
{
    if (!LIBRARY_IS_INSTRUMENTED && sanitizer_watches_threads()) {
        AnnotateIgnoreWritesEnd("", 0);
    }
}

#endif
