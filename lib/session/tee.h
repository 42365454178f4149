/* One observer that is both a replayer and a recorder, so that the recorder sees the inputs that
 * the replayer injects and the results that it serves. */
#ifndef EVR_SESSION_TEE_H
#define EVR_SESSION_TEE_H

#include "bus/seam.h"

const evr_observer *evr_tee(const evr_observer *replayer, const evr_observer *recorder, bool lean);

/* From inside one of the replayer's hooks: calls `then` once the recorder has seen the same thing.
 */
void evr_tee_defer(void (*then)(void));

#endif
