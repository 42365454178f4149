/* A real file is copied among the replay's own before its first change, together with the folders
 * that lead to it. A real one that is deleted or renamed is marked as hidden. What the real
 * permissions forbid still fails, as it did when the run was recorded. */
#include "effects/overlay.h"

#include "base/error.h"
#include "effects/tool_output.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    evr_held_back *list;
} overlay;

void evr_overlay_begin(evr_held_back *list)
{
    overlay.list = list;
}

static _Thread_local bool insists __attribute__((tls_model("initial-exec")));

bool evr_overlay_insist(void)
{
    const bool insisted = insists;
    insists = true;
    /* The C library declares its functions as never calling back into this file. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return insisted;
}

void evr_overlay_stop_insisting(const bool *insisted)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    insists = *insisted;
}

int evr_flags_of_mode(const char *mode)
{
    const size_t size = strcspn(mode, ",");
    const int access = *mode == 'r' ? O_RDONLY : O_WRONLY;
    return (memchr(mode, '+', size) ? O_RDWR : access) | (*mode == 'w' ? O_CREAT | O_TRUNC : 0) |
           (*mode == 'a' ? O_CREAT | O_APPEND : 0) | (memchr(mode, 'x', size) ? O_EXCL : 0) |
           (memchr(mode, 'e', size) ? O_CLOEXEC : 0);
}

bool evr_overlay_is_on(void)
{
    return overlay.list;
}

bool evr_overlay_has_changes(void)
{
    return overlay.list->has_files;
}

static bool fail(int cause)
{
    errno = cause;
    return false;
}

static int open_raw(const char *path, int flags, mode_t mode)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode);
}

static void close_raw(int file)
{
    EVR_KEEP_ERRNO;
    if (file >= 0)
        syscall(SYS_close, file);
}

static bool may_write(const char *path)
{
    return insists || syscall(SYS_faccessat, AT_FDCWD, path, W_OK) == 0;
}

/* Whether the real permissions let the program add to its folder, or take from it. */
static __attribute__((noinline)) bool may_change_folder(evr_place *place)
{
    const char *path = evr_place_real_path(place);
    char *slash = strrchr(place->own_path, '/');
    *slash = 0;
    const bool may = may_write(slash == path ? "/" : path) || (errno != EACCES && errno != EROFS);
    *slash = '/';
    return may;
}

static bool make_folders_above(evr_place *place)
{
    overlay.list->has_files = true;
    const size_t start = place->size - strlen(evr_path_within_files(place->own_path));
    for (char *slash = place->own_path + start; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        const bool made = !syscall(SYS_mkdirat, AT_FDCWD, place->own_path, 0700) || errno == EEXIST;
        *slash = '/';
        if (!made)
            return false;
    }
    return true;
}

static bool copy_contents(const char *from, int copy)
{
    const int source = open_raw(from, O_RDONLY, 0);
    long sent = source < 0 ? -1 : 1;
    while (sent > 0)
        sent = syscall(SYS_sendfile, copy, source, NULL, 1 << 30);
    close_raw(source);
    return sent == 0;
}

/* It gets its name only when it is whole, since another thread may be reading it. */
static bool copy_file(const evr_place *place, bool with_contents)
{
    const char *real = evr_place_real_path(place);
    char *draft = __builtin_alloca(place->size + 32);
    const size_t folder_size = (size_t)(strrchr(place->own_path, '/') - place->own_path);
    char *digit = stpcpy(mempcpy(draft, place->own_path, folder_size), "/.evr-copy-");
    for (pid_t thread = gettid(); thread; thread /= 10)
        *digit++ = (char)('0' + thread % 10);
    *digit = 0;

    struct stat found = {0};
    const int copy = open_raw(draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (copy < 0)
        return false;
    bool copied = !syscall(SYS_newfstatat, AT_FDCWD, real, &found, 0) &&
                  (!with_contents || copy_contents(real, copy));
    syscall(SYS_fchmod, copy, found.st_mode & ACCESSPERMS);
    syscall(SYS_utimensat, copy, NULL, (struct timespec[]){found.st_atim, found.st_mtim}, 0);
    close_raw(copy);
    /* Some filesystems lack the flag. */
    if (copied &&
        syscall(SYS_renameat2, AT_FDCWD, draft, AT_FDCWD, place->own_path, RENAME_NOREPLACE))
        copied = errno == EEXIST ||
                 !syscall(SYS_renameat2, AT_FDCWD, draft, AT_FDCWD, place->own_path, 0);
    EVR_KEEP_ERRNO;
    syscall(SYS_unlinkat, AT_FDCWD, draft, 0);
    return copied;
}

static __attribute__((noinline)) long copy_link(const evr_place *place)
{
    char target[PATH_MAX] = "";
    if (syscall(SYS_readlinkat, AT_FDCWD, evr_place_real_path(place), target, PATH_MAX - 1) < 0)
        return -1;
    return syscall(SYS_symlinkat, target, AT_FDCWD, place->own_path);
}

/* A folder's copy is empty, and the real entries show through it. */
static bool copy_entry(evr_place *place, bool with_contents)
{
    const mode_t mode = place->real;
    long result;
    if (place->own)
        return true;
    if (!make_folders_above(place))
        return false;
    if (S_ISREG(mode))
        result = copy_file(place, with_contents) ? 0 : -1;
    else if (S_ISLNK(mode))
        result = copy_link(place);
    else if (S_ISDIR(mode))
        result = syscall(SYS_mkdirat, AT_FDCWD, place->own_path, (mode & ACCESSPERMS) | S_IRWXU);
    else
        result = syscall(SYS_mknodat, AT_FDCWD, place->own_path, mode, 0);
    place->own = mode;
    return result == 0 || (errno == EEXIST && !S_ISREG(mode));
}

/* Visits the entries that `path` has and the program can see, until a visit fails. */
static bool visit_entries(evr_place *place, const char *path, bool (*visit)(evr_place *entry))
{
    const evr_place_state folder = evr_place_save(place);
    const int file = open_raw(path, O_RDONLY | O_DIRECTORY, 0);
    struct dirent64 entries[2] = {0};
    bool going = file >= 0;
    long size = 0;
    while (going && (size = syscall(SYS_getdents64, file, entries, sizeof entries)) > 0) {
        for (long at = 0; going && at < size;) {
            const char *entry = (const char *)entries + at;
            const char *name = entry + offsetof(struct dirent64, d_name);
            unsigned short entry_size;
            memcpy(&entry_size, entry + offsetof(struct dirent64, d_reclen), sizeof entry_size);
            at += entry_size;
            if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
                continue;
            going = evr_place_enter(place, name, strlen(name)) &&
                    (!evr_place_mode(place) || visit(place));
            evr_place_restore(place, folder);
        }
    }
    close_raw(file);
    return going && size == 0;
}

static bool copy_tree(evr_place *place)
{
    /* The copies themselves may lie in the tree. */
    if (evr_path_within_files(evr_place_real_path(place)))
        return true;
    return copy_entry(place, true) &&
           (!S_ISDIR(place->real) || visit_entries(place, evr_place_real_path(place), copy_tree));
}

static bool refuse_entry(evr_place *entry)
{
    (void)entry;
    return fail(ENOTEMPTY);
}

static bool is_empty(evr_place *place)
{
    return (!place->own || visit_entries(place, place->own_path, refuse_entry)) &&
           (!place->real || visit_entries(place, evr_place_real_path(place), refuse_entry));
}

static void list(const evr_place *place, evr_held_kind kind)
{
    evr_held_back_add(overlay.list, kind, evr_place_real_path(place));
}

static bool prepare_to_create(evr_place *place, const char **path)
{
    if (!may_change_folder(place) || !make_folders_above(place))
        return false;
    list(place, EVR_HELD_WRITE);
    if (place->ends_in_slash)
        memcpy(place->own_path + place->size, "/", 2);
    *path = place->own_path;
    return true;
}

static bool prepare_to_change(evr_place *place, const char **path, int use)
{
    if (!place->own && use & EVR_USE_WRITE && !may_write(evr_place_real_path(place)))
        return false;
    list(place, EVR_HELD_WRITE);
    /* Nobody would ever open the other end of a named pipe's copy. */
    if (!place->own && use & EVR_USE_WRITE && S_ISFIFO(place->real)) {
        *path = "/dev/null";
        return true;
    }
    *path = place->own_path;
    return copy_entry(place, !(use & EVR_USE_TRUNCATE));
}

static bool redirect(evr_place *place, int folder, const char **path, int use)
{
    const bool reads = !(use & ~EVR_USE_LINK_ITSELF);
    if (!evr_place_find(place, folder, *path, !(use & EVR_USE_LINK_ITSELF)))
        return reads && !place->is_affected;
    const mode_t mode = evr_place_mode(place);
    if (!mode && use & EVR_USE_CREATE)
        return prepare_to_create(place, path);
    const bool is_written = use & EVR_USE_WRITE && (S_ISREG(mode) || S_ISFIFO(mode));
    if (mode && !place->is_system && (is_written || use & EVR_USE_ATTRIBUTES))
        return prepare_to_change(place, path, use);
    if (!mode && (place->is_affected || !reads))
        return fail(ENOENT);
    if (place->is_affected)
        *path = evr_place_current_path(place);
    return true;
}

/* With no path, a call may change the descriptor's own file. */
static bool redirect_unnamed(evr_place *place, int descriptor, const char **path, int use)
{
    const char *copy = NULL;
    const bool changes = use & EVR_USE_ATTRIBUTES || (use & EVR_USE_WRITE && !*path);
    if (changes && descriptor != AT_FDCWD && !evr_overlay_redirect_open(place, descriptor, &copy))
        return false;
    *path = copy ? copy : *path;
    return true;
}

bool evr_overlay_redirect(evr_place *place, int folder, const char **path, int use)
{
    const int cause = errno;
    const bool reads = !(use & ~EVR_USE_LINK_ITSELF);
    place->is_affected = false;
    if (!*path || !**path)
        return redirect_unnamed(place, folder, path, use);
    if (reads && !evr_overlay_has_changes())
        return true;
    if (evr_is_coverage_file(*path)) {
        if (use & EVR_USE_CREATE)
            evr_make_coverage_folder(*path);
    } else if (!redirect(place, folder, path, use)) {
        return false;
    }
    errno = cause;
    return true;
}

/* One that is open for writing is the replay's own, or was inherited. */
bool evr_overlay_redirect_open(evr_place *place, int descriptor, const char **path)
{
    const int cause = errno;
    const bool is_real = (descriptor == AT_FDCWD ||
                          (syscall(SYS_fcntl, descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) &&
                         evr_place_of(place, descriptor) && !place->is_system;
    *path = NULL;
    errno = cause;
    if (!is_real)
        return true;
    /* It has been deleted, but perhaps only for the replay. */
    if (!evr_place_mode(place))
        return fail(ENOENT);
    return prepare_to_change(place, path, EVR_USE_ATTRIBUTES);
}

static bool make_folder(evr_place *place)
{
    if (place->is_system || S_ISDIR(evr_place_mode(place)))
        return true;
    if (place->own)
        syscall(SYS_unlinkat, AT_FDCWD, place->own_path, 0);
    return make_folders_above(place) && (!place->real || evr_place_hide(place)) &&
           syscall(SYS_mkdirat, AT_FDCWD, place->own_path, ACCESSPERMS) == 0;
}

bool evr_overlay_make_way(int folder, const char *path, bool is_folder)
{
    EVR_KEEP_ERRNO;
    evr_place place;
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    if (size >= PATH_MAX || evr_is_coverage_file(path))
        return false;
    char *start = memcpy(__builtin_alloca(size + 1), path, size);
    start[size] = 0;
    const bool is_reached = evr_place_find(&place, folder, start, true);
    for (size_t end = 1; !is_reached && end < size; end++) {
        if (path[end] != '/')
            continue;
        start[end] = 0;
        if (!evr_place_find(&place, folder, start, true) || !make_folder(&place))
            return false;
        start[end] = '/';
    }
    return (is_reached || evr_place_find(&place, folder, start, true)) && !place.is_system &&
           (!is_folder || make_folder(&place));
}

static bool can_replace(evr_place *place, bool with_folder)
{
    const bool is_folder = S_ISDIR(evr_place_mode(place));
    if (is_folder != with_folder)
        return fail(is_folder ? EISDIR : ENOTDIR);
    return !is_folder || is_empty(place);
}

static bool find_entry(evr_place *place, int folder, const char *path, bool must_exist)
{
    if (!path)
        return fail(EFAULT);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (!evr_place_find(place, folder, path, false))
        return false;
    if (must_exist && !evr_place_mode(place))
        return fail(ENOENT);
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
        strcmp(evr_place_real_path(place), "/") == 0)
        return fail(EINVAL);
    return place->is_system ? fail(EACCES) : may_change_folder(place);
}

int evr_overlay_remove(int folder, const char *path, int flags)
{
    const int cause = errno;
    evr_place place;
    if (!find_entry(&place, folder, path, true) || !can_replace(&place, flags & AT_REMOVEDIR) ||
        (place.real && !(make_folders_above(&place) && evr_place_hide(&place))) ||
        (place.own && syscall(SYS_unlinkat, AT_FDCWD, place.own_path, flags)))
        return -1;
    if (place.real)
        list(&place, EVR_HELD_DELETE);
    errno = cause;
    return 0;
}

static bool move(evr_place *from, evr_place *to, unsigned flags)
{
    const mode_t mode = evr_place_mode(from), replaced = evr_place_mode(to);
    const bool exchanges = flags & RENAME_EXCHANGE;
    if (replaced && flags & RENAME_NOREPLACE)
        return fail(EEXIST);
    if (strcmp(from->own_path, to->own_path) == 0)
        return true;
    if (strncmp(from->own_path, to->own_path, from->size) == 0 && to->own_path[from->size] == '/')
        return fail(EINVAL);
    if (!(exchanges ? copy_tree(to) : !replaced || can_replace(to, S_ISDIR(mode))) ||
        !copy_tree(from) || !make_folders_above(to) ||
        syscall(SYS_renameat2, AT_FDCWD, from->own_path, AT_FDCWD, to->own_path, flags))
        return false;
    if (from->real)
        list(from, exchanges ? EVR_HELD_WRITE : EVR_HELD_DELETE);
    list(to, EVR_HELD_WRITE);
    /* A file that covers another keeps its turn in a listing that is under way. */
    const bool covers = S_ISREG(mode) && S_ISREG(to->real);
    return (!from->real || evr_place_hide(from)) && (!to->real || covers || evr_place_hide(to));
}

int evr_overlay_rename(int from_folder, const char *from, int to_folder, const char *to,
                       unsigned flags)
{
    const int cause = errno;
    evr_place source, target;
    if (!find_entry(&source, from_folder, from, true) ||
        !find_entry(&target, to_folder, to, flags & RENAME_EXCHANGE) ||
        !move(&source, &target, flags))
        return -1;
    errno = cause;
    return 0;
}
