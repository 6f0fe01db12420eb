/* The ELF note that leads to the client. It outlasts stripping, and needs no exported symbol. */
#ifndef CLIENT_OS_NOTE_H
#define CLIENT_OS_NOTE_H

#define OS_NOTE_NAME "iprof"

/* Its value is the distance from itself to `object`, in 32 bits. */
#define OS_PUBLISH_IN_NOTE(object)                                                                 \
    __asm__(".pushsection .note.iprof, \"a\", %note\n"                                             \
            ".balign 4\n"                                                                          \
            ".long 6, 4, 1\n"                                                                      \
            ".asciz \"" OS_NOTE_NAME "\"\n"                                                        \
            ".balign 4\n"                                                                          \
            ".long " #object " - .\n"                                                              \
            ".popsection")

#endif
