/* EVR_JOB. A job is a side stream (stream/sides.h), with a zone inside it that times it.
 *
 * The logic thread gives up its role for as long as it runs one. So thread 0 has only the logic's
 * own stream, and a job's outside calls are treated alike on whichever thread it runs. */
#include "bus/sides.h"
#include "scopes/scope.h"

static void open_job(evr_scope_thread *self, evr_scope *scope, evr_name *name, uint64_t key,
                     const char *site)
{
    const uint32_t logic_of = evr_this_thread.logic_of;
    const evr_sender sender = evr_this_thread.sender;
    evr_this_thread.logic_of = 0;
    evr_this_thread.sender = evr_sender_of(name, key);
    evr_open_scope *job = evr_nesting_open(self, scope,
                                           &(evr_record){.kind = EVR_RECORD_JOB,
                                                         .edge = EVR_EDGE_BEGIN,
                                                         .names = {.name = name, .site = site},
                                                         .number = key});
    job->logic_of = logic_of;
    job->sender = sender;
    evr_name *zone = evr_scope_checked_name(self, EVR_ROLE_ZONE, name->text, NULL);
    if (zone)
        evr_nesting_open(self, NULL,
                         &(evr_record){.kind = EVR_RECORD_ZONE,
                                       .span = EVR_SPAN_ZONE,
                                       .names = {.name = zone, .site = site}});
}

void evr_job_at(evr_scope *scope, const char *name, uint64_t key, const char *site)
{
    EVR_KEEP_ERRNO;
    /* A replay does not evaluate a read's expression, so a job inside one never runs there. */
    const bool is_traced = evr_scope_begin(scope, site) && !evr_this_thread.reading;
    evr_scope_thread *self = is_traced ? evr_nesting_enter() : NULL;
    if (self && evr_this_thread.logic_of != evr_session_number)
        evr_side_join();
    evr_name *kept = self && evr_nesting_prepare(self, scope, site)
                         ? evr_scope_checked_name(self, EVR_ROLE_JOB, name, site)
                         : NULL;
    if (scope)
        evr_scope_make_job(scope);
    if (kept)
        open_job(self, scope, kept, key, site);
}

void evr_job_end(evr_scope *scope)
{
    evr_scope_end(scope);
}
