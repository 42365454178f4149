#include "tests/fuzz/shortcuts.h"

#include "store/rows/database.h"
#include "tests/fuzz/require.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);
const char *__asan_default_options(void);
__typeof__(sqlite3_exec) __real_sqlite3_exec, __wrap_sqlite3_exec;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

bool makes_usual_files;

/* Each replay forks, which takes as long as the process is large. */
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=8";
}

/* Takes the place of libc's, so that SQLite never waits for the disk. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fdatasync(int file)
{
    (void)file;
    return 0;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void add_with_optional_drops(evr_buffer *out, const char *sql)
{
    static const char drop[] = "DROP VIEW ";
    for (const char *at; (at = strstr(sql, drop)); sql = at) {
        at += strlen(drop);
        evr_buffer_add(out, sql, (size_t)(at - sql));
        evr_buffer_add_text(out, starts_with(at, "IF ") ? "" : "IF EXISTS ");
    }
    evr_buffer_add_text(out, sql);
}

/* The schema's views come after all its tables. Some kinds of file drop a few of them again. */
int __wrap_sqlite3_exec(sqlite3 *handle, const char *sql,
                        int (*take_row)(void *, int, char **, char **), void *context, char **error)
{
    if (makes_usual_files)
        return __real_sqlite3_exec(handle, sql, take_row, context, error);
    if (starts_with(sql, "CREATE VIEW "))
        return SQLITE_OK;
    evr_buffer changed = {0};
    if (sql == evr_schema)
        evr_buffer_add(&changed, sql, (size_t)(strstr(sql, "\nCREATE VIEW ") - sql));
    else if (starts_with(sql, "PRAGMA page_size = "))
        sql = "PRAGMA page_size = 4096";
    else if (strstr(sql, "DROP VIEW "))
        add_with_optional_drops(&changed, sql);
    const int result = __real_sqlite3_exec(handle, changed.size ? evr_buffer_text(&changed) : sql,
                                           take_row, context, error);
    evr_buffer_free(&changed);
    return result;
}

/* Each block has its size in the word before it. */
static void *resize(void *block, int size)
{
    int64_t *start =
        __libc_realloc(block ? (int64_t *)block - 1 : NULL, sizeof *start + (size_t)size);
    if (!start)
        return NULL;
    *start = size;
    return start + 1;
}

static void *allocate(int size)
{
    return resize(NULL, size);
}

static void release(void *block)
{
    __libc_free((int64_t *)block - 1);
}

static int size_of(void *block)
{
    return (int)((int64_t *)block)[-1];
}

static int round_up(int size)
{
    return (size + 7) & ~7;
}

static int start(void *unused)
{
    (void)unused;
    return SQLITE_OK;
}

void use_unchecked_sqlite_memory(void)
{
    const sqlite3_mem_methods methods = {.xMalloc = allocate,
                                         .xFree = release,
                                         .xRealloc = resize,
                                         .xSize = size_of,
                                         .xRoundup = round_up,
                                         .xInit = start};
    REQUIRE(sqlite3_config(SQLITE_CONFIG_MALLOC, &methods) == SQLITE_OK);
    evr_database_start_afresh();
}
