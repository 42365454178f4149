/* Both builds compile this first, so that a system which is too old gets one clear message. */
#include <features.h>
#include <sqlite3.h>

#if !defined __GLIBC__ || __GLIBC__ * 100 + __GLIBC_MINOR__ < 234
#error "evr needs glibc 2.34 or later"
#endif

#if SQLITE_VERSION_NUMBER < 3037000
#error "evr needs SQLite 3.37 or later"
#endif
