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
    EVR_KIND_STRUCT
} evr_kind;

/* A field of this type is a run of bytes. The bus copies them when it queues the event. */
typedef struct evr_blob {
    const void *data;
    size_t size;
} evr_blob;

enum {
    EVR_FIELD_IGNORED = 1, /* stored, never compared */
    EVR_FIELD_SECRET = 2   /* never stored */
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

/* The macros below fill these in. Bindings for other languages may do so by hand. */
typedef struct evr_field {
    const char *name;
    evr_kind kind; /* of one element */
    size_t offset;
    size_t size;  /* of the whole member */
    size_t count; /* elements, or 0 when the member is not an array */
    unsigned flags;
    double tolerance;
    const struct evr_type *nested; /* for EVR_KIND_STRUCT */
    const evr_enum *names;         /* for an integer that is an enum */
} evr_field;

/* Any handler, while it is stored. It is only ever called as the type that it really has. */
typedef void (*evr_function)(void);

/* Casts `handler` back to its own type and calls it. */
typedef void (*evr_invoker)(evr_function handler, const void *payload, void *user);

typedef struct evr_type {
    const char *name;
    size_t size;
    size_t alignment;
    const evr_field *fields;
    size_t field_count;
    bool partial; /* some members are not listed */
    evr_invoker invoke;
} evr_type;

#endif
