/* The last line alone is too little: it may be "Exiting", or the end of a longer message. All of
 * the output is too much, since a log gets shorter as the run does. So the last words begin as the
 * last 20 different lines, and lose those that a passing run says too.
 *
 * Two lines are kept whatever else says them: the very last, and the last that speaks of an error.
 * The second is for a program that reports a fault and exits some frames later.
 *
 * Asking too much only leaves a few more inputs in the result, while asking too little lets the
 * search move to another failure. So where there is doubt, a line is kept. */
#include "tools/testing/last_words.h"

#include "base/escape.h"
#include "base/hash.h"

#include <ctype.h>
#include <strings.h>

enum {
    UNIT_LETTERS_MAX = 3
};

typedef struct line {
    evr_bytes text;
    uint64_t shape;
    bool tells_of_error;
} line;

static bool is_word_byte(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte >= 0x80;
}

static bool equals(evr_bytes word, const char *text)
{
    return word.size == strlen(text) && !strncasecmp((const char *)word.data, text, word.size);
}

static bool is_one_of(evr_bytes word, const char *const *texts)
{
    while (*texts && !equals(word, *texts))
        texts++;
    return *texts;
}

/* 12, 30ms, 0x7f00, a41f00, and what printf gives in place of a number or an address. A random name
 * that merely begins with a digit must not pass, or two runs could hide that it varies. */
static bool is_number(evr_bytes word)
{
    const size_t prefix = word.size > 2 && equals((evr_bytes){word.data, 2}, "0x") ? 2 : 0;
    bool is_hex = true, has_digit = prefix;
    for (size_t i = prefix; i < word.size; i++) {
        is_hex &= isxdigit(word.data[i]) != 0;
        has_digit |= isdigit(word.data[i]) != 0;
    }
    size_t digits = 0;
    while (digits < word.size && isdigit(word.data[digits]))
        digits++;
    return (digits && word.size - digits <= UNIT_LETTERS_MAX) || (is_hex && has_digit) ||
           is_one_of(word, (const char *const[]){"nil", "nan", "inf", NULL});
}

/* The 12 of "game.c:12" says which check failed, and does not change as a run shrinks. */
static bool is_line_number(evr_bytes before, evr_bytes word)
{
    static const char *const suffixes[] = {"c", "cc", "cpp", "cxx", "h", "hh", "hpp", NULL};
    return before.data && is_one_of(before, suffixes) &&
           word.data == before.data + before.size + 1 && word.data[-1] == ':';
}

static bool speaks_of_error(evr_bytes word)
{
    static const char *const stems[] = {"error", "fatal", "fail", "assert", "panic", "exception"};
    for (size_t i = 0; i < EVR_COUNT_OF(stems); i++) {
        const size_t size = strlen(stems[i]);
        if (word.size >= size && equals((evr_bytes){word.data, size}, stems[i]))
            return true;
    }
    return false;
}

/* "player1" is like "player12", and "1 move" like "2 moves". */
static uint64_t add_to_shape(uint64_t shape, evr_bytes word)
{
    const bool is_plural = word.size > 1 && word.data[word.size - 1] == 's';
    for (size_t i = 0; i < word.size - is_plural; i++)
        if (!isdigit(word.data[i]))
            shape = evr_hash_word(shape, word.data[i]);
    return evr_hash_word(shape, ' ');
}

/* Empty when there are no more. A terminal's colour codes are passed over. */
static evr_bytes next_word(evr_bytes text, size_t *at)
{
    for (; *at < text.size && !is_word_byte(text.data[*at]); ++*at) {
        if (text.data[*at] != '\033')
            continue;
        while (*at + 1 < text.size && !isalpha(text.data[*at]))
            ++*at;
    }
    const size_t start = *at;
    while (*at < text.size && is_word_byte(text.data[*at]))
        ++*at;
    return (evr_bytes){text.data + start, *at - start};
}

