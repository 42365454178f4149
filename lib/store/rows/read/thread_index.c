/* Each thread has a list of the places where its name or its innermost job changed, in order. A
 * question is a binary search in that list. */
#include "store/threads.h"

#include "store/rows/read/recording_internal.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_MARKS = 1024
};

static evr_indexed_edges *edges_of(const evr_edge_table *table, uint32_t thread)
{
    const uint64_t found = evr_map_get(&table->by_thread, thread);
    return found ? &table->threads.items[found - 1] : NULL;
}

static uint64_t latest_value(const evr_edge_table *table, uint32_t thread)
{
    const evr_indexed_edges *edges = edges_of(table, thread);
    return edges && edges->count ? edges->items[edges->count - 1].value : 0;
}

static bool add_edge(evr_edge_table *table, const evr_record *mark, uint64_t value)
{
    if (!edges_of(table, mark->thread) &&
        !(EVR_ARRAY_PUSH(&table->threads) &&
          evr_map_put(&table->by_thread, mark->thread, table->threads.count)))
        return false;
    evr_indexed_edges *edges = edges_of(table, mark->thread);
    evr_indexed_edge *edge = EVR_ARRAY_PUSH(edges);
    if (edge)
        *edge =
            (evr_indexed_edge){{mark->id, mark->after_event + 1, (uint64_t)mark->time_ns}, value};
    return edge;
}

static bool add_name(evr_thread_index *index, const evr_record *mark)
{
    return mark->edge != EVR_EDGE_BEGIN ||
           mark->name == latest_value(&index->names, mark->thread) ||
           add_edge(&index->names, mark, mark->name);
}

static bool add_job_edge(evr_thread_index *index, const evr_record *mark)
{
    const uint64_t open = latest_value(&index->job_edges, mark->thread);
    if (mark->edge == EVR_EDGE_BEGIN) {
        evr_indexed_job *job = EVR_ARRAY_PUSH(&index->jobs);
        if (job)
            *job =
                (evr_indexed_job){mark->id, mark->number, open, mark->time_ns, mark->name, false};
        return job && add_edge(&index->job_edges, mark, index->jobs.count);
    }
    if (mark->edge != EVR_EDGE_END || !open)
        return true;
    evr_indexed_job *job = &index->jobs.items[open - 1];
    job->finished = true;
    job->time_ns = mark->time_ns > job->time_ns ? mark->time_ns - job->time_ns : 0;
    return add_edge(&index->job_edges, mark, job->outer);
}

/* False once there is no more to read. */
static bool read_batch(evr_recording *recording, evr_record_kind kind)
{
    evr_thread_index *index = &recording->threads;
    evr_edge_table *table = kind == EVR_RECORD_JOB ? &index->job_edges : &index->names;
    evr_database *database = &recording->database;
    const evr_run *run = &recording->row.run;
    if (table->last_mark >= run->marks || run->setup.format < evr_traits[kind].since_format ||
        database->failed)
        return false;
    evr_walk walk = {.id = table->last_mark};
    bool has_row = true;
    for (size_t count = 0; !database->failed && count < BATCH_MARKS; count++) {
        const evr_row_reader row = evr_walk_to_kind(recording, &walk, kind);
        evr_record mark;
        evr_place place;
        has_row = row.valid;
        if (!has_row || !evr_mark_from_row(recording, row, &mark, &place))
            break;
        if (mark.id <= table->last_mark || mark.kind != kind)
            EVR_DAMAGED(database, "its records are out of order");
        else if (!(kind == EVR_RECORD_JOB ? add_job_edge : add_name)(index, &mark))
            EVR_NO_MEMORY(database);
        table->last_mark = mark.id;
        table->last_event = mark.after_event;
    }
    evr_walk_stop(&walk);
    if (!has_row)
        table->last_mark = run->marks;
    return !database->failed;
}

