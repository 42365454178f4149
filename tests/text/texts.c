#include "tests/text/texts.h"

#include "tests/support/testing.h"

#include <unistd.h>

char *export_text(const char *recording_path)
{
    evr_error error;
    evr_recording *recording = evr_recording_open(recording_path, &error);
    if (!recording)
        fail_msg("%s", error.message);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!evr_text_export(recording, out, &error))
        fail_msg("%s", error.message);
    fclose(out);
    evr_recording_close(recording);
    return text;
}

const char *import_text(const char *text, size_t size, evr_error *error)
{
    FILE *in = tmpfile();
    assert_non_null(in);
    assert_int_equal(fwrite(text, 1, size, in), size);
    assert_int_equal(fseek(in, 0, SEEK_SET), 0);
    const char *path = fresh_path(".evr");
    const bool imported = evr_text_import_stream(in, "t.jsonl", path, error);
    fclose(in);
    assert_int_equal(access(path, F_OK) == 0, imported);
    return imported ? path : NULL;
}
