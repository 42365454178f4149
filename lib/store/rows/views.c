#include "store/rows/views.h"

#include "base/escape.h"
#include "base/hash.h"
#include "base/map.h"
#include "store/rows/format.h"
#include "types/number.h"

#include <inttypes.h>

/* SQLite allows 2,000 columns, and every client parses every view on opening the file. The size
 * also keeps a string's offset, a sum over those before it, far below the limit on depth. */
enum {
    COLUMNS_MAX = 1000,
    VIEW_BYTES_MAX = 256 << 10,
    SPREAD_ELEMENTS_MAX = 16
};

typedef struct view {
    const evr_layout *layout;
    const char *payload; /* the column that holds the wire form */
    evr_buffer *sql;
    size_t end; /* the size that `sql` may reach */
    unsigned column_count;
    evr_map taken;      /* hashes of column names in lower case */
    evr_buffer name;    /* the one being worked on */
    evr_buffer lengths; /* a "+length" term for each string and blob so far */
} view;

static void add_quoted(evr_buffer *sql, char quote, const char *text)
{
    evr_buffer_add(sql, &quote, 1);
    for (; *text; text++) {
        if (*text == quote)
            evr_buffer_add(sql, text, 1);
        evr_buffer_add(sql, text, 1);
    }
    evr_buffer_add(sql, &quote, 1);
}

/* False when SQLite, which ignores ASCII case, would take it for an earlier name. */
static bool claim(view *v, const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = evr_hash_word(hash, (uint8_t)(*name >= 'A' && *name <= 'Z' ? *name | 0x20 : *name));
    if (evr_map_get(&v->taken, hash))
        return false;
    v->sql->failed |= !evr_map_put(&v->taken, hash, 1);
    return true;
}

/* Ends a column, under `v->name` or the first free variant that is no field's own name. */
static void name_column(view *v)
{
    const size_t size = v->name.size;
    bool is_free = claim(v, evr_buffer_text(&v->name));
    for (unsigned suffix = 2; !is_free && !v->name.failed; suffix++) {
        v->name.size = size;
        evr_buffer_printf(&v->name, "_%u", suffix);
        const char *name = evr_buffer_text(&v->name);
        is_free = !evr_layout_find(v->layout, name) && claim(v, name);
    }
    evr_buffer_add_text(v->sql, " AS ");
    add_quoted(v->sql, '"', evr_buffer_text(&v->name));
    v->column_count++;
}

static void set_name(view *v, const char *name)
{
    v->name.size = 0;
    evr_escape_text(&v->name, name);
}

/* SQL cannot read a byte, but it can look one up: b.t holds 1 to 255, and instr gives 0 for 0. */
static void add_unsigned(const view *v, evr_buffer *out, uint32_t offset, uint32_t size)
{
    evr_buffer_printf(out, "(instr(b.t,substr(%s,%" PRIu32 ",1))", v->payload, offset + 1);
    for (uint32_t i = 1; i < size; i++)
        evr_buffer_printf(out, "|(instr(b.t,substr(%s,%" PRIu32 ",1))<<%" PRIu32 ")", v->payload,
                          offset + i + 1, 8 * i);
    evr_buffer_add_text(out, ")");
}

static void add_integer(view *v, evr_kind kind, uint32_t offset)
{
    const uint32_t size = evr_kind_size(kind), spare = 64 - 8 * size;
    add_unsigned(v, v->sql, offset, size);
    if (kind == EVR_KIND_BOOL)
        evr_buffer_add_text(v->sql, "<>0");
    else if (evr_kind_is_signed(kind) && spare)
        evr_buffer_printf(v->sql, "<<%" PRIu32 ">>%" PRIu32, spare, spare);
}

/* SQL has no NaN, so that is NULL. */
static void add_float(view *v, evr_kind kind, uint32_t offset)
{
    const bool single = kind == EVR_KIND_F32;
    const int fraction = single ? 23 : 52, top = single ? 255 : 2047;
    evr_buffer_printf(v->sql,
                      "(SELECT (1-2*s)*CASE WHEN x<%d THEN (f+((x>0)<<%d))*pow(2,max(x,1)-%d)"
                      " WHEN f=0 THEN 9e999 END"
                      " FROM (SELECT v>>%d&1 AS s,v>>%d&%d AS x,v&((1<<%d)-1) AS f FROM (SELECT ",
                      top, fraction, top / 2 + fraction, single ? 31 : 63, fraction, top, fraction);
    add_unsigned(v, v->sql, offset, evr_kind_size(kind));
    evr_buffer_add_text(v->sql, " AS v)))");
}

static void add_enum(view *v, const evr_leaf *leaf, uint32_t offset)
{
    evr_buffer_add_text(v->sql, "CASE ");
    add_integer(v, leaf->kind, offset);
    for (size_t i = 0; i < leaf->names->value_count && v->sql->size <= v->end; i++) {
        evr_buffer_printf(v->sql, " WHEN %" PRId64 " THEN ", leaf->names->values[i].value);
        set_name(v, leaf->names->values[i].name);
        add_quoted(v->sql, '\'', evr_buffer_text(&v->name));
    }
    evr_buffer_add_text(v->sql, " ELSE ");
    add_integer(v, leaf->kind, offset);
    evr_buffer_add_text(v->sql, " END");
}

