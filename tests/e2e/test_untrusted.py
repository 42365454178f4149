"""Altered recordings, given to the real commands. tests/fuzz tries many more, in one process."""

import random
import shutil
import sqlite3
from contextlib import closing

from harness import program
from texts import TextCase

SPECIMEN = program("specimen")
FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i AS id FROM n"
QUERY = "SELECT * FROM events JOIN calls ON event = id LEFT JOIN event_Packet USING (id)"


class Altered(TextCase):
    def setUp(self):
        super().setUp()
        self.record(SPECIMEN, name="sound.evr")

    def alter(self, script, name="bad.evr"):
        if name == "bad.evr":
            shutil.copy(self.folder / "sound.evr", self.folder / name)
        with closing(sqlite3.connect(self.folder / name)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {script}")

    def assert_refused_by_what_runs_programs(self, name, cause):
        before = (self.folder / name).read_bytes(), self.files()
        for command in (("replay",), ("test",), ("accept", "--force"), ("shrink", "-o", "small.jsonl")):
            done = self.evr(command[0], name, *command[1:], "--", SPECIMEN, status=2)
            self.assertIn(cause, done.stdout + done.stderr, command)
            self.assertNotIn("matched", done.stderr)
        self.assertTrue(((self.folder / name).read_bytes(), self.files()) == before)

    def test_a_stored_view_is_never_run(self):
        expected = self.evr("sql", "sound.evr", QUERY).stdout
        self.alter(
            f"DROP VIEW events; CREATE VIEW events AS {FOREVER}; DROP VIEW _unpacked; DROP VIEW calls;"
            "CREATE TABLE calls (event); DROP VIEW event_Packet; CREATE VIEW event_Packet AS SELECT 4 AS id;"
            f"CREATE VIEW extra AS {FOREVER}"
        )
        self.assertEqual(self.evr("sql", "bad.evr", QUERY).stdout, expected)
        for view in ("main.events", "extra"):
            self.assertIn("its own views", self.evr("sql", "bad.evr", f"SELECT * FROM {view}", status=2).stderr)
        self.evr("replay", "bad.evr", "--allow", "threads", "--", SPECIMEN)

    def test_one_type_cannot_take_the_name_of_anothers_view(self):
        self.alter("UPDATE _type SET view = iif(name = 'Step', 'event_Click', 'event_Step') WHERE name IN ('Step', 'Click')")
        self.assertIn("damaged", self.evr("sql", "bad.evr", "SELECT * FROM event_Step", status=2).stderr)

    def test_a_stored_trigger_is_not_run_by_recovery(self):
        env = {"EVR_RECORD": "crashed.evr", "EVR_RING_SIZE": "64K", "AWAITED_LOG": "crashed.evr-wal"}
        self.run_command(SPECIMEN, "crash", env=env, status=-9)
        self.await_writer("crashed.evr")
        self.alter(
            f"CREATE TRIGGER spin BEFORE INSERT ON _event BEGIN SELECT count(*) FROM ({FOREVER}); END;"
            "CREATE TRIGGER wipe AFTER INSERT ON _run BEGIN DELETE FROM _mark; END",
            name="crashed.evr",
        )
        self.assertIn("7 inputs", self.evr("replay", "crashed.evr", "--allow", "threads,crash", "--", SPECIMEN).stderr)

    def test_an_altered_table_or_index_is_refused(self):
        for script in (
            f"DROP TABLE _event; CREATE VIEW _event AS {FOREVER}",
            "ALTER TABLE _mark ADD COLUMN more",
            "DROP TABLE _summary",
            "DROP INDEX _rare_marks; CREATE INDEX _rare_marks ON _mark (kind) WHERE kind >= 7",
        ):
            self.alter(script)
            for command in (("info",), ("dump",), ("sql", QUERY)):
                self.assertIn("tables were altered", self.evr(command[0], "bad.evr", *command[1:], status=2).stderr)
        self.assert_refused_by_what_runs_programs("bad.evr", "tables were altered")
        self.alter("CREATE INDEX more ON _mark (frame, length(zeroblob(100000)))")
        self.assertIn('DROP INDEX "more"', self.evr("dump", "bad.evr", status=2).stderr)

    def test_an_edited_input_is_refused_by_every_command_that_reads_it(self):
        self.alter("UPDATE _event SET data = CAST(x'07' || substr(data, 2) AS BLOB) WHERE id = 24")
        self.assert_refused_by_what_runs_programs("bad.evr", "checksum")
        exports = [("export", "--format", form, "-o", "out") for form in ("jsonl", "ndjson", "csv", "perfetto", "dot")]
        for command in (("dump",), ("why", 24), ("stats",), ("lint",), ("sql", QUERY), *exports):
            self.assertIn("checksum", self.evr(command[0], "bad.evr", *command[1:], status=2).stderr)
        self.assertIn("checksum", self.evr("diff", "sound.evr", "bad.evr", status=2).stderr)
        self.assertNotIn("out", self.files())

    def test_a_truncated_file_is_refused(self):
        (self.folder / "bad.evr").write_bytes((self.folder / "sound.evr").read_bytes()[:-20000])
        self.assert_refused_by_what_runs_programs("bad.evr", "damaged")

    def test_a_forged_payload_of_the_wrong_size_reaches_no_handler(self):
        shutil.copy(self.folder / "sound.evr", self.folder / "bad.evr")
        self.run_command(program("forge"), "bad.evr", "UPDATE _event SET data = substr(data, 9) WHERE id = 24")
        self.assert_refused_by_what_runs_programs("bad.evr", "event 24 is not valid")

    def test_text_that_was_cut_short_is_refused(self):
        lines = self.export("sound.evr").read_text().splitlines(keepends=True)
        (self.folder / "bad.jsonl").write_text("".join(lines[:60]))
        self.assert_refused_by_what_runs_programs("bad.jsonl", "cut short")

    def test_damaged_text_matches_only_if_the_program_does_what_it_did(self):
        """Text has no checksums, since it is meant to be edited. So the program's output is the judge."""
        sound = self.export("sound.evr").read_bytes()
        expected = self.run_command(SPECIMEN).stdout
        dice, statuses = random.Random(1), set()
        for turn in range(36):
            text, at = bytearray(sound), dice.randrange(len(sound) - 1)
            if turn % 6 == 0:
                del text[at:]
            elif turn % 6 == 1:
                del text[text.rfind(b"\n", 0, at) + 1 : text.find(b"\n", at) + 1]
            else:
                text[at] ^= 1 << dice.randrange(8 if turn % 2 else 2)
            (self.folder / "bad.jsonl").write_bytes(text)
            done = self.evr("replay", "bad.jsonl", "--hang-timeout", "2s", "--", SPECIMEN, status=None)
            statuses.add(done.returncode)
            self.assertTrue(done.stderr)
            self.assertNotIn("crashed", done.stderr)
            if done.returncode == 0:
                self.assertEqual(done.stdout, expected, (turn, at))
        self.assertEqual(statuses | {0}, {0, 1, 2})
