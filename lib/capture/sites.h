/* Where in the program a call was made. */
#ifndef EVR_CAPTURE_SITES_H
#define EVR_CAPTURE_SITES_H

/* "/usr/games/tint+0x1a2b", for a return address. The text is never freed. It is NULL if memory
 * runs out. Only the logic thread may call this. */
const char *evr_site_of_caller(const void *caller);

#endif
