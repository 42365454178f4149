/* Leaving out the work that finds nothing. Most of what a small recording costs is in SQLite: it
 * parses the stored views at every open, and each of its many small blocks is slow under ASan. */
#ifndef EVR_TESTS_SHORTCUTS_H
#define EVR_TESTS_SHORTCUTS_H

#include <stdbool.h>

/* While this is false, new recordings have small pages and no stored views, which no reader of
 * evr's uses. */
extern bool makes_usual_files;

/* Has SQLite take its memory from glibc, so a sanitizer cannot see it misused. Call it first. */
void use_unchecked_sqlite_memory(void);

#endif
