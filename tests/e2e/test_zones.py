"""Zones and logs, wherever they show. tests/support/zones.h has the recording's exact times."""

import csv
import io
import json
import signal
import subprocess

import jsonschema

from harness import EVR, ROOT, Case, program, schema

OWN = program("dispatching")
MS = 1_000_000


class Shown(Case):
    def setUp(self):
        super().setUp()
        self.fixture("zones")

    def valid(self, name, *arguments):
        shown = json.loads(self.evr(name, "run.evr", *arguments, "--json").stdout)
        jsonschema.validate(shown, schema(name))
        return shown

    def test_in_sql(self):
        self.assertEqual(
            self.sql(f"SELECT name, frame, duration_ns / {MS}, self_ns / {MS}, parent, cause_handler FROM zones"),
            [["update", "0", "19", "7", "", ""], ["physics", "1", "4", "4", "1", ""],
             ["physics", "1", "8", "5", "1", ""], ["pathfinding", "1", "2", "2", "3", "on_hit"],
             ["quit", "2", "", "", "", ""]])
        self.assertEqual(self.sql("SELECT message, cause_event, cause_handler FROM logs"),
                         [['=no "path"\x1b', "1", "on_hit"]])
        self.assertEqual(self.sql(f"SELECT duration_ns / {MS}, self_ns / {MS} FROM calls"), [["3", "1"]])
        self.assertEqual(self.sql("SELECT cause_event, cause_handler FROM events WHERE id = 2"), [["1", "on_hit"]])

    def test_in_dump_from_a_frame_that_begins_inside_one(self):
        self.assertIn("""
    zone physics  8.00 ms (self 5.00 ms)
      #1 Hit value=3  [immediate]
        on_hit  3.00 ms (self 1.00 ms)
          zone pathfinding  2.00 ms
            log "=no \\"path\\"\\x1b"
            + #2 Lost value=0  [queued, never delivered]
frame 2""", self.evr("dump", "run.evr", "frame=1..2").stdout)
        records = self.valid("dump")["records"]
        self.assertEqual([each["duration_ns"] for each in records if each["record"] == "zone"],
                         [19 * MS, 4 * MS, 8 * MS, 2 * MS, None])

    def test_in_why(self):
        shown = self.evr("why", "run.evr", "2").stdout
        self.assertRegex(shown, r"in zone update > physics .*\n.*published\n +log \"=no(.*\n){2}.*in zone pathfinding ")
        self.assertEqual(self.valid("why", "2")["zones"], ["pathfinding"])
        self.assertEqual(self.valid("why", "1")["logs"], [{"handler": "on_hit", "message": '=no "path"\x1b'}])

    def test_in_stats_and_lint_as_the_parts_of_a_slow_frame(self):
        manual = (ROOT / "docs/tracing.md").read_text().split("    Slowest frames\n")[1].split("\n\n")[0]
        shown = self.evr("stats", "run.evr").stdout
        for line in manual.splitlines():
            self.assertIn(line[4:], shown)
        self.assertRegex(shown, r"2 +12.0 ms +9.00 ms +4.00 ms +8.00 ms +8.00 ms +frame 1 +physics")
        parts = [(each["handlers_ns"], each["zones_ns"], each["elsewhere_ns"])
                 for each in self.valid("stats")["slowest_frames"]]
        self.assertEqual(parts, [(3 * MS, 15 * MS, 2 * MS), (0, 1 * MS, 1 * MS)])
        self.assertEqual([each["name"] for each in self.valid("stats", "frame=0")["zones"]], ["update"])
        self.assertIn("9.00 ms in zone physics", self.evr("lint", "run.evr", "--budget", "10ms", status=1).stdout)
        self.assertEqual(self.valid("info")["zones"], ["update", "physics", "pathfinding", "quit"])

    def test_in_perfetto(self):
        entries = json.loads(self.evr("export", "run.evr", "--format", "perfetto").stdout)["traceEvents"]
        self.assertEqual([(each["ph"], each["name"], each["ts"], each.get("dur")) for each in entries
                          if each.get("cat") in ("zone", "log")],
                         [("X", "update", 1000, 19000), ("X", "physics", 8000, 4000), ("X", "physics", 12000, 8000),
                          ("X", "pathfinding", 18000, 2000), ("i", '=no "path"\x1b', 20000, None),
                          ("B", "quit", 22000, None)])

    def test_in_csv_and_ndjson(self):
        exported = self.evr("export", "run.evr", "--format", "csv", "--of", "zones").stdout
        self.assertEqual(list(csv.reader(io.StringIO(exported)))[1:], self.sql("SELECT * FROM zones"))
        self.assertIn("'=no", self.evr("export", "run.evr", "--format", "csv", "--of", "logs").stdout)
        lines = self.evr("export", "run.evr", "frame=1", "--format", "ndjson", "--of", "zones").stdout.splitlines()
        self.assertEqual([json.loads(line)["self_ns"] for line in lines], [4 * MS, 5 * MS, 2 * MS])
        self.evr("export", "run.evr", "type=Hit", "--format", "csv", "--of", "zones", status=2)
        self.evr("export", "run.evr", "--format", "dot", "--of", "zones", status=2)

    def test_in_the_text_form(self):
        self.evr("export", "run.evr", "-o", "run.jsonl")
        validator = jsonschema.Draft202012Validator(schema("text"))
        for line in (self.folder / "run.jsonl").read_text().splitlines():
            validator.validate(json.loads(line))
        self.evr("import", "run.jsonl", "-o", "copy.evr")
        query = "SELECT name, frame, parent, cause_handler FROM zones; SELECT message, cause_event FROM logs"
        self.assertEqual(self.sql(query, "copy.evr"), self.sql(query))


class Recorded(Case):
    def test_adding_or_removing_them_changes_no_verdict(self):
        for options in ([], ["--lean"]):
            self.evr("record", "-f", *options, "-o", "with.evr", "--", OWN, "game", "zones")
            self.evr("record", "-f", *options, "-o", "without.evr", "--", OWN, "game")
            self.evr("diff", "with.evr", "without.evr")
            self.evr("replay", "with.evr", "--", OWN, "game")
            self.evr("replay", "without.evr", "-f", "--record", "again.evr", "--", OWN, "game", "zones")
            self.assertEqual(self.sql("SELECT DISTINCT message FROM logs", "again.evr"), [['troll is "gone"']])

    def test_they_outlast_a_commit_and_the_programs_death(self):
        with subprocess.Popen([EVR, "record", "-o", "run.evr", "--", OWN, "death"], cwd=self.folder,
                              stderr=subprocess.DEVNULL) as recording:
            try:
                self.until(lambda: "zone waiting  unfinished" in self.evr("dump", "run.evr", status=None).stdout)
            finally:
                (self.folder / "die").touch()
        self.assertIn(recording.returncode, (-signal.SIGKILL, 128 + signal.SIGKILL))
        self.assertEqual(self.sql("SELECT name, duration_ns IS NULL, cause_handler FROM zones"),
                         [["outer", "1", ""], ["waiting", "0", "wait"], ["last", "1", ""]])
        self.assertEqual(self.sql("SELECT length(message), substr(message, -4) FROM logs"), [["4096", "0..."]])
        self.assertIn("zone last  unfinished", self.evr("dump", "run.evr").stdout)
