/* A table is a B-tree, laid out as https://sqlite.org/fileformat2.html says. An interior page's
 * cell has a child and the highest id under it, and a leaf's cell has a row. SQLite's virtual
 * machine spends several times longer on handing out a row's columns than it takes to parse them.
 *
 * evr's ids have no gaps, so a row's place in its leaf follows from its id. Each page is tested
 * against the range of ids that its parents give it, and after any surprise the table is left to
 * SQLite. So is a row that is too large for one page. */
#include "store/rows/read/pages.h"

#include "base/compiler.h"

#include <stdlib.h>

enum {
    FILE_HEADER_BYTES = 100,
    INTERIOR_PAGE = 5,
    LEAF_PAGE = 13,
    INTERIOR_HEADER_BYTES = 12,
    LEAF_HEADER_BYTES = 8,
    OVERFLOW_MARGIN_BYTES = 35,
    FIRST_SERIAL_WITH_BYTES = 12,
    DEPTH_MAX = 8,
    CACHED_LEAVES = 64,
    COLUMNS_MAX = 32,
    SMALL_CELL_BYTES = 576,
    /* A row's numbers are loaded first, and tested against the page's end afterwards. */
    SLACK_BYTES = 16 * COLUMNS_MAX
};

#define NO_BOUND UINT64_MAX

typedef struct page {
    uint32_t number; /* 0 while it holds nothing */
    uint32_t cells;
    bool is_leaf;
    uint8_t bytes[];
} page;

/* From `first` up to but not including `end`. */
typedef struct id_range {
    uint64_t first, end;
} id_range;

struct evr_pages {
    sqlite3_file *file;
    uint32_t page_bytes, root;
    bool has_given_up;

    /* A scan reuses one buffer, which stays in the processor's cache. Only jumps fill `leaves`. */
    page *path[DEPTH_MAX], *leaves[CACHED_LEAVES];
    size_t leaf_depth;
    const page *leaf;
    id_range ids, bounds; /* what the leaf has, and what its parents would look for in it */

    uint64_t place;
    uint8_t small_cell[SMALL_CELL_BYTES + SLACK_BYTES];

    size_t columns;
    uint64_t words[COLUMNS_MAX];
    uint8_t types[COLUMNS_MAX];
};

static inline uint64_t big_endian(const uint8_t *at, unsigned size)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return __builtin_bswap64(word) >> (64 - 8 * size);
}

/* SQLite's own kind: the highest bits come first, and a ninth byte has eight. */
static inline uint64_t take_varint(const uint8_t **at)
{
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) {
        const uint8_t byte = *(*at)++;
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | *(*at)++;
}

static uint32_t find_root(evr_database *database, const char *table)
{
    sqlite3_stmt *row = evr_database_query(
        database, "SELECT rootpage, count(*) FROM sqlite_master WHERE name = ? COLLATE NOCASE",
        EVR_CELLS(EVR_TEXT_CELL(evr_text_bytes(table))));
    const int root = row && sqlite3_column_int(row, 1) == 1 ? sqlite3_column_int(row, 0) : 0;
    sqlite3_reset(row);
    return root > 1 ? (uint32_t)root : 0;
}

/* 0 if pages have reserved bytes, or text is not UTF-8. */
static uint32_t find_page_bytes(sqlite3_file *file)
{
    uint8_t header[FILE_HEADER_BYTES];
    if (file->pMethods->xRead(file, header, sizeof header, 0) != SQLITE_OK)
        return 0;
    const uint32_t size = (uint32_t)big_endian(header + 16, 2);
    return size >= 512 && !header[20] && big_endian(header + 56, 4) == SQLITE_UTF8 ? size : 0;
}

evr_pages *evr_pages_open(evr_database *database, const char *table)
{
    sqlite3_file *file = NULL;
    if (database->access != EVR_ACCESS_FINISHED ||
        sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file) ||
        !file->pMethods)
        return NULL;
    const uint32_t root = find_root(database, table), page_bytes = find_page_bytes(file);
    evr_pages *pages = root && page_bytes ? calloc(1, sizeof *pages) : NULL;
    if (!pages)
        return NULL;
    pages->file = file;
    pages->page_bytes = page_bytes;
    pages->root = root;
    memset(pages->types, SQLITE_NULL, sizeof pages->types);
    return pages;
}

void evr_pages_close(evr_pages *pages)
{
    if (!pages)
        return;
    for (size_t i = 0; i < DEPTH_MAX; i++)
        free(pages->path[i]);
    for (size_t i = 0; i < CACHED_LEAVES; i++)
        free(pages->leaves[i]);
    free(pages);
}

