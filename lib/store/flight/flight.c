/* Filling the log, and deciding when its chunks age. */
#include "store/flight/flight_internal.h"

#include "base/hash.h"
#include "store/resume.h"
#include "store/rows/log_tables.h"

#include <stdlib.h>

enum {
    /* The stretch is longer than was asked for by up to one chunk. */
    CHUNKS_PER_STRETCH = 16,
    CHUNKS_PER_FILE = 16,
    CHUNK_MIN_BYTES = 32 << 10,
    /* A silence counts for at most this part of the stretch, so a crash that follows a long one
     * still has what came before. */
    SILENCES_PER_STRETCH = 4,
    /* After such a silence many chunks are due at once, and the ring must not fill meanwhile. */
    AGED_PER_SEAL = 3,
    UNPACKED_PER_COMMIT = 16,
    /* Once unpacked, a source takes uncompressed rows, and so does each thing that names it. */
    NAME_WEIGHT = 24,
    SOURCE_USE_WEIGHT = 96,
    /* So does each site at which a thread publishes, and threads may come and go without end. */
    THREAD_SITE_WEIGHT = 96,
    THREAD_SITES_MAX = 4096
};

/* A CALL's entry has 30 bits for its source, and evr_ring_entry_id has room for 32 TiB. These leave
 * a margin for what the program has written beyond the last commit. */
#define NAMES_MAX UINT64_C(1000000000)
#define LANE_MAX_BYTES UINT64_C(32000000000000)

static void choose_chunk_size(evr_flight *flight)
{
    const uint64_t max_bytes = flight->state.max_bytes, share = max_bytes / CHUNKS_PER_FILE;
    flight->chunk_bytes = !max_bytes || share > EVR_CHUNK_MAX_BYTES ? EVR_CHUNK_MAX_BYTES : share;
    if (flight->chunk_bytes < CHUNK_MIN_BYTES)
        flight->chunk_bytes = CHUNK_MIN_BYTES;
}

static void load_state(evr_flight *flight)
{
    evr_flight_state *state = &flight->state;
    const evr_kept_item *saved = evr_kept_find(&flight->kept, EVR_KEPT_STATE, 0, sizeof *state);
    if (saved)
        memcpy(state, evr_kept_head(saved), sizeof *state);
    else if (flight->kept.items.count || flight->run->stretch.history)
        EVR_DAMAGED(flight->database, "its writer's state is missing");
    flight->settings.start_ticks = state->start_ticks;
    flight->settings.tick_ns = state->tick_ns;
    flight->log.extent = state->log;
    flight->opened_clock_ns = state->clock_ns;
    flight->filter =
        (evr_lean_filter){.swap = {.bus = state->swap_bus,
                                   .ordinal = state->swap_ordinal,
                                   .time_ns = (int64_t)(state->swap_time_ns % EVR_TIME_MAX)},
                          .site = state->swap_site,
                          .is_in_swap = state->is_in_swap};
    choose_chunk_size(flight);
}

static bool save_state(evr_flight *flight)
{
    evr_flight_state *state = &flight->state;
    state->start_ticks = flight->settings.start_ticks;
    state->tick_ns = flight->settings.tick_ns;
    state->log = flight->log.extent;
    state->swap_bus = flight->filter.swap.bus;
    state->swap_ordinal = flight->filter.swap.ordinal;
    state->swap_time_ns = (uint64_t)flight->filter.swap.time_ns;
    state->swap_site = flight->filter.site;
    state->is_in_swap = flight->filter.is_in_swap;
    const evr_kept_item *saved = evr_kept_create(&flight->kept, EVR_KEPT_STATE, 0, sizeof *state);
    if (saved)
        memcpy(evr_kept_head(saved), state, sizeof *state);
    return evr_kept_save(&flight->kept);
}

evr_flight *evr_flight_resume(evr_builder *builder)
{
    evr_database *database = evr_builder_database(builder);
    evr_flight *flight = calloc(1, sizeof *flight);
    if (!flight) {
        EVR_NO_MEMORY(database);
        return NULL;
    }
    flight->builder = builder;
    flight->database = flight->kept.database = flight->log.database = database;
    flight->run = evr_builder_run(builder);
    flight->decoder = (evr_decoder){.settings = &flight->settings, .builder = builder};
    if (!evr_log_tables_exist(database))
        EVR_DAMAGED(database, "its recent records are missing");
    else if (evr_kept_load(&flight->kept))
        load_state(flight);
    if (!database->failed)
        return flight;
    evr_flight_destroy(flight);
    return NULL;
}

void evr_flight_destroy(evr_flight *flight)
{
    if (!flight)
        return;
    evr_kept_free(&flight->kept);
    evr_log_free(&flight->log);
    evr_map_free(&flight->thread_sites);
    free(flight);
}

bool evr_flight_limit_size(evr_flight *flight, uint64_t max_bytes)
{
    flight->state.max_bytes = max_bytes;
    choose_chunk_size(flight);
    return flight->kept.saved_bytes < max_bytes;
}

