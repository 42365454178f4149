"""Capture of a program that has no marks: how it is started, and its clocks, sleeps and randomness."""

import json

from capturing import Captured
from harness import BUILD, program

UNMARKED = program("unmarked_time")


class Sources(Captured):
    def test_every_source_gives_a_replay_what_it_gave_the_run(self):
        for options in ((), ("--lean",)):
            with self.subTest(options):
                live = self.capture(UNMARKED, "all", options=options)
                self.assertIn("whatever is typed, received or read", live.stderr)
                self.assertIn("bad_clock 22", live.stdout)
                self.assertIn(live.stdout, self.replay(UNMARKED, "all").stdout)

    def test_the_text_form_keeps_the_mode(self):
        live = self.capture(UNMARKED, "all")
        self.evr("export", "run.evr", "-o", "run.jsonl")
        self.assertIn(live.stdout, self.replay(UNMARKED, "all", name="run.jsonl").stdout)
        self.assertTrue(json.loads(self.evr("info", "--json", "run.jsonl").stdout)["captured"])

    def test_a_replay_does_not_sleep(self):
        self.capture(UNMARKED, "sleeps")
        self.replay(UNMARKED, "sleeps", env={"EVR_TEST_NAP_S": "10000"})

    def test_another_source_is_no_match(self):
        self.capture(UNMARKED, "getrandom")
        self.assertNotEqual(self.replay(UNMARKED, "getentropy", status=None).returncode, 0)


class Starting(Captured):
    def test_wrappers_and_their_helpers_are_not_the_program(self):
        script = f'cd "$(dirname ./x)" && date >/dev/null && timeout 100 env A=1 {UNMARKED} getrandom; true'
        live = self.capture("sh", "-c", script)
        self.assertIn("unmarked_time", self.evr("info", "run.evr").stdout)
        self.assertIn(live.stdout, self.replay("sh", "-c", script).stdout)

    def test_the_programs_children_do_not_get_the_library(self):
        self.assertEqual(self.capture(UNMARKED, "preload").stdout, "preload 0\n")

    def test_the_environment_can_ask_for_it(self):
        library = {"LD_PRELOAD": str(BUILD / "libevr.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
        live = self.run_command(UNMARKED, "getrandom", env={**library, "EVR_RECORD": "run.evr", "EVR_CAPTURE": "1"})
        again = self.run_command(UNMARKED, "getrandom", env={**library, "EVR_REPLAY": "run.evr"})
        self.assertEqual(again.stdout, live.stdout)

    def test_a_program_with_its_own_copy_of_evr_replays_and_none_of_evrs_calls_is_recorded(self):
        marked = (program("busless"),)
        self.record(*marked, name="plain.evr")
        self.capture(*marked)
        self.replay(*marked)
        query = "SELECT DISTINCT name FROM reads WHERE site LIKE '%/%+0x%'"
        self.assertEqual(self.sql(query), self.sql(query, "plain.evr"))