/* One that is said to lie outside the page is put in the zeroes after it. */
static inline const uint8_t *cell_at(const evr_pages *pages, const page *in, size_t index)
{
    const size_t header = in->is_leaf ? LEAF_HEADER_BYTES : INTERIOR_HEADER_BYTES;
    const uint64_t offset = big_endian(in->bytes + header + 2 * index, 2);
    return in->bytes + (offset < pages->page_bytes ? offset : pages->page_bytes);
}

static uint64_t key_at(const evr_pages *pages, const page *in, size_t index)
{
    const uint8_t *at = cell_at(pages, in, index);
    if (in->is_leaf)
        take_varint(&at);
    else
        at += sizeof(uint32_t);
    return take_varint(&at);
}

static bool read_page(const evr_pages *pages, page *into, uint32_t number)
{
    if (pages->file->pMethods->xRead(pages->file, into->bytes, (int)pages->page_bytes,
                                     (int64_t)(number - 1) * pages->page_bytes) != SQLITE_OK)
        return false;
    into->is_leaf = into->bytes[0] == LEAF_PAGE;
    into->cells = (uint32_t)big_endian(into->bytes + 3, 2);
    if ((!into->is_leaf && into->bytes[0] != INTERIOR_PAGE) || !into->cells ||
        INTERIOR_HEADER_BYTES + 2 * into->cells > pages->page_bytes)
        return false;
    for (size_t i = 1; !into->is_leaf && i < into->cells; i++)
        if (key_at(pages, into, i - 1) >= key_at(pages, into, i))
            return false;
    /* To SQLite, a larger one is negative. */
    return key_at(pages, into, into->cells - 1) < INT64_MAX && key_at(pages, into, 0) < INT64_MAX;
}

static const page *load_page(const evr_pages *pages, page **slot, uint32_t number)
{
    if (number < 2 ||
        (!*slot && !(*slot = calloc(1, sizeof **slot + pages->page_bytes + SLACK_BYTES))))
        return NULL;
    if ((*slot)->number != number)
        (*slot)->number = read_page(pages, *slot, number) ? number : 0;
    return (*slot)->number ? *slot : NULL;
}

/* Narrows `bounds` to those of the child. 0 if the page does not fit them. */
static uint32_t child_for(const evr_pages *pages, const page *parent, uint64_t id, id_range *bounds)
{
    if (key_at(pages, parent, 0) < bounds->first ||
        key_at(pages, parent, parent->cells - 1) + 1 >= bounds->end)
        return 0;
    size_t low = 0, high = parent->cells;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (key_at(pages, parent, middle) < id)
            low = middle + 1;
        else
            high = middle;
    }
    if (low)
        bounds->first = key_at(pages, parent, low - 1) + 1;
    if (low == parent->cells)
        return (uint32_t)big_endian(parent->bytes + 8, 4);
    bounds->end = key_at(pages, parent, low) + 1;
    return (uint32_t)big_endian(cell_at(pages, parent, low), 4);
}

static bool enter_leaf(evr_pages *pages, const page *leaf, id_range bounds)
{
    const uint64_t first = key_at(pages, leaf, 0), end = first + leaf->cells;
    pages->leaf = leaf;
    pages->ids = (id_range){first, end};
    pages->bounds = bounds;
    return (!bounds.first || first == bounds.first) &&
           (bounds.end == NO_BOUND || end == bounds.end);
}

static bool descend(evr_pages *pages, uint64_t id)
{
    const bool jumps = pages->leaf && id != pages->ids.end;
    id_range bounds = {0, NO_BOUND};
    uint32_t number = pages->root;
    for (size_t depth = 0; depth < DEPTH_MAX; depth++) {
        page **slot = jumps && depth == pages->leaf_depth ? &pages->leaves[number % CACHED_LEAVES]
                                                          : &pages->path[depth];
        const page *found = load_page(pages, slot, number);
        if (!found)
            return false;
        if (found->is_leaf) {
            pages->leaf_depth = depth;
            return enter_leaf(pages, found, bounds);
        }
        number = child_for(pages, found, id, &bounds);
    }
    return false;
}

static bool give_up(evr_pages *pages)
{
    pages->has_given_up = true;
    pages->ids = (id_range){0};
    return false;
}

static inline bool leaf_has(const evr_pages *pages, uint64_t id)
{
    return id >= pages->ids.first && id < pages->ids.end;
}

EVR_NOINLINE bool seek(evr_pages *pages, uint64_t id)
{
    return !pages->has_given_up && (descend(pages, id) || give_up(pages)) && leaf_has(pages, id);
}