/* Only words count, since signs, padding and separators come and go with the numbers. */
static line read_line(evr_bytes text)
{
    line result = {.text = text};
    size_t at = 0;
    for (evr_bytes before = {0}, word; (word = next_word(text, &at)).size; before = word) {
        if (is_line_number(before, word))
            result.shape = evr_hash_bytes(result.shape, word.data, word.size);
        else if (!is_number(word))
            result.shape = add_to_shape(result.shape, word);
        result.tells_of_error |= speaks_of_error(word);
    }
    return result;
}

/* Takes the last line that has any words off `rest`. Its shape is 0 when there is none. */
static line take_last_line(evr_bytes *rest)
{
    line result = {0};
    while (rest->size && !result.shape) {
        const uint8_t *newline = memrchr(rest->data, '\n', rest->size);
        const size_t start = newline ? (size_t)(newline + 1 - rest->data) : 0;
        result = read_line((evr_bytes){rest->data + start, rest->size - start});
        rest->size = newline ? start - 1 : 0;
    }
    return result;
}

static bool has_shape(const uint64_t *shapes, size_t count, uint64_t shape)
{
    for (size_t i = 0; i < count; i++)
        if (shapes[i] == shape)
            return true;
    return false;
}

evr_last_words evr_last_words_of(evr_bytes failing)
{
    evr_last_words self = {0};
    size_t count = 0;
    for (line each; (each = take_last_line(&failing)).shape;) {
        if (count < EVR_LAST_WORDS_LINES && !has_shape(self.lines, count, each.shape))
            self.lines[count++] = each.shape;
        if (!self.last_error && each.tells_of_error)
            self.last_error = each.shape;
    }
    self.last = self.lines[0];
    return self;
}

/* Keeps only the lines that are in the output, or only those that are not. */
static void keep_lines(evr_last_words *self, evr_bytes output, bool wanted)
{
    bool found[EVR_LAST_WORDS_LINES] = {0};
    for (line each; (each = take_last_line(&output)).shape;)
        for (size_t i = 0; i < EVR_LAST_WORDS_LINES; i++)
            found[i] |= self->lines[i] == each.shape;
    for (size_t i = 0; i < EVR_LAST_WORDS_LINES; i++)
        if (found[i] != wanted)
            self->lines[i] = 0;
}

void evr_last_words_drop_unsteady(evr_last_words *self, evr_bytes failing_again)
{
    const evr_last_words again = evr_last_words_of(failing_again);
    keep_lines(self, failing_again, true);
    self->ignores_last = again.last != self->last;
    self->ignores_last_error = again.last_error != self->last_error;
}

void evr_last_words_drop_routine(evr_last_words *self, evr_bytes passing)
{
    keep_lines(self, passing, false);
}

void evr_last_words_keep_only_error(evr_last_words *self)
{
    const bool is_new =
        self->last_error && has_shape(self->lines, EVR_LAST_WORDS_LINES, self->last_error);
    *self = (evr_last_words){.last_error = is_new ? self->last_error : 0,
                             .ignores_last = true,
                             .ignores_last_error = !is_new};
}

bool evr_last_words_are_in(const evr_last_words *self, evr_bytes output)
{
    const evr_last_words theirs = evr_last_words_of(output);
    evr_last_words said = *self;
    keep_lines(&said, output, true);
    return !memcmp(said.lines, self->lines, sizeof said.lines) &&
           (self->ignores_last || theirs.last == self->last) &&
           (self->ignores_last_error || theirs.last_error == self->last_error);
}

void evr_last_words_quote(const evr_last_words *self, evr_bytes output, evr_buffer *out)
{
    uint64_t shapes[EVR_LAST_WORDS_LINES + 2];
    evr_bytes texts[EVR_LAST_WORDS_LINES + 2];
    size_t count = 0;
    for (line each; (each = take_last_line(&output)).shape;) {
        const bool is_wanted = each.shape == self->last || each.shape == self->last_error ||
                               has_shape(self->lines, EVR_LAST_WORDS_LINES, each.shape);
        if (!is_wanted || has_shape(shapes, count, each.shape))
            continue;
        shapes[count] = each.shape;
        texts[count++] = each.text;
    }
    while (count--) {
        evr_escape(out, texts[count]);
        evr_buffer_add_text(out, "\n");
    }
}
