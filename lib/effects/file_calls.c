/* The C library's functions that take a file's path. Most only need that path replaced, and come
 * from a table. The library calls its own functions directly, so each way in needs a wrapper. */
#include "effects/calls.h"
#include "effects/overlay.h"
#include "intercept/wrappers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    READS = 0,
    READS_LINK = EVR_USE_LINK_ITSELF,
    CHANGES = EVR_USE_ATTRIBUTES,
    CHANGES_LINK = EVR_USE_ATTRIBUTES | EVR_USE_LINK_ITSELF,
    CREATES = EVR_USE_CREATE | EVR_USE_LINK_ITSELF,
    TEMPLATE_LETTERS = 6
};

static int link_use(int flags)
{
    return flags & AT_SYMLINK_NOFOLLOW ? EVR_USE_LINK_ITSELF : 0;
}

static int open_use(int flags)
{
    const int link = flags & O_NOFOLLOW ? EVR_USE_LINK_ITSELF : 0;
    if (flags & O_PATH)
        return link;
    /* The file has no name, and is made in the replay's copy of the folder. */
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return CHANGES;
    if (flags & O_CREAT && flags & O_EXCL)
        return CREATES;
    return link | (flags & O_CREAT ? EVR_USE_CREATE : 0) |
           (flags & O_TRUNC ? EVR_USE_WRITE | EVR_USE_TRUNCATE : 0) |
           ((flags & O_ACCMODE) != O_RDONLY ? EVR_USE_WRITE : 0) |
           ((flags & O_ACCMODE) != O_WRONLY ? EVR_USE_READ : 0) |
           (flags & O_NONBLOCK ? EVR_USE_AT_ONCE : 0);
}

static int stream_use(const char *mode)
{
    return open_use(evr_flags_of_mode(mode));
}

/* Each has its type, its name, what it gives for a failure, the folder that `path` starts from, its
 * use of the path, its parameters and their names. */
