/* Who runs the program, and on what machine. */
#include "capture/families.h"
#include "capture/moved.h"
#include "capture/text.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    LINE_BYTES = 16 << 10,
    NAME_BYTES = 256
};

/* A replay is told the recorded ids, and could not change to those, so it changes to none. */
/* clang-format off */
#define NUMBER_CALLS(X) \
    X(gid_t, getgid, (void), ()) \
    X(gid_t, getegid, (void), ()) \
    X(int, setuid, (uid_t id), (id)) \
    X(int, seteuid, (uid_t id), (id)) \
    X(int, setgid, (gid_t id), (id)) \
    X(int, setegid, (gid_t id), (id)) \
    X(int, setreuid, (uid_t real, uid_t effective), (real, effective)) \
    X(int, setregid, (gid_t real, gid_t effective), (real, effective)) \
    X(int, setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved)) \
    X(int, setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved)) \
    X(int, setgroups, (size_t count, const gid_t *groups), (count, groups)) \
    X(int, initgroups, (const char *user, gid_t group), (user, group)) \
    X(long, gethostid, (void), ()) \
    X(int, get_nprocs, (void), ()) \
    X(int, get_nprocs_conf, (void), ()) \
    X(long, get_phys_pages, (void), ()) \
    X(long, get_avphys_pages, (void), ())
/* clang-format on */

#define DEFINE_NUMBER_CALL(type, name, parameters, arguments)                                      \
    EVR_WRAPPER(type, name, parameters)                                                            \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                           \
        return (type)EVR_CALL_VALUE(call.function, EVR_REAL(name) arguments);                      \
    }
NUMBER_CALLS(DEFINE_NUMBER_CALL)

static uid_t served_user = (uid_t)-1;

#define DEFINE_USER_CALL(name)                                                                     \
    EVR_WRAPPER(uid_t, name, (void))                                                               \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        const uid_t user = (uid_t)EVR_CALL_VALUE(call.function, EVR_REAL(name)());                 \
        if (call.is_replayed)                                                                      \
            served_user = user;                                                                    \
        return user;                                                                               \
    }
DEFINE_USER_CALL(getuid)
DEFINE_USER_CALL(geteuid)

#define DEFINE_THREE_IDS(name)                                                                     \
    EVR_WRAPPER(int, name, (id_t * real, id_t * effective, id_t * saved))                          \
    {                                                                                              \
        EVR_CALL(name);                                                                            \
        if (EVR_REAL(name)(real, effective, saved) != 0)                                           \
            return -1;                                                                             \
        *real = (id_t)EVR_CALL_VALUE(call.function, *real);                                        \
        *effective = (id_t)EVR_CALL_VALUE(call.function, *effective);                              \
        *saved = (id_t)EVR_CALL_VALUE(call.function, *saved);                                      \
        return 0;                                                                                  \
    }
DEFINE_THREE_IDS(getresuid)
DEFINE_THREE_IDS(getresgid)

/* For a function that fills in up to `room` items and gives their count. */
#define READ_ITEMS(items, room, ...)                                                               \
    int count = (int)EVR_CALL_VALUE(call.function, __VA_ARGS__);                                   \
    if (room > 0 && count > 0) {                                                                   \
        count = count < room ? count : room;                                                       \
        const size_t size = (size_t)count * sizeof *items;                                         \
        (void)EVR_CALL_BLOB(call.function, items, size, size);                                     \
    }

EVR_WRAPPER(int, getgroups, (int room, gid_t *groups))
{
    EVR_CALL(getgroups);
    READ_ITEMS(groups, room, EVR_REAL(getgroups)(room, groups))
    return count;
}

EVR_WRAPPER(int, getloadavg, (double *loads, int room))
{
    EVR_CALL(getloadavg);
    READ_ITEMS(loads, room, EVR_REAL(getloadavg)(loads, room))
    return count;
}

/* The others, such as the size of a page, must be true of the machine that the program is on. */
EVR_WRAPPER(long, sysconf, (int which))
{
    static const char *const names[] = {[_SC_NPROCESSORS_CONF] = "get_nprocs_conf",
                                        [_SC_NPROCESSORS_ONLN] = "get_nprocs",
                                        [_SC_PHYS_PAGES] = "get_phys_pages",
                                        [_SC_AVPHYS_PAGES] = "get_avphys_pages"};
    if (which < 0 || (size_t)which >= EVR_COUNT_OF(names) || !names[which])
        return EVR_REAL(sysconf)(which);
    EVR_CALL(sysconf);
    return EVR_CALL_VALUE(names[which], EVR_REAL(sysconf)(which));
}

