/* Part of evr.h: describing the program's own structs. */
#ifndef EVR_TYPES_H
#define EVR_TYPES_H

#include "status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Recordings store these numbers. */
typedef enum evr_kind {
    EVR_KIND_I8 = 1,
    EVR_KIND_I16,
    EVR_KIND_I32,
    EVR_KIND_I64,
    EVR_KIND_U8,
    EVR_KIND_U16,
    EVR_KIND_U32,
    EVR_KIND_U64,
    EVR_KIND_F32,
    EVR_KIND_F64,
    EVR_KIND_BOOL,
    EVR_KIND_CHARS,
    EVR_KIND_STRING,
    EVR_KIND_BLOB,
    EVR_KIND_POINTER,
    EVR_KIND_STRUCT,
    /* The rest are what recordings call the members that only the macros can describe. */
    EVR_KIND_TEXT, /* a string that is never NULL and may hold zero bytes */
    EVR_KIND_LIST,
    EVR_KIND_OPTIONAL,
    EVR_KIND_CASE /* one alternative of a tagged union or a variant */
} evr_kind;

/* A field of this type is a run of bytes. The bus copies them when it queues the event. */
typedef struct evr_blob {
    const void *data;
    size_t size;
} evr_blob;

enum {
    EVR_FIELD_IGNORED = 1, /* stored, never compared */
    EVR_FIELD_SECRET = 2,  /* never stored */
    EVR_FIELD_KEY = 4      /* tells its struct from the others in an array or list */
};

typedef struct evr_enum_value {
    const char *name;
    int64_t value;
} evr_enum_value;

typedef struct evr_enum {
    const char *name;
    const evr_enum_value *values;
    size_t value_count;
} evr_enum;

#include "detail/access.h"

/* The macros below fill these in. Bindings for other languages may do so by hand. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
typedef struct evr_field {
    const char *name;
    evr_kind kind; /* of one element */
    size_t offset;
    size_t size;  /* of the whole member */
    size_t count; /* elements, or 0 when the member is not an array; a char[N] is one element */
    unsigned flags;
    double tolerance;
    const struct evr_type *nested; /* for EVR_KIND_STRUCT */
    const evr_enum *names;         /* for an integer that is an enum */
    const char *former_names;      /* each followed by a newline; or NULL */
    const evr_access_ *access_;    /* by hand, leave it NULL */
} evr_field;

/* Any handler, while it is stored. It is only ever called as the type that it really has. */
typedef void (*evr_function)(void);

/* Casts `handler` back to its own type and calls it. */
typedef void (*evr_invoker)(evr_function handler, const void *payload, void *user);

#include "detail/calls.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the private members come last */
typedef struct evr_type {
    const char *name;
    size_t size;
    size_t alignment;
    const evr_field *fields;
    size_t field_count;
    bool partial; /* some members are not listed */
    evr_invoker invoke;
    const char *former_names; /* as in evr_field */
    /* The macros' own faster way to do what `invoke` does. By hand, leave the rest zero. */
    unsigned calls_version_;
    bool is_from_c_;
    evr_call_loop_ call_each_;
    /* See detail/members_c.h. Rough marks take the padding of nested structs for members. */
    void (*mark_members_)(void *bytes);
    bool marks_roughly_;
    const char *cxx_name_; /* the compiler's text, in which "T = " precedes the qualified name */
    evr_lifetime_ lifetime_;
} evr_type;

/* Describes the struct T, at file scope, by listing all of its members (at most 64) in any order:
 *
 *     EVR_DESCRIBE(Hit, damage, name, EVR_STRUCT(at, Vec2), EVR_APPROX(speed, 0.01));
 *
 * In C, T is a typedef name. In C++ it may be qualified, and the description stands in the global
 * namespace or in T's own, perhaps after `template <...>`. A header that several files include is a
 * good place for it. */
#ifndef __cplusplus
#define EVR_DESCRIBE(T, ...) EVR_DESCRIBE_LISTED_(EVR_TYPE_PARTS_(T, #T), 0, __VA_ARGS__)
#else
#define EVR_DESCRIBE(...) EVR_DESCRIBE_ANY_(inline, false, #__VA_ARGS__, __VA_ARGS__)
/* The same inside the class itself, where private members can be listed. */
#define EVR_DESCRIBE_FRIEND(...) EVR_DESCRIBE_ANY_(friend, false, #__VA_ARGS__, __VA_ARGS__)
#endif

