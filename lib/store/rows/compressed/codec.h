/* A group's stored form. */
#ifndef EVR_STORE_ROWS_COMPRESSED_CODEC_H
#define EVR_STORE_ROWS_COMPRESSED_CODEC_H

#include "store/rows/compressed/row_group.h"

enum {
    EVR_GROUP_STREAMS = 5 + EVR_GROUP_WIDTH_MAX
};

/* Memory that is kept from one group to the next. Zero is empty. */
typedef struct evr_codec {
    struct ZSTD_CCtx_s *compressor;
    evr_buffer streams[EVR_GROUP_STREAMS];
    evr_buffer bytes;
} evr_codec;

void evr_codec_free(evr_codec *codec);

/* The result lasts until the codec is next used. False when memory runs out. */
bool evr_row_group_encode(evr_codec *codec, const evr_row_group *group, evr_bytes *stored);

/* Fills a group that has just been reset. `stored` is untrusted. */
evr_status evr_row_group_decode(evr_codec *codec, evr_bytes stored, evr_row_group *group);

#endif
