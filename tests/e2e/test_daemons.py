"""A program that daemonises is recorded and replayed through its fork."""

import json

from harness import Case, program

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
        self.capture("waits")
        self.assert_recorded(3, "exit", "0")
        self.assertIn("children", self.evr("replay", "run.evr", "--", DAEMON, "waits", status=2).stderr)
