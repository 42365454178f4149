/* Changing files without changing the real ones. A failure leaves its cause in errno. All of it is
 * safe in a signal handler and after a fork. */
#ifndef EVR_EFFECTS_OVERLAY_H
#define EVR_EFFECTS_OVERLAY_H

#include "effects/held_back.h"
#include "effects/place.h"

/* What a call does with a path, as bits. With none, it only reads. */
enum {
    EVR_USE_WRITE = 1,
    EVR_USE_CREATE = 2,     /* if there is nothing there */
    EVR_USE_TRUNCATE = 4,   /* so the old contents are not needed */
    EVR_USE_ATTRIBUTES = 8, /* changes its mode, owner or times */
    EVR_USE_LINK_ITSELF = 16,
    EVR_USE_READ = 32,   /* opens it for reading, which matters to a named pipe */
    EVR_USE_AT_ONCE = 64 /* does not wait for the other end of one */
};

void evr_overlay_begin(evr_held_back *list);

/* The flags with which fopen opens a file. */
int evr_flags_of_mode(const char *mode);

/* Whether changes are held back. Any process may ask that. */
bool evr_overlay_is_on(void);

/* To the end of the block, this thread's changes ignore the real permissions. It is for repeating
 * what is known to have worked in the recording. */
#define EVR_OVERLAY_INSISTS                                                                        \
    const bool insisted_ __attribute__((cleanup(evr_overlay_stop_insisting), unused)) =            \
        evr_overlay_insist()
bool evr_overlay_insist(void);
void evr_overlay_stop_insisting(const bool *insisted);

/* Makes the folders that lead to a path, and with `is_folder` that one too, in place of whatever is
 * there. False if a change to the path would not be held back, as under /proc. */
bool evr_overlay_make_way(int folder, const char *path, bool is_folder);

/* Whether the caller may see anything but the real files. */
bool evr_overlay_has_changes(void);

/* Makes ready for that use, and points `*path` at what to give the real call: either the same, or
 * an absolute path in `place`. */
bool evr_overlay_redirect(evr_place *place, int folder, const char **path, int use);

/* For the attributes of an open file. Sets `*path` to NULL if the descriptor is fine as it is. */
bool evr_overlay_redirect_open(evr_place *place, int descriptor, const char **path);

/* As unlinkat and renameat2. */
int evr_overlay_remove(int folder, const char *path, int flags);
int evr_overlay_rename(int from_folder, const char *from, int to_folder, const char *to,
                       unsigned flags);

#endif
