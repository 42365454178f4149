/* zstd finds repeats, but not numbers that count up or drift. So each row is first predicted from
 * earlier ones, and only the differences are kept. They go into streams of like values, and each
 * stream gets zstd's tables to itself. All numbers are varints.
 *
 *   head     the count of rows, the unit of times, and the size of each other stream
 *   forms    for each row a byte, which it shares with the last row that is like it
 *   changes  for each row a mask of the columns that are not as predicted
 *   whole    the words of blobs whose size has changed
 *   words    for other blobs, what each changed word has gained
 *   columns  a number's difference; or a blob's size, and then by turns how many of its words are
 *            the same and how many have changed
 *
 * A frame's digests are always whole. The second repeats far more often than the first, so it goes
 * in `words`. */
#include "store/rows/compressed/codec.h"

#include "base/varint.h"

#include <zstd.h>
#include <zstd_errors.h>

enum {
    HEAD,
    FORMS,
    CHANGES,
    WHOLE,
    WORDS,
    COLUMNS
};

enum {
    FORM_COUNT = 256,
    MICROSECOND_NS = 1000,
    ZSTD_LEVEL = 1,
    /* A shorter stream would not repay tables of its own. */
    OWN_TABLES_MIN_BYTES = 512
};

/* The rows that the next one is predicted from. */
typedef struct history {
    const uint64_t *last, *of_form[FORM_COUNT];
} history;

static void start_history(history *rows)
{
    static const uint64_t no_row[EVR_GROUP_WIDTH_MAX];
    rows->last = no_row;
    for (size_t form = 0; form < FORM_COUNT; form++)
        rows->of_form[form] = no_row;
}

/* Takes the lowest column out of a mask. */
static inline size_t take_column(uint32_t *mask)
{
    const size_t column = (size_t)__builtin_ctz(*mask);
    *mask &= *mask - 1;
    return column;
}

EVR_ALWAYS_INLINE uint64_t predict(evr_row_group_columns columns, size_t column,
                                   const uint64_t *last, const uint64_t *like)
{
    if (columns.starts >> column & 1)
        return last[column] + last[column + 1];
    return (columns.running >> column & 1 ? last : like)[column];
}

EVR_ALWAYS_INLINE uint8_t form_of(evr_row_group_columns columns, const uint64_t *row)
{
    uint64_t hash = 0;
    EVR_UNROLLED
    for (size_t column = 0; column < columns.width; column++)
        if (columns.form >> column & 1)
            hash = (hash + row[column]) * 0x9e3779b97f4a7c15u;
    return (uint8_t)(hash >> 56);
}

EVR_ALWAYS_INLINE bool has_whole_microseconds(const evr_row_group *group,
                                              evr_row_group_columns columns)
{
    bool are_whole = true;
    for (uint32_t left = columns.times; left;)
        for (size_t at = take_column(&left); at < group->count * columns.width; at += columns.width)
            are_whole &= (int64_t)group->words.items[at] % MICROSECOND_NS == 0;
    return are_whole;
}

EVR_ALWAYS_INLINE void add_number(evr_buffer *stream, uint64_t value)
{
    uint8_t *room = evr_buffer_extend(stream, EVR_VARINT_MAX);
    if (room)
        stream->size = (size_t)(evr_varint_put(room, value) - stream->data);
}

static inline void add_word(evr_buffer *stream, uint64_t word)
{
    evr_buffer_add(stream, &word, sizeof word);
}

/* False if it is as the old one was, and so needs nothing. */
static bool encode_blob(evr_buffer *streams, const evr_row_group *group, size_t column,
                        uint64_t word, uint64_t old_word)
{
    const uint64_t *blob = evr_row_group_blob(group, word),
                   *old = evr_row_group_blob(group, old_word);
    const size_t size = evr_blob_size(word), count = evr_blob_words(word);
    const bool has_same_size = size == evr_blob_size(old_word);
    if (has_same_size && (!size || !memcmp(blob, old, size)))
        return false;
    evr_buffer *runs = &streams[COLUMNS + column];
    add_number(runs, size);
    if (evr_row_group_columns_of[group->table].digests >> column & 1) {
        for (size_t at = 0; at < count; at++)
            add_word(&streams[at % 2 ? WORDS : WHOLE], blob[at]);
        return true;
    }
    if (!has_same_size)
        evr_buffer_add(&streams[WHOLE], blob, count * sizeof *blob);
    for (size_t at = 0; has_same_size && at < count;) {
        size_t from = at;
        while (at < count && blob[at] == old[at])
            at++;
        add_number(runs, at - from);
        for (from = at; at < count && blob[at] != old[at]; at++)
            add_word(&streams[WORDS], blob[at] - old[at]);
        add_number(runs, at - from);
    }
    return true;
}

