#include "store/rows/unrecorded_rows.h"

#include "store/rows/format.h"

#include <stdio.h>

static uint64_t add_to_sum(uint64_t sum, uint64_t id, const evr_unrecorded_call *call)
{
    const uint64_t numbers[] = {id, call->kind, call->is_on_other_thread, call->stamp};
    const char *const texts[] = {call->function, call->subject, call->site};
    sum = evr_checksum_bytes(sum, numbers, sizeof numbers);
    for (size_t i = 0; i < EVR_COUNT_OF(texts); i++)
        sum = evr_checksum_bytes(sum, texts[i], strlen(texts[i]));
    return sum;
}

static bool write_row(evr_database *database, uint64_t id, const evr_unrecorded_call *call)
{
    return evr_database_run(database, "INSERT INTO _unrecorded VALUES (?,?,?,?,?,?,?)",
                            EVR_CELLS(EVR_INT(id), EVR_INT(call->kind),
                                      EVR_INT(call->is_on_other_thread), EVR_INT(call->stamp),
                                      EVR_TEXT_CELL(evr_text_bytes(call->function)),
                                      EVR_TEXT_CELL(evr_text_bytes(call->subject)),
                                      EVR_TEXT_CELL(evr_text_bytes(call->site))));
}

bool evr_unrecorded_rows_write(evr_database *database, const evr_unrecorded_list *list)
{
    if (database->format < 2)
        return true;
    uint64_t sum = 0;
    evr_database_run(database, "DELETE FROM _unrecorded", NULL, 0);
    for (size_t i = 0; i < list->calls.count; i++) {
        write_row(database, i + 1, &list->calls.items[i]);
        sum = add_to_sum(sum, i + 1, &list->calls.items[i]);
    }
    evr_unrecorded_call head = {.is_on_other_thread = list->is_partial};
    head.stamp = add_to_sum(sum, 0, &head);
    return write_row(database, 0, &head);
}

static void read_text(evr_row_reader *columns, char *text, size_t capacity)
{
    const evr_bytes bytes = evr_column_bytes(columns);
    snprintf(text, capacity, "%.*s", (int)bytes.size, (const char *)bytes.data);
    columns->valid &= strlen(text) == bytes.size;
}

static void read_call(evr_row_reader *columns, evr_unrecorded_call *call)
{
    *call = (evr_unrecorded_call){0};
    call->kind = (evr_outside_kind)evr_column_small(columns, EVR_OUTSIDE_VARIABLE);
    call->is_on_other_thread = evr_column_small(columns, 1);
    call->stamp = evr_column_bits(columns);
    read_text(columns, call->function, sizeof call->function);
    read_text(columns, call->subject, sizeof call->subject);
    read_text(columns, call->site, sizeof call->site);
}

bool evr_unrecorded_rows_read(evr_database *database, evr_unrecorded_list *list)
{
    if (database->format < 2)
        return true;
    evr_unrecorded_call head = {0};
    uint64_t sum = 0, rows = 0;
    bool is_valid = true;
    sqlite3_stmt *row = evr_database_query(database, "SELECT * FROM _unrecorded", NULL, 0);
    for (bool more = row != NULL; more && is_valid; more = evr_database_next(database, row)) {
        evr_row_reader columns = evr_columns_of(row);
        evr_unrecorded_call *call = rows ? EVR_ARRAY_PUSH(&list->calls) : &head;
        if (!call) {
            EVR_NO_MEMORY(database);
            break;
        }
        is_valid = evr_column_up_to(&columns, EVR_UNRECORDED_MAX) == rows;
        read_call(&columns, call);
        is_valid &= columns.valid && !rows == !call->kind;
        sum = rows ? add_to_sum(sum, rows, call) : 0;
        rows++;
    }
    sqlite3_reset(row);
    const uint64_t checksum = head.stamp;
    head.stamp = 0;
    list->is_partial = head.is_on_other_thread;
    return (is_valid && rows && checksum == add_to_sum(sum, 0, &head) && !database->failed) ||
           EVR_DAMAGED(database, "its table _unrecorded was altered");
}
