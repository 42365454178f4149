/* The names and types that scopes report. A bus registers its own; these are met as they come.
 * Each result belongs to the thread and lasts as long as it does, while a name's text and a type's
 * layout last as long as the process, so that a token can carry them to another thread. */
#ifndef EVR_SCOPES_CATALOG_H
#define EVR_SCOPES_CATALOG_H

#include "scopes/thread.h"

/* Handlers of one name are told apart by `site`, as listeners are. NULL when memory runs out. */
evr_name *evr_scope_name(evr_scope_thread *self, evr_name_role role, const char *text,
                         const char *site);

/* NULL on failure, which fills `error`. */
evr_type_info *evr_scope_type(evr_scope_thread *self, const evr_type *type, evr_error *error);

/* For a layout that any thread has had from the above. NULL when memory runs out. */
evr_type_info *evr_scope_type_of_layout(evr_scope_thread *self, evr_layout *layout);

#endif
