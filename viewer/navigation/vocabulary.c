/* Which words can come at the caret of each prompt. They are found afresh at each first Tab, so a
 * live recording's new names are among them. */
#include "viewer/navigation/navigation.h"

#include "base/escape.h"
#include "tools/analysis/filter/words.h"
#include "tools/analysis/query.h"

#include <ctype.h>
#include <stdio.h>

typedef enum spelling {
    SPELL_PLAIN,
    SPELL_KEY,   /* with its "=" */
    SPELL_VALUE, /* as a filter quotes it */
    SPELL_SQL
} spelling;

typedef struct gathering {
    completion *offered;
    evr_bytes typed; /* without an opening quote */
    spelling spelt;
    evr_buffer word;
} gathering;

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

static bool is_identifier(const char *word)
{
    while (is_word_byte(*word))
        word++;
    return !*word;
}

static void add_quoted(evr_buffer *out, const char *word, const char *special, const char *escape)
{
    evr_buffer_add_text(out, "\"");
    for (; *word; word++) {
        evr_buffer_add_text(out, strchr(special, *word) ? escape : "");
        evr_buffer_add(out, word, 1);
    }
    evr_buffer_add_text(out, "\"");
}

static void take_word(void *context, const char *word)
{
    gathering *const self = context;
    if (!*word || strncasecmp(word, (const char *)self->typed.data, self->typed.size) != 0)
        return;
    evr_buffer_clear(&self->word);
    if (self->spelt == SPELL_VALUE && (strpbrk(word, " ,\"\\*?=<>!") || strstr(word, "..")))
        add_quoted(&self->word, word, "\"\\*?", "\\");
    else if (self->spelt == SPELL_SQL && !is_identifier(word))
        add_quoted(&self->word, word, "\"", "\"");
    else
        evr_buffer_printf(&self->word, "%s%s", word, self->spelt == SPELL_KEY ? "=" : "");
    if (!self->word.failed)
        completion_add(self->offered, evr_buffer_text(&self->word));
}

static evr_word_sink spelt(gathering *self, spelling how)
{
    self->spelt = how;
    return (evr_word_sink){take_word, self};
}

static void begin_word(gathering *self, const prompt *line, size_t start)
{
    const size_t first = start + (start < line->caret && line->text[start] == '"');
    self->offered->start = start;
    self->typed = (evr_bytes){(const uint8_t *)line->text + first, line->caret - first};
}

/* Quotes protect spaces and commas, and brackets the "=" of `monsters[id=17].hp`. */
static void gather_term(evr_recording *recording, gathering *self, const prompt *line)
{
    size_t term = 0, key_end = 0, value = 0;
    bool quoted = false, bracketed = false;
    for (size_t at = 0; at < line->caret; at++) {
        const char byte = line->text[at];
        quoted ^= byte == '"';
        bracketed = byte == '[' || (bracketed && byte != ']');
        if (byte == '\\') {
            at++;
        } else if (!quoted && byte == ' ') {
            term = at + 1;
            value = 0;
        } else if (!quoted && !bracketed && strchr(value ? "=," : "=<>!", byte)) {
            key_end = value ? key_end : at;
            value = at + 1;
        }
    }
    const bool is_field = term < line->caret && line->text[term] == '.';
    begin_word(self, line, value ? value : term + is_field);
    if (value) {
        char key[PROMPT_CAPACITY];
        snprintf(key, sizeof key, "%.*s", (int)(key_end - term), line->text + term);
        evr_filter_offer_values(recording, key, spelt(self, SPELL_VALUE));
        return;
    }
    evr_filter_offer_fields(recording, spelt(self, SPELL_PLAIN));
    if (is_field)
        return;
    evr_filter_offer_keys(spelt(self, SPELL_KEY));
    evr_filter_offer_values(recording, "type", spelt(self, SPELL_VALUE));
}

static size_t word_start(const prompt *line, const char *also)
{
    size_t start = line->caret;
    while (start && (is_word_byte(line->text[start - 1]) || strchr(also, line->text[start - 1])))
        start--;
    return start;
}

static void gather_names(evr_recording *recording, gathering *self, const prompt *line)
{
    begin_word(self, line, word_start(line, ".:"));
    const evr_word_sink sink = spelt(self, SPELL_PLAIN);
    evr_filter_offer_values(recording, "type", sink);
    evr_filter_offer_fields(recording, sink);
    const uint32_t names = evr_recording_run(recording)->names;
    for (evr_name_id id = 1; id <= names && !evr_recording_error(recording); id++) {
        const evr_name_role role = evr_recording_name_role(recording, id);
        if (role != EVR_ROLE_SITE && role != EVR_ROLE_SOURCE)
            take_word(self, evr_recording_name(recording, id));
    }
}

static bool follows(const prompt *line, size_t at, const char *keyword)
{
    const size_t size = strlen(keyword);
    while (at && line->text[at - 1] == ' ')
        at--;
    return at >= size && strncasecmp(line->text + at - size, keyword, size) == 0;
}

/* After FROM or JOIN come views. Elsewhere come the columns of the views that the statement names,
 * or of them all. */
static void gather_sql(viewer *model, gathering *self, const prompt *line)
{
    size_t start = word_start(line, "");
    size_t quotes = 0, last_quote = 0;
    for (size_t at = 0; at < line->caret; at++)
        if (line->text[at] == '"') {
            quotes++;
            last_quote = at;
        }
    start = quotes % 2 ? last_quote : start;
    begin_word(self, line, start);
    self->spelt = SPELL_SQL;
    evr_buffer sql = {0};
    evr_buffer_add_text(&sql,
                        "WITH views AS (SELECT name FROM temp.sqlite_master WHERE type = 'view')");
    if (follows(line, start, "from") || follows(line, start, "join")) {
        evr_buffer_add_text(&sql, "SELECT name FROM views");
    } else {
        evr_buffer_add_text(&sql, ", named AS (SELECT name FROM views WHERE lower(CAST(x'");
        evr_escape_hex(&sql, evr_text_bytes(line->text));
        evr_buffer_add_text(&sql, "20' AS TEXT)) GLOB '*[ ,\"]' || lower(name) || '[ ,\");.]*') "
                                  "SELECT info.name FROM (SELECT name FROM named UNION SELECT name "
                                  "FROM views WHERE NOT EXISTS (SELECT * FROM named)) AS view, "
                                  "pragma_table_info(view.name) AS info");
    }
    evr_query *const query = evr_query_open(model->recording, evr_buffer_text(&sql),
                                            viewer_monitor(model, "completing"), NULL);
    while (query && evr_query_next(query)) {
        const evr_bytes name = evr_query_cell(query, 0).bytes;
        evr_buffer_clear(&sql);
        evr_buffer_add(&sql, name.data, name.size);
        take_word(self, evr_buffer_text(&sql));
    }
    evr_query_close(query);
    evr_buffer_free(&sql);
}

void complete_prompt(viewer *model, prompt *line, bool backward)
{
    if (model->offered.candidates.count) {
        completion_cycle(&model->offered, line, backward);
        return;
    }
    gathering self = {.offered = &model->offered};
    if (model->prompting == ACTION_ASK_FILTER || model->prompting == ACTION_ASK_BREAK)
        gather_term(model->recording, &self, line);
    else if (model->prompting == ACTION_ASK_SEARCH)
        gather_names(model->recording, &self, line);
    else if (model->prompting == ACTION_ASK_SQL)
        gather_sql(model, &self, line);
    evr_buffer_free(&self.word);
    if (!model->offered.candidates.count)
        viewer_message(model, "there is nothing to complete that with");
    completion_begin(&model->offered, line);
}
