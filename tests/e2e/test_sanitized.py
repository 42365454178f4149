"""A sanitizer's finding is a crash, and never a run that a replay can match."""

from harness import BUILD, ROOT, Case
from running import SANITIZED

SOURCE = """
#include <evr.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    char *bytes = calloc(4, 1);
    for (int frame = 0; frame < 5; frame++) {
        EVR_CHECK("frame", frame);
        bytes[argc > 1 && frame == 2 ? 4 : 0] = 1;
        evr_frame();
    }
    free(bytes);
}
"""


class Sanitized(Case):
    def test_an_overflow_is_recorded_as_a_crash_and_passes_only_once_fixed(self):
        (self.folder / "overflow.c").write_text(SOURCE)
        sanitizers = "-fsanitize=address,undefined" if SANITIZED else "-fsanitize=address"
        self.run_command("cc", sanitizers, f"-I{ROOT}/lib", "overflow.c", BUILD / "libevr.a",
                         "-lsqlite3", "-pthread", "-o", "overflow")
        self.assertIn("crashed with SIGABRT", self.record("./overflow", "bug", status=None).stderr)
        self.assertIn("crashed", self.evr("replay", "run.evr", "--", "./overflow", "bug", status=1).stderr)
        self.assertIn("survived", self.evr("replay", "run.evr", "--", "./overflow").stderr)
