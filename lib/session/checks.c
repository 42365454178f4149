/* Checks of the program's state, from any thread. */
#include "session/checks.h"

#include "bus/modules.h"
#include "bus/thread.h"
#include "evr/reads.h"
#include "platform/bulk_hash.h"
#include "stream/hooks.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUCKET_COUNT = 128,
    SHORT_TEXT = 256
};

typedef struct known_type {
    struct known_type *next;
    const evr_type *type;
    _Atomic uint64_t unloads; /* evr_unloads, when `type` was last seen to have this layout */
    evr_type copy;            /* tells it from a later one that was made by hand in its place */
    evr_type_info info;
} known_type;

/* Entries are never removed, so readers need no lock and observers can use their slots. */
static known_type *_Atomic buckets[BUCKET_COUNT];

static bool may_be(const known_type *entry, const evr_type *type)
{
    return entry->type == type && entry->copy.size == type->size &&
           entry->copy.name == type->name && entry->copy.fields == type->fields &&
           entry->copy.field_count == type->field_count;
}

static evr_type_info *find_type(known_type *entry, const evr_type *type)
{
    for (const uint64_t unloads = evr_unloads; entry; entry = entry->next) {
        if (may_be(entry, type) && entry->unloads == unloads)
            return &entry->info;
    }
    return NULL;
}

/* An entry from before an unloading is good again if the layout has not changed. */
static evr_type_info *renew_type(known_type *entry, const evr_type *type, const evr_layout *layout)
{
    for (; entry; entry = entry->next) {
        if (may_be(entry, type) && evr_layout_equal(entry->info.layout, layout)) {
            if (layout->has_code && entry->unloads != evr_unloads)
                evr_layout_rebind(entry->info.layout, type, NULL);
            entry->unloads = evr_unloads;
            return &entry->info;
        }
    }
    return NULL;
}

static evr_type_info *add_type(known_type *_Atomic *bucket, const evr_type *type, evr_type_use use,
                               evr_error *error)
{
    evr_layout *layout = evr_layout_create(type, error);
    if (!layout)
        return NULL;
    evr_type_info *rival = NULL;
    known_type *entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (known_type){atomic_load(bucket), type, atomic_load(&evr_unloads), *type,
                              evr_type_info_of(layout, use, 0)};
        while ((rival = renew_type(entry->next, type, layout)) == NULL) {
            if (atomic_compare_exchange_weak(bucket, &entry->next, entry))
                return &entry->info;
        }
    } else {
        (void)EVR_FAIL_MEMORY(error);
    }
    free(entry);
    evr_layout_destroy(layout);
    return rival;
}

evr_type_info *evr_known_type(const evr_type *type, evr_type_use use, const char *site)
{
    known_type *_Atomic *bucket = &buckets[(uintptr_t)type / sizeof *type % BUCKET_COUNT];
    evr_type_info *info = find_type(atomic_load_explicit(bucket, memory_order_acquire), type);
    if (info)
        return info;

    EVR_KEEP_ERRNO;
    evr_error error;
    info = add_type(bucket, type, use, &error);
    if (!info)
        evr_report_failure("", error.status, error.message, site);
    return info;
}

static bool is_watched(void)
{
    return !evr_this_thread.reading && evr_is_observed();
}

/* A number or string is checked as a type with the one field "value", and so is a hash of bytes. */
static void check(const char *text, const evr_type *type, const void *value, evr_type_use use,
                  const char *site)
{
    if (!is_watched())
        return;
    if (!text || !type || !value) {
        evr_report_failure("", EVR_ERROR_ARGUMENT, "a check lacks its name, type or value", site);
        return;
    }
    evr_name name = evr_name_of(text);
    evr_record record;
    evr_record_clear(&record);
    record.kind = EVR_RECORD_CHECK;
    record.names.name = &name;
    record.names.site = site;
    record.type = evr_known_type(type, use, site);
    record.native = value;
    if (record.type)
        evr_report(&record);
}

