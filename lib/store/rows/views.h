/* The views that show payloads field by field, in SQL that needs no extension. */
#ifndef EVR_STORE_ROWS_VIEWS_H
#define EVR_STORE_ROWS_VIEWS_H

#include "store/rows.h"
#include "store/rows/database.h"

/* Appends the CREATE VIEW statements of a type: its own, and then one for the elements of each list
 * and long array, which is named like "event_World.monsters" and has their `position`. An event
 * type's view starts with `id`, and a check type's with `id`, `frame` and `name`. A field whose
 * name is taken gets a suffix, as in id_2. When a type has too many fields for a view, the rest are
 * left to a last column, `payload`, the whole wire form.
 */
void evr_views_sql(const evr_layout *layout, evr_type_id type, evr_type_use use,
                   const char *view_name, evr_buffer *sql);

/* Frees a name for a type's own view. A list's view may have taken it, as a type's name can have a
 * dot. */
bool evr_view_drop(evr_database *database, const char *schema, const char *view_name);

#endif
