"""What the tests of capture share."""

import contextlib
import json
import subprocess

from harness import EVR, PATIENCE_S, Case


class Captured(Case):
    def capture(self, *command, options=(), **more):
        return self.evr("record", "--capture", *options, "-f", "-o", "run.evr", "--", *command, **more)

    def replay(self, *command, name="run.evr", **more):
        return self.evr("replay", name, "--", *command, **more)


class Live(Captured):
    @contextlib.contextmanager
    def capturing(self, *command, **more):
        """The running command. All that it printed is in `self.printed` afterwards."""
        line = [EVR, "record", "--capture", "-f", "-o", "run.evr", "--", *command]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.printed = ""
        with subprocess.Popen(line, cwd=self.folder, text=True, **{**pipes, **more}) as running:
            try:
                yield running
                running.wait(PATIENCE_S)
                self.printed += running.stdout.read() if running.stdout else ""
            finally:
                running.terminate()

    def line_from(self, running):
        line = running.stdout.readline()
        self.printed += line
        return line

    def assert_replays(self, printed, *command, **more):
        self.assertEqual(self.replay(*command, **more).stdout, printed)

    def edit(self, old, new):
        self.evr("export", "run.evr", "-o", "run.jsonl")
        path = self.folder / "run.jsonl"
        path.write_text(path.read_text().replace(old, new))

    def arrivals(self, name):
        self.evr("export", name, "-f", "-o", "out.jsonl")
        lines = map(json.loads, (self.folder / "out.jsonl").read_text().splitlines())
        return [(line["blob"], line["is"]) for line in lines if line.get("blob", "").startswith("from ")]
