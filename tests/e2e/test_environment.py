"""Sessions that EVR_RECORD and EVR_REPLAY start, with no tool beside the program."""

from harness import Case, program

BUSLESS = program("busless")


class Environment(Case):
    def run_with(self, *deed, status=0, **variables):
        return self.run_command(BUSLESS, *deed, status=status, env={f"EVR_{k}": v for k, v in variables.items()})

    def test_nothing_is_recorded_unless_asked(self):
        self.assertEqual(self.run_with(RECORD="", LEAN="nonsense").stderr, "")
        self.assertEqual(self.files(), [])

    def test_session_covers_constructors_and_exit_handlers_of_a_program_with_no_bus(self):
        played = self.run_with(RECORD="run.evr")
        self.assertEqual(played.stderr, "")
        replayed = self.run_with(REPLAY="run.evr")
        self.assertEqual(replayed.stdout, played.stdout)
        self.assertIn("matched: 3 frames", replayed.stderr)
        self.assertIn("check late differs", self.run_with("cheat_late", REPLAY="run.evr", status=1).stderr)

    def test_session_covers_destructors_whatever_the_exit_status(self):
        failing = {"BUSLESS_FAILS": "1"}
        self.record(BUSLESS, status=3, env=failing)
        self.evr("replay", "run.evr", "--", BUSLESS, env=failing)
        for deed, report in (("cheat_last", "check last differs"), ("crash_last", "crashed")):
            self.assertIn(report, self.evr("replay", "run.evr", "--", BUSLESS, deed, env=failing, status=1).stderr)

    def test_existing_recording_is_kept_and_the_new_name_is_told(self):
        first = self.run_with(RECORD="run.evr").stdout
        self.assertIn("run.1.evr", self.run_with(RECORD="run.evr").stderr)
        self.assertIn("run.2.evr", self.run_with(RECORD="run.evr").stderr)
        self.assertEqual(self.files(), ["run.1.evr", "run.2.evr", "run.evr"])
        self.assertEqual(self.run_with(REPLAY="run.evr").stdout, first)

    def test_a_numbered_name_keeps_the_case_of_its_suffix(self):
        self.run_with(RECORD="RUN.EVR")
        self.assertIn("RUN.1.EVR", self.run_with(RECORD="RUN.EVR").stderr)
        self.assertEqual(self.files(), ["RUN.1.EVR", "RUN.EVR"])

    def test_children_do_not_attach(self):
        for deed in ("exec", "fork"):
            with self.subTest(deed=deed):
                played = self.run_with(deed, RECORD=f"{deed}.evr", LEAN="1")
                self.assertEqual("the child is free" in played.stdout, deed == "exec")
                self.assertEqual(self.run_with(deed, REPLAY=f"{deed}.evr", ALLOW="children").stderr.count("evr: "), 1)
        self.assertEqual(self.files(), ["exec.evr", "fork.evr"])

    def test_divergence_flushes_output_though_a_thread_holds_a_stream(self):
        played = self.run_with(RECORD="run.evr").stdout
        replayed = self.run_with("cheat", REPLAY="run.evr", status=1)
        self.assertEqual(replayed.stdout.splitlines(), played.splitlines()[:2])
        self.assertIn("diverged in frame 1", replayed.stderr)
        self.assertIn(f"evr replay run.evr --break diverge -- {BUSLESS} cheat", replayed.stderr)

    def test_exit_is_seen_on_any_thread_with_its_status(self):
        self.run_with("exit_aside", RECORD="aside.evr", status=4)
        self.run_with("exit_aside", REPLAY="aside.evr", ALLOW="threads")
        self.run_with("pthread_exit", RECORD="last.evr")
        self.run_with("pthread_exit", REPLAY="last.evr", ALLOW="threads")
        self.assertIn("status 4", self.run_with("exit_aside", REPLAY="last.evr", status=1).stderr)

    def test_replay_outlives_the_closing_of_every_descriptor(self):
        self.run_with(RECORD="run.evr")
        self.run_with("close", REPLAY="run.evr", RECORD="again.evr")
        self.run_with(REPLAY="again.evr")

    def test_hang_is_reported(self):
        self.run_with(RECORD="run.evr")
        env = {**self.hang_clock(), "EVR_REPLAY": "run.evr", "EVR_HANG_TIMEOUT": "0.5s"}
        hung = self.run_command(BUSLESS, "hang", env=env, status=1)
        self.assertIn("hung in frame 1", hung.stderr)
        self.assertIn("expected  check state", hung.stderr)

    def test_program_carries_on_when_it_cannot_be_recorded(self):
        played = self.run_with(RECORD="nowhere/run.evr")
        self.assertEqual(len(played.stdout.splitlines()), 3)
        self.assertRegex(played.stderr, r"\Aevr: nowhere/run.evr: .*not recorded\n\Z")

    def test_program_does_not_start_on_a_bad_recording_or_option(self):
        refused = self.run_with(REPLAY="missing.evr", status=2)
        self.assertEqual(refused.stdout, "")
        self.assertIn("missing.evr", refused.stderr)
        for name in ("LEAN", "MAX_SIZE", "RING_SIZE", "LOOSE", "SPEED", "HANG_TIMEOUT", "BREAK"):
            with self.subTest(name=name):
                refused = self.run_with(RECORD="run.evr", status=2, **{name: "lots"})
                self.assertIn(f"EVR_{name} must be", refused.stderr)
        self.assertEqual(self.files(), [])
