/* One INSERT for each publish and each call, on the program's thread, and a transaction a frame. */
#include "platform/ticks.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static sqlite3 *database;
static sqlite3_stmt *insert_event, *insert_call;
static uint64_t start_ns;

static void require(bool succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "sqlite: %s\n", sqlite3_errmsg(database));
    exit(1);
}

static void run(sqlite3_stmt *statement)
{
    require(sqlite3_step(statement) == SQLITE_DONE);
    sqlite3_reset(statement);
}

static void trace_publish(uint32_t type, const void *event)
{
    sqlite3_bind_int(insert_event, 1, (int)type);
    sqlite3_bind_int64(insert_event, 2, (int64_t)(evr_monotonic_ns() - start_ns));
    sqlite3_bind_blob(insert_event, 3, event, 32, SQLITE_STATIC);
    run(insert_event);
}

static void trace_return(uint64_t serial, size_t handler, uint64_t began_ns)
{
    sqlite3_bind_int64(insert_call, 4, (int64_t)(evr_monotonic_ns() - began_ns));
    sqlite3_bind_int64(insert_call, 1, (int64_t)serial);
    sqlite3_bind_int64(insert_call, 2, (int64_t)handler);
    sqlite3_bind_int64(insert_call, 3, (int64_t)(began_ns - start_ns));
    run(insert_call);
}

#define TRACE_PUBLISH(type, event) trace_publish(type, event)
#define TRACE_CALL(type, index) const uint64_t began_ns = evr_monotonic_ns()
#define TRACE_RETURN(type, index)                                                                  \
    trace_return(((const Event0 *)event)->serial, (size_t)(type)*2 + (index), began_ns)
#include "tests/bench/pointers.h"

static void script(const char *sql)
{
    require(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
}

void contender_start(const char *output)
{
    require(sqlite3_open(output, &database) == SQLITE_OK);
    script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
           "CREATE TABLE events (id INTEGER PRIMARY KEY, type, time_ns, payload);"
           "CREATE TABLE calls (event, handler, start_ns, duration_ns)");
    sqlite3_prepare_v2(database, "INSERT INTO events VALUES (NULL,?,?,?)", -1, &insert_event, NULL);
    sqlite3_prepare_v2(database, "INSERT INTO calls VALUES (?,?,?,?)", -1, &insert_call, NULL);
    start_ns = evr_monotonic_ns();
    pointers_start();
}

void contender_frame(uint64_t first, uint64_t count, bool queued)
{
    script("BEGIN");
    pointers_frame(first, count, queued);
    script("COMMIT");
}

void contender_finish(void)
{
    sqlite3_finalize(insert_event);
    sqlite3_finalize(insert_call);
    sqlite3_close(database);
}
