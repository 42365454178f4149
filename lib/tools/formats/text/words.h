/* The vocabulary that writing and reading the text form share. Kinds of read, and the phases and
 * outcomes of calls, have the words of stream/record.h. */
#ifndef EVR_FORMATS_TEXT_WORDS_H
#define EVR_FORMATS_TEXT_WORDS_H

#include "store/rows.h"
#include "types/number.h"

#define TEXT_WHOLE_LIMIT (INT64_C(1) << 53) /* from here on, JSON readers round whole numbers */

enum {
    TEXT_FORMAT = 2
};

/* An enum's words, by value. A value that the text cannot hold has NULL. */
typedef struct text_words {
    const char *const *items;
    size_t count;
} text_words;

#define TEXT_WORDS(array) ((text_words){(array), EVR_COUNT_OF(array)})

extern const text_words text_event_words, text_use_words, text_end_words, text_truncation_words;
extern const text_words text_flag_words;  /* by the number of the evr_run_flag's bit */
extern const text_words text_leave_words; /* by evr_edge */

/* -1 when it is not one of them. */
int text_word_find(const text_words *words, const char *word);

/* A key for maps that hold something for each name and kind of read. */
static inline uint64_t text_read_key(evr_read_kind kind, evr_name_id name)
{
    return (uint64_t)name << 8 | kind;
}

/* The bits of an infinity, of the NaN that is spelt "nan", and of the sign. */
uint64_t text_infinity_bits(evr_kind kind);
uint64_t text_nan_bits(evr_kind kind);
uint64_t text_sign_bit(evr_kind kind);

#endif