static char *next_field(char **line, const char *separator)
{
    static char none[1];
    return *line ? strsep(line, separator) : none;
}

static const char *print_system(const struct utsname *names, char *text, size_t size)
{
    snprintf(text, size, "%s|%s|%s|%s|%s|%s", names->sysname, names->nodename, names->release,
             names->version, names->machine, names->domainname);
    return text;
}

EVR_WRAPPER(int, uname, (struct utsname * out))
{
    EVR_CALL(uname);
    const int status = EVR_REAL(uname)(out);
    if (!call.is_captured || status != 0)
        return status;
    char room[sizeof *out];
    char *text =
        EVR_TEXT_IN(&call, call.function, room, sizeof room, print_system(out, room, sizeof room));
    char *const fields[] = {out->sysname, out->nodename, out->release,
                            out->version, out->machine,  out->domainname};
    for (size_t i = 0; call.is_replayed && i < EVR_COUNT_OF(fields); i++)
        snprintf(fields[i], sizeof out->sysname, "%s", next_field(&text, "|"));
    return 0;
}

EVR_WRAPPER(int, sysinfo, (struct sysinfo * out))
{
    EVR_CALL(sysinfo);
    return EVR_CALL_FILLS(call.function, out, sizeof *out, EVR_REAL(sysinfo)(out));
}

static bool give_name(const char *name, char *out, size_t size, int error_if_long)
{
    if (!name)
        return false;
    const size_t needed = strlen(name) + 1;
    memcpy(out, name, needed < size ? needed : size);
    if (needed > size)
        errno = error_if_long;
    return needed <= size;
}

EVR_WRAPPER(int, gethostname, (char *out, size_t size))
{
    EVR_CALL(gethostname);
    if (!call.is_captured)
        return EVR_REAL(gethostname)(out, size);
    char room[NAME_BYTES];
    const char *name = EVR_TEXT_IN(&call, call.function, room, sizeof room,
                                   EVR_REAL(gethostname)(room, sizeof room) ? NULL : room);
    return give_name(name, out, size, ENAMETOOLONG) ? 0 : -1;
}

static char *read_login(evr_call *call)
{
    static char room[NAME_BYTES];
    return EVR_TEXT_IN(call, "getlogin", room, sizeof room, getlogin());
}

EVR_WRAPPER(char *, getlogin, (void))
{
    EVR_CALL(getlogin);
    return call.is_captured ? read_login(&call) : EVR_REAL(getlogin)();
}

EVR_WRAPPER(int, getlogin_r, (char *out, size_t size))
{
    EVR_CALL(getlogin_r);
    if (!call.is_captured)
        return EVR_REAL(getlogin_r)(out, size);
    errno = ENXIO;
    return give_name(read_login(&call), out, size, ERANGE) ? 0 : errno;
}

/* A user or a group is recorded as its line of /etc/passwd or /etc/group. */
static const char *print_user(const struct passwd *user, char line[LINE_BYTES])
{
    if (!user)
        return NULL;
    snprintf(line, LINE_BYTES, "%s:x:%u:%u:%s:%s:%s", user->pw_name, user->pw_uid, user->pw_gid,
             user->pw_gecos ? user->pw_gecos : "", user->pw_dir, user->pw_shell);
    return line;
}

static const char *print_group(const struct group *group, char line[LINE_BYTES])
{
    if (!group)
        return NULL;
    size_t size = (size_t)snprintf(line, LINE_BYTES, "%s:x:%u:", group->gr_name, group->gr_gid);
    for (char *const *member = group->gr_mem; *member && size < LINE_BYTES; member++)
        size += (size_t)snprintf(line + size, LINE_BYTES - size, "%s%s",
                                 member == group->gr_mem ? "" : ",", *member);
    return line;
}

/* These two use `room` as getpwuid_r does its buffer. False if that is too small. */
static bool parse_user(const char *line, struct passwd *out, char *room, size_t size)
{
    if (strlen(line) >= size)
        return false;
    memcpy(room, line, strlen(line) + 1);
    out->pw_name = next_field(&room, ":");
    out->pw_passwd = next_field(&room, ":");
    out->pw_uid = (uid_t)strtoul(next_field(&room, ":"), NULL, 10);
    out->pw_gid = (gid_t)strtoul(next_field(&room, ":"), NULL, 10);
    out->pw_gecos = next_field(&room, ":");
    out->pw_dir = next_field(&room, ":");
    out->pw_shell = next_field(&room, ":");
    const struct passwd *present = out->pw_uid == served_user ? getpwuid(getuid()) : NULL;
    if (present)
        evr_moved_learn(out->pw_dir, present->pw_dir);
    return true;
}