/* clang-format off */
#define PATH const char *path
#define PATH_CALLS(X) \
    X(FILE *, fopen, NULL, AT_FDCWD, stream_use(mode), (PATH, const char *mode), (path, mode)) \
    X(FILE *, freopen, NULL, path ? AT_FDCWD : fileno(old), stream_use(mode), (PATH, const char *mode, FILE *old), (path, mode, old)) \
    X(int, truncate, -1, AT_FDCWD, EVR_USE_WRITE, (PATH, off_t size), (path, size)) \
    X(int, mkdir, -1, AT_FDCWD, CREATES, (PATH, mode_t mode), (path, mode)) \
    X(int, mkdirat, -1, at, CREATES, (int at, PATH, mode_t mode), (at, path, mode)) \
    X(int, mkfifo, -1, AT_FDCWD, CREATES, (PATH, mode_t mode), (path, mode)) \
    X(int, mkfifoat, -1, at, CREATES, (int at, PATH, mode_t mode), (at, path, mode)) \
    X(int, mknod, -1, AT_FDCWD, CREATES, (PATH, mode_t mode, dev_t device), (path, mode, device)) \
    X(int, mknodat, -1, at, CREATES, (int at, PATH, mode_t mode, dev_t device), (at, path, mode, device)) \
    X(int, symlink, -1, AT_FDCWD, CREATES, (const char *to, PATH), (to, path)) \
    X(int, symlinkat, -1, at, CREATES, (const char *to, int at, PATH), (to, at, path)) \
    X(int, chmod, -1, AT_FDCWD, CHANGES, (PATH, mode_t mode), (path, mode)) \
    X(int, lchmod, -1, AT_FDCWD, CHANGES_LINK, (PATH, mode_t mode), (path, mode)) \
    X(int, fchmodat, -1, at, CHANGES | link_use(flags), (int at, PATH, mode_t mode, int flags), (at, path, mode, flags)) \
    X(int, chown, -1, AT_FDCWD, CHANGES, (PATH, uid_t user, gid_t group), (path, user, group)) \
    X(int, lchown, -1, AT_FDCWD, CHANGES_LINK, (PATH, uid_t user, gid_t group), (path, user, group)) \
    X(int, fchownat, -1, at, CHANGES | link_use(flags), (int at, PATH, uid_t user, gid_t group, int flags), (at, path, user, group, flags)) \
    X(int, utime, -1, AT_FDCWD, CHANGES, (PATH, const void *times), (path, times)) \
    X(int, utimes, -1, AT_FDCWD, CHANGES, (PATH, const void *times), (path, times)) \
    X(int, lutimes, -1, AT_FDCWD, CHANGES_LINK, (PATH, const void *times), (path, times)) \
    X(int, futimesat, -1, at, CHANGES, (int at, PATH, const void *times), (at, path, times)) \
    X(int, utimensat, -1, at, CHANGES | link_use(flags), (int at, PATH, const void *times, int flags), (at, path, times, flags)) \
    X(int, setxattr, -1, AT_FDCWD, CHANGES, (PATH, const char *key, const void *value, size_t size, int flags), (path, key, value, size, flags)) \
    X(int, lsetxattr, -1, AT_FDCWD, CHANGES_LINK, (PATH, const char *key, const void *value, size_t size, int flags), (path, key, value, size, flags)) \
    X(int, removexattr, -1, AT_FDCWD, CHANGES, (PATH, const char *key), (path, key)) \
    X(int, lremovexattr, -1, AT_FDCWD, CHANGES_LINK, (PATH, const char *key), (path, key)) \
    X(ssize_t, getxattr, -1, AT_FDCWD, READS, (PATH, const char *key, void *out, size_t size), (path, key, out, size)) \
    X(ssize_t, lgetxattr, -1, AT_FDCWD, READS_LINK, (PATH, const char *key, void *out, size_t size), (path, key, out, size)) \
    X(ssize_t, listxattr, -1, AT_FDCWD, READS, (PATH, char *out, size_t size), (path, out, size)) \
    X(ssize_t, llistxattr, -1, AT_FDCWD, READS_LINK, (PATH, char *out, size_t size), (path, out, size)) \
    X(int, stat, -1, AT_FDCWD, READS, (PATH, void *out), (path, out)) \
    X(int, lstat, -1, AT_FDCWD, READS_LINK, (PATH, void *out), (path, out)) \
    X(int, fstatat, -1, at, link_use(flags), (int at, PATH, void *out, int flags), (at, path, out, flags)) \
    X(int, statx, -1, at, link_use(flags), (int at, PATH, int flags, unsigned mask, void *out), (at, path, flags, mask, out)) \
    X(int, statfs, -1, AT_FDCWD, READS, (PATH, void *out), (path, out)) \
    X(int, statvfs, -1, AT_FDCWD, READS, (PATH, void *out), (path, out)) \
    X(long, pathconf, -1, AT_FDCWD, READS, (PATH, int name), (path, name)) \
    X(int, access, -1, AT_FDCWD, READS, (PATH, int mode), (path, mode)) \
    X(int, euidaccess, -1, AT_FDCWD, READS, (PATH, int mode), (path, mode)) \
    X(int, faccessat, -1, at, link_use(flags), (int at, PATH, int mode, int flags), (at, path, mode, flags)) \
    X(ssize_t, readlink, -1, AT_FDCWD, READS_LINK, (PATH, char *out, size_t size), (path, out, size)) \
    X(ssize_t, readlinkat, -1, at, READS_LINK, (int at, PATH, char *out, size_t size), (at, path, out, size)) \
    X(ssize_t, __readlink_chk, -1, AT_FDCWD, READS_LINK, (PATH, char *out, size_t size, size_t room), (path, out, size, room)) \
    X(ssize_t, __readlinkat_chk, -1, at, READS_LINK, (int at, PATH, char *out, size_t size, size_t room), (at, path, out, size, room)) \
    X(int, inotify_add_watch, -1, AT_FDCWD, READS, (int watcher, PATH, uint32_t mask), (watcher, path, mask)) \
    X(int, chdir, -1, AT_FDCWD, READS, (PATH), (path))

/* Each has its name, its parameters and their names, and the call that does the same by path. */
#define DESCRIPTOR_CALLS(X) \
    X(fchmod, (int file, mode_t mode), (file, mode), EVR_REAL(chmod)(path, mode)) \
    X(fchown, (int file, uid_t user, gid_t group), (file, user, group), EVR_REAL(chown)(path, user, group)) \
    X(futimes, (int file, const void *times), (file, times), EVR_REAL(utimes)(path, times)) \
    X(futimens, (int file, const void *times), (file, times), EVR_REAL(utimensat)(AT_FDCWD, path, times, 0)) \
    X(fsetxattr, (int file, const char *key, const void *value, size_t size, int flags), (file, key, value, size, flags), EVR_REAL(setxattr)(path, key, value, size, flags)) \
    X(fremovexattr, (int file, const char *key), (file, key), EVR_REAL(removexattr)(path, key))
