/* Copying real entries among the replay's own. A failure leaves its cause in errno. All of it is
 * safe in a signal handler and after a fork. */
#ifndef EVR_EFFECTS_COPIES_H
#define EVR_EFFECTS_COPIES_H

#include "effects/place.h"

#include <stdatomic.h>

/* `is_in_use` is set before the first is made. */
void evr_copies_begin(atomic_bool *is_in_use);

bool evr_make_folders_above(evr_place *place);

/* A folder's copy is empty, and the real entries show through it. */
bool evr_copy_entry(evr_place *place, bool with_contents);
bool evr_copy_tree(evr_place *place);
bool evr_copy_contents(const char *from, int copy);

/* As the program sees it. If not, errno is ENOTEMPTY. */
bool evr_folder_is_empty(evr_place *place);

#endif