/* A record has a header, with a *serial type* for each column, and then the values. */
EVR_ALWAYS_INLINE bool parse_record(evr_pages *pages, const uint8_t *record, size_t size)
{
    static const struct {
        uint8_t type, size, shift, constant;
        int32_t mask;
    } numbers[FIRST_SERIAL_WITH_BYTES] = {
        {SQLITE_NULL, 0, 0, 0, 0},      {SQLITE_INTEGER, 1, 56, 0, -1},
        {SQLITE_INTEGER, 2, 48, 0, -1}, {SQLITE_INTEGER, 3, 40, 0, -1},
        {SQLITE_INTEGER, 4, 32, 0, -1}, {SQLITE_INTEGER, 6, 16, 0, -1},
        {SQLITE_INTEGER, 8, 0, 0, -1},  {SQLITE_FLOAT, 8, 0, 0, -1},
        {SQLITE_INTEGER, 0, 0, 0, 0},   {SQLITE_INTEGER, 0, 0, 1, 0},
        {SQLITE_NULL, 0, 0, 0, 0},      {SQLITE_NULL, 0, 0, 0, 0}};
    const uint8_t *serials = record + 1, *const values = record + *record;
    size_t at = *record, column = 0;
    if (at > size || at >= 0x80)
        return false;
    for (; serials < values && column < COLUMNS_MAX; column++) {
        const uint8_t small = *serials;
        if (small < FIRST_SERIAL_WITH_BYTES) {
            const int64_t number = (int64_t)big_endian(record + at, 8) >> numbers[small].shift;
            pages->words[column] =
                (uint64_t)((number & numbers[small].mask) | numbers[small].constant);
            pages->types[column] = numbers[small].type;
            at += numbers[small].size;
            serials++;
            continue;
        }
        const uint64_t serial = take_varint(&serials);
        const uint64_t bytes = (serial - FIRST_SERIAL_WITH_BYTES) / 2;
        if (at + bytes > size)
            return false;
        pages->words[column] = (uint64_t)at << 32 | bytes;
        pages->types[column] = serial & 1 ? SQLITE_TEXT : SQLITE_BLOB;
        at += bytes;
    }
    /* The columns that a row lacks are NULL. */
    for (size_t i = column; i < pages->columns; i++) {
        pages->words[i] = 0;
        pages->types[i] = SQLITE_NULL;
    }
    pages->columns = column;
    return serials == values && at == size;
}

/* NULL if it is not there. */
static inline const uint8_t *find_record(evr_pages *pages, uint64_t id)
{
    if (!pages || (!leaf_has(pages, id) && !seek(pages, id)))
        return NULL;
    const uint8_t *at = cell_at(pages, pages->leaf, id - pages->ids.first);
    pages->place = (uint64_t)(pages->leaf->number - 1) * pages->page_bytes +
                   (uint64_t)(at - pages->leaf->bytes);
    const uint64_t size = take_varint(&at), key = take_varint(&at);
    if (key == id && size > pages->page_bytes - OVERFLOW_MARGIN_BYTES)
        return NULL;
    if (key == id && (size_t)(at - pages->leaf->bytes) + size <= pages->page_bytes &&
        parse_record(pages, at, size))
        return at;
    give_up(pages);
    return NULL;
}

static inline evr_row_reader parsed_row(evr_pages *pages, uint64_t id, const uint8_t *record)
{
    pages->types[0] = SQLITE_INTEGER;
    return (evr_row_reader){
        .valid = true, .id = id, .words = pages->words, .types = pages->types, .record = record};
}

evr_row_reader evr_pages_row(evr_pages *pages, uint64_t id)
{
    const uint8_t *record = find_record(pages, id);
    return record ? parsed_row(pages, id, record) : evr_columns_of(NULL);
}

uint64_t evr_pages_place(const evr_pages *pages)
{
    return pages->place;
}

evr_row_reader evr_pages_row_at(evr_pages *pages, uint64_t id, uint64_t place)
{
    if (!pages || !place || place > INT64_MAX / 2 ||
        pages->file->pMethods->xRead(pages->file, pages->small_cell, SMALL_CELL_BYTES,
                                     (int64_t)place) != SQLITE_OK)
        return evr_columns_of(NULL);
    const uint8_t *at = pages->small_cell;
    const uint64_t size = take_varint(&at), key = take_varint(&at);
    return key == id && size <= SMALL_CELL_BYTES - (size_t)(at - pages->small_cell) &&
                   parse_record(pages, at, size)
               ? parsed_row(pages, id, at)
               : evr_columns_of(NULL);
}

bool evr_pages_hold_only(evr_pages *pages, uint64_t first, uint64_t last)
{
    return pages && seek(pages, first) && !pages->bounds.first && pages->ids.first == first &&
           seek(pages, last) && pages->bounds.end == NO_BOUND && pages->ids.end == last + 1;
}