/* clang-format on */

#define DEFINE_PATH_CALL(type, name, failure, folder, use, parameters, arguments)                  \
    EVR_WRAPPER(type, name, parameters)                                                            \
    {                                                                                              \
        evr_place place;                                                                           \
        if (!evr_overlay_redirect(&place, folder, &path, use))                                     \
            return failure;                                                                        \
        return EVR_REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                  \
    }
PATH_CALLS(DEFINE_PATH_CALL)

#define DEFINE_DESCRIPTOR_CALL(name, parameters, arguments, by_path)                               \
    EVR_WRAPPER(int, name, parameters)                                                             \
    {                                                                                              \
        evr_place place;                                                                           \
        const char *path;                                                                          \
        if (!evr_overlay_redirect_open(&place, file, &path))                                       \
            return -1;                                                                             \
        if (path)                                                                                  \
            return by_path;                                                                        \
        return EVR_REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                  \
    }
DESCRIPTOR_CALLS(DEFINE_DESCRIPTOR_CALL)

static mode_t mode_in(int flags, va_list *rest)
{
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(*rest, mode_t) : 0;
}

EVR_WRAPPER(int, openat, (int at, PATH, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = mode_in(flags, &rest);
    va_end(rest);
    evr_place place;
    if (!evr_overlay_redirect(&place, at, &path, open_use(flags)))
        return -1;
    return EVR_REAL(openat)(at, path, flags, mode);
}

static int wrapped_open(PATH, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = mode_in(flags, &rest);
    va_end(rest);
    return wrapped_openat(AT_FDCWD, path, flags, mode);
}

static int wrapped_creat(PATH, mode_t mode)
{
    return wrapped_open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

/* Code that was built for a C library before 2.33 calls these. */
static int wrapped_xstat(int version, PATH, void *out)
{
    (void)version;
    return wrapped_stat(path, out);
}

static int wrapped_lxstat(int version, PATH, void *out)
{
    (void)version;
    return wrapped_lstat(path, out);
}

static int wrapped_fxstatat(int version, int at, PATH, void *out, int flags)
{
    (void)version;
    return wrapped_fstatat(at, path, out, flags);
}

EVR_WRAPPER(int, unlinkat, (int at, PATH, int flags))
{
    return evr_overlay_remove(at, path, flags);
}

static int wrapped_unlink(PATH)
{
    return evr_overlay_remove(AT_FDCWD, path, 0);
}

static int wrapped_rmdir(PATH)
{
    return evr_overlay_remove(AT_FDCWD, path, AT_REMOVEDIR);
}

static int wrapped_remove(PATH)
{
    const int result = wrapped_unlink(path);
    return result && errno == EISDIR ? wrapped_rmdir(path) : result;
}

EVR_WRAPPER(int, renameat, (int from_at, const char *from, int to_at, const char *to))
{
    return evr_overlay_rename(from_at, from, to_at, to, 0);
}

static int wrapped_rename(const char *from, const char *to)
{
    return wrapped_renameat(AT_FDCWD, from, AT_FDCWD, to);
}

EVR_WRAPPER(int, linkat, (int from_at, const char *from, int to_at, const char *to, int flags))
{
    evr_place source, target;
    const int use = flags & AT_SYMLINK_FOLLOW ? CHANGES : CHANGES_LINK;
    if (!evr_overlay_redirect(&source, from_at, &from, use) ||
        !evr_overlay_redirect(&target, to_at, &to, CREATES))
        return -1;
    return EVR_REAL(linkat)(from_at, from, to_at, to, flags);
}

static int wrapped_link(const char *from, const char *to)
{
    return wrapped_linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

/* The real call fills in the letters of the redirected template, and these are copied back. */
static char *redirect_template(evr_place *place, char *template)
{
    const char *path = template;
    if (!evr_overlay_redirect(place, AT_FDCWD, &path, CREATES))
        return NULL;
    return path == place->own_path ? place->own_path : template;
}

static void copy_letters(char *template, const char *filled, int suffix_size)
{
    const size_t size = TEMPLATE_LETTERS + (size_t)suffix_size;
    memmove(template + strlen(template) - size, filled + strlen(filled) - size, size);
}

EVR_WRAPPER(int, mkostemps, (char *template, int suffix_size, int flags))
{
    evr_place place;
    char *redirected = redirect_template(&place, template);
    const int file = redirected ? EVR_REAL(mkostemps)(redirected, suffix_size, flags) : -1;
    if (file >= 0)
        copy_letters(template, redirected, suffix_size);
    return file;
}

static int wrapped_mkstemps(char *template, int suffix_size)
{
    return wrapped_mkostemps(template, suffix_size, 0);
}

static int wrapped_mkostemp(char *template, int flags)
{
    return wrapped_mkostemps(template, 0, flags);
}

static int wrapped_mkstemp(char *template)
{
    return wrapped_mkostemps(template, 0, 0);
}

EVR_WRAPPER(char *, mkdtemp, (char *template))
{
    evr_place place;
    char *redirected = redirect_template(&place, template);
    if (!redirected || !EVR_REAL(mkdtemp)(redirected))
        return NULL;
    copy_letters(template, redirected, 0);
    return template;
}

EVR_WRAPPER(FILE *, tmpfile, (void))
{
    char path[] = P_tmpdir "/tmpfileXXXXXX";
    const int file = wrapped_mkstemp(path);
    if (file < 0)
        return NULL;
    wrapped_unlink(path);
    FILE *stream = fdopen(file, "w+");
    if (!stream)
        close(file);
    return stream;
}

#define PATH_ROW(type, name, ...) EVR_WRAPS(name)
#define DESCRIPTOR_ROW(name, ...) EVR_WRAPS(name)
/* For a wrapper that does its work through that of `other`, which an earlier row has. */
#define THROUGH(name, wrapper, other) {#name, (evr_function)(wrapper), &original_##other},
#define WITH_64(name, wrapper, other)                                                              \
    THROUGH(name, wrapper, other) THROUGH(name##64, wrapper, other)

/* clang-format off */
static const evr_interception table[] = {
    PATH_CALLS(PATH_ROW)
    DESCRIPTOR_CALLS(DESCRIPTOR_ROW)
    EVR_WRAPS_AS(fopen64, fopen)
    EVR_WRAPS_AS(freopen64, freopen)
    EVR_WRAPS_AS(truncate64, truncate)
    EVR_WRAPS_AS(stat64, stat)
    EVR_WRAPS_AS(lstat64, lstat)
    EVR_WRAPS_AS(fstatat64, fstatat)
    EVR_WRAPS_AS(statfs64, statfs)
    EVR_WRAPS_AS(statvfs64, statvfs)
    EVR_WRAPS_AS(eaccess, euidaccess)
    WITH_64(__xstat, wrapped_xstat, stat)
    WITH_64(__lxstat, wrapped_lxstat, lstat)
    WITH_64(__fxstatat, wrapped_fxstatat, fstatat)
    WITH_64(openat, wrapped_openat, openat)
    WITH_64(open, wrapped_open, openat)
    WITH_64(creat, wrapped_creat, openat)
    THROUGH(__open_2, wrapped_open, openat)
    THROUGH(__open64_2, wrapped_open, openat)
    EVR_WRAPS_AS(__openat_2, openat)
    EVR_WRAPS_AS(__openat64_2, openat)
    EVR_WRAPS(unlinkat)
    THROUGH(unlink, wrapped_unlink, unlinkat)
    THROUGH(rmdir, wrapped_rmdir, unlinkat)
    THROUGH(remove, wrapped_remove, unlinkat)
    EVR_WRAPS(renameat)
    THROUGH(renameat2, evr_overlay_rename, renameat)
    THROUGH(rename, wrapped_rename, renameat)
    EVR_WRAPS(linkat)
    THROUGH(link, wrapped_link, linkat)
    WITH_64(mkostemps, wrapped_mkostemps, mkostemps)
    WITH_64(mkstemps, wrapped_mkstemps, mkostemps)
    WITH_64(mkostemp, wrapped_mkostemp, mkostemps)
    WITH_64(mkstemp, wrapped_mkstemp, mkostemps)
    EVR_WRAPS(mkdtemp)
    WITH_64(tmpfile, wrapped_tmpfile, tmpfile)
};
/* clang-format on */

void evr_hold_file_calls(void)
{
    evr_intercept(table, EVR_COUNT_OF(table), EVR_ALL_CODE);
}
