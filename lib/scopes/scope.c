/* The program's evr_scope, from its beginning to its end. */
#include "scopes/scope.h"

#include "scopes/catalog.h"

enum {
    NEVER_BEGUN,
    OPEN,
    OPEN_UNTRACED_EVENT,
    OPEN_JOB,
    ENDED
};

static _Thread_local uint32_t untraced_events __attribute__((tls_model("initial-exec")));

bool evr_scope_begin(evr_scope *scope, const char *site)
{
    if (!scope) {
        EVR_SCOPE_MISTAKE(site, "cannot begin a scope: it is NULL");
        return false;
    }
    *scope = (evr_scope){.thread_ = &evr_this_thread, .state_ = OPEN};
    return evr_is_observed();
}

void evr_scope_leave_untraced(evr_scope *scope)
{
    scope->state_ = OPEN_UNTRACED_EVENT;
    untraced_events++;
}

void evr_scope_make_job(evr_scope *scope)
{
    scope->state_ = OPEN_JOB;
    evr_thread_enter_job();
}

bool evr_is_in_untraced_event(void)
{
    return untraced_events;
}

evr_name *evr_scope_checked_name(evr_scope_thread *self, evr_name_role role, const char *text,
                                 const char *site)
{
    static const char action[] = "name a scope";
    /* Most names are literals, and comparing a text is quicker than checking and hashing it. */
    const uint64_t place = ((uintptr_t)text ^ (uintptr_t)site << 8) * 0x9e3779b97f4a7c15u;
    evr_recent_name *recent = &self->recent_names[place >> (64 - EVR_RECENT_NAME_BITS)];
    if (text && recent->name && recent->site == site && recent->role == role &&
        strcmp(recent->name->text, text) == 0)
        return recent->name;
    const bool is_good = evr_check_name(NULL, text, action, site) == EVR_OK;
    evr_name *name = evr_scope_name(self, role, is_good ? text : "(unnamed)", site);
    if (!name)
        (void)EVR_REFUSE_MEMORY(NULL, site, action);
    *recent = (evr_recent_name){name, site, role};
    return name;
}

static void end_span(const evr_scope *scope, uint32_t state, bool is_own, bool is_aborted)
{
    EVR_KEEP_ERRNO;
    evr_scope_thread *self = evr_nesting_enter();
    if (!self || self->session != scope->session_)
        return;
    if (state == ENDED)
        EVR_SCOPE_MISTAKE(NULL, "a scope was ended twice");
    else if (!is_own)
        EVR_SCOPE_MISTAKE(NULL, "a scope was ended on another thread than the one that began it");
    else
        evr_nesting_end(self, scope->id_, is_aborted);
}

static void end(evr_scope *scope, bool is_aborted)
{
    if (!scope || scope->state_ == NEVER_BEGUN)
        return;
    const bool is_own = scope->thread_ == &evr_this_thread;
    const uint32_t state = scope->state_;
    scope->state_ = ENDED;
    untraced_events -= is_own && state == OPEN_UNTRACED_EVENT;
    if (scope->id_)
        end_span(scope, state, is_own, is_aborted);
    if (is_own && state == OPEN_JOB)
        evr_thread_leave_job();
}

void evr_scope_end(evr_scope *scope)
{
    end(scope, false);
}

void evr_scope_abort(evr_scope *scope)
{
    end(scope, true);
}
