/* Finds OpenGL's functions for a program that gives no loader. */
#ifndef CLIENT_OS_TRACY_GL_LOADER_H
#define CLIENT_OS_TRACY_GL_LOADER_H

/* Asks EGL or GLX, whichever the program has loaded. NULL where it has neither. */
void (*os_gl_function(const char *name))(void);

#endif
