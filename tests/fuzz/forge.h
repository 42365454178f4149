/* Editing a recording by hand, and making its checksums agree with the edit. */
#ifndef EVR_TESTS_FORGE_H
#define EVR_TESTS_FORGE_H

#include "base/buffer.h"

enum {
    EDIT_BYTES = 6
};

/* Appends SQL that changes the private tables: one statement for each EDIT_BYTES of `choices`. */
void edits_to_sql(evr_bytes choices, evr_buffer *sql);

/* False if SQLite refused a statement; those before it have been run. */
bool edit(const char *path, const char *sql);

/* Gives a recording the tables of format 1. Its checksums then have to be forged. */
bool edit_into_format_1(const char *path);

void forge_checksums(const char *path);

/* Both of those, more quickly, whatever SQLite says to the edit. */
void edit_and_forge(const char *path, const char *sql);

#endif
