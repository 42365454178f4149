/* What a record is about: the names of buses, handlers, sources, reads and checks, and types. The
 * program's objects hold these, and so does an open recording. */
#ifndef EVR_STREAM_NAMES_H
#define EVR_STREAM_NAMES_H

#include "base/hash.h"
#include "types/layout.h"

/* A file numbers its names and types from 1, and 0 means "none". */
typedef uint32_t evr_name_id;
typedef uint32_t evr_type_id;

/* Within a role, equal text has one id; but each source that is created has an id of its own. */
typedef enum evr_name_role {
    EVR_ROLE_BUS,
    EVR_ROLE_HANDLER,
    EVR_ROLE_SOURCE,
    EVR_ROLE_SITE,
    EVR_ROLE_CHECK,
    EVR_ROLE_READ,
    EVR_ROLE_ZONE,
    EVR_ROLE_THREAD,
    EVR_ROLE_JOB,
    EVR_ROLES
} evr_name_role;

/* Room for each observer's own number for an object, so that it need not look the object up. The
 * object's owner zeroes them and never reads them. Objects outlive sessions, so an observer puts
 * its session's number in its slot too. */
typedef struct evr_slots {
    uint64_t recorder;
    uint64_t replayer;
} evr_slots;

typedef struct evr_name {
    const char *text;
    uint64_t hash;
    evr_slots slots;
    bool is_dispatcher; /* it stands where a bus's name does, but no evr_bus holds it */
} evr_name;

static inline evr_name evr_name_of(const char *text)
{
    return (evr_name){.text = text, .hash = evr_hash_text(text)};
}

/* NULL is no name. */
static inline const char *evr_name_text(const evr_name *name)
{
    return name ? name->text : "";
}

static inline uint64_t evr_name_hash(const evr_name *name)
{
    return name ? name->hash : 0;
}

typedef enum evr_type_use {
    EVR_TYPE_OF_EVENT,
    EVR_TYPE_OF_AWAITED,
    EVR_TYPE_OF_CHECK, /* a described struct */
    /* A check of "int", "uint", "float", "double", "bool", "string", "text" or "hash". */
    EVR_TYPE_OF_SCALAR
} evr_type_use;

static inline bool evr_use_is_event(evr_type_use use)
{
    return use == EVR_TYPE_OF_EVENT || use == EVR_TYPE_OF_AWAITED;
}

/* Two of a file's types share a name only if the program gave it to different layouts or uses. */
typedef struct evr_type_info {
    evr_layout *layout;
    uint64_t name_hash;
    uint64_t categories;
    evr_type_use use;
    evr_type_id id;     /* in the file that it is from; 0 for one of the program's */
    bool has_tolerance; /* in a field that is compared */
    evr_slots slots;
} evr_type_info;

/* NULL is no type. */
static inline evr_type_id evr_type_id_of(const evr_type_info *type)
{
    return type ? type->id : 0;
}

static inline evr_type_info evr_type_info_of(evr_layout *layout, evr_type_use use,
                                             uint64_t categories)
{
    bool has_tolerance = false;
    EVR_EACH_LEAF (leaf, layout)
        has_tolerance |= leaf->tolerance > 0 && evr_leaf_is_compared(leaf);
    return (evr_type_info){.layout = layout,
                           .name_hash = evr_hash_text(layout->name),
                           .categories = categories,
                           .use = use,
                           .has_tolerance = has_tolerance};
}

#endif
