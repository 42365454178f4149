/* Writing a recording: records go in, and rows come out. The recorder's writer, recovery
 * and the tools that make recordings all use it.
 *
 * Causes, frames, ids and outcomes follow from the order of the records. One that does not fit the
 * stream, or a failed write, makes the builder fail: later calls do nothing, and evr_builder_error
 * has the cause. Times that run backwards are clamped. */
#ifndef EVR_STORE_BUILDER_H
#define EVR_STORE_BUILDER_H

#include "store/rows.h"

typedef struct evr_builder evr_builder;

/* The path must not exist (EVR_ERROR_EXISTS), or be an empty file that the caller has just made.
 * Nothing is journalled or synced, so build under a temporary name, and remove it on failure. */
evr_builder *evr_builder_create(const char *path, const evr_setup *setup, evr_error *error);

/* The same in the newest format, for a file that only evr will read. It has no views, which are
 * most of what a small file costs to make and to open. */
evr_builder *evr_builder_create_scratch(const char *path, const evr_setup *setup, evr_error *error);

/* Commits, leaves one self-contained file, and destroys the builder whatever the result. */
bool evr_builder_finish(evr_builder *builder, evr_ending ending, evr_truncation truncation,
                        evr_error *error);

/* Destroys the builder without committing. */
void evr_builder_abandon(evr_builder *builder);

/* NULL while all is well. */
const evr_error *evr_builder_error(const evr_builder *builder);

/* Each returns what these arguments were given before, or else a new one; 0 or NULL on failure. A
 * type lasts as long as the builder. */
evr_name_id evr_builder_name(evr_builder *builder, evr_name_role role, const char *text);
evr_type_info *evr_builder_type(evr_builder *builder, const evr_layout *layout, evr_type_use use,
                                uint64_t categories);
evr_type_info *evr_builder_saved_type(evr_builder *builder, evr_bytes saved, evr_type_use use,
                                      uint64_t categories);

/* Also the highest id. */
uint32_t evr_builder_name_count(const evr_builder *builder);

/* NULL when the builder has no such type. */
evr_type_info *evr_builder_find_type(const evr_builder *builder, evr_type_id id);

/* Adds a record to its thread's stream. Its name ids and its type are this builder's. Returns the
 * id that an EVENT has in the file, and otherwise 0. */
uint64_t evr_builder_add(evr_builder *builder, const evr_record *record);

/* Lean recordings: what the current frame's unstored events and calls came to. */
void evr_builder_digests(evr_builder *builder, evr_digests digests, uint64_t events);

#endif