static void add_number(view *v, const evr_leaf *leaf, uint32_t element)
{
    const uint32_t offset = leaf->wire_offset + element * evr_kind_size(leaf->kind);
    if (evr_kind_is_float(leaf->kind))
        add_float(v, leaf->kind, offset);
    else if (leaf->names && leaf->names->value_count)
        add_enum(v, leaf, offset);
    else
        add_integer(v, leaf->kind, offset);
}

static void add_slice(view *v, const evr_leaf *leaf)
{
    evr_buffer_printf(v->sql, "substr(%s,%" PRIu32 ",%" PRIu32 ")", v->payload,
                      leaf->wire_offset + 1, leaf->wire_size);
}

static void add_chars(view *v, const evr_leaf *leaf)
{
    evr_buffer_printf(v->sql, "CAST(substr(%s,%" PRIu32 ",ifnull(nullif(instr(", v->payload,
                      leaf->wire_offset + 1);
    add_slice(v, leaf);
    evr_buffer_printf(v->sql, ",x'00'),0)-1,%" PRIu32 ")) AS TEXT)", leaf->wire_size);
}

/* A NULL string's length makes substr NULL, and counts as 0 towards later offsets. */
static void add_variable(view *v, const evr_leaf *leaf)
{
    evr_buffer_printf(v->sql, "CAST(substr(%s,%" PRIu32 "%s,nullif(", v->payload,
                      v->layout->fixed_size + 1, evr_buffer_text(&v->lengths));
    add_unsigned(v, v->sql, leaf->wire_offset, leaf->wire_size);
    evr_buffer_printf(v->sql, ",%" PRIu32 ")) AS %s)", EVR_WIRE_NULL,
                      leaf->kind == EVR_KIND_STRING ? "TEXT" : "BLOB");

    evr_buffer_add_text(&v->lengths, "+");
    add_unsigned(v, &v->lengths, leaf->wire_offset, leaf->wire_size);
    evr_buffer_printf(&v->lengths, "%%%" PRIu32, EVR_WIRE_NULL);
}

static void add_leaf(view *v, const evr_leaf *leaf)
{
    const bool is_number = evr_kind_is_number(leaf->kind);
    const bool spread = is_number && leaf->count && leaf->count <= SPREAD_ELEMENTS_MAX;
    for (uint32_t i = 0; i < (spread ? leaf->count : 1); i++) {
        evr_buffer_add_text(v->sql, ",\n  ");
        if (spread || (is_number && !leaf->count))
            add_number(v, leaf, i);
        else if (is_number)
            add_slice(v, leaf);
        else if (leaf->kind == EVR_KIND_CHARS)
            add_chars(v, leaf);
        else
            add_variable(v, leaf);
        set_name(v, leaf->name);
        if (spread)
            evr_buffer_printf(&v->name, "[%" PRIu32 "]", i);
        name_column(v);
    }
}

static void add_plain_column(view *v, const char *expression, const char *name)
{
    evr_buffer_printf(v->sql, "%s%s", v->column_count ? ",\n  " : "", expression);
    set_name(v, name);
    name_column(v);
}

static void add_leaves(view *v)
{
    for (uint32_t i = 0; i < v->layout->leaf_count && !v->sql->failed; i++) {
        const size_t size = v->sql->size;
        if (evr_leaf_is_stored(&v->layout->leaves[i]))
            add_leaf(v, &v->layout->leaves[i]);
        if (v->sql->size > v->end || v->column_count > COLUMNS_MAX) {
            v->sql->size = size;
            add_plain_column(v, v->payload, "payload");
            return;
        }
    }
}

static void add_source(evr_buffer *sql, bool of_events, evr_type_id type)
{
    evr_buffer_printf(sql, "\nFROM %s\n  CROSS JOIN (SELECT x'",
                      of_events ? "_event e JOIN _shape o ON o.id = e.shape" : "_mark m");
    for (unsigned byte = 1; byte <= UINT8_MAX; byte++)
        evr_buffer_printf(sql, "%02x", byte);
    if (of_events)
        evr_buffer_printf(sql, "' AS t) b\nWHERE o.type = %" PRIu32 ";\n", type);
    else
        evr_buffer_printf(sql, "' AS t) b\nWHERE m.kind = %d AND m.type = %" PRIu32 ";\n",
                          (int)evr_mark_kind_number(EVR_RECORD_CHECK), type);
}

void evr_views_sql(const evr_layout *layout, evr_type_id type, evr_type_use use,
                   const char *view_name, evr_buffer *sql)
{
    const bool of_events = use == EVR_TYPE_OF_EVENT || use == EVR_TYPE_OF_AWAITED;
    view v = {.layout = layout,
              .payload = of_events ? "e.data" : "m.data",
              .sql = sql,
              .end = sql->size + VIEW_BYTES_MAX};
    /* SQLite would rename columns with these names to column1 and so on. */
    claim(&v, "true");
    claim(&v, "false");

    evr_buffer_add_text(sql, "CREATE VIEW ");
    add_quoted(sql, '"', view_name);
    evr_buffer_add_text(sql, " AS SELECT ");
    add_plain_column(&v, of_events ? "e.id" : "m.id", "id");
    if (!of_events) {
        add_plain_column(&v, "m.frame", "frame");
        add_plain_column(&v, "(SELECT text FROM _name WHERE id = m.name)", "name");
    }
    add_leaves(&v);
    add_source(sql, of_events, type);

    sql->failed |= v.name.failed || v.lengths.failed;
    evr_map_free(&v.taken);
    evr_buffer_free(&v.name);
    evr_buffer_free(&v.lengths);
}
