/* Moving the program's open descriptors from real files to the replay's copies. It is safe in a
 * signal handler and after a fork. */
#ifndef EVR_EFFECTS_DESCRIPTORS_H
#define EVR_EFFECTS_DESCRIPTORS_H

#include "effects/place.h"

/* Moves the working folder, and those that are open for reading, if they are at that place or under
 * it. It must have been copied whole. */
void evr_descriptors_follow(const evr_place *place);

/* For one whose real file the replay has deleted: it gets a copy that has no name either. `place`
 * is what it named. */
bool evr_descriptor_detach(int descriptor, const evr_place *place);

#endif
