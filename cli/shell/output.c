#include "cli/shell/output.h"

#include "cli/shell/diagnostic.h"
#include "cli/shell/replayable.h"
#include "cli/shell/temporary.h"
#include "store/paths.h"
#include "store/recovery.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse(const char *path, const char *reason)
{
    evr_tell("%s: %s", path, reason);
    return false;
}

static bool cannot_write(const char *path)
{
    evr_tell("%s: cannot be written: %s", path, strerror(errno));
    return false;
}

/* Replacing a symbolic link's target keeps the link. */
static const char *destination_of(const char *path, char resolved[PATH_MAX])
{
    return realpath(path, resolved) ? resolved : path;
}

bool evr_output_suits_recording(const char *path)
{
    if (!evr_path_is_text(path))
        return true;
    evr_tell("%s: that name is for the text form; write an .evr file, and convert it with "
             "\"evr export\"",
             path);
    return false;
}

/* The file must be new, or else `force` is set and nothing is recording to it. */
static bool is_allowed(const char *path, bool force)
{
    struct stat found;
    if (stat(path, &found))
        return errno == ENOENT || cannot_write(path);
    if (!S_ISREG(found.st_mode))
        return refuse(path, S_ISDIR(found.st_mode) ? "is a folder; name a file"
                                                   : "is not an ordinary file");
    if (evr_recording_is_live(path))
        return refuse(path, "a program is recording to it now; choose another name");
    return force || refuse(path, "already exists; choose another name, or replace it with --force");
}

bool evr_output_reserve(evr_output *output, const char *path, bool force)
{
    *output = (evr_output){.path = path, .force = force};
    if (!strcmp(path, "-"))
        return refuse(path, "a recording cannot go to stdout; name a file");
    if (!is_allowed(path, force))
        return false;
    char resolved[PATH_MAX];
    evr_error error;
    output->temporary = evr_temporary_create(destination_of(path, resolved), &error);
    if (!output->temporary)
        evr_tell("%s", error.message);
    return output->temporary;
}

bool evr_output_open(evr_output *output, const char *path, bool force)
{
    *output = (evr_output){.path = path};
    if (!path || !strcmp(path, "-")) {
        output->stream = stdout;
        return true;
    }
    struct stat found;
    const bool is_device =
        !stat(path, &found) && !S_ISREG(found.st_mode) && !S_ISDIR(found.st_mode);
    if (!is_device && !evr_output_reserve(output, path, force))
        return false;
    output->stream = fopen(is_device ? path : output->temporary, "we");
    if (output->stream)
        return true;
    cannot_write(path);
    evr_output_discard(output);
    return false;
}

static bool close_stream(evr_output *output)
{
    FILE *stream = output->stream;
    output->stream = NULL;
    if (!stream || stream == stdout)
        return true;
    const bool written =
        !fflush(stream) && !ferror(stream) && (!output->temporary || !fsync(fileno(stream)));
    return !fclose(stream) && written;
}

static bool move_into_place(const evr_output *output, bool is_recording)
{
    if (!is_allowed(output->path, output->force))
        return false;
    char resolved[PATH_MAX];
    const char *destination = destination_of(output->path, resolved);
    struct stat old;
    if (!stat(destination, &old))
        chmod(output->temporary, old.st_mode & ACCESSPERMS);
    /* An old recording's side files would be taken for the new one's. */
    if (is_recording) {
        evr_side_remove_logs(destination);
        evr_side_remove(destination, EVR_RING_SUFFIX);
    }
    return !rename(output->temporary, destination) || cannot_write(output->path);
}

bool evr_output_commit(evr_output *output)
{
    const bool is_recording = !output->stream;
    const bool done = (close_stream(output) || cannot_write(output->path)) &&
                      (!output->temporary || move_into_place(output, is_recording));
    evr_output_discard(output);
    return done;
}

void evr_output_discard(evr_output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    evr_temporary_remove(output->temporary);
    *output = (evr_output){0};
}
