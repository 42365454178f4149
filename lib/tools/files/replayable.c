#include "tools/files/replayable.h"

#include "tools/files/temporary.h"
#include "tools/formats/text/text.h"

#include <string.h>

bool evr_path_has_suffix(const char *path, const char *suffix)
{
    const char *last = strrchr(path, '.');
    return last && !strcasecmp(last, suffix);
}

bool evr_path_is_text(const char *path)
{
    return evr_path_has_suffix(path, ".jsonl");
}

bool evr_path_is_recording(const char *path)
{
    return evr_path_has_suffix(path, ".evr") || evr_path_is_text(path);
}

bool evr_replayable_open(evr_replayable *replayable, const char *name, evr_error *error)
{
    *replayable = (evr_replayable){.name = name, .path = name};
    if (!evr_path_is_text(name)) {
        evr_recording *recording = evr_recording_open(name, error);
        const bool opened = recording && (evr_recording_needs_start(recording) ||
                                          evr_recording_is_sound(recording, error));
        evr_recording_close(recording);
        return opened;
    }
    replayable->is_text = true;
    replayable->path = evr_temporary_create(NULL, error);
    if (replayable->path && evr_text_import(name, replayable->path, error))
        return true;
    evr_replayable_close(replayable);
    return false;
}

void evr_replayable_close(evr_replayable *replayable)
{
    if (replayable->is_text)
        evr_temporary_remove(replayable->path);
    *replayable = (evr_replayable){0};
}
