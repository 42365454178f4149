/* Keeping a replay from changing anything outside itself. */
#ifndef EVR_EFFECTS_EFFECTS_H
#define EVR_EFFECTS_EFFECTS_H

#include "base/error.h"
#include "effects/held_back.h"

#include <limits.h>

/* Makes the private folder at `path`, which the caller sees to removing. The program's files go
 * inside it, or to `keep_path` if that is not empty. Both are absolute. */
bool evr_effects_prepare(const char *path, const char *keep_path, evr_error *error);

/* The same in the temporary folder, with a process that removes it when this one has ended. Call
 * it before the session starts, since it forks. */
bool evr_effects_prepare_alone(const char *keep_path, evr_error *error);

/* Makes a folder to keep files in, or takes an empty one, and gives its absolute path. */
bool evr_effects_make_keep_folder(const char *name, char path[PATH_MAX], evr_error *error);

/* Holds effects back for the rest of the process. Call it after the session's services have
 * started, which stay free. Children may still write to `channel_path`, which may be NULL. */
void evr_effects_hold(evr_held_back *list, const char *channel_path);

bool evr_effects_are_held(void);

/* The private folder that is in use. */
const char *evr_effects_folder(void);

/* For a fork that has made itself a copy of that. */
void evr_effects_move_to(const char *folder);

#endif