#define SCALAR_TYPE(type_name, C, field_kind)                                                      \
    {                                                                                              \
        .name = (type_name), .size = sizeof(C), .alignment = _Alignof(C), .field_count = 1,        \
        .fields = &(const evr_field){.name = "value", .kind = (field_kind), .size = sizeof(C)},    \
    }

static const evr_type INT_TYPE = SCALAR_TYPE("int", int64_t, EVR_KIND_I64);
static const evr_type UINT_TYPE = SCALAR_TYPE("uint", uint64_t, EVR_KIND_U64);
static const evr_type FLOAT_TYPE = SCALAR_TYPE("float", float, EVR_KIND_F32);
static const evr_type DOUBLE_TYPE = SCALAR_TYPE("double", double, EVR_KIND_F64);
static const evr_type BOOL_TYPE = SCALAR_TYPE("bool", bool, EVR_KIND_BOOL);
static const evr_type STRING_TYPE = SCALAR_TYPE("string", const char *, EVR_KIND_STRING);
static const evr_type TEXT_TYPE = SCALAR_TYPE("text", evr_blob, EVR_KIND_BLOB);
static const evr_type HASH_TYPE = SCALAR_TYPE("hash", uint64_t, EVR_KIND_U64);

void evr_check_int(const char *name, int64_t value, const char *site)
{
    check(name, &INT_TYPE, &value, EVR_TYPE_OF_SCALAR, site);
}

void evr_check_uint(const char *name, uint64_t value, const char *site)
{
    check(name, &UINT_TYPE, &value, EVR_TYPE_OF_SCALAR, site);
}

void evr_check_float(const char *name, float value, const char *site)
{
    check(name, &FLOAT_TYPE, &value, EVR_TYPE_OF_SCALAR, site);
}

void evr_check_double(const char *name, double value, const char *site)
{
    check(name, &DOUBLE_TYPE, &value, EVR_TYPE_OF_SCALAR, site);
}

void evr_check_bool(const char *name, bool value, const char *site)
{
    check(name, &BOOL_TYPE, &value, EVR_TYPE_OF_SCALAR, site);
}

void evr_check_string(const char *name, const char *value, const char *site)
{
    check(name, &STRING_TYPE, &value, EVR_TYPE_OF_SCALAR, site);
}

static void check_unterminated(const char *name, const char *data, size_t size, const char *site)
{
    EVR_KEEP_ERRNO;
    char room[SHORT_TEXT];
    char *copy = size < sizeof room ? room : malloc(size + 1);
    if (!copy) {
        evr_report_failure("", EVR_ERROR_MEMORY, "out of memory for a check", site);
        return;
    }
    memcpy(copy, data, size);
    copy[size] = '\0';
    evr_check_string(name, copy, site);
    if (copy != room)
        free(copy);
}

/* Text with no zero byte is stored as a C string is, so that either matches the other. */
void evr_check_text(const char *name, const char *data, size_t size, const char *site)
{
    if (!is_watched())
        return;
    if (!size)
        evr_check_string(name, "", site);
    else if (!data)
        check(name, &TEXT_TYPE, NULL, EVR_TYPE_OF_SCALAR, site);
    else if (memchr(data, 0, size))
        check(name, &TEXT_TYPE, &(evr_blob){data, size}, EVR_TYPE_OF_SCALAR, site);
    else
        check_unterminated(name, data, size, site);
}

void evr_check_bytes(const char *name, const void *data, size_t size, const char *site)
{
    if (!is_watched())
        return;
    if (!data && size) {
        check(name, &HASH_TYPE, NULL, EVR_TYPE_OF_SCALAR, site);
        return;
    }
    const evr_supplier *supplier = evr_supplier_so_far();
    const uint64_t hash = supplier && supplier->expects_old_hashes()
                              ? evr_hash_bytes(size, data, size)
                              : evr_bulk_hash(data, size);
    check(name, &HASH_TYPE, &hash, EVR_TYPE_OF_SCALAR, site);
}

void evr_check_struct(const char *name, const evr_type *type, const void *value, const char *site)
{
    check(name, type, value, EVR_TYPE_OF_CHECK, site);
}
