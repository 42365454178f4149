"""Text recordings, for the tests that read and edit them."""

import json
import os

from harness import Case, sample

BREAKOUT = (sample("breakout"), "--headless")

# Lets a planted crash be a real signal in a build with AddressSanitizer too.
os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":handle_segv=0"


class TextCase(Case):
    def export(self, name="run.evr", to="run.jsonl"):
        self.evr("export", name, "--format", "jsonl", "-o", to)
        return self.folder / to

    def lines(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def write_lines(self, name, lines):
        (self.folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))

    def inputs(self, name):
        return [line.get("with") for line in self.lines(name) if "input" in line]
