/* Arguments as text that a shell reads back unchanged, and that is safe on a terminal. */
#ifndef EVR_BASE_QUOTE_H
#define EVR_BASE_QUOTE_H

#include "base/buffer.h"

void evr_quote_word(evr_buffer *out, evr_bytes word);

/* `words` ends with NULL. */
void evr_quote_words(evr_buffer *out, char *const *words);

/* Takes the first argument off a recorded command line, whose arguments each end in NUL. */
bool evr_command_take_word(evr_bytes *command, evr_bytes *word);

/* Quotes a whole recorded command line. */
void evr_quote_command(evr_buffer *out, evr_bytes command);

#endif
