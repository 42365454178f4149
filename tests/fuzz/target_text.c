/* Imports text. What is accepted must be a sound recording, whose own text is accepted too. */
#include "base/escape.h"
#include "tests/fuzz/originals.h"
#include "tests/fuzz/readers.h"
#include "tests/fuzz/targets.h"
#include "tests/support/testing.h"
#include "tools/formats/text/text.h"

#include <unistd.h>

enum {
    READ_FRAMES_MAX = 1000
};

static bool import(evr_bytes text, const char *path, evr_error *error)
{
    const char *text_path = scratch_path("text.jsonl");
    part_write(text_path, PART_FILE, text);
    unlink(path);
    return evr_text_import(text_path, path, error);
}

static uint64_t frames_in(const char *path)
{
    evr_recording *recording = evr_recording_open(path, NULL);
    REQUIRE(recording);
    const uint64_t frames = evr_recording_run(recording)->frames;
    evr_recording_close(recording);
    return frames;
}

static void run(evr_bytes input)
{
    const char *path = scratch_path("imported.evr");
    evr_error error;
    if (!import(input, path, &error)) {
        REQUIRE(*error.message && access(path, F_OK) != 0);
        return;
    }
    if (frames_in(path) > READ_FRAMES_MAX)
        return;
    read_with_some((uint8_t)input.size, path);
    const reading text = read_with(READER_TEXT, path);
    if (text.status)
        give_up(__FILE__, __LINE__, text.told);
    if (!import(evr_text_bytes(text.out), path, &error))
        give_up(__FILE__, __LINE__, error.message);
}

static void make_seeds(seed_taker take)
{
    for (form which = 0; which < FORMS; which++)
        take(original_text(which));
    take(evr_text_bytes("{\"frame\":1,\"input\":\"Click\",\"with\":{\"button\":1}}\n"
                        "{\"frame\":2,\"value\":\"seed\",\"is\":7}\n"
                        "{\"frame\":2,\"clock\":\"now\",\"is\":[1,2]}\n"
                        "{\"frame\":3,\"poll\":\"key\",\"is\":32}\n"));
}

const target text_target = {"text", run, make_seeds};
