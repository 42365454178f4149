"""Structs that evr checks at the end of each frame."""

from harness import Case, program

TRACKER = program("tracker")


class Tracked(Case):
    def test_a_drift_is_caught_in_its_frame_and_the_driver_ends_frames_that_have_tracked_state(self):
        for options in ([], ["--lean"]):
            with self.subTest(options):
                self.evr("record", *options, "-fo", "run.evr", "--", TRACKER)
                self.evr("replay", "run.evr", "--", TRACKER)
                drifted = self.evr("replay", "run.evr", "--", TRACKER, "drift", status=1)
                self.assertIn("check world differs in monsters[id=17].hp", drifted.stderr)
                self.assertIn("matched", self.run_command(TRACKER, "drive", "run.evr").stdout)

    def test_another_threads_struct_is_compared_after_its_swaps_and_is_a_field_of_its_own(self):
        self.record(TRACKER, "plain", "aside")
        self.evr("replay", "run.evr", "--", TRACKER, "plain", "aside")
        drifted = self.evr("replay", "run.evr", "--", TRACKER, "drift", "aside", status=1)
        self.assertIn("check world differs in monsters[id=17].hp", drifted.stderr)
        shown = self.evr("state", "run.evr", "steps").stdout
        self.assertIn("world.steps (thread aside): 3 changes", shown)
        self.assertIn("world.steps: 0 changes", shown)

    def test_frames_that_capture_ends_have_it(self):
        self.evr("record", "--capture", "-o", "run.evr", "--", TRACKER, "sleep")
        self.assertEqual(self.sql("SELECT frame FROM checks WHERE name = 'world'"), [["0"], ["1"], ["2"]])
        self.evr("replay", "run.evr", "--", TRACKER, "sleep")