/* The same for some members of a struct or union, which may be paths such as key.keysym.sym. */
#ifndef __cplusplus
#define EVR_DESCRIBE_PARTIAL(T, ...) EVR_DESCRIBE_LISTED_(EVR_TYPE_PARTS_(T, #T), 1, __VA_ARGS__)
#else
#define EVR_DESCRIBE_PARTIAL(...) EVR_DESCRIBE_ANY_(inline, true, #__VA_ARGS__, __VA_ARGS__)
#define EVR_DESCRIBE_FRIEND_PARTIAL(...) EVR_DESCRIBE_ANY_(friend, true, #__VA_ARGS__, __VA_ARGS__)
#endif

/* Defines and describes the struct T, for an event that carries nothing: &(T){0}, or T{} in C++. */
#define EVR_DEFINE_EMPTY(T) EVR_DEFINE_EMPTY_LISTED_(EVR_TYPE_PARTS_(T, #T))

/* Names the enumerators of E (at most 256), for EVR_ENUM. */
#define EVR_DESCRIBE_ENUM(E, ...) EVR_DESCRIBE_ENUM_(E, #E, __VA_ARGS__)

/* Members that a bare name does not describe. Each may also be an array of what it says. */
#define EVR_ENUM(member, E) (member, ENUM_, E, 0u, 0.0, "", DIRECT_, ~)
#define EVR_STRUCT(member, T) (member, STRUCT_, T, 0u, 0.0, "", DIRECT_, ~)
/* A char pointer that is not a string. Other pointers need only their name. */
#define EVR_POINTER(member) (member, POINTER_, void, 0u, 0.0, "", DIRECT_, ~)
/* A char array that holds bytes, so that a zero does not end it. */
#define EVR_BYTES(member) (member, BYTES_, void, 0u, 0.0, "", DIRECT_, ~)

/* These take a name or one of the above, which then describes the elements or the value. */
/* A pointer or an array, of which the member `count` says how many elements there are. */
#define EVR_LIST(field, count) EVR_RESHAPE_(field, LIST_, count)
/* A member of a union, which is there while the member `tag` has one of up to 8 values. */
#define EVR_WHEN(field, tag, ...) EVR_RESHAPE_(field, WHEN_, (tag, __VA_ARGS__))
#define EVR_BITS(field) EVR_RESHAPE_(field, BITS_, ~)
#ifdef __cplusplus
/* A value that a call gives: EVR_GETTER(key, key_code()). */
#define EVR_GETTER(field, ...) EVR_RESHAPE_(field, GETTER_, (__VA_ARGS__))
/* All that the description of a base class lists. */
#define EVR_BASE(...) (base, PLAIN_, void, 0u, 0.0, "", BASE_, (__VA_ARGS__))
#endif

/* These wrap a name, one of the above or each other, and apply to all that the member holds. */
#define EVR_APPROX(field, tolerance) EVR_AMEND_(field, 0u, tolerance, "")
#define EVR_IGNORED(field) EVR_AMEND_(field, EVR_FIELD_IGNORED, 0.0, "")
#define EVR_SECRET(field) EVR_AMEND_(field, EVR_FIELD_SECRET, 0.0, "")
/* In an array or list of the struct, this member says which element is which. */
#define EVR_KEY(field) EVR_AMEND_(field, EVR_FIELD_KEY, 0.0, "")

/* The name that older recordings have for a member, or for the type that is being described:
 *
 *     EVR_DESCRIBE(EVR_FORMERLY(Damage, Hit), EVR_FORMERLY(amount, damage), target); */
#define EVR_FORMERLY(renamed, name) EVR_AMEND_(renamed, 0u, 0.0, #name "\n")

/* T's description, as a `const evr_type *`. Each source file has its own copy. */
#define EVR_TYPE(T) EVR_TYPE_(T)

/* A pointer to T as a `const void *`; any other type is a compile error. C++ may also pass a T,
 * which lasts to the end of the full expression. */
#define EVR_PAYLOAD(T, ...) EVR_PAYLOAD_(T, __VA_ARGS__)

/* A `void (*)(const T *, void *)` as an evr_function; any other type is a compile error. */
#define EVR_HANDLER(T, ...) EVR_HANDLER_(T, __VA_ARGS__)

#include "detail/lists.h"
#ifdef __cplusplus
#include "detail/describe_cxx.h"
#else
#include "detail/describe_c.h"
#endif

#endif
