/* What changes for the program's outside calls when a replay is taken over.
 *
 * A replay leaves out much of what the program asks for: it sets no timer or terminal mode, and
 * binds no socket. If it is going to be taken over, each family of calls keeps what it has left
 * out, and makes up for it then. That never happens in the middle of a wrapper's work, but before
 * the call's next read or at its end. The call is live from there. */
#ifndef EVR_CAPTURE_TAKE_OVER_H
#define EVR_CAPTURE_TAKE_OVER_H

#include "base/buffer.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As any session starts. */
void evr_take_over_begin(void);

/* Whether this session is a replay that is going to be taken over, or has been. */
bool evr_take_over_is_wanted(void);

/* On the logic thread: calls `go_live` now, unless a captured call is under way. `lost` is room for
 * a list of what could not go on. */
void evr_take_over_when_safe(void (*go_live)(void), char *lost, size_t lost_room);

/* For a captured call, where it is safe: does what that has left to do. */
void evr_take_over_finish(void);

/* From a family that is going live: adds to the list of what could not go on. */
void evr_take_over_lose(const char *format, ...) EVR_PRINTF(1, 2);

/* In a replay, the recording's time at the calling thread's place; or 0 if it has no times. */
int64_t evr_recorded_time_ns(void);

#endif
