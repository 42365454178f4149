/* Putting lines in place of a finished recording's addresses. An address without a line stays as it
 * is, since debug information may yet be installed. */
#include "store/rows/write/builder_internal.h"

#include "store/rows/unrecorded_rows.h"
#include "stream/site.h"

#include <stdio.h>

static bool find_line(evr_buffer *line, evr_bytes site, size_t size_max)
{
    evr_buffer_clear(line);
    return evr_site_say(line, site) == EVR_SITE_LINE && !line->failed && line->size <= size_max;
}

static void name_sites(evr_database *database, evr_buffer *line)
{
    for (uint64_t id = 0;;) {
        sqlite3_stmt *row = evr_database_query(
            database, "SELECT id, text FROM _name WHERE id > ? AND role = ? AND instr(text, '@')",
            EVR_CELLS(EVR_INT(id), EVR_INT(EVR_ROLE_SITE)));
        if (!row)
            return;
        evr_row_reader columns = evr_columns_of(row);
        id = evr_column_bits(&columns);
        const bool has_line = find_line(line, evr_column_bytes(&columns), EVR_NAME_MAX);
        sqlite3_reset(row);
        if (!has_line)
            continue;
        const uint64_t sum =
            evr_checksum_name((evr_name_id)id, EVR_ROLE_SITE, evr_buffer_bytes(line));
        evr_database_run(database, "UPDATE _name SET text = ?, checksum = ? WHERE id = ?",
                         EVR_CELLS(EVR_TEXT_CELL(evr_buffer_bytes(line)),
                                   EVR_INT(evr_checksum_fold(sum)), EVR_INT(id)));
    }
}

bool evr_sites_write_lines(evr_database *database, evr_unrecorded_list *unrecorded)
{
    evr_buffer line = {0};
    name_sites(database, &line);
    for (size_t i = 0; i < unrecorded->calls.count; i++) {
        evr_unrecorded_call *call = &unrecorded->calls.items[i];
        if (find_line(&line, evr_text_bytes(call->site), sizeof call->site - 1))
            snprintf(call->site, sizeof call->site, "%s", evr_buffer_text(&line));
    }
    evr_buffer_free(&line);
    return evr_unrecorded_rows_write(database, unrecorded);
}
