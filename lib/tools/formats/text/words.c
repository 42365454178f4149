#include "tools/formats/text/words.h"

#include <string.h>

#define WORDS(name, ...)                                                                           \
    static const char *const name##_items[] = {__VA_ARGS__};                                       \
    const text_words name = {name##_items, EVR_COUNT_OF(name##_items)}

WORDS(text_event_words, [EVR_EVENT_INPUT] = "input", [EVR_EVENT_IMMEDIATE] = "publish",
      [EVR_EVENT_QUEUED] = "enqueue", [EVR_EVENT_TIMER] = "timer");
WORDS(text_use_words, [EVR_TYPE_OF_EVENT] = "event", [EVR_TYPE_OF_AWAITED] = "awaited",
      [EVR_TYPE_OF_CHECK] = "check", [EVR_TYPE_OF_SCALAR] = "scalar");
WORDS(text_end_words, [EVR_END_NONE] = "unknown", [EVR_END_EXIT] = "exit", [EVR_END_STOP] = "stop",
      [EVR_END_SIGNAL] = "signal", [EVR_END_DEATH] = "death", [EVR_END_SAVED] = "saved");
WORDS(text_truncation_words, [EVR_TRUNCATED_SIZE_LIMIT] = "size-limit",
      [EVR_TRUNCATED_DISK_FULL] = "disk-full", [EVR_TRUNCATED_WRITE_FAILED] = "write-failed",
      [EVR_TRUNCATED_STALLED] = "stalled", [EVR_TRUNCATED_NO_MEMORY] = "no-memory",
      [EVR_TRUNCATED_SIDE_FILE_MISSING] = "side-file-missing",
      [EVR_TRUNCATED_RING_DAMAGED] = "ring-damaged", [EVR_TRUNCATED_FELL_BEHIND] = "fell-behind");
WORDS(text_flag_words, NULL, "other-thread", "in-read", "in-signal-handler", "stalled", "the-bug",
      "had-threads", "unrecorded-thread", "unrecorded-child", "second-copy", "posts-are-inputs",
      "old-hashes");
WORDS(text_leave_words, [EVR_EDGE_NONE] = "for-now", [EVR_EDGE_END] = "end",
      [EVR_EDGE_PAUSE] = "pause", [EVR_EDGE_CUT] = "cut");

int text_word_find(const text_words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (words->items[i] && strcmp(words->items[i], word) == 0)
            return (int)i;
    return -1;
}

uint64_t text_infinity_bits(evr_kind kind)
{
    return kind == EVR_KIND_F32 ? 0x7f800000u : 0x7ff0000000000000u;
}

uint64_t text_nan_bits(evr_kind kind)
{
    return evr_bits_canonical(kind, text_infinity_bits(kind) + 1);
}

uint64_t text_sign_bit(evr_kind kind)
{
    return UINT64_C(1) << (kind == EVR_KIND_F32 ? 31 : 63);
}
