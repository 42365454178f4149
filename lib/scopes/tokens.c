#include "scopes/tokens.h"

#include "bus/list.h"

#include <stdlib.h>

enum {
    SERIAL_BITS = 40
};

typedef struct entry {
    evr_queued_event event;
    struct entry *next_spare;
} entry;

/* Under the lock. */
static struct {
    uint32_t session;
    uint64_t issued;
    evr_map waiting; /* entries, by token */
    entry *spare;
} tokens;

static void make_spare(entry *used)
{
    used->next_spare = tokens.spare;
    tokens.spare = used;
}

static uint64_t id_of(uint32_t session, uint64_t serial)
{
    return (uint64_t)session << SERIAL_BITS | serial;
}

/* False for a thread that has not yet noticed the end of its session. */
static bool move_to(uint32_t session)
{
    if (session <= tokens.session)
        return session == tokens.session;
    for (size_t i = 0; i < tokens.waiting.capacity; i++)
        if (tokens.waiting.slots[i].value)
            make_spare(evr_map_pointer(&tokens.waiting, tokens.waiting.slots[i].key));
    evr_map_clear(&tokens.waiting);
    tokens.session = session;
    tokens.issued = 0;
    return true;
}

static evr_token add(const evr_queued_event *event)
{
    if (!tokens.spare)
        tokens.spare = calloc(1, sizeof *tokens.spare);
    entry *added = tokens.spare;
    const uint64_t id = id_of(tokens.session, tokens.issued + 1);
    if (!added || !evr_map_put(&tokens.waiting, id, (uintptr_t)added))
        return EVR_UNTRACED_TOKEN;
    tokens.spare = added->next_spare;
    tokens.issued++;
    added->event = *event;
    return (evr_token){id};
}

evr_token evr_token_issue(uint32_t session, const evr_queued_event *event)
{
    evr_scopes_lock();
    const evr_token token = move_to(session) ? add(event) : EVR_UNTRACED_TOKEN;
    evr_scopes_unlock();
    return token;
}

static const char *why_missing(evr_token token)
{
    const uint64_t first = id_of(tokens.session, 1);
    if (token.id < id_of(1, 1) || token.id >= first + tokens.issued)
        return "did not come from EVR_TRACE_ENQUEUE";
    return token.id < first ? "is from another session" : "has been used already";
}

const char *evr_token_take(uint32_t session, evr_token token, evr_queued_event *event)
{
    evr_scopes_lock();
    entry *found = move_to(session) ? evr_map_pointer(&tokens.waiting, token.id) : NULL;
    const char *problem = found ? NULL : why_missing(token);
    if (found) {
        *event = found->event;
        evr_map_remove(&tokens.waiting, token.id);
        make_spare(found);
    }
    evr_scopes_unlock();
    return problem;
}
