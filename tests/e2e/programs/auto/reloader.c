/* Writes each plug-in that its arguments name over one file, and runs that. Or calls a linked one.
 */
#include <dlfcn.h>
#include <stdio.h>

#ifdef LINKED
void run(void);

int main(void)
{
    void (*volatile taken)(void) = run;
    taken();
    return 0;
}
#else
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        FILE *from = fopen(argv[i], "rb"), *to = fopen("./current.so", "wb");
        for (int byte; (byte = getc(from)) != EOF;) {
            putc(byte, to);
        }
        fclose(from);
        fclose(to);
        void *plugin = dlopen("./current.so", RTLD_NOW);
        void (*run)(void);
        *(void **)&run = dlsym(plugin, "run");
        run();
        dlclose(plugin);
    }
    return 0;
}
#endif
