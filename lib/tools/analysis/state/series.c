#include "tools/analysis/state/series.h"

#include <stdlib.h>

enum {
    FIRST_MARKS_BACK = 256,
    GROWTH = 4
};

bool evr_series_init(evr_series *series, evr_state_key key, const char *path)
{
    *series = (evr_series){.key = key, .path = strdup(path)};
    return series->path;
}

void evr_series_free(evr_series *series)
{
    free(series->path);
    evr_buffer_free(&series->scratch);
    *series = (evr_series){0};
}

evr_part evr_series_find(evr_series *series, evr_recording *recording, const evr_part *sample)
{
    if (sample->layout && sample->layout == series->place.layout) {
        series->place.wire = sample->wire;
        return series->place;
    }
    const evr_part found = evr_part_find(sample, series->path, &series->scratch);
    if (series->scratch.failed)
        evr_recording_lacks_memory(recording);
    if (found.layout && found.layout == sample->layout && !found.layout->has_variable)
        series->place = found;
    return found;
}

bool evr_series_take(evr_series *series, const evr_part *value)
{
    const uint64_t before = series->digest;
    series->digest = evr_part_digest(value);
    return series->digest != before;
}

typedef struct change_search {
    evr_series *series;
    evr_operation operation;
    evr_mark_reader marks;
    evr_samples samples;
    bool has_value; /* so the next sample can be told from it */
} change_search;

static evr_change next_in_marks(change_search *search)
{
    evr_recording *recording = search->operation.recording;
    const uint64_t total = evr_recording_run(recording)->marks;
    for (const evr_record *mark; (mark = evr_mark_reader_next(&search->marks)) &&
                                 evr_operation_tick(&search->operation, mark->id, total);) {
        if (!evr_mark_is_state(mark) || evr_state_key_of(recording, mark) != search->series->key)
            continue;
        bool changes = false;
        for (evr_samples_begin(&search->samples, mark); evr_samples_next(&search->samples);) {
            const evr_part value =
                evr_series_find(search->series, recording, &search->samples.value);
            changes |= evr_series_take(search->series, &value) && search->has_value;
            search->has_value = true;
        }
        if (changes)
            return (evr_change){mark->id, mark->frame, mark->kind};
    }
    return (evr_change){0};
}

static change_search begin(evr_series *series, evr_recording *recording, evr_monitor monitor)
{
    return (change_search){.series = series,
                           .operation = {.recording = recording, .monitor = monitor},
                           .marks.recording = recording,
                           .has_value = true};
}

static evr_change end(change_search *search, evr_change found)
{
    if (search->samples.text.failed)
        evr_recording_lacks_memory(search->operation.recording);
    evr_mark_reader_free(&search->marks);
    evr_samples_free(&search->samples);
    return evr_operation_end(&search->operation, true, NULL) ? found : (evr_change){0};
}

evr_change evr_series_next_change(evr_series *series, evr_recording *recording, uint64_t frame,
                                  evr_monitor monitor)
{
    change_search search = begin(series, recording, monitor);
    evr_mark_reader_choose_frames(&search.marks, frame + 1, UINT64_MAX);
    return end(&search, next_in_marks(&search));
}

/* Marks are quicker to read forward, so it starts ever further back until it meets a change. */
evr_change evr_series_previous_change(evr_series *series, evr_recording *recording, uint64_t frame,
                                      evr_monitor monitor)
{
    change_search search = begin(series, recording, monitor);
    const uint64_t last = search.marks.last = evr_recording_mark_before(recording, frame);
    evr_change found = {0};
    for (uint64_t back = FIRST_MARKS_BACK, first = 0;
         !found.mark && first != 1 && evr_operation_end(&search.operation, true, NULL);
         back *= GROWTH) {
        first = search.marks.next = last > back ? last - back : 1;
        series->digest = 0;
        search.has_value = first == 1;
        for (evr_change next; (next = next_in_marks(&search)).mark;)
            found = next;
    }
    return end(&search, found);
}
