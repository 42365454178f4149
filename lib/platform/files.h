/* Locks, copies and mappings. Failures leave their cause in errno. */
#ifndef EVR_PLATFORM_FILES_H
#define EVR_PLATFORM_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Locks one byte until this open file is closed and unmapped. Closing another descriptor of it
 * changes nothing. It does not wait: errno is EAGAIN if someone else has the lock. */
bool evr_file_lock(int file, int byte);

/* The same for a lock that several may hold. It replaces the other kind. */
bool evr_file_lock_shared(int file, int byte);

/* Whether anyone else holds that lock. */
bool evr_file_is_locked(int file, int byte);

/* The same for SQLite's kind of lock, which belongs to a process. */
bool evr_file_is_locked_by_other_process(int file, int byte);

/* $TMPDIR, or else /tmp. */
const char *evr_temporary_folder(void);

/* The copy is new, and only its owner can read it. */
bool evr_file_copy(const char *from, const char *to);

/* Removes all that a folder holds, whatever its permissions, and follows no link. */
void evr_folder_clear(const char *path);
/* The same, and then the folder itself. */
void evr_folder_remove(const char *path);

/* Leaves the mapping out of fork children, which would keep the file's locks alive through it. */
void evr_mapping_keep_from_children(void *address, size_t size);

/* Takes the page faults of a zeroed mapping now, rather than at the first stores. */
void evr_mapping_prefault(void *address, size_t size);

/* Reserves zeroed private memory where a file's mapping from `offset` on could have huge pages.
 * NULL on failure. Release it with munmap. */
void *evr_mapping_reserve(size_t size, int protection, size_t offset);

/* Asks for huge pages in as much of a file's mapping as whole ones cover. */
void evr_mapping_prefer_huge_pages(void *address, size_t size);

#endif
