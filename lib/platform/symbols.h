/* The names of functions, from the symbol tables in the files of the loaded modules. */
#ifndef EVR_PLATFORM_SYMBOLS_H
#define EVR_PLATFORM_SYMBOLS_H

#include <stdint.h>

typedef struct evr_symbol {
    const char *name; /* as the linker has it; NULL if the file is stripped, gone or replaced */
    uintptr_t offset; /* in its module, or 0 if it lies in none */
} evr_symbol;

/* One thread at a time may use these. */

/* The function that starts at this address. Its name lasts until evr_symbols_forget. */
evr_symbol evr_symbol_at(uintptr_t address);

/* Call this when a module has been unloaded. */
void evr_symbols_forget(void);

#endif