bool evr_flight_lacks_ids(const evr_flight *flight, const evr_ring_position *position)
{
    for (size_t lane = 0; lane < evr_position_lanes(position); lane++)
        if (position->of[lane] > LANE_MAX_BYTES)
            return true;
    return flight->state.names > NAMES_MAX;
}

void evr_flight_count_rounds(evr_flight *flight, _Atomic uint64_t *rounds)
{
    flight->rounds = rounds;
}

static void count_round(const evr_flight *flight)
{
    if (flight->rounds)
        ++*flight->rounds;
}

static bool route_oldest(evr_flight *flight)
{
    evr_bytes entries;
    evr_ring_entry entry;
    uint32_t thread;
    if (!evr_log_take_oldest(&flight->log, &entries))
        return false;
    while (evr_logged_take(&entries, &entry, &thread))
        if (!evr_route_entry(flight, &entry, thread))
            return false;
    count_round(flight);
    evr_ongoing_sweep(flight);
    return !entries.size || evr_flight_is_invalid(flight);
}

static bool age_oldest(evr_flight *flight)
{
    if (!flight->run->stretch.history)
        evr_builder_become_lean(flight->builder);
    return route_oldest(flight);
}

static bool oldest_is_due(evr_flight *flight)
{
    return !evr_log_is_empty(&flight->log) &&
           (uint64_t)evr_log_oldest_clock_ns(&flight->log) + (uint64_t)flight->run->setup.keep_ns <
               flight->state.clock_ns;
}

