/* The names of C++ handlers. A replay compares them, so a name must tell a handler from the others
 * and must not depend on where its code lies.
 *
 * A function has its symbol's name, and an object its class's. A lambda has that of the function
 * that holds it. The compiler's numbers for lambdas change whenever one is added, so they only
 * serve to put them in order. Those of one function and one event are numbered as they first
 * subscribe: "lambda 2 in main". One that comes sooner in the source than some which have
 * subscribed says how many, "lambda 2-1 in main", so no two orders of subscribing give the same
 * names. */
#include "evr/detail/handler_names.h"

#include <stdio.h>

#ifdef EVR_BARE

/* Without sessions, only the message for a loop of events shows a name. */
void evr_name_handler_(const evr_callable_ *callable, char name[EVR_HANDLER_NAME_SIZE_])
{
    snprintf(name, EVR_HANDLER_NAME_SIZE_, "%s", callable->written ? callable->written : "handler");
}

#else

#include "base/buffer.h"
#include "base/cxx_name.h"
#include "base/error.h"
#include "base/hash.h"
#include "bus/list.h"
#include "bus/modules.h"
#include "platform/symbols.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct known_handler {
    evr_cxx_name cxx;
    uint32_t number, later; /* a lambda's */
    struct known_handler *older_sibling;
} known_handler;

/* Nothing is freed, so a handler keeps its name for as long as the process lives. */
static struct {
    evr_mutex lock;
    uint64_t unloads;        /* for which the symbols hold */
    evr_map handlers;        /* by the hash of their event and their full name */
    evr_map newest_siblings; /* lambdas, by the hash of their event and their path */
} process = {.lock = EVR_MUTEX_INIT};

static void lock(void)
{
    evr_mutex_lock(&process.lock);
}

static void unlock(void)
{
    evr_mutex_unlock(&process.lock);
}

static void hold_lock_across_forks(void)
{
    evr_at_fork(lock, unlock, unlock);
}

/* What lies between the first `before` and the last `after`, or else all. */
static evr_cxx_name name_between(const char *text, const char *before, char after)
{
    const char *start = before ? strstr(text, before) : NULL;
    const char *end = start ? strrchr(start, after) : NULL;
    if (!end)
        return evr_cxx_name_of(text, strlen(text));
    start += strlen(before);
    return evr_cxx_name_of(start, (size_t)(end - start));
}

static evr_cxx_name demangled(const evr_callable_ *callable, const char *mangled)
{
    const bool is_type = mangled == callable->mangled_type;
    /* Optimisers add ".cold" and the like, and gcc marks local types with a star. */
    char *plain = strndup(mangled + (*mangled == '*'), strcspn(mangled + (*mangled == '*'), "."));
    char *text = plain && (is_type || strncmp(plain, "_Z", 2) == 0)
                     ? callable->demangle(plain, NULL, NULL, NULL)
                     : NULL;
    const char *argument_of = callable->text && !is_type ? "text_of<" : NULL;
    const evr_cxx_name name = name_between(text ? text : plain ? plain : mangled, argument_of, '>');
    free(text);
    free(plain);
    return name;
}

static void number_lambda(known_handler *lambda, uint64_t event)
{
    const uint64_t key = evr_hash_word(event, evr_hash_text(lambda->cxx.path));
    lambda->older_sibling = evr_map_pointer(&process.newest_siblings, key);
    lambda->number = lambda->older_sibling ? lambda->older_sibling->number + 1 : 1;
    for (const known_handler *each = lambda->older_sibling; each; each = each->older_sibling)
        lambda->later += each->cxx.order > lambda->cxx.order;
    evr_map_put(&process.newest_siblings, key, (uintptr_t)lambda);
}

/* clang numbers lambdas as it compiles them, but its text says where they are, which is `order`. */
static known_handler meet(const evr_callable_ *callable, const char *mangled, uint64_t order)
{
    const uint64_t event = callable->event ? evr_hash_text(callable->event) : 0;
    const uint64_t key = evr_hash_word(event, evr_hash_text(mangled));
    known_handler *known = evr_map_pointer(&process.handlers, key);
    if (known)
        return *known;
    known_handler met = {.cxx = demangled(callable, mangled)};
    if (order)
        met.cxx.order = order;
    known = malloc(sizeof *known);
    if (!known || !evr_map_put(&process.handlers, key, (uintptr_t)known)) {
        free(known);
        return met;
    }
    *known = met;
    if (known->cxx.is_lambda)
        number_lambda(known, event);
    return *known;
}

static evr_symbol symbol_at(uintptr_t code)
{
    const uint64_t unloads = evr_unloads;
    if (process.unloads != unloads)
        evr_symbols_forget();
    process.unloads = unloads;
    return evr_symbol_at(code);
}

/* An empty path, unless it is a lambda's, means that only the function's offset is known. */
static known_handler identify(const evr_callable_ *callable, uintptr_t *offset)
{
    known_handler handler = {0};
    if (callable->text)
        handler.cxx = name_between(callable->text, "F = ", ']');
    if (callable->text && !handler.cxx.is_lambda)
        return handler;
    if (callable->mangled_type)
        return meet(callable, callable->mangled_type, handler.cxx.order);
    const evr_symbol symbol = callable->code ? symbol_at(callable->code) : (evr_symbol){0};
    *offset = symbol.offset;
    return symbol.name ? meet(callable, symbol.name, handler.cxx.order) : handler;
}

static const char *last_part(const char *path)
{
    const char *colon = strrchr(path, ':');
    return colon ? colon + 1 : path;
}

/* False for a wrapper's parameter, which stands for whatever the wrapper's caller gave it. */
static bool is_known_as_written(const evr_callable_ *callable, const evr_cxx_name *cxx)
{
    if (!callable->written)
        return false;
    const char *own = last_part(cxx->path);
    if (cxx->is_lambda)
        return strlen(own) == strcspn(callable->caller, "<") &&
               strncmp(own, callable->caller, strlen(own)) == 0;
    return *own ? strcmp(own, last_part(callable->written)) == 0 : callable->is_function;
}

static void word_lambda(const known_handler *lambda, char name[EVR_HANDLER_NAME_SIZE_])
{
    char number[32] = "";
    if (lambda->later)
        snprintf(number, sizeof number, " %" PRIu32 "-%" PRIu32, lambda->number, lambda->later);
    else if (lambda->number > 1)
        snprintf(number, sizeof number, " %" PRIu32, lambda->number);
    snprintf(name, EVR_HANDLER_NAME_SIZE_, "lambda%s%s%s", number, *lambda->cxx.path ? " in " : "",
             lambda->cxx.path);
}

void evr_name_handler_(const evr_callable_ *callable, char name[EVR_HANDLER_NAME_SIZE_])
{
    static evr_once_flag once = EVR_ONCE_INIT;
    EVR_KEEP_ERRNO;
    evr_once(&once, hold_lock_across_forks);
    uintptr_t offset = 0;
    lock();
    const known_handler handler = identify(callable, &offset);
    unlock();
    if (is_known_as_written(callable, &handler.cxx))
        snprintf(name, EVR_HANDLER_NAME_SIZE_, "%s", callable->written);
    else if (handler.cxx.is_lambda)
        word_lambda(&handler, name);
    else if (*handler.cxx.path)
        snprintf(name, EVR_HANDLER_NAME_SIZE_, "%s", handler.cxx.path);
    else
        snprintf(name, EVR_HANDLER_NAME_SIZE_, "function at 0x%" PRIxPTR, offset);
}

#endif