static bool parse_group(const char *line, struct group *out, char *room, size_t size)
{
    size_t most_members = 1;
    for (const char *at = line; *at; at++)
        most_members += *at == ',';
    const size_t padding = -(uintptr_t)room % sizeof(char *);
    const size_t list_size = padding + (most_members + 1) * sizeof(char *);
    if (list_size + strlen(line) >= size)
        return false;
    char **member = out->gr_mem = (void *)(room + padding);
    room = memcpy(room + list_size, line, strlen(line) + 1);
    out->gr_name = next_field(&room, ":");
    out->gr_passwd = next_field(&room, ":");
    out->gr_gid = (gid_t)strtoul(next_field(&room, ":"), NULL, 10);
    while (room && *room)
        *member++ = next_field(&room, ",");
    *member = NULL;
    return true;
}

static char recorded_line[LINE_BYTES];

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_LOOKUPS(name, noun, type, key_type, format)                                         \
    EVR_WRAPPER(type *, name, (key_type key))                                                      \
    {                                                                                              \
        static type entry;                                                                         \
        static char room[2 * LINE_BYTES];                                                          \
        EVR_CALL(name);                                                                            \
        if (!call.is_captured)                                                                     \
            return EVR_REAL(name)(key);                                                            \
        type *live = NULL;                                                                         \
        const char *line =                                                                         \
            EVR_TEXT_IN(&call, evr_call_name(#noun " " format, key), recorded_line, LINE_BYTES,    \
                        print_##noun(live = EVR_REAL(name)(key), recorded_line));                  \
        if (live || !line)                                                                         \
            return live;                                                                           \
        return parse_##noun(line, &entry, room, sizeof room) ? &entry : NULL;                      \
    }                                                                                              \
                                                                                                   \
    EVR_WRAPPER(int, name##_r, (key_type key, type * out, char *room, size_t size, type **found))  \
    {                                                                                              \
        EVR_CALL(name##_r);                                                                        \
        if (!call.is_captured)                                                                     \
            return EVR_REAL(name##_r)(key, out, room, size, found);                                \
        *found = NULL;                                                                             \
        errno = 0;                                                                                 \
        const char *line =                                                                         \
            EVR_TEXT_IN(&call, evr_call_name(#noun " " format, key), recorded_line, LINE_BYTES,    \
                        (errno = EVR_REAL(name##_r)(key, out, room, size, found),                  \
                         print_##noun(*found, recorded_line)));                                    \
        if (*found || !line)                                                                       \
            return errno;                                                                          \
        *found = parse_##noun(line, out, room, size) ? out : NULL;                                 \
        return *found ? 0 : ERANGE;                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
DEFINE_LOOKUPS(getpwuid, user, struct passwd, uid_t, "%u")
DEFINE_LOOKUPS(getpwnam, user, struct passwd, const char *, "%s")
DEFINE_LOOKUPS(getgrgid, group, struct group, gid_t, "%u")
DEFINE_LOOKUPS(getgrnam, group, struct group, const char *, "%s")

#define ROW(type, name, ...) EVR_WRAPS(name)
#define WITH_R(name) EVR_WRAPS(name) EVR_WRAPS(name##_r)

void evr_capture_identity(void)
{
    /* clang-format off */
    static const evr_interception table[] = {
        NUMBER_CALLS(ROW) EVR_WRAPS(getuid) EVR_WRAPS(geteuid)
        EVR_WRAPS(getresuid) EVR_WRAPS(getresgid) EVR_WRAPS(getgroups)
        EVR_WRAPS(getloadavg) EVR_WRAPS(sysconf) EVR_WRAPS(uname)
        EVR_WRAPS(sysinfo) EVR_WRAPS(gethostname) WITH_R(getlogin) WITH_R(getpwuid) WITH_R(getpwnam)
        WITH_R(getgrgid) WITH_R(getgrnam) EVR_WRAPS_AS(__getgroups_chk, getgroups)
        EVR_WRAPS_AS(__gethostname_chk, gethostname) EVR_WRAPS_AS(__getlogin_r_chk, getlogin_r)};
    /* clang-format on */
    evr_intercept(table, EVR_COUNT_OF(table), EVR_OWN_CODE);
}
