/* What every kind of scope does as it begins. */
#ifndef EVR_SCOPES_SCOPE_H
#define EVR_SCOPES_SCOPE_H

#include "scopes/nesting.h"

/* Makes the scope one that can be ended, and that has opened nothing. False if there is no more to
 * do, because it is NULL or there is no session. */
bool evr_scope_begin(evr_scope *scope, const char *site);

/* For an event scope that opens no span. Its handler scopes are then no mistake. */
void evr_scope_leave_untraced(evr_scope *scope);
bool evr_is_in_untraced_event(void);

/* Has the thread be inside a job until the scope ends. */
void evr_scope_make_job(evr_scope *scope);

/* The program's text as a name. If that will not do, it reports a failure and gives a stand-in.
 * NULL, after a failure, when memory runs out. */
evr_name *evr_scope_checked_name(evr_scope_thread *self, evr_name_role role, const char *text,
                                 const char *site);

#endif
