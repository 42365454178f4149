"""Recordings in format 1 keep opening and replaying. If a test here fails, mend evr and not the files."""

import csv
import gzip
import json
import shutil

from harness import ROOT, Case, program

FIXTURES = ROOT / "tests" / "fixtures" / "format1"
SPECIMEN = program("specimen")
ALL_THAT_IT_WAS_GIVEN = "2c16e6d206d63958\n"
FORMS = ("full.evr", "lean.evr", "text.jsonl", "crashed.evr")

PACKET = {
    "i8": -8,
    "i16": -1600,
    "i32": 0,
    "i64": str(-(2**63)),
    "u8": 200,
    "u16": 60000,
    "u32": 4000000000,
    "u64": str(2**64 - 1),
    "f32": 0.25,
    "f64": -1e100,
    "flag": True,
    "mood": "ASLEEP",
    "row": [1, -2, 3],
    "path[0].x": 1,
    "path[0].y": 2,
    "path[1].x": 3,
    "path[1].y": 4.5,
    "raw": [1, 0, 2],
    "text": 'café "x"\n',
    "nothing": None,
    "blob": {"hex": "00ff10"},
    "label": "label",
}

IN_EVERY_FORM = {
    "SELECT i8, i64, u32, f32, mood, hex(blob), label FROM event_Packet WHERE i32 = 5": [
        "-8 -9223372036854775808 4000000000 0.25 ASLEEP 00FF10 label"
    ],
    "SELECT name, value FROM checks WHERE name IN ('int', 'double', 'bool', 'string')": [
        "int -3",
        "double 2.25",
        "bool 1",
        "string state",
    ],
    "SELECT frame, name FROM check_Point WHERE x = 6 AND y = 7": ["2 struct"],
    "SELECT name, kind, count FROM reads WHERE frame = 2 AND name != 'evr.time'": [
        "seed value 1",
        "now clock 3",
        "key poll 3",
        "ratio value 1",
        "open value 1",
        "greeting blob 1",
    ],
}

WHEN_TRACED = {
    "SELECT id, type, kind, cause_event, cause_handler FROM events WHERE id IN (5, 6)": [
        "5 Step queued 4 on_packet",
        "6 Click immediate 4 on_packet",
    ],
    "SELECT phase, node FROM calls WHERE event = 6": ["capture window", "target button", "bubble window"],
    "SELECT status FROM failures": ["EVR_ERROR_DEPTH"],
}

WHEN_RECORDED_IN_FULL = {
    "SELECT site FROM events WHERE id = 5": ["tests/fixtures/format1/specimen.c:108"],
    "SELECT handler, priority FROM subscriptions WHERE type = 'Step'": ["on_step 10"],
    "SELECT removed_by FROM subscriptions WHERE handler = 'on_echo'": ["owner"],
    "SELECT bus, type FROM events WHERE thread": ["aside Tick"],
    "SELECT count(*) FROM calls WHERE self_ns > duration_ns OR self_ns < 0": ["0"],
}

RUN = "SELECT ending, complete, lean, frames, events, inputs, calls, checks, reads FROM run"
OUTCOMES = "SELECT outcome, count(*) FROM events GROUP BY 1"


class Format1(Case):
    def setUp(self):
        super().setUp()
        shutil.copy(FIXTURES / "text.jsonl", self.folder)
        for packed in FIXTURES.glob("*.gz"):
            (self.folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))

    def assert_answers(self, name, answers):
        """Asks this version's views, and in a recording those that the file has too."""
        for query, expected in answers.items():
            rows = list(csv.reader(self.evr("sql", name, query, "--csv").stdout.splitlines()))[1:]
            self.assertEqual([" ".join(row) for row in rows], expected, (name, query))
            if name.endswith(".evr"):
                self.assertEqual([" ".join(row) for row in self.sql(query, name)], expected, (name, query))

    def test_full(self):
        outcomes = ["aborted 1", "cancelled 3", "consumed 1", "delivered 27", "stopped 1", "unheard 4"]
        totals = {RUN: ["exit 1 0 10 37 9 45 23 70"], OUTCOMES: outcomes}
        self.assert_answers("full.evr", {**totals, **IN_EVERY_FORM, **WHEN_TRACED, **WHEN_RECORDED_IN_FULL})
        self.assertRegex(self.evr("stats", "full.evr").stdout, r"\n +22 .* on_click\n")
        self.assertRegex(self.evr("why", "full.evr", 6).stdout, r"(?s)#4 Packet.*on_packet.*#6 Click")

    def test_lean(self):
        totals = {RUN: ["exit 1 1 10 9 9 0 22 70"], "SELECT sum(events) FROM frames": ["36"]}
        self.assert_answers("lean.evr", {**totals, **IN_EVERY_FORM})

    def test_text(self):
        self.assert_answers("text.jsonl", {RUN: ["exit 1 0 10 36 9 44 22 70"], **IN_EVERY_FORM, **WHEN_TRACED})

    def test_crashed(self):
        totals = {
            RUN: ["death 1 0 7 27 7 30 18 54"],
            "SELECT event, handler FROM calls WHERE outcome = 'running'": ["25 on_step"],
            "SELECT count(*) FROM events WHERE outcome = 'pending'": ["2"],
        }
        self.assert_answers("crashed.evr", {**totals, **IN_EVERY_FORM, **WHEN_TRACED, **WHEN_RECORDED_IN_FULL})

    def test_the_crashed_one_is_partly_in_its_log_and_partly_in_its_ring(self):
        (self.folder / "crashed.evr-ring").unlink()
        described = json.loads(self.evr("info", "crashed.evr", "--json").stdout)
        self.assertEqual((described["complete"], described["counts"]["frames"]), (False, 3))

    def test_every_kind_of_field_has_its_value(self):
        for name in FORMS:
            lines = map(json.loads, self.evr("export", name, "--format", "jsonl").stdout.splitlines())
            self.assertEqual(next(line["with"] for line in lines if line.get("input") == "Packet"), PACKET, name)

    def test_each_replays(self):
        for name in FORMS[:3]:
            done = self.evr("replay", name, "--allow", "threads", "--", SPECIMEN)
            self.assertEqual(done.stdout, ALL_THAT_IT_WAS_GIVEN)
            self.assertIn("27 events, 44 handler calls, 22 checks", done.stderr)
            self.assertRegex(done.stderr, "what format 1 never stored: .*timers' delays")
        self.assertIn("survived", self.evr("replay", "crashed.evr", "--allow", "threads", "--", SPECIMEN).stderr)
        self.assertIn("as recorded", self.evr("replay", "crashed.evr", "--", SPECIMEN, "crash", status=1).stderr)
