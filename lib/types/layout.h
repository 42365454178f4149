/* A layout is a described type, flattened to its leaves: the fields that hold no other fields. A
 * live layout is made from one of the running program's types; others come from a recording.
 *
 * A payload has two forms. The native form is the program's struct. The wire form is what is
 * stored: each stored leaf in order, little-endian, with no padding. A char array is zero from its
 * terminator on. A string or blob is a 32-bit length there (EVR_WIRE_NULL for a NULL string), and
 * the bytes of all of them follow the fixed part, in leaf order. Pointers and secrets take no room.
 *
 * A leaf may be a container: a list, an optional or a case. It is stored as a blob is, and its
 * elements have a layout of their own (types/elements.h). So a layout is a tree, and a plain struct
 * is a tree of one node. types/walk.h visits all of a stored value. */
#ifndef EVR_TYPES_LAYOUT_H
#define EVR_TYPES_LAYOUT_H

#include "base/buffer.h"
#include "types/number.h"

#define EVR_WIRE_NULL UINT32_MAX

enum {
    EVR_LEAVES_MAX = 65536,
    EVR_VARIABLE_LEAVES_MAX = 4096, /* those with a length; finding one walks those before it */
    EVR_NESTING_MAX = 16,
    EVR_CONTAINER_DEPTH_MAX = 8
};

enum {
    /* A flag of a list that is a map or set. Its elements are stored in the order of their keys. */
    EVR_FIELD_UNORDERED = 8,
    /* The flags that apply to all that a field holds. */
    EVR_FIELD_INHERITED = EVR_FIELD_IGNORED | EVR_FIELD_SECRET
};

/* An array of numbers is one leaf. Any other array, and a nested struct, has a leaf for each part.
 */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
typedef struct evr_leaf {
    const char *name; /* "damage", "at.x", "bricks[3].hits"; "" for an element that is one value */
    evr_kind kind;    /* never EVR_KIND_STRUCT */
    uint32_t count;   /* elements, or 0 when not an array; the capacity of EVR_KIND_CHARS */
    unsigned flags;   /* EVR_FIELD_*, inherited from enclosing fields */
    double tolerance;
    const evr_enum *names;
    const char *former_names;         /* whole paths, each followed by a newline; or NULL */
    const struct evr_layout *element; /* a container's */
    const char *path;                 /* from the outermost layout: "monsters[*].hp" */
    const struct evr_leaf *container; /* that it is in, or NULL */
    const struct evr_leaf *next;      /* see EVR_EACH_LEAF */
    uint32_t wire_offset;
    uint32_t wire_size; /* in the fixed part; 0 when the leaf is not stored */
    uint32_t native_offset;
} evr_leaf;

/* Adjacent bytes of a small struct of numbers, on their way into a word that has no padding. They
 * are among the eight at `offset`. See evr_pack_word. */
typedef struct evr_packing_step {
    uint64_t kept; /* once they are rotated to their place */
    uint32_t offset;
    uint8_t rotation;
    bool ends_word;
} evr_packing_step;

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
    bool has_variable;   /* has strings, blobs or containers, stored or not */
    bool has_unstored;   /* has pointers or secrets, so it cannot be rebuilt from its wire form */
    bool has_key;        /* it is an element's, and some of its leaves are its key */
    /* Its native form is more than leaves at offsets: see types/members.h. A C++ type that has
     * functions to reach or copy it also `has_code`, which belongs to the module that described it.
     */
    bool is_indirect, has_code;
    bool loses_members; /* it has bytes that may be those of unlisted members */
    bool is_plain;      /* both forms are the same bytes */
    uint64_t serial;    /* no other layout in this process has had it */
    uint64_t
        signature; /* a hash of what evr_layout_save writes, but for `partial` and former names */
    /* For evr_wire_digest's fast path, which applies when the compared leaves fill the struct's
     * first few 64-bit words: how many words, or else 0, and a mask of the float exponents in
     * each. */
    uint32_t digest_words;
    uint64_t exponent_bits[16];
    /* If not NULL, these give the wire form word by word, with zeroes after its end. */
    const evr_packing_step *wire_steps;
} evr_layout;

/* Loops over the leaves of an outermost layout at every depth, each container before its own. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `leaf` is declared here */
#define EVR_EACH_LEAF(leaf, layout)                                                                \
    for (const evr_leaf *leaf = (layout)->leaf_count ? (layout)->leaves : NULL; leaf;              \
         leaf = leaf->next)
/* NOLINTEND(bugprone-macro-parentheses) */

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
    return leaf->kind == EVR_KIND_STRING || leaf->kind == EVR_KIND_BLOB ||
           leaf->kind >= EVR_KIND_TEXT;
}

/* Whether it is an element that is one value, such as a number, and not a struct. */
static inline bool evr_layout_is_bare(const evr_layout *layout)
{
    return layout->leaf_count == 1 && !*layout->leaves->name;
}

/* Whether it is an element that is a smart pointer or an optional, to a struct that has a key. */
static inline bool evr_layout_points_to_key(const evr_layout *layout)
{
    return evr_layout_is_bare(layout) && layout->leaves->kind == EVR_KIND_OPTIONAL &&
           (layout->leaves->element->has_key || evr_layout_points_to_key(layout->leaves->element));
}

/* What stands between a path and the name of a leaf inside what the path names. */
static inline const char *evr_path_separator(const char *name)
{
    return *name && *name != '[' ? "." : "";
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
/* Takes each leaf's members up to `element`, of which only the leaves count, and works out the
 * rest. */
evr_layout *evr_layout_from_leaves(const char *name, bool partial, const evr_leaf *leaves,
                                   size_t leaf_count, evr_error *error);
/* Reads what evr_layout_save wrote. The bytes are untrusted. */
evr_layout *evr_layout_load(evr_bytes saved, evr_error *error);
void evr_layout_destroy(evr_layout *layout);

/* Has a layout that `has_code` use that of an equal type. With NULL it uses none, and can neither
 * encode nor rebuild until it is given some. */
bool evr_layout_rebind(evr_layout *layout, const evr_type *type, evr_error *error);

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

/* Whether some leaf is named `path`, or lies inside what that names. */
bool evr_layout_has_under(const evr_layout *layout, const char *path);

/* Copies the first of a list of former names, and moves the list past it. False at its end. */
bool evr_take_former_name(const char **list, char name[EVR_NAME_MAX + 1]);

bool evr_layout_was_named(const evr_layout *layout, const char *name);

#endif
