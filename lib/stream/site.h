/* A site is where the program did something. A mark knows its own "file:line". An intercepted call
 * knows only its address, which it writes as one word:
 *
 *     /usr/games/my%20game+0x1a2b@BUILD_ID
 *
 * The tools turn that into a line, with code that is never linked into a user's program. */
#ifndef EVR_STREAM_SITE_H
#define EVR_STREAM_SITE_H

#include "base/buffer.h"

#include <limits.h>

enum {
    EVR_BUILD_ID_DIGITS_MAX = 128
};

typedef struct evr_code_address {
    char module[PATH_MAX];
    uint64_t offset;                            /* as the module's own file counts addresses */
    char build_id[EVR_BUILD_ID_DIGITS_MAX + 1]; /* in hex; empty if the module has none */
} evr_code_address;

/* Adds a module's path as a site has it. */
void evr_site_add_module(evr_buffer *out, const char *path);

/* False for a site that is not an address. */
bool evr_site_parse(evr_bytes site, evr_code_address *address);

typedef enum evr_site_detail {
    EVR_SITE_UNKNOWN,
    EVR_SITE_FUNCTION,
    EVR_SITE_LINE
} evr_site_detail;

/* Adds what is known of an address, not escaped. */
typedef evr_site_detail evr_site_finder(evr_buffer *out, const evr_code_address *address);

/* The command calls this once, before anything else. */
void evr_sites_find_with(evr_site_finder *finder);
bool evr_sites_have_finder(void);

/* Adds a site as users see it, not escaped: "game.c:42", "main in game" or "game+0x1a2b". */
evr_site_detail evr_site_say(evr_buffer *out, evr_bytes site);

/* Adds text in which each address has been replaced in that way, and escaped. */
void evr_sites_say_in(evr_buffer *out, const char *text);

#endif