EVR_ALWAYS_INLINE void split(const evr_row_group *group, evr_record_table table,
                             evr_buffer *streams)
{
    const evr_row_group_columns columns = evr_row_group_columns_of[table];
    const bool is_coarse = has_whole_microseconds(group, columns);
    uint8_t *forms = evr_buffer_extend(&streams[FORMS], group->count);
    history rows;
    start_history(&rows);
    for (size_t index = 0; forms && index < group->count; index++) {
        const uint64_t *row = group->words.items + index * columns.width;
        const uint64_t **like = &rows.of_form[forms[index] = form_of(columns, row)];
        const uint64_t *last_row = rows.last, *like_row = *like;
        uint32_t changed = 0;
        EVR_UNROLLED
        for (size_t column = 0; column < columns.width; column++) {
            const uint64_t expected = predict(columns, column, last_row, like_row);
            const int64_t gain = (int64_t)(row[column] - expected);
            if (!gain)
                continue;
            if (!(columns.blobs >> column & 1))
                add_number(&streams[COLUMNS + column],
                           evr_zigzag(columns.times >> column & 1 && is_coarse
                                          ? gain / MICROSECOND_NS
                                          : gain));
            else if (!encode_blob(streams, group, column, row[column], expected))
                continue;
            changed |= EVR_AT(column);
        }
        add_number(&streams[CHANGES], changed);
        rows.last = *like = row;
    }
    add_number(&streams[HEAD], group->count);
    add_number(&streams[HEAD], is_coarse ? MICROSECOND_NS : 1);
    for (size_t i = HEAD + 1; i < EVR_GROUP_STREAMS; i++)
        add_number(&streams[HEAD], streams[i].size);
}

static bool compress(evr_codec *codec, size_t size, evr_bytes *stored)
{
    const size_t room = ZSTD_compressBound(size) + EVR_GROUP_STREAMS * ZSTD_compressBound(0);
    ZSTD_CCtx *zstd = codec->compressor;
    evr_buffer_clear(&codec->bytes);
    ZSTD_outBuffer out = {evr_buffer_extend(&codec->bytes, room), room, 0};
    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(zstd, size);
    bool has_fitted = out.dst != NULL;
    for (size_t i = 0; has_fitted && i < EVR_GROUP_STREAMS; i++) {
        ZSTD_inBuffer in = {codec->streams[i].data, codec->streams[i].size, 0};
        const bool is_last = i + 1 == EVR_GROUP_STREAMS;
        if (!is_last && in.size < OWN_TABLES_MIN_BYTES)
            has_fitted = !ZSTD_isError(ZSTD_compressStream2(zstd, &out, &in, ZSTD_e_continue));
        else
            has_fitted =
                !ZSTD_compressStream2(zstd, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_flush);
        has_fitted &= in.pos == in.size;
    }
    *stored = (evr_bytes){out.dst, out.pos};
    return has_fitted;
}

bool evr_row_group_encode(evr_codec *codec, const evr_row_group *group, evr_bytes *stored)
{
    for (size_t i = 0; i < EVR_GROUP_STREAMS; i++)
        evr_buffer_clear(&codec->streams[i]);
    /* Each table gets a loop of its own, in which the masks are constants. */
    if (group->table == EVR_TABLE_EVENT)
        split(group, EVR_TABLE_EVENT, codec->streams);
    else if (group->table == EVR_TABLE_FRAME)
        split(group, EVR_TABLE_FRAME, codec->streams);
    else if (group->table == EVR_TABLE_SWAP)
        split(group, EVR_TABLE_SWAP, codec->streams);
    else
        split(group, EVR_TABLE_MARK, codec->streams);
    size_t size = 0;
    for (size_t i = 0; i < EVR_GROUP_STREAMS; i++) {
        if (codec->streams[i].failed)
            return false;
        size += codec->streams[i].size;
    }
    if (!codec->compressor)
        codec->compressor = ZSTD_createCCtx();
    return codec->compressor && compress(codec, size, stored);
}

static inline void scan_raw(evr_scanner *stream, void *out, size_t size)
{
    if (size > stream->rest.size) {
        *stream = (evr_scanner){.failed = true};
    } else if (size) {
        memcpy(out, stream->rest.data, size);
        stream->rest = (evr_bytes){stream->rest.data + size, stream->rest.size - size};
    }
}

