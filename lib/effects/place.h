/* Finding what a path names, when the replay's own files lie over the real ones. Nothing here
 * locks or allocates, so it is safe in a signal handler and after a fork. */
#ifndef EVR_EFFECTS_PLACE_H
#define EVR_EFFECTS_PLACE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* An entry of a folder, which need not exist. */
typedef struct evr_place {
    /* Its path among the replay's files. That ends with its real path, and has no links in it. */
    char own_path[PATH_MAX];
    size_t size;
    mode_t own, real; /* 0 if there is none; also if the replay has deleted the real one */
    bool is_system;   /* a device, or under /proc or /sys, and so left as it is */
    bool is_affected; /* the way here led through something that the replay has changed */
    bool ends_in_slash;
    bool is_open_as_own; /* for a descriptor: it is not a real file's */
} evr_place;

/* `files` holds the replay's files, and `marks` says which real ones are deleted. Neither has a
 * link in it, and both must last. */
void evr_places_begin(const char *files, const char *marks);

/* As the kernel would find it for an *at call. False, with errno, if its folder is not there. */
bool evr_place_find(evr_place *place, int folder, const char *path, bool follows_link);

/* What an open descriptor names. */
bool evr_place_of(evr_place *place, int descriptor);

/* Moves from a folder to one of its entries. */
bool evr_place_enter(evr_place *place, const char *name, size_t size);

/* Enough of a place to come back to it from one of its entries. */
typedef struct evr_place_state {
    size_t size;
    mode_t own, real;
    bool is_system;
} evr_place_state;

evr_place_state evr_place_save(const evr_place *place);
void evr_place_restore(evr_place *place, evr_place_state state);

static inline mode_t evr_place_mode(const evr_place *place)
{
    return place->own ? place->own : place->real;
}

/* The path that the program knows it by. */
const char *evr_place_real_path(const evr_place *place);

/* The one to read it by. A folder that is in both is the real one. */
const char *evr_place_current_path(const evr_place *place);

/* Marks the real entry, and all under it, as deleted for good. Its folder must be among the
 * replay's files. */
bool evr_place_hide(const evr_place *place);

/* Notes about a real entry, which all the replay's processes see. */
typedef enum evr_mark {
    EVR_MARK_HIDDEN,
    EVR_MARK_READ,
    EVR_MARK_WRITTEN
} evr_mark;

bool evr_place_mark(const evr_place *place, evr_mark mark);
bool evr_place_has_mark(const evr_place *place, evr_mark mark);

/* A private path that only this thread uses, in `room` of that size. */
size_t evr_scratch_path_size(void);
char *evr_scratch_path(char *room);

/* Whether a path lies among the replay's files; if so, the rest of it, and otherwise NULL. */
const char *evr_path_within_files(const char *path);

#endif