/* How many of a thread's edges are at or before a place. */
static size_t count_up_to(const evr_indexed_edges *edges, evr_edge_term term, uint64_t place)
{
    size_t low = 0, high = edges->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (edges->items[middle].place[term] <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

evr_name_id evr_recording_thread_name(evr_recording *recording, uint32_t thread, int64_t time_ns)
{
    while (thread && read_batch(recording, EVR_RECORD_THREAD))
        continue;
    const evr_indexed_edges *edges = thread ? edges_of(&recording->threads.names, thread) : NULL;
    if (!edges || !edges->count)
        return 0;
    const size_t count = count_up_to(edges, EVR_BY_TIME, (uint64_t)time_ns);
    return (evr_name_id)edges->items[count - (count > 0)].value;
}

/* The job's index plus 1, or 0. The caller has read far enough. */
static uint64_t find_job(const evr_recording *recording, uint32_t thread, evr_edge_term term,
                         uint64_t place)
{
    const evr_indexed_edges *edges = edges_of(&recording->threads.job_edges, thread);
    const size_t count = edges ? count_up_to(edges, term, place) : 0;
    return count ? edges->items[count - 1].value : 0;
}

static uint64_t job_of_mark(evr_recording *recording, const evr_record *mark)
{
    if (!mark->thread)
        return 0;
    while (recording->threads.job_edges.last_mark < mark->id &&
           read_batch(recording, EVR_RECORD_JOB))
        continue;
    return find_job(recording, mark->thread, EVR_BY_MARK, mark->id);
}

static void read_jobs_past_event(evr_recording *recording, uint64_t event)
{
    while (recording->threads.job_edges.last_event < event && read_batch(recording, EVR_RECORD_JOB))
        continue;
}

static evr_actor actor_at(evr_recording *recording, uint32_t thread, int64_t time_ns, uint64_t job)
{
    evr_actor actor = {thread, evr_recording_thread_name(recording, thread, time_ns), 0, 0};
    if (job) {
        actor.job = recording->threads.jobs.items[job - 1].name;
        actor.job_key = recording->threads.jobs.items[job - 1].key;
    }
    return actor;
}

evr_actor evr_publisher_of(evr_recording *recording, const evr_stored_event *event)
{
    if (!event->thread)
        return (evr_actor){0};
    read_jobs_past_event(recording, event->id);
    return actor_at(recording, event->thread, event->time_ns,
                    find_job(recording, event->thread, EVR_BY_EVENT, event->id));
}

evr_actor evr_deliverer_of(evr_recording *recording, const evr_stored_event *event)
{
    evr_stored_swap swap;
    evr_stored_frame frame;
    if (!evr_recording_swap(recording, event->swap, &swap))
        return evr_publisher_of(recording, event);
    if (!swap.thread || !evr_recording_frame_extent(recording, swap.frame, &frame))
        return (evr_actor){0};
    read_jobs_past_event(recording, frame.last_event + 1);
    /* A swap has only its time to place it among the marks. Without times, a job that delivers is
     * taken to be the one that published, if that was on the same thread. */
    uint64_t job = 0;
    if (!recording->row.run.setup.untimed)
        job = find_job(recording, swap.thread, EVR_BY_TIME, (uint64_t)swap.time_ns);
    else if (swap.thread == event->thread && event->kind != EVR_EVENT_POSTED)
        job = find_job(recording, swap.thread, EVR_BY_EVENT, event->id);
    return actor_at(recording, swap.thread, swap.time_ns, job);
}

evr_actor evr_author_of(evr_recording *recording, const evr_record *mark)
{
    return actor_at(recording, mark->thread, mark->time_ns, job_of_mark(recording, mark));
}

evr_stored_job evr_job_around(evr_recording *recording, const evr_record *mark)
{
    const uint64_t found = job_of_mark(recording, mark);
    if (!found)
        return (evr_stored_job){0};
    while (!recording->threads.jobs.items[found - 1].finished &&
           read_batch(recording, EVR_RECORD_JOB))
        continue;
    const evr_indexed_job *job = &recording->threads.jobs.items[found - 1];
    return (evr_stored_job){job->id, job->key, job->name, job->finished,
                            job->finished ? job->time_ns : 0};
}

/* Any other zone in the job lies inside that one. */
uint64_t evr_job_timed_by(evr_recording *recording, const evr_record *zone)
{
    const uint64_t found = zone->kind == EVR_RECORD_ZONE ? job_of_mark(recording, zone) : 0;
    const evr_indexed_job *job = found ? &recording->threads.jobs.items[found - 1] : NULL;
    if (!job || zone->zone.parent > job->id)
        return 0;
    const char *name = evr_recording_name(recording, job->name);
    return strcmp(name, evr_recording_name(recording, zone->name)) == 0 ? job->id : 0;
}

static void free_table(evr_edge_table *table)
{
    for (size_t i = 0; i < table->threads.count; i++)
        free(table->threads.items[i].items);
    free(table->threads.items);
    evr_map_free(&table->by_thread);
}

void evr_thread_index_free(evr_thread_index *index)
{
    free_table(&index->names);
    free_table(&index->job_edges);
    free(index->jobs.items);
}
