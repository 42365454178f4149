/* How the library reaches a member that is not simply a value at an offset, and how it makes and
 * ends objects that are not simply bytes. Nothing here is for programs to use.
 *
 * C's lists, cases and bit-fields are told by data alone. C++ gives functions instead. None of
 * those throws: each returns false if it fails, or if a callback does. */
#ifndef EVR_DETAIL_ACCESS_H
#define EVR_DETAIL_ACCESS_H

typedef enum evr_shape_ {
    EVR_SHAPE_DIRECT_,
    EVR_SHAPE_LIST_,     /* any number of elements */
    EVR_SHAPE_OPTIONAL_, /* one or none */
    EVR_SHAPE_CASE_,     /* an alternative of a union or variant: one element while it is chosen */
    EVR_SHAPE_TEXT_,     /* its elements are the bytes */
    EVR_SHAPE_BITS_,
    /* These hold exactly one element, which is stored as if it were a direct member. */
    EVR_SHAPE_BASE_,
    EVR_SHAPE_GETTER_, /* it is set only by the constructor of the object that has it */
    EVR_SHAPE_OBJECT_  /* a member that has getters, so it is set by making it anew */
} evr_shape_;

enum {
    EVR_ACCESS_VIEW_ = 1,      /* it does not own its elements, so a copy needs its own */
    EVR_ACCESS_SHARED_ = 2,    /* a copy has the same elements, which must not be changed */
    EVR_ACCESS_UNORDERED_ = 4, /* a map or set */
    EVR_CASE_VALUES_MAX_ = 8
};

/* Takes `count` elements that lie one after the other. */
typedef bool (*evr_visitor_)(void *context, const void *first, size_t count);

/* Gives recorded elements one by one. */
typedef struct evr_maker_ {
    bool (*create)(struct evr_maker_ *self, void *room); /* leaves no object if it fails */
    bool (*overwrite)(struct evr_maker_ *self, void *object);
} evr_maker_;

typedef bool (*evr_each_)(const void *holder, evr_visitor_ visit, void *context);

/* With this, the rest of an evr_field describes one element, and its offset is the holder's. */
typedef struct evr_access_ {
    evr_shape_ shape;
    unsigned traits; /* EVR_ACCESS_*_ */
    /* The count of a C list, or the tag of a C case: an integer in the same struct. */
    size_t selector_offset;
    evr_kind selector_kind;
    size_t capacity; /* of a C list that is an array; 0 for a pointer */
    size_t value_count;
    int64_t values[EVR_CASE_VALUES_MAX_]; /* the tags that choose a C case */
    /* Sets a bit-field to zero, which shows where it is, and says whether it is signed. */
    bool (*clear_bits)(void *owner);
    evr_each_ each;
    bool (*build)(void *holder, size_t count, evr_maker_ *maker); /* replaces its elements */
    bool (*assign)(void *holder, const void *first,
                   size_t count); /* the same, for text or a view */
} evr_access_;

/* Zero means that an object is its bytes. */
typedef struct evr_lifetime_ {
    bool (*construct)(void *room, evr_maker_ *getters); /* is given its getters' values */
    bool (*copy)(void *room, const void *object);       /* NULL beside `destroy`: not copyable */
    void (*destroy)(void *object);
    bool (*is_derived)(const void *object); /* whether it is only the base of a larger object */
    bool cannot_construct;
} evr_lifetime_;

#endif
