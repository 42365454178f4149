/* Keeps a thread's stream well nested (stream/record.h), whatever the program does with its scopes.
 *
 * Each thread has a stack of the spans that its scopes have opened. A bus's spans lie between
 * those, and the bus knows nothing of scopes. So the first scope of a session puts a filter in
 * front of the session's hooks, which counts the bus's spans above each scope. A program that uses
 * no scope never pays for that.
 *
 * When a span goes on or ends, any scope that is still open inside it is closed first, as aborted.
 * A scope cannot do that to a bus's span, and a zone must not do it to anything that is compared.
 * Such a scope instead stays open until what is inside it has ended. Both are recorded failures. */
#ifndef EVR_SCOPES_NESTING_H
#define EVR_SCOPES_NESTING_H

#include "bus/failure.h"
#include "scopes/thread.h"

#define EVR_SCOPE_MISTAKE(site, ...) evr_bus_fail(NULL, EVR_ERROR_SCOPE, site, __VA_ARGS__)

/* The calling thread's state. NULL without a session, or when memory runs out. */
evr_scope_thread *evr_nesting_enter(void);

/* Gives the session one of the scopes' own records. */
void evr_nesting_report(evr_record *record);

/* Comes before a scope opens its spans. False, after a failure, if there is no room for them. */
bool evr_nesting_prepare(evr_scope_thread *self, const evr_scope *scope, const char *site);

/* The innermost span that is not a zone, or NULL if that is a bus's or there is none. */
evr_open_scope *evr_nesting_innermost(const evr_scope_thread *self);

/* The delivery that a handler would be called for now, or NULL. */
evr_open_scope *evr_nesting_delivery(const evr_scope_thread *self);

/* Closes what the program has put between a swap or delivery and its next delivery or call: zones,
 * and the dispatcher's own call. */
void evr_nesting_return_to(evr_scope_thread *self, const evr_open_scope *span);

/* Comes before an event or a swap. A delivery has these only inside a call, so between handlers it
 * opens one for the dispatcher itself. */
void evr_nesting_begin_effect(evr_scope_thread *self);

/* Reports `record`, and pushes the span that it opens. `scope` may be NULL. */
evr_open_scope *evr_nesting_open(evr_scope_thread *self, evr_scope *scope, evr_record *record);

/* The same for a call of the innermost span, which is a delivery. */
void evr_nesting_open_call(evr_scope_thread *self, evr_scope *scope, evr_name *handler,
                           const char *site);

/* Ends the span with that id, unless it has been closed already. */
void evr_nesting_end(evr_scope_thread *self, uint64_t id, bool is_aborted);

/* Installs other hooks in the middle of a session, and leaves its scopes open. */
void evr_nesting_replace_hooks(const evr_hook_table *hooks);

/* For a thread that is about to take or give up the logic, and so to change streams. It ends the
 * thread's zones, or does nothing and returns false if the thread is in any other scope. */
bool evr_nesting_leave_stream(void);

#endif
