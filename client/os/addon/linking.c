#include "client/os/addon/linking.h"

#include "client/os/note.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <unistd.h>

/* The program must not find our message. The second call frees it. */
static void *after_search(void *found, int saved_errno)
{
    if (!found) {
        dlerror();
        dlerror();
    }
    errno = saved_errno;
    return found;
}

void *os_next_function(const char *name)
{
    int saved_errno = errno;
    return after_search(dlsym(RTLD_NEXT, name), saved_errno);
}

void *os_next_function_at(const char *name, const char *version)
{
    int saved_errno = errno;
    void *found = os_next_function(name);
    void *exact = after_search(dlvsym(RTLD_NEXT, name, version), saved_errno);
    /* One in another library is a wrapper too, such as a sanitizer's, and must not be passed. */
    return exact && found && os_is_same_library(exact, found) ? exact : found;
}

void *os_library_function(const char *library, const char *name)
{
    int saved_errno = errno;
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    return after_search(handle ? dlsym(handle, name) : NULL, saved_errno);
}

bool os_is_same_library(const void *one, const void *other)
{
    Dl_info first, second;
    return dladdr(one, &first) && dladdr(other, &second) && first.dli_fbase == second.dli_fbase;
}

const char *const os_single_thread_flag = &__libc_single_threaded;

bool os_has_started(void)
{
    return environ != NULL;
}

static size_t aligned(size_t size, size_t alignment)
{
    return (size + alignment - 1) & -alignment;
}

static const void *read_notes(const char *notes, size_t size, size_t alignment)
{
    ElfW(Nhdr) head;
    for (size_t at = 0; at + sizeof head <= size;) {
        memcpy(&head, notes + at, sizeof head);
        size_t value_at = aligned(at + sizeof head + head.n_namesz, alignment);
        int32_t distance;
        if (head.n_namesz == sizeof OS_NOTE_NAME && value_at + sizeof distance <= size &&
            memcmp(notes + at + sizeof head, OS_NOTE_NAME, sizeof OS_NOTE_NAME) == 0) {
            memcpy(&distance, notes + value_at, sizeof distance);
            return notes + value_at + distance;
        }
        at = aligned(value_at + head.n_descsz, alignment);
    }
    return NULL;
}

struct search {
    const void **clients;
    size_t count, most;
};

static int search_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    const void *api = NULL;
    for (size_t i = 0; !api && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            api = read_notes((const char *)(module->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                             segment->p_align == 8 ? 8 : 4);
        }
    }
    if (api && strcmp(*(const char *const *)api, IPROF_RELEASE) == 0) {
        search->clients[search->count++] = api;
    }
    return search->count == search->most;
}

size_t os_find_clients(const void **clients, size_t most)
{
    struct search search = {clients, 0, most};
    dl_iterate_phdr(search_module, &search);
    return search.count;
}

const void *os_find_client(void)
{
    const void *client = NULL;
    os_find_clients(&client, 1);
    return client;
}
