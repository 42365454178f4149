/* A layout is a described type, flattened to its leaves: the fields that hold no other fields. A
 * live layout is made from one of the running program's types; others come from a recording.
 *
 * A payload has two forms. The native form is the program's struct. The wire form is what is
 * stored: each stored leaf in order, little-endian, with no padding. A char array is zero from its
 * terminator on. A string or blob is a 32-bit length there (EVR_WIRE_NULL for a NULL string), and
 * the bytes of all of them follow the fixed part, in leaf order. Pointers and secrets take no room.
 */
#ifndef EVR_TYPES_LAYOUT_H
#define EVR_TYPES_LAYOUT_H

#include "base/buffer.h"
#include "types/number.h"

#define EVR_WIRE_NULL UINT32_MAX

enum {
    EVR_LEAVES_MAX = 65536,
    EVR_VARIABLE_LEAVES_MAX = 4096, /* strings and blobs; finding one walks those before it */
    EVR_NESTING_MAX = 16
};

/* An array of numbers is one leaf. Any other array, and a nested struct, has a leaf for each part.
 */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
typedef struct evr_leaf {
    const char *name; /* "damage", "at.x", "bricks[3].hits" */
    evr_kind kind;    /* never EVR_KIND_STRUCT */
    uint32_t count;   /* elements, or 0 when not an array; the capacity of EVR_KIND_CHARS */
    unsigned flags;   /* EVR_FIELD_*, inherited from enclosing fields */
    double tolerance;
    const evr_enum *names;
    const char *former_names; /* whole paths, each followed by a newline; or NULL */
    uint32_t wire_offset;
    uint32_t wire_size; /* in the fixed part; 0 when the leaf is not stored */
    uint32_t native_offset;
} evr_leaf;

/* Immutable, and owns all that it points to. */
typedef struct evr_layout {
    const char *name;
    const char *former_names; /* as a leaf's */
    const evr_leaf *leaves;
    uint32_t leaf_count;
    uint32_t native_size; /* 0 when the layout was not made from a live type */
    uint32_t native_alignment;
    uint32_t fixed_size; /* of the wire form */
    bool partial;        /* here or in a nested type */
    bool has_variable;   /* has strings or blobs, stored or not */
    bool has_unstored;   /* has pointers or secrets, so it cannot be rebuilt from its wire form */
    bool is_plain;       /* both forms are the same bytes */
    uint64_t
        signature; /* a hash of what evr_layout_save writes, but for `partial` and former names */
    /* For evr_wire_digest's fast path, which applies when the compared leaves fill the struct's
     * first few 64-bit words: how many words, or else 0, and a mask of the float exponents in
     * each. */
    uint32_t digest_words;
    uint64_t exponent_bits[16];
} evr_layout;

static inline bool evr_leaf_is_stored(const evr_leaf *leaf)
{
    return leaf->kind != EVR_KIND_POINTER && !(leaf->flags & EVR_FIELD_SECRET);
}

static inline bool evr_leaf_is_compared(const evr_leaf *leaf)
{
    return evr_leaf_is_stored(leaf) && !(leaf->flags & EVR_FIELD_IGNORED);
}

static inline bool evr_leaf_is_variable(const evr_leaf *leaf)
{
    return leaf->kind == EVR_KIND_STRING || leaf->kind == EVR_KIND_BLOB;
}

/* The same for layouts that store and compare payloads alike. */
static inline uint64_t evr_layout_hash(const evr_layout *layout)
{
    return layout->signature + layout->partial;
}

/* How many numbers a number leaf holds. */
static inline uint32_t evr_leaf_elements(const evr_leaf *leaf)
{
    return leaf->count ? leaf->count : 1;
}

/* These return NULL and fill `error` on failure. */
evr_layout *evr_layout_create(const evr_type *type, evr_error *error);
/* Takes each leaf's members up to `former_names`, and works out the rest. */
evr_layout *evr_layout_from_leaves(const char *name, bool partial, const evr_leaf *leaves,
                                   size_t leaf_count, evr_error *error);
/* Reads what evr_layout_save wrote. The bytes are untrusted. */
evr_layout *evr_layout_load(evr_bytes saved, evr_error *error);
void evr_layout_destroy(evr_layout *layout);

/* Everything but the native offsets and sizes, so it is the same on every machine. */
void evr_layout_save(const evr_layout *layout, evr_buffer *out);

/* Whether two live layouts describe the same struct, native offsets included. */
bool evr_layout_equal(const evr_layout *a, const evr_layout *b);

/* Whether it is the type of a checked string: "string", or "text" for one with a zero byte. */
bool evr_layout_is_checked_text(const evr_layout *layout);

/* A description of a live layout's leaf. It points into the layout. */
evr_field evr_field_of_leaf(const evr_leaf *leaf);

/* NULL when there is no such leaf. */
const evr_leaf *evr_layout_find(const evr_layout *layout, const char *name);

/* Copies the first of a list of former names, and moves the list past it. False at its end. */
bool evr_take_former_name(const char **list, char name[EVR_NAME_MAX + 1]);

bool evr_layout_was_named(const evr_layout *layout, const char *name);

#endif