/* `*word` is the old one's at first. */
static evr_status decode_blob(evr_scanner *streams, evr_row_group *group, size_t column,
                              uint64_t *word)
{
    evr_scanner *runs = &streams[COLUMNS + column];
    const uint64_t old_word = *word;
    const size_t size =
        evr_scan_small(runs, (uint32_t)(EVR_GROUP_MAX_BYTES - group->blobs.count * sizeof *word));
    /* Memory is taken only for bytes that are there. */
    if (size != evr_blob_size(old_word) &&
        size > streams[WHOLE].rest.size + streams[WORDS].rest.size)
        return EVR_ERROR_FORMAT;
    if (!evr_row_group_add_blob(group, size, word))
        return EVR_ERROR_MEMORY;
    uint64_t *blob = evr_row_group_blob(group, *word);
    const size_t count = evr_blob_words(*word);
    if (evr_row_group_columns_of[group->table].digests >> column & 1) {
        for (size_t at = 0; at < count; at++)
            scan_raw(&streams[at % 2 ? WORDS : WHOLE], &blob[at], sizeof *blob);
        return EVR_OK;
    }
    if (size != evr_blob_size(old_word)) {
        scan_raw(&streams[WHOLE], blob, count * sizeof *blob);
        return EVR_OK;
    }
    memcpy(blob, evr_row_group_blob(group, old_word), count * sizeof *blob);
    for (size_t at = 0; at < count && !runs->failed;) {
        at += evr_scan_small(runs, (uint32_t)(count - at));
        for (const size_t end = at + evr_scan_small(runs, (uint32_t)(count - at)); at < end; at++) {
            uint64_t gain = 0;
            scan_raw(&streams[WORDS], &gain, sizeof gain);
            blob[at] += gain;
        }
    }
    return EVR_OK;
}

static evr_status join(evr_scanner *streams, uint64_t time_unit, evr_row_group *group)
{
    const evr_row_group_columns columns = evr_row_group_columns_of[group->table];
    evr_status status = EVR_OK;
    history rows;
    start_history(&rows);
    for (size_t index = 0; index < group->count && status == EVR_OK; index++) {
        uint64_t *row = evr_row_group_row(group, index);
        uint8_t form = 0;
        scan_raw(&streams[FORMS], &form, sizeof form);
        memcpy(row, rows.of_form[form], columns.width * sizeof *row);
        for (uint32_t others = columns.running | columns.starts; others;) {
            const size_t column = take_column(&others);
            row[column] = predict(columns, column, rows.last, row);
        }
        rows.last = rows.of_form[form] = row;
        uint32_t left = evr_scan_small(&streams[CHANGES], (UINT32_C(1) << columns.width) - 1);
        while (left && status == EVR_OK) {
            const size_t column = take_column(&left);
            if (columns.blobs >> column & 1)
                status = decode_blob(streams, group, column, &row[column]);
            else
                row[column] += (uint64_t)evr_unzigzag(evr_scan_varint(&streams[COLUMNS + column])) *
                               (columns.times >> column & 1 ? time_unit : 1);
        }
    }
    for (size_t i = HEAD + 1; i < EVR_GROUP_STREAMS && status == EVR_OK; i++)
        if (streams[i].failed || streams[i].rest.size)
            status = EVR_ERROR_FORMAT;
    return status;
}

evr_status evr_row_group_decode(evr_codec *codec, evr_bytes stored, evr_row_group *group)
{
    /* Runs and sizes come on top of the blobs. Each of zstd's blocks takes some bytes. */
    const unsigned long long size = ZSTD_getFrameContentSize(stored.data, stored.size);
    if (size > 2ull * EVR_GROUP_MAX_BYTES || size / ZSTD_BLOCKSIZE_MAX > stored.size)
        return EVR_ERROR_FORMAT;
    evr_buffer_clear(&codec->bytes);
    uint8_t *bytes = evr_buffer_extend(&codec->bytes, size);
    if (!bytes)
        return EVR_ERROR_MEMORY;
    const size_t result = ZSTD_decompress(bytes, size, stored.data, stored.size);
    if (result != size)
        return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? EVR_ERROR_MEMORY
                                                                         : EVR_ERROR_FORMAT;
    evr_scanner head = {.rest = {bytes, size}}, streams[EVR_GROUP_STREAMS] = {0};
    const size_t count = evr_scan_small(&head, EVR_GROUP_ROWS);
    const uint64_t time_unit = evr_scan_small(&head, MICROSECOND_NS);
    size_t total = 0;
    for (size_t i = HEAD + 1; i < EVR_GROUP_STREAMS; i++)
        total += streams[i].rest.size = evr_scan_small(&head, (uint32_t)size);
    if (head.failed || total != head.rest.size)
        return EVR_ERROR_FORMAT;
    for (size_t i = HEAD + 1, at = 0; i < EVR_GROUP_STREAMS; at += streams[i++].rest.size)
        streams[i].rest.data = head.rest.data + at;
    return evr_row_group_extend(group, count) ? join(streams, time_unit, group) : EVR_ERROR_MEMORY;
}

void evr_codec_free(evr_codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    for (size_t i = 0; i < EVR_GROUP_STREAMS; i++)
        evr_buffer_free(&codec->streams[i]);
    evr_buffer_free(&codec->bytes);
}
