#include "base/quote.h"

#include "base/escape.h"

static bool needs_no_quotes(evr_bytes word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=./,:@%";
    for (size_t i = 0; i < word.size; i++)
        if (!memchr(plain, word.data[i], sizeof plain - 1))
            return false;
    return word.size;
}

static bool is_printable(evr_bytes word)
{
    evr_buffer escaped = {0};
    evr_escape(&escaped, word);
    const bool unchanged = !escaped.failed && escaped.size == word.size;
    evr_buffer_free(&escaped);
    return unchanged;
}

/* Single quotes hold printable text. Anything else needs $'...' and octal escapes. */
static void add_in_quotes(evr_buffer *out, evr_bytes word)
{
    const bool printable = is_printable(word);
    evr_buffer_add_text(out, printable ? "'" : "$'");
    for (size_t i = 0; i < word.size; i++) {
        const uint8_t byte = word.data[i];
        if (!printable && (byte < ' ' || byte > '~' || byte == '\'' || byte == '\\'))
            evr_buffer_printf(out, "\\%03o", byte);
        else if (byte == '\'')
            evr_buffer_add_text(out, "'\\''");
        else
            evr_buffer_add(out, &byte, 1);
    }
    evr_buffer_add_text(out, "'");
}

void evr_quote_word(evr_buffer *out, evr_bytes word)
{
    if (needs_no_quotes(word))
        evr_buffer_add(out, word.data, word.size);
    else
        add_in_quotes(out, word);
}

void evr_quote_words(evr_buffer *out, char *const *words)
{
    for (size_t i = 0; words[i]; i++) {
        evr_buffer_add_text(out, i ? " " : "");
        evr_quote_word(out, evr_text_bytes(words[i]));
    }
}

bool evr_command_take_word(evr_bytes *command, evr_bytes *word)
{
    if (!command->size)
        return false;
    *word = evr_bytes_before_zero(command->data, command->size);
    const size_t taken = word->size + (word->size < command->size);
    *command = (evr_bytes){command->data + taken, command->size - taken};
    return true;
}

void evr_quote_command(evr_buffer *out, evr_bytes command)
{
    for (evr_bytes word; evr_command_take_word(&command, &word);) {
        evr_quote_word(out, word);
        evr_buffer_add_text(out, command.size ? " " : "");
    }
}
