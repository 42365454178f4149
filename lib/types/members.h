/* The native form of an indirect type: one that has containers or bit-fields, or is a C++ class.
 *
 * Its layout has a table of members, which says how to reach each leaf from the program's object.
 * Encoding, copying and rebuilding each go over that table. A plain struct does not need it. */
#ifndef EVR_TYPES_MEMBERS_H
#define EVR_TYPES_MEMBERS_H

#include "types/layout.h"

enum {
    /* Of descriptions in each other, with the unnamed ones that C++ adds. */
    EVR_DESCRIPTION_DEPTH_MAX = 64,
    /* After an object with views that evr has made comes a pointer to the memory for them. */
    EVR_MEMBERS_TRAILER = sizeof(void *)
};

/* The size of a payload that cannot be read: a list's count is impossible, or a getter throws. */
#define EVR_WIRE_UNREADABLE ((size_t)UINT32_MAX)
/* That of one that is, or whose getter gives, only the base of an object with more members. */
#define EVR_WIRE_SLICED (EVR_WIRE_UNREADABLE - 1)

typedef struct evr_bit_place {
    uint32_t offset; /* of its first byte */
    uint8_t shift, width;
    bool is_signed;
} evr_bit_place;

/* How a member holds its elements, and what they are. */
typedef struct evr_holder {
    evr_access_ access; /* its selector's offset counts as the member's does */
    uint32_t size, alignment;
    evr_lifetime_ lifetime;
    evr_bit_place bits;
} evr_holder;

/* A base, getter or object is followed by the members inside it, whose offsets count from it. */
typedef struct evr_member {
    uint32_t offset;
    uint32_t leaf;   /* its index */
    uint32_t end;    /* the index of the next member that is not inside it */
    uint32_t holder; /* counting from 1; 0 when it is direct */
} evr_member;

typedef struct evr_members {
    EVR_ARRAY(evr_member) list;
    EVR_ARRAY(evr_holder) holders;
    evr_lifetime_ lifetime; /* of the whole, in an outermost layout */
    bool has_views;  /* at any depth: strings, blobs or other elements that it does not own */
    bool lacks_code; /* see evr_layout_rebind */
} evr_members;

void evr_members_free(evr_members *members);

/* In all but their functions. */
bool evr_members_equal(const evr_members *a, const evr_members *b);

/* NULL for a direct member. */
static inline const evr_holder *evr_holder_of(const evr_members *members, const evr_member *member)
{
    return member->holder ? &members->holders.items[member->holder - 1] : NULL;
}

/* Whether it has members inside it, and no leaf. */
static inline bool evr_shape_is_passage(evr_shape_ shape)
{
    return shape >= EVR_SHAPE_BASE_;
}

/* Whether the elements lie outside the object, and belong to something else. */
static inline bool evr_holder_is_view(const evr_holder *holder)
{
    const evr_access_ *access = &holder->access;
    return access->each ? access->traits & EVR_ACCESS_VIEW_
                        : access->shape == EVR_SHAPE_LIST_ && !access->capacity;
}

/* Visits the elements of the member at `offset` in `object`. */
bool evr_holder_each(const evr_holder *holder, const void *object, uint32_t offset,
                     evr_visitor_ visit, void *context);

/* Has a view or a text hold those elements, or sets the count of a C list in an array. */
bool evr_holder_assign(const evr_holder *holder, void *object, uint32_t offset, const void *first,
                       size_t count);

/* The bytes that a field takes in its struct, for one that is not reached through a function. */
size_t evr_field_extent(const evr_field *field);

/* False when memory runs out. */
bool evr_field_find_bits(const evr_type *type, const evr_field *field, evr_bit_place *place);
uint64_t evr_bit_field_load(evr_bit_place place, const void *object);
void evr_bit_field_store(evr_bit_place place, uint64_t bits, void *object);

/* Returns the size of the wire form, and writes it if it fits. Past EVR_PAYLOAD_MAX it stops
 * counting. */
size_t evr_members_encode(const evr_layout *layout, const void *native, uint8_t *wire,
                          size_t capacity);

/* In these, `room` has the type's size and the trailer. A failure leaves nothing to destroy. */
bool evr_members_copy(const evr_layout *layout, const void *native, void *room);
/* `wire` is valid for the layout. It fails unless the result encodes as those same bytes. */
bool evr_members_rebuild(const evr_layout *layout, evr_bytes wire, void *room, evr_error *error);
void evr_members_destroy(const evr_layout *layout, void *made);

/* Aligned room for one object, or NULL. The caller frees `*block`. Windows has no aligned_alloc. */
uint8_t *evr_type_allocate(const evr_type *type, void **block);

/* Sets up the trailer. */
void evr_members_begin(const evr_layout *layout, void *room);

/* Memory that lasts until `made` is destroyed. NULL when there is none. */
void *evr_members_allocate(const evr_layout *layout, void *made, size_t size, size_t alignment);

/* Frees only that memory. */
void evr_members_release(const evr_layout *layout, void *made);

#endif
