"""More short-lived buses and sources than evr keeps the names of."""

from harness import Case, program

CHURN = program("churn")
COUNT, LATE = 20_000, 19_990


class Churn(Case):
    def test_late_names_are_compared_and_shown(self):
        self.evr("record", "-o", "run.evr", "--", CHURN, COUNT)
        self.evr("replay", "run.evr", "--", CHURN, COUNT)
        report = self.evr("replay", "run.evr", "--", CHURN, COUNT, LATE, status=1)
        self.evr("record", "-o", "other.evr", "--", CHURN, COUNT, LATE)
        difference = self.evr("diff", "run.evr", "other.evr", status=1)
        for done in (report, difference):
            for name in (f"unit{LATE}", f"stranger{LATE}"):
                self.assertIn(name, done.stdout + done.stderr)

    def test_every_export_has_late_names(self):
        self.evr("record", "-o", "run.evr", "--", CHURN, COUNT)
        for form in ("jsonl", "ndjson", "csv", "perfetto"):
            text = self.evr("export", "run.evr", "--format", form).stdout
            for name in (f"client{LATE}", f"unit{LATE}"):
                self.assertIn(name, text, form)

    def test_a_lean_replay_gives_late_buses_their_inputs(self):
        self.evr("record", "--lean", "-o", "run.evr", "--", CHURN, COUNT)
        self.evr("replay", "run.evr", "--", CHURN, COUNT)
