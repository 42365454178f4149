/* The functions that list a folder. Each entry is a read, so a replay gets them in their recorded
 * order, whatever the folder holds now. The program's callbacks run outside the captured call, so
 * that their own calls are captured too. */
#include "capture/files/calls.h"
#include "capture/files/open_files.h"
#include "capture/files/opening.h"
#include "capture/text.h"
#include "effects/listing.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ENTRY_TEXT = NAME_MAX + 96,
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC
};

static DIR *open_folder(evr_call *call, int at, const char *path)
{
    const int descriptor = evr_openat_captured(call, openat, at, path, FOLDER_FLAGS, 0);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (descriptor >= 0 && !folder)
        close(descriptor);
    return folder;
}

EVR_WRAPPER(DIR *, opendir, (const char *path))
{
    EVR_CALL(opendir);
    return call.is_captured && path ? open_folder(&call, AT_FDCWD, path) : EVR_REAL(opendir)(path);
}

static const char *print_entry(const struct dirent *entry, uint64_t number, char text[ENTRY_TEXT])
{
    if (!entry)
        return NULL;
    snprintf(text, ENTRY_TEXT, "%s/ type %u inode %ju entry %" PRIu64, entry->d_name, entry->d_type,
             (uintmax_t)entry->d_ino, number);
    return text;
}

/* Gives its number. */
static uint64_t parse_entry(const char *text, struct dirent *out)
{
    const size_t size = strcspn(text, "/");
    *out = (struct dirent){.d_reclen = sizeof *out};
    memcpy(out->d_name, text, size < NAME_MAX ? size : NAME_MAX);
    text += size;
    out->d_type = (unsigned char)evr_text_next_number(&text, 10);
    out->d_ino = evr_text_next_number(&text, 10);
    return evr_text_next_number(&text, 10);
}

static evr_open_file *file_of(DIR *folder)
{
    EVR_KEEP_ERRNO;
    evr_open_file *file = evr_open_file_of(dirfd(folder));
    return file ? file : evr_open_file_add(dirfd(folder), "(a descriptor)", true);
}

/* Entries are numbered, since a rerun that has run out of results repeats one for ever. */
static struct dirent *read_entry(evr_call *call, DIR *folder)
{
    evr_open_file *file = file_of(folder);
    struct dirent *live = NULL;
    char text[ENTRY_TEXT];
    if (!file)
        return readdir(folder);
    const uint64_t number = ++file->entries_read;
    if (!EVR_TEXT_IN(call, evr_call_name("readdir %s", file->name), text, sizeof text,
                     print_entry(live = readdir(folder), number, text)) ||
        live)
        return live;
    if (!file->entry)
        file->entry = malloc(sizeof *file->entry);
    return file->entry && parse_entry(text, file->entry) >= number ? file->entry : NULL;
}

EVR_WRAPPER(struct dirent *, readdir, (DIR * folder))
{
    EVR_CALL(readdir);
    return call.is_captured ? read_entry(&call, folder) : EVR_REAL(readdir)(folder);
}

EVR_WRAPPER(int, readdir_r, (DIR * folder, struct dirent *out, struct dirent **result))
{
    EVR_CALL(readdir_r);
    if (!call.is_captured)
        return EVR_REAL(readdir_r)(folder, out, result);
    EVR_KEEP_ERRNO;
    errno = 0;
    const struct dirent *entry = read_entry(&call, folder);
    *result = entry ? memcpy(out, entry, evr_entry_size(entry)) : NULL;
    return entry ? 0 : errno;
}

static struct dirent *read_for_scan(DIR *folder, const void *caller)
{
    EVR_CALL_FROM("scandir", caller);
    return call.is_captured ? read_entry(&call, folder) : readdir(folder);
}

static DIR *open_for_scan(int at, const char *path, const void *caller)
{
    EVR_CALL_FROM("scandir", caller);
    return open_folder(&call, at, path);
}

static int scan(const void *caller, int at, const char *path, struct dirent ***out,
                evr_entry_filter wants, evr_entry_order order)
{
    DIR *folder = open_for_scan(at, path, caller);
    if (!folder)
        return -1;
    const int count = evr_listing_scan(folder, read_for_scan, caller, out, wants, order);
    evr_open_file_forget(dirfd(folder));
    closedir(folder);
    return count;
}

EVR_WRAPPER(int, scandirat,
            (int at, const char *path, struct dirent ***out, evr_entry_filter wants,
             evr_entry_order order))
{
    return evr_call_here().is_captured
               ? scan(__builtin_return_address(0), at, path, out, wants, order)
               : EVR_REAL(scandirat)(at, path, out, wants, order);
}

EVR_WRAPPER(int, scandir,
            (const char *path, struct dirent ***out, evr_entry_filter wants, evr_entry_order order))
{
    return evr_call_here().is_captured
               ? scan(__builtin_return_address(0), AT_FDCWD, path, out, wants, order)
               : EVR_REAL(scandir)(path, out, wants, order);
}

/* As globfree expects to find it. */
static bool add_match(glob_t *out, const char *path)
{
    const size_t used = out->gl_offs + out->gl_pathc;
    char **longer = realloc(out->gl_pathv, (used + 2) * sizeof *longer);
    if (!longer)
        return false;
    if (!out->gl_pathv)
        memset(longer, 0, used * sizeof *longer);
    out->gl_pathv = longer;
    longer[used] = path ? strdup(path) : NULL;
    longer[used + 1] = NULL;
    out->gl_pathc += longer[used] != NULL;
    return longer[used] || !path;
}

static void begin_matches(glob_t *out, int flags)
{
    out->gl_flags = flags;
    if (!(flags & GLOB_DOOFFS))
        out->gl_offs = 0;
    if (flags & GLOB_APPEND)
        return;
    out->gl_pathc = 0;
    out->gl_pathv = NULL;
    if (flags & GLOB_DOOFFS)
        add_match(out, NULL);
}

EVR_WRAPPER(int, glob, (const char *pattern, int flags, evr_function on_error, glob_t *out))
{
    static char room[PATH_MAX];
    /* The program's own functions then do the listing. */
    if (!evr_call_here().is_captured || flags & GLOB_ALTDIRFUNC || !pattern || !out)
        return EVR_REAL(glob)(pattern, flags, on_error, out);
    EVR_CALL(glob);
    bool is_live = false;
    size_t next = flags & GLOB_APPEND ? out->gl_pathc : 0;
    int result =
        (int)EVR_CALL_VALUE(evr_call_name("glob %s", pattern),
                            (is_live = true, EVR_REAL(glob)(pattern, flags, on_error, out)));
    if (!is_live)
        begin_matches(out, flags);
    const int64_t count =
        result ? 0 : EVR_CALL_VALUE(evr_call_name("matches of %s", pattern), out->gl_pathc - next);
    for (int64_t i = 0; result == 0 && i < count; i++, next++) {
        const char *live =
            is_live && next < out->gl_pathc ? out->gl_pathv[out->gl_offs + next] : NULL;
        const char *path =
            EVR_TEXT_IN(&call, evr_call_name("match of %s", pattern), room, sizeof room, live);
        if (!is_live && !add_match(out, path))
            result = GLOB_NOSPACE;
    }
    return result;
}

void evr_capture_listings(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        EVR_WRAPS(opendir) EVR_WRAPS_64(readdir) EVR_WRAPS(readdir_r) EVR_WRAPS_AS(readdir64_r, readdir_r)
        EVR_WRAPS_64(scandir) EVR_WRAPS_64(scandirat) EVR_WRAPS_64(glob)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
