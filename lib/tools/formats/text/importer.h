/* What the files that turn lines into a recording share. Each import_VERB reads the current line.
 */
#ifndef EVR_FORMATS_TEXT_IMPORTER_H
#define EVR_FORMATS_TEXT_IMPORTER_H

#include "store/builder.h"
#include "tools/formats/text/line.h"
#include "tools/formats/text/waiting.h"

/* A swap or a delivery that has not ended. */
typedef struct text_scope {
    evr_span span;
    evr_name_id bus;
    uint32_t ordinal;
    uint64_t left;
    evr_call_outcome outcome; /* of a delivery's latest call */
} text_scope;

typedef struct text_importer {
    text_line line;
    evr_builder *builder;
    bool is_scenario; /* written by hand: no header, and only inputs and reads */
    bool lean;

    uint64_t frame;
    uint64_t unlisted_frames;
    uint32_t segment;
    evr_map ordinals; /* this frame's last, by bus */
    evr_name_id first_bus;
    EVR_ARRAY(text_scope) scopes;
    text_waiting waiting;

    evr_map declared;    /* the type that each name now means */
    evr_map check_types; /* by name */
    evr_map read_kinds;  /* by name and read kind */
    evr_buffer wire;
} text_importer;

/* import.c */

/* False, with the line blamed, once the builder has failed. */
bool import_is_built(const text_importer *im);
bool import_remember(const text_importer *im, evr_map *map, uint64_t key, uint64_t value);
/* Takes a member and reads it as a name, if it is there. */
bool import_name(text_importer *im, cJSON *object, const char *key, evr_name_role role,
                 evr_name_id *id);
/* Takes over `layout`, which may be NULL after a failure. NULL on failure. */
evr_type_info *import_layout(text_importer *im, evr_layout *layout, evr_type_use use,
                             uint64_t categories);

/* The type whose id a map has under that key, or NULL. */
evr_type_info *import_find_type(const text_importer *im, const evr_map *map, uint64_t key);

/* import_flow.c */

void import_close_scopes(text_importer *im, size_t depth);
bool import_swap(text_importer *im, const char *verb);
bool import_event(text_importer *im, const char *verb);
bool import_deliver(text_importer *im, const char *verb);
bool import_cancel(text_importer *im, const char *verb);
bool import_calls(text_importer *im, const char *verb);

/* import_marks.c */

bool import_check(text_importer *im, const char *verb);
bool import_reads(text_importer *im, const char *verb);
bool import_blob(text_importer *im, const char *verb);
bool import_failure(text_importer *im, const char *verb);
bool import_digests(text_importer *im, const char *verb);

#endif
