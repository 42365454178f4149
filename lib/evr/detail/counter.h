/* A number that differs at each use, for the names of a macro's locals. Nothing here is for
 * programs to use. */
#ifndef EVR_DETAIL_COUNTER_H
#define EVR_DETAIL_COUNTER_H

/* Otherwise clang's -Wpedantic warns at each use, where `__extension__` cannot silence it. */
#ifdef __clang__
#pragma clang system_header
#endif

#define EVR_COUNTER_ __COUNTER__

#endif
