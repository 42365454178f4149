/* Making a replay's files agree with what the recording says. A path may come from the recording,
 * and so from anyone: recorded contents go only into memory, or among the replay's private files.
 */
#ifndef EVR_CAPTURE_FILES_SERVING_H
#define EVR_CAPTURE_FILES_SERVING_H

#include "capture/files/facts.h"
#include "capture/files/opening.h"

#include <limits.h>
#include <sys/stat.h>

/* Gives a descriptor for a file that the recorded run did open. `name` is what its reads call it.
 */
int evr_serve_file(const evr_opening *opening, const char *name, evr_file_facts facts,
                   evr_bytes contents);

/* Has the verdict name the real file, if it is there and is not what was served. */
void evr_compare_served(const evr_opening *opening, const char *name, evr_bytes contents);

/* The path by which to repeat a change that worked in the recording; NULL if it is not to be. */
const char *evr_path_to_change(int at, const char *path, char room[PATH_MAX]);

/* The recorded size, unless the file is code or the run's own, which are never served. */
off_t evr_serve_size(int at, const char *path, uint64_t writing, off_t recorded);

void evr_serve_working_folder(const char *path);

#endif
