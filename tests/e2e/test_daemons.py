"""A program that daemonises is recorded and replayed through its fork."""

import json
import os
import subprocess
import unittest

from harness import PATIENCE_S, Case, program
from running import SANITIZED

DAEMON = program("daemon")
WAYS = {"daemon": 7, "twice": 7, "returns": 7, "ready": 10}  # and the checks that each makes


class Daemons(Case):
    def capture(self, *words, **options):
        return self.evr("record", "-f", "-o", "run.evr", "--", DAEMON, *words, **options)

    def assert_recorded(self, checks, ending, code):
        self.until(lambda: not json.loads(self.evr("info", "--json", "run.evr").stdout)["live"])
        self.assertEqual(self.sql("SELECT complete, checks, ending, code FROM run"), [["1", str(checks), ending, code]])

    def test_each_way_into_the_background_is_followed_and_a_change_there_is_found(self):
        for way, checks in WAYS.items():
            with self.subTest(way):
                self.assertEqual(self.capture(way).stdout, "served\n")
                self.assert_recorded(checks, "exit", "0")
                self.assertIn(f"{checks} checks", self.evr("replay", "run.evr", "--", DAEMON, way).stderr)
                self.assertIn("check total differs", self.evr("replay", "run.evr", "--", DAEMON, way, "differs", status=1).stderr)

    def test_without_the_command_the_first_process_has_the_verdict_for_its_status(self):
        for way, checks in WAYS.items():
            with self.subTest(way):
                (self.folder / "run.evr").unlink(missing_ok=True)
                self.run_command(DAEMON, way, env={"EVR_RECORD": "run.evr"})
                self.assert_recorded(checks, "exit", "0")
                replay = {"EVR_REPLAY": "run.evr"}
                self.assertEqual(self.run_command(DAEMON, way, env=replay).stderr.count("matched"), 1)
                self.run_command(DAEMON, way, "differs", env=replay, status=1)
                self.run_command(DAEMON, way, "crashes", env=replay, status=2)

    def test_a_crash_in_the_child_is_the_runs_ending(self):
        self.capture("daemon", "crashes")
        self.assert_recorded(6, "signal", "6")
        self.assertIn("crashed", self.evr("replay", "run.evr", "--", DAEMON, "daemon", "crashes", status=1).stderr)

    def test_a_hang_in_the_child_is_found(self):
        self.capture("twice")
        clock = self.hang_clock()
        self.assertIn("hung", self.evr("replay", "run.evr", "--", DAEMON, "twice", "hangs", env=clock, status=1).stderr)
        alone = {**clock, "EVR_REPLAY": "run.evr"}
        self.assertIn("hung", self.run_command(DAEMON, "twice", "hangs", env=alone, status=1).stderr)

    def test_a_recording_that_a_call_started_is_followed_too(self):
        self.assertEqual(self.run_command(DAEMON, "twice", "by_call").stdout, "served\n")
        self.assert_recorded(7, "stop", "")

    def test_a_program_that_starts_another_as_it_exits_has_just_exited(self):
        self.capture("launches")
        self.assert_recorded(3, "exit", "0")
        self.evr("replay", "run.evr", "--", DAEMON, "launches")

    def test_a_child_that_its_parent_waits_for_is_a_gap(self):
        self.assertIn("child process are not recorded", self.capture("waits").stderr)
        self.assert_recorded(3, "exit", "0")
        self.assertIn("children", self.evr("replay", "run.evr", "--", DAEMON, "waits", status=2).stderr)

    def alone(self, *words, status=0, **variables):
        return self.run_command(DAEMON, *words, env={"EVR_REPLAY": "run.evr", **variables}, status=status).stderr

    def test_a_helper_that_detaches_itself_leaves_the_run_to_its_parent(self):
        for way in ("helper", "opens"):
            with self.subTest(way):
                self.assertNotIn("daemonised", self.capture(way).stderr)
                self.assert_recorded(7, "exit", "0")
                self.evr("replay", "run.evr", "--allow", "children", "--", DAEMON, way)
                self.alone(way, "differs", status=1)

    def test_a_parent_that_goes_on_after_its_child_took_over_is_told_and_cannot_pass(self):
        self.assertIn("took the recording over", self.run_command(DAEMON, "piped_helper", env={"EVR_RECORD": "run.evr"}).stderr)
        self.assertIn("child process", self.alone("piped_helper", "differs", status=2))

    def test_without_the_command_a_worker_that_outlives_the_program_is_a_gap(self):
        self.capture("worker", "idles")
        self.alone("worker", "idles")
        self.assertIn("child process", self.alone("worker", status=2))

    def test_without_the_command_the_first_process_must_end_well_too(self):
        self.capture("ready")
        self.assertIn("status 3", self.alone("ready", "parent_fails", status=1))
        report = self.alone("ready", "differs_at_once", status=1, EVR_HANG_TIMEOUT="1s")
        self.assertEqual(report.count("check total differs"), 1)

    def test_without_the_command_a_replay_ends_with_its_first_process(self):
        self.capture("twice")
        variables = {**os.environ, "EVR_REPLAY": "run.evr", "EVR_HANG_TIMEOUT": f"{2 * PATIENCE_S}s"}
        with subprocess.Popen([DAEMON, "twice", "pauses"], cwd=self.folder, env=variables, stdout=subprocess.PIPE) as first:
            self.assertEqual(first.stdout.readline(), b"paused\n")
            first.terminate()
            # The daemon has the pipe too.
            first.communicate(timeout=PATIENCE_S)

    @unittest.skipIf(os.geteuid() or SANITIZED, "chroot needs root, and a sanitizer needs /proc")
    def test_a_program_that_cannot_see_proc_is_followed(self):
        self.capture("jailed")
        self.assert_recorded(7, "exit", "0")
        self.evr("replay", "run.evr", "--", DAEMON, "jailed", "differs", status=1)
