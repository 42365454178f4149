#include "tools/files/output.h"

#include "store/paths.h"
#include "store/recovery.h"
#include "tools/files/replayable.h"
#include "tools/files/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse(const char *path, const char *reason, evr_error *error)
{
    return EVR_FAIL(error, EVR_ERROR_IO, "%s: %s", path, reason);
}

static bool cannot_write(const char *path, evr_error *error)
{
    return EVR_FAIL(error, EVR_ERROR_IO, "%s: cannot be written: %s", path, strerror(errno));
}

/* If the path is a symbolic link, its target is replaced, so that the link stays. */
static const char *destination_of(const char *path, char resolved[PATH_MAX])
{
    return realpath(path, resolved) ? resolved : path;
}

/* The file must be new, or else `force` is set and nothing is recording to it. */
static bool is_allowed(const char *path, bool force, evr_error *error)
{
    struct stat found;
    if (stat(path, &found))
        return errno == ENOENT || cannot_write(path, error);
    if (!S_ISREG(found.st_mode))
        return refuse(
            path, S_ISDIR(found.st_mode) ? "is a folder; name a file" : "is not an ordinary file",
            error);
    if (evr_recording_is_live(path))
        return refuse(path, "a program is recording to it now; choose another name", error);
    return force ||
           refuse(path, "already exists; choose another name, or replace it with --force", error);
}

static bool create_temporary(evr_output *output, const char *path, bool force, evr_error *error)
{
    *output = (evr_output){.path = path, .force = force};
    if (!strcmp(path, "-"))
        return refuse(path, "a recording cannot go to stdout; name a file", error);
    if (!is_allowed(path, force, error))
        return false;
    char resolved[PATH_MAX];
    output->temporary = evr_temporary_create(destination_of(path, resolved), error);
    return output->temporary;
}

bool evr_output_check(const char *path, bool force, evr_error *error)
{
    evr_output output;
    const bool possible = create_temporary(&output, path, force, error);
    evr_output_discard(&output);
    return possible;
}

bool evr_output_reserve(evr_output *output, const char *path, bool force, evr_error *error)
{
    if (!evr_path_is_text(path))
        return create_temporary(output, path, force, error);
    *output = (evr_output){0};
    return refuse(path,
                  "that name is for the text form; write an .evr file, and convert it with "
                  "\"evr export\"",
                  error);
}

bool evr_output_open_shared(evr_output *output, const char *path, bool force, evr_error *error)
{
    *output = (evr_output){.path = path};
    if (!path || !strcmp(path, "-")) {
        output->stream = stdout;
        return true;
    }
    struct stat found;
    const bool is_device =
        !stat(path, &found) && !S_ISREG(found.st_mode) && !S_ISDIR(found.st_mode);
    if (!is_device && !create_temporary(output, path, force, error))
        return false;
    output->stream = fopen(is_device ? path : output->temporary, "we");
    if (output->stream)
        return true;
    cannot_write(path, error);
    evr_output_discard(output);
    return false;
}

bool evr_output_open(evr_output *output, const char *path, bool force, evr_error *error)
{
    if (!evr_output_open_shared(output, path, force, error))
        return false;
    /* Nobody else can have opened it yet, since its folder is private. As for a recording, a file
     * system that has no modes is no error. */
    if (output->temporary)
        fchmod(fileno(output->stream), S_IRUSR | S_IWUSR);
    return true;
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

static bool move_into_place(const evr_output *output, bool is_recording, evr_error *error)
{
    if (!is_allowed(output->path, output->force, error))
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
    return !rename(output->temporary, destination) || cannot_write(output->path, error);
}

bool evr_output_commit(evr_output *output, evr_error *error)
{
    const bool is_recording = !output->stream;
    const bool done = (close_stream(output) || cannot_write(output->path, error)) &&
                      (!output->temporary || move_into_place(output, is_recording, error));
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
