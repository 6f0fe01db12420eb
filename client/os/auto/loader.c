#include "client/os/auto/loader.h"

#include "client/os/time.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic bool has_started; /* relaxed */

__attribute__((constructor(101))) static void note_start(void)
{
    atomic_store_explicit(&has_started, true, memory_order_relaxed);
}

/* The constructors of libraries come before ours, but after the C library has named the program. */
bool os_program_has_started(void)
{
    static const volatile void *const volatile itself = &itself;
    static char **const volatile name = &program_invocation_name;
    return atomic_load_explicit(&has_started, memory_order_relaxed) ||
           (itself == &itself && name && *name && **name);
}

bool os_find_loaded_file(const void *address, struct loaded_file *file)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0) {
        return false;
    }
    *file = (struct loaded_file){found.dlfo_map_start, found.dlfo_link_map->l_addr,
                                 found.dlfo_link_map->l_name, found.dlfo_eh_frame};
    return true;
}

bool os_loaded_path(const struct loaded_file *file, char *path, size_t capacity)
{
    const char *name = file->name;
    size_t used = 0;
    if (!*name && getauxval(AT_BASE) == 0) {
        /* The kernel started the loader, which has put the program's path here. */
        name = (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    }
    if (!*name) {
        /* qemu answers for its guest only under the first name, which ends with the main thread. */
        ssize_t length = readlink("/proc/self/exe", path, capacity);
        length = length > 0 ? length : readlink(OS_EXECUTABLE_PATH, path, capacity);
        used = length > 0 ? (size_t)length : capacity;
    } else if (*name != '/' && getcwd(path, capacity - 1)) {
        used = strlen(path);
        path[used++] = '/';
        name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    }
    return memccpy(path + used, name, '\0', capacity - used);
}

bool os_is_running_file(const char *path)
{
    struct stat running, file;
    return stat(OS_EXECUTABLE_PATH, &running) == 0 &&
           (stat(path, &file) != 0 ||
            (file.st_dev == running.st_dev && file.st_ino == running.st_ino));
}

/* The kernel reads the signal set before it refuses the request, and does nothing else. */
bool os_is_readable(void *const *word)
{
    int saved_errno = errno;
    bool readable =
        syscall(SYS_rt_sigprocmask, -1, word, NULL, sizeof *word) < 0 && errno == EINVAL;
    errno = saved_errno;
    return readable;
}

bool os_file_version(const char *path, struct file_version *version)
{
    struct stat file;
    if (stat(path, &file) != 0) {
        return false;
    }
    *version = (struct file_version){file.st_dev, file.st_ino, (uint64_t)file.st_size,
                                     (uint64_t)file.st_mtim.tv_sec * NS_PER_S +
                                         (uint64_t)file.st_mtim.tv_nsec};
    return true;
}

int os_open_code_file(const char *path, char real_path[PATH_MAX])
{
    if (real_path && !realpath(path, real_path)) {
        snprintf(real_path, PATH_MAX, "%s", path);
    }
    return open(path, O_RDONLY | O_CLOEXEC);
}

void os_close_code_file(int descriptor)
{
    close(descriptor);
}

void *os_map_code_file(const char *path, size_t *size)
{
    int descriptor = os_open_code_file(path, NULL);
    if (descriptor < 0) {
        return NULL;
    }
    *size = (size_t)lseek(descriptor, 0, SEEK_END);
    void *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return bytes == MAP_FAILED ? NULL : bytes;
}

int os_create_code_file(void)
{
    return memfd_create("iprof", MFD_CLOEXEC);
}

bool os_write_code_file(int descriptor, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        if (written <= 0) {
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

uint32_t os_code_file_checksum(int descriptor)
{
    uint32_t table[UCHAR_MAX + 1], sum = UINT32_MAX;
    for (uint32_t byte = 0; byte <= UCHAR_MAX; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < CHAR_BIT; bit++) {
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
        }
    }
    unsigned char block[1 << 13];
    ssize_t size;
    for (off_t at = 0; (size = pread(descriptor, block, sizeof block, at)) > 0; at += size) {
        for (ssize_t i = 0; i < size; i++) {
            sum = sum >> CHAR_BIT ^ table[(sum ^ block[i]) & UCHAR_MAX];
        }
    }
    return ~sum;
}

void *os_loaded_function(const char *library, const char *name)
{
    void *handle = library ? dlopen(library, RTLD_LAZY) : RTLD_NEXT;
    return handle ? dlsym(handle, name) : NULL;
}
