/* run_script FILE SCALE: runs a script under Duktape, whose source is compiled beside this file. */
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static char script[1 << 16];
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!file) {
        return 2;
    }
    size_t size = fread(script, 1, sizeof script, file);
    fclose(file);
    duk_context *context = duk_create_heap_default();
    duk_push_number(context, strtod(argv[2], NULL));
    duk_put_global_string(context, "scale");
    int failed = duk_peval_lstring(context, script, size);
    fprintf(stderr, "%s\n", duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
