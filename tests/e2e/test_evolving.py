"""A program whose types change gets the same verdict from every form of its recording."""

from harness import Case, program

EVOLVING = program("evolving")
FORMS = ("run.evr", "run.jsonl")


class Evolving(Case):
    def record_both(self, *options, ending=""):
        self.evr("record", "--force", *options, "-o", "run.evr", "--", EVOLVING, "first", ending)
        self.evr("export", "run.evr", "--force", "--format", "jsonl", "-o", "run.jsonl")

    def replay(self, form, *version, status=0):
        return self.evr("replay", form, "--", EVOLVING, *version, status=status)

    def test_enumerators_are_matched_by_name(self):
        self.record_both()
        for form in FORMS:
            self.assertEqual(self.replay(form, "renumbered").stdout, "Order RIGHT\nMoved RIGHT\n")
            self.assertEqual(self.replay(form, "renamed").stdout, "Order EAST\nMoved EAST\n")
            self.assertRegex(self.replay(form, "same_number", status=1).stderr, r"expected +RIGHT\n +actual +UP")
            self.assertIn('"way" is RIGHT', self.replay(form, "removed", status=2).stderr)

    def test_accept_keeps_what_an_input_meant(self):
        self.record_both()
        self.evr("accept", "run.jsonl", "--", EVOLVING, "same_number")
        self.assertEqual(self.replay("run.jsonl", "same_number").stdout, "Order RIGHT\nMoved UP\n")

    def test_accept_needs_force_to_throw_away_an_inputs_field(self):
        self.record_both()
        before = (self.folder / "run.jsonl").read_bytes()
        refused = self.evr("accept", "run.jsonl", "--", EVOLVING, "new_field", status=1)
        self.assertIn("Order.way", refused.stdout + refused.stderr)
        self.assertEqual((self.folder / "run.jsonl").read_bytes(), before)
        self.evr("accept", "--force", "run.jsonl", "--", EVOLVING, "new_field")

    def test_field_that_the_text_left_out_is_not_taken_for_zero(self):
        self.record_both()
        self.assertRegex(self.replay("run.evr", "unignored", status=1).stderr, r"field +note")
        self.assertRegex(self.replay("run.jsonl", "unignored").stderr, r"what is new.*Moved\.note")
        self.evr("accept", "run.jsonl", "--", EVOLVING, "unignored")
        self.assertNotIn("not verified", self.replay("run.jsonl", "unignored").stderr)

    def test_lean_text_knows_the_types_behind_its_digests(self):
        self.record_both("--lean")
        for form in FORMS:
            self.replay(form, "first")
            self.assertIn("Moved have changed", self.replay(form, "renumbered", status=2).stderr)

    def test_lean_last_frame_is_verified_however_the_program_exits(self):
        for ending in ("", "_exit", "aside"):
            with self.subTest(ending=ending):
                self.record_both("--lean", ending=ending)
                self.assertNotIn("last frame", self.replay("run.evr", "first", ending).stderr)
                self.replay("run.evr", "wrong", ending, status=1)