static uint64_t less(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

/* Of the pages in use, what the log does not take. */
static uint64_t settled_bytes(evr_flight *flight)
{
    evr_database *database = flight->database;
    const int64_t pages = evr_database_number(database, "PRAGMA page_count") -
                          evr_database_number(database, "PRAGMA freelist_count");
    return less((uint64_t)(pages * evr_database_number(database, "PRAGMA page_size")),
                flight->log.extent.bytes);
}

/* It may be days of rows, and whoever waits must see progress meanwhile. */
static bool drop_history(evr_flight *flight)
{
    while (
        evr_database_run(flight->database,
                         "DELETE FROM _row_group WHERE id IN (SELECT id FROM _row_group LIMIT 256)",
                         NULL, 0) &&
        sqlite3_changes(flight->database->handle))
        count_round(flight);
    evr_names_forget_ids(flight);
    flight->filter = (evr_lean_filter){0};
    return evr_builder_drop_history(flight->builder, 0, 0);
}

/* The newest records stay whatever their size. The margin is for rows that the builder still holds,
 * and for the next chunk. */
static bool make_room(evr_flight *flight)
{
    const evr_log_extent *log = &flight->log.extent;
    const uint64_t max_bytes = flight->state.max_bytes, room = max_bytes - max_bytes / 8;
    for (uint64_t settled; max_bytes && (settled = settled_bytes(flight)) + log->weight > room;) {
        const bool can_age =
            log->first_id + 1 < log->end_id && log->entry_bytes > 2 * flight->chunk_bytes;
        const bool drops = flight->run->setup.lean && settled > room / 2;
        if (!drops && !can_age)
            break;
        if (!(drops ? drop_history(flight) : age_oldest(flight)))
            return false;
    }
    return !flight->database->failed;
}

static bool seal(evr_flight *flight, uint64_t most_aged)
{
    flight->opened_clock_ns = flight->state.clock_ns;
    if (!evr_log_seal(&flight->log, (int64_t)flight->state.clock_ns))
        return false;
    if (flight->state.phase != EVR_FLIGHT_AGING)
        return true;
    for (; most_aged && oldest_is_due(flight); most_aged--)
        if (!age_oldest(flight))
            return false;
    return make_room(flight);
}

/* A chunk is sealed before the entry that would make it span too long. */
static void follow_clock(evr_flight *flight, const evr_ring_entry *entry)
{
    evr_flight_state *state = &flight->state;
    if (entry->form == EVR_RING_DELIVER || entry->form >= EVR_RING_THREAD)
        return;
    const uint64_t keep_ns = (uint64_t)flight->run->setup.keep_ns;
    const uint64_t time_ns =
        (uint64_t)evr_ring_time_ns(&flight->settings, evr_entry_word(entry, 0));
    const uint64_t passed_ns = less(time_ns, state->time_ns),
                   counted_ns = passed_ns <= keep_ns / SILENCES_PER_STRETCH
                                    ? passed_ns
                                    : keep_ns / SILENCES_PER_STRETCH + 1;
    if (state->clock_ns + counted_ns - flight->opened_clock_ns > keep_ns / CHUNKS_PER_STRETCH)
        seal(flight, AGED_PER_SEAL);
    state->time_ns += passed_ns;
    state->clock_ns += counted_ns;
}

/* Now and then it forgets them all, which only makes the estimate a little high. */
static bool is_new_thread_site(evr_flight *flight, const evr_ring_entry *event, uint32_t thread)
{
    const uint64_t key =
        evr_hash_word(evr_hash_word(thread, evr_entry_word(event, offsetof(evr_ring_event, bus))),
                      evr_entry_word(event, offsetof(evr_ring_event, source)));
    if (evr_map_get(&flight->thread_sites, key))
        return false;
    if (flight->thread_sites.count >= THREAD_SITES_MAX)
        evr_map_clear(&flight->thread_sites);
    evr_map_put(&flight->thread_sites, key, true);
    return true;
}

/* About how much more than in the log the entry will take once it is unpacked. */
static uint64_t weight_of(evr_flight *flight, const evr_ring_entry *entry, uint32_t thread)
{
    const uint64_t names =
        evr_entry_word(entry, entry->form == EVR_RING_CALL ? offsetof(evr_ring_call, handler)
                                                           : offsetof(evr_ring_event, source));
    if (entry->form == EVR_RING_IMMEDIATE || entry->form == EVR_RING_WAITING) {
        if ((uint32_t)names)
            return SOURCE_USE_WEIGHT;
        return thread && is_new_thread_site(flight, entry, thread) ? THREAD_SITE_WEIGHT : 0;
    }
    if (entry->form == EVR_RING_CALL)
        return names >> 34 ? SOURCE_USE_WEIGHT / 2 : 0;
    return entry->form == EVR_RING_NAME ? NAME_WEIGHT + entry->rest.size : 0;
}

bool evr_flight_lacks_definition(evr_flight *flight, const evr_ring_entry *entry)
{
    const evr_record *record = &flight->decoder.record;
    const uint64_t known = flight->state.names;
    evr_ring_cancelled cancel;
    if (entry->form == EVR_RING_CANCELLED &&
        evr_entry_take(&(evr_ring_entry){.rest = entry->rest}, &cancel, sizeof cancel))
        return cancel.bus > known || cancel.type > flight->run->types;
    if (evr_entry_is_definition(entry) || entry->form >= EVR_RING_THREAD)
        return false;
    return !evr_decode_record(&flight->decoder, *entry, 0) || record->bus > known ||
           record->name > known || record->source > known || record->site > known ||
           (record->kind == EVR_RECORD_SOURCE && record->parent > known);
}

bool evr_flight_take(evr_flight *flight, const evr_ring_settings *settings,
                     const evr_ring_entry *entry, uint32_t thread)
{
    flight->settings.start_ticks = settings->start_ticks;
    flight->settings.tick_ns = settings->tick_ns;
    if (flight->database->failed)
        return true;
    /* Types are few, and keep their ids. The drain may give a definition more than once. */
    if (entry->form == EVR_RING_TYPE)
        return evr_decode_entry(&flight->decoder,
                                &(evr_ring_entry){entry->form, entry->small, .rest = entry->rest},
                                thread);
    if (entry->form == EVR_RING_NAME) {
        const uint64_t id = evr_entry_word(entry, 0);
        if (id != flight->state.names + 1)
            return id && id <= flight->state.names;
        flight->state.names = id;
    } else if (!flight->is_unpacked) {
        follow_clock(flight, entry);
    }
    if (flight->is_unpacked) {
        evr_route_entry(flight, entry, thread);
        return true;
    }
    evr_logged_add(&flight->log.open, entry, thread);
    flight->log.open_weight += weight_of(flight, entry, thread);
    if (flight->log.open.size >= flight->chunk_bytes)
        seal(flight, AGED_PER_SEAL);
    return true;
}

bool evr_flight_commit(evr_flight *flight, const evr_ring_position *position)
{
    if (flight->is_unpacked) {
        evr_ongoing_sweep(flight);
        evr_kept_forget_changes(&flight->kept);
    } else if (!seal(flight, AGED_PER_SEAL) || !save_state(flight)) {
        return false;
    }
    return evr_builder_commit(flight->builder, *position);
}

void evr_flight_give_up_log(evr_flight *flight)
{
    flight->log.extent = (evr_log_extent){0};
}

bool evr_flight_unpack(evr_flight *flight, const evr_ring_position *position)
{
    evr_flight_state *state = &flight->state;
    if (flight->is_unpacked || !seal(flight, UINT64_MAX))
        return !flight->database->failed;
    if (state->phase == EVR_FLIGHT_AGING)
        state->phase = EVR_FLIGHT_ENDING_LEAN;
    for (uint64_t count = 1; !evr_log_is_empty(&flight->log); count++)
        if (!route_oldest(flight) ||
            (count % UNPACKED_PER_COMMIT == 0 && !evr_flight_commit(flight, position)))
            return false;
    if (state->phase != EVR_FLIGHT_IN_STRETCH)
        evr_route_begin_stretch(flight);
    flight->is_unpacked = true;
    return evr_log_tables_drop(flight->database);
}
