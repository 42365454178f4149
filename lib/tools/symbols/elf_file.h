/* Opening an executable or a library whose path may have come from an untrusted recording. */
#ifndef EVR_SYMBOLS_ELF_FILE_H
#define EVR_SYMBOLS_ELF_FILE_H

/* Returns a descriptor, or -1. Only a regular file on a real file system is ever opened, since
 * opening a device or a pipe may block or have an effect. */
int evr_elf_file_open(const char *path);

#endif
