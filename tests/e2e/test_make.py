"""What `make test` stands on: finding and installing packages, and counting results."""

import os
import shutil
import sys

from harness import ROOT, Case

COUNT = ROOT / "scripts" / "count.sh"

UNITTEST_SUITE = """
import unittest
class Suite(unittest.TestCase):
    def test_passes(self): pass
    def test_raises(self): raise OSError
    def test_skips(self): self.skipTest("")
    def test_fails_twice(self):
        for each in range(2):
            with self.subTest(each): self.fail()
unittest.main()
"""

CMOCKA_SUITE = """
#include "tests/support/testing.h"
static void passes(void **state) {}
static void fails(void **state) { fail(); }
int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(passes), cmocka_unit_test(fails), cmocka_unit_test(passes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
"""


class Counting(Case):
    def total(self, *command, status=1):
        self.run_command(COUNT, "run", "results/a.count", *command)
        return self.run_command(COUNT, "total", 0, "results/a.count", status=status).stdout.splitlines()[-1]

    def test_each_test_of_either_framework_counts_once(self):
        self.assertEqual(self.total(sys.executable, "-c", UNITTEST_SUITE), "1 passed, 2 failed")
        self.run_command("gcc", "-xc", "-", f"-I{ROOT}", "-lcmocka", stdin=CMOCKA_SUITE)
        self.assertEqual(self.total("./a.out"), "2 passed, 1 failed")

    def test_a_suite_fails_if_it_exits_badly_or_runs_nothing(self):
        passes = "echo '[  PASSED  ] 3 test(s).'"
        self.assertEqual(self.total("sh", "-c", passes, status=0), "3 passed, 0 failed")
        self.assertEqual(self.total("sh", "-c", f"{passes}; exit 23"), "3 passed, 1 failed")
        self.assertEqual(self.total("true"), "0 passed, 1 failed")

    def test_what_did_not_build_fails(self):
        self.assertIn("0 passed, 1 failed", self.run_command(COUNT, "total", 0, "results/absent.count", status=1).stdout)
        self.assertIn("0 passed, 1 failed", self.run_command(COUNT, "total", 2, status=1).stdout)


class Packages(Case):
    """On a machine that lacks cJSON and ncurses, with an apt-get that only takes notes."""

    def setUp(self):
        super().setUp()
        self.notes = self.folder / "notes"
        self.notes.touch()
        stand_ins = {
            "apt-get": f'echo "$*" >> "{self.notes}"',
            "apt-cache": "true",
            "sudo": 'exec "$@"',
            "pkg-config": f'case "$*" in *libcjson*|*ncursesw*) grep -q install "{self.notes}" || exit 1;; esac\n'
            f'exec {shutil.which("pkg-config")} "$@"',
        }
        for name, script in stand_ins.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / name).chmod(0o755)
        self.env = {"PATH": f"{self.folder}:{os.environ['PATH']}"}

    def make(self, *arguments, status):
        return self.run_command("make", "-C", ROOT, f"BUILD={self.folder}/build", *arguments, env=self.env, status=status)

    def test_other_goals_name_what_is_missing_and_install_nothing(self):
        for goal in ("all", "check", "install", "lint"):
            with self.subTest(goal):
                done = self.make(goal, f"PREFIX={self.folder}", status=2)
                self.assertIn("Missing packages: libcjson-dev libncurses-dev", done.stderr)
        self.assertEqual(self.notes.read_text(), "")

    def test_test_and_demo_install_what_is_missing_once_and_say_so(self):
        for goal in ("test", "demo"):
            with self.subTest(goal):
                self.notes.write_text("")
                self.assertRegex(self.make(goal, "MAKE=false", status=2).stdout, "Installing.*libcjson-dev libncurses-dev")
                self.assertNotIn("Installing", self.make(goal, "MAKE=false", status=2).stdout)
                self.assertRegex(self.notes.read_text(), r"\A.* update\n.* install .* libcjson-dev libncurses-dev\n\Z")
