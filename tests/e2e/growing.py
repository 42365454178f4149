"""Records tests/programs/growing.c in every form."""

from harness import program
from running import RunningCase

GROWING = program("growing")
FULL = ("run.evr", "run.jsonl")
LEAN = ("lean.evr", "lean.jsonl")


class GrowingCase(RunningCase):
    def record_forms(self, *changes, status=0):
        for (name, text), options in ((FULL, ()), (LEAN, ("--lean",))):
            self.evr("record", *options, "-fo", name, "--", GROWING, *changes, status=status)
            self.evr("export", name, "-fo", text)

    def grown(self, *changes, name="run.evr", flags=(), status=0):
        return self.replay(GROWING, *changes, name=name, flags=flags, status=status).stderr
