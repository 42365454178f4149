"""Runs the built programs in a scratch folder, as a user would."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
EVR = BUILD / "evr"
os.environ["SDL_VIDEODRIVER"] = "dummy"
# A test that runs make must not inherit the options, or the jobs, of the one that started it.
for inherited in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "SANITIZE", "QUIET", "DESTDIR"):
    os.environ.pop(inherited, None)


def sample(name):
    return BUILD / "samples" / name


def program(name):
    return BUILD / "tests" / "programs" / name


class Case(unittest.TestCase):
    """Each test has its own folder, `self.folder`, which is where commands run."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="evr-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def run_command(self, *arguments, status=0, env=None, stdin="", timeout=120):
        """Runs to the end and asserts the exit status, unless `status` is None."""
        done = subprocess.run(
            [str(argument) for argument in arguments],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
            check=False,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, f"{arguments}\n{done.stdout[-2000:]}{done.stderr}")
        return done

    def evr(self, *arguments, **options):
        return self.run_command(EVR, *arguments, **options)

    def record(self, *command, name="run.evr", **options):
        return self.evr("record", "-o", name, "--", *command, **options)

    def sql(self, query, name="run.evr"):
        """The rows that the stock sqlite3 shell prints, as lists of text."""
        shown = self.run_command("sqlite3", "-readonly", "-ascii", name, query).stdout
        return [row.split("\x1f") for row in shown.split("\x1e")[:-1]]
