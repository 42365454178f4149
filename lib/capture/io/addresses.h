/* Sockets' addresses, which a recording holds as text: "127.0.0.1:80", "[::1]:80", "unix:/run/x",
 * or "raw:" and hex digits. No address is no text. */
#ifndef EVR_CAPTURE_IO_ADDRESSES_H
#define EVR_CAPTURE_IO_ADDRESSES_H

#include "capture/call.h"

#include <sys/socket.h>

typedef struct evr_address_text {
    char text[2 * sizeof(struct sockaddr_storage) + 8];
} evr_address_text;

/* The text has no white space. */
evr_address_text evr_address_format(const void *given, socklen_t size);

/* Takes the text up to any white space. As with getsockname, `*room` becomes the whole size. Text
 * that is no address gives one of no size. */
void evr_address_parse(const char *text, void *out, socklen_t *room);

/* Gives the program an address by way of a read. `found` is looked at only outside a replay. */
void evr_address_give(evr_call *call, const char *name, const void *found, socklen_t size,
                      void *out, socklen_t *room);

/* Checks an address to which a captured call sends, connects or binds. */
void evr_address_check(const evr_call *call, const void *given, socklen_t size);

#endif
