/* Internet sockets that reach nobody. */
#ifndef EVR_EFFECTS_SOCKETS_H
#define EVR_EFFECTS_SOCKETS_H

#include "effects/held_back.h"

void evr_hold_socket_calls(evr_held_back *held_back);

/* The TCP port of the X server that DISPLAY names, or 0 if it names none over the network. */
uint16_t evr_display_port(void);

/* A new socket that reaches nobody. If that one is such a socket, it has the same addresses. -1 on
 * failure. */
int evr_sink_like(int socket);

#endif
