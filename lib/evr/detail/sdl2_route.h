/* What evr/sdl2.h asks of the library. Nothing here is for programs to use. */
#ifndef EVR_DETAIL_SDL2_ROUTE_H
#define EVR_DETAIL_SDL2_ROUTE_H

#include "../types.h"

/* libevr does not link with SDL, and cannot look into one that is linked statically. */
typedef struct evr_sdl_function_ {
    const char *name;
    evr_function address;
} evr_sdl_function_;

/* The function to call next in place of functions[index]. A NULL name ends the list. */
EVR_API evr_function evr_sdl_route(const evr_sdl_function_ *functions, unsigned index,
                                   const char *site);

/* Has this session and later ones take in all the program's calls for SDL's input. */
EVR_API void evr_sdl_redirect(void);

#endif
