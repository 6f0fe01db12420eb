/* Debug sections that are compressed with zstd, which libdw reads only from 0.189 on. */
#ifndef CLIENT_SYMBOLS_ZSTD_SECTIONS_H
#define CLIENT_SYMBOLS_ZSTD_SECTIONS_H

/* A descriptor of a copy of the ELF file, in memory, in which they are plain. -1 if it has none. */
int zstd_sections_expand(const char *path);

#endif
