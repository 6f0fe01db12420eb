/* libiprof-auto: every function is on, but for those that the user leaves out. */
#include "client/auto/detours.h"
#include "client/auto/hooks.h"
#include "client/auto/patches.h"
#include "client/auto/resolver.h"
#include "client/os/auto/loader.h"
#include "client/symbols/modules.h"

IPROF_API __attribute__((weak)) int dlclose(void *handle);

/* Stands in front of the C library's, as the next library may get this one's addresses. */
int dlclose(void *handle)
{
    int (*real_dlclose)(void *);
    *(void **)&real_dlclose = os_loaded_function(NULL, "dlclose");
    patches_pause();
    int result = real_dlclose ? real_dlclose(handle) : -1;
    bool has_unloaded = modules_notice_unloads();
    if (has_unloaded) {
        sites_clear_cache();
    }
    patches_resume();
    if (has_unloaded) {
        resolver_read_unloaded();
    }
    return result;
}

/* After those of libiprof and libiprof-local, and before the program can change its environment. */
__attribute__((constructor(103))) static void on_load(void)
{
    static const struct hook_addresses hooks = {
        {CODE_OF(hooks_enter)}, {CODE_OF(hooks_exit)}, .are_imported = true};
    const struct hook_services *services = resolver_on_load(NULL);
    if (services) {
        patches_expect_imports(&hooks);
        detours_watch();
        services->expect(true);
    }
}
