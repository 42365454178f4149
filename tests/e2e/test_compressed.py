"""Lean recordings are compressed, and lose nothing by it."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

from harness import EVR, Case, sample

GAME = (sample("breakout"), "--headless", "--bot", "--frames", "20000")
SQUAD = (sample("squad"),)
TABLE = 1 << 56


class Lean(Case):
    def record_lean(self, *command, options=()):
        return self.evr("record", "--lean", *options, "-o", "lean.evr", "--", *command)

    def test_a_small_frame_takes_a_few_bytes(self):
        self.record_lean(*GAME)
        [[stored]] = self.sql("SELECT sum(length(data)) FROM _row_group", "lean.evr")
        self.assertLess(int(stored) / 20000, 20)
        self.assertIn("matched: 20,001 frames", self.evr("replay", "lean.evr", "--", *GAME).stderr)

    def test_a_stock_client_is_told_the_cure(self):
        self.record_lean(*GAME[:-1], "5")
        for view in "events calls frames swaps checks reads failures threads jobs event_Key check_State".split():
            done = self.run_command("sqlite3", "lean.evr", f"SELECT count(*) FROM {view}", status=1)
            self.assertIn("Use evr sql, or make a plain copy with: evr export FILE -o COPY.evr", done.stderr)

    def test_a_plain_copy_and_evr_sql_have_all_of_it(self):
        for command in (GAME, SQUAD):
            self.run_command("rm", "-f", "lean.evr", "plain.evr")
            self.record_lean(*command)
            self.evr("export", "lean.evr", "-o", "plain.evr")
            self.assertEqual(os.stat(self.folder / "plain.evr").st_mode & 0o777, 0o600)
            self.assertEqual(*(self.evr("export", name, "--format", "jsonl").stdout for name in ("lean.evr", "plain.evr")))
            for view in "events frames swaps checks reads threads jobs".split():
                query = f"SELECT * FROM {view}"
                self.assertEqual(*(self.evr("sql", name, query, "--csv").stdout for name in ("lean.evr", "plain.evr")))
            counts = "SELECT checks, checks FROM run UNION SELECT count(*), count(name) FROM checks"
            self.assertEqual(len(self.run_command("sqlite3", "plain.evr", counts).stdout.split()), 1)
            self.evr("replay", "plain.evr", "--", *command)

    def test_a_full_or_text_recording_can_be_copied_too(self):
        self.record(sample("hello"))
        self.evr("export", "run.evr", "-o", "run.jsonl")
        for name in ("run.evr", "run.jsonl"):
            self.evr("export", name, "--format", "evr", "-f", "-o", "copy.db")
            self.assertEqual(self.sql("SELECT type FROM events", "copy.db"), self.sql("SELECT type FROM events"))
        self.assertIn("name a file with -o", self.evr("export", "run.evr", "--format", "evr", status=2).stderr)
        self.assertIn("no filter terms", self.evr("export", "run.evr", "frame=0", "-o", "x.evr", status=2).stderr)

    def test_a_live_recording_is_copied_and_queried_as_of_one_commit(self):
        agrees = "SELECT checks = (SELECT count(*) FROM checks) AND checks > 0, complete FROM run"
        endless = (EVR, "record", "--lean", "-o", "lean.evr", "--", *GAME[:-2])
        with subprocess.Popen(endless, cwd=self.folder, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as running:
            try:
                self.until(lambda: self.evr("sql", "lean.evr", "SELECT 7 FROM run WHERE frames", status=None).stdout.count("7") > 1)
                self.evr("export", "lean.evr", "-o", "plain.evr", timeout=60)
                self.assertEqual(self.evr("sql", "lean.evr", agrees, "--csv").stdout.split()[-1], "1,0")
            finally:
                running.terminate()
        self.assertEqual(self.evr("sql", "plain.evr", agrees, "--csv").stdout.split()[-1], "1,1")
        self.assertEqual(self.sql("SELECT ending FROM run", "plain.evr"), [["saved"]])
        self.assertEqual(self.files("plain*"), ["plain.evr"])

    def test_a_query_with_no_room_to_unpack_says_what_to_do(self):
        self.record_lean(*GAME[:-1], "50000")
        query = ("env", f"TMPDIR={self.folder}/disk", EVR, "sql", "lean.evr", "SELECT count(*) FROM checks")
        done = self.run_command(*self.with_disk("64k"), *query, status=2)
        self.assertIn("no room to unpack it; set TMPDIR", done.stderr)

    def test_damage_to_a_group_of_rows_is_noticed(self):
        self.record_lean(*GAME)
        edits = ["UPDATE _row_group SET data = substr(data, 1, 99) || x'5aa5' || substr(data, 102) WHERE id = {}",
                 "UPDATE _row_group SET id = id + 1 WHERE id = {}",
                 "UPDATE _row_group SET kinds = ~kinds WHERE id = {}",
                 "DELETE FROM _row_group WHERE id = {}"]
        for table in range(4):
            [[key]] = self.sql(f"SELECT max(id) FROM _row_group WHERE id / {TABLE} = {table} AND length(data) > 101", "lean.evr")
            for edit in edits:
                with self.subTest(table=table, edit=edit):
                    shutil.copy(self.folder / "lean.evr", self.folder / "bad.evr")
                    with closing(sqlite3.connect(self.folder / "bad.evr")) as database, database:
                        database.execute(edit.format(key))
                    self.assertIn("damaged", self.evr("replay", "bad.evr", "--", *GAME, status=2).stderr)
                    self.assertIn("damaged", self.evr("export", "bad.evr", "-o", "plain.evr", status=2).stderr)
                    self.assertEqual(self.files("plain*"), [])

    def test_a_search_by_kind_does_not_pass_over_damage(self):
        # On a busy machine the squad's workers do less in each frame.
        for frames in (600, 2400, 9600):
            self.record_lean(*SQUAD, "--frames", frames, options=["--force"])
            keys = [key for [key] in self.sql(f"SELECT id FROM _row_group WHERE id / {TABLE} = 3 ORDER BY id", "lean.evr")]
            if len(keys) > 2:
                break
        self.assertGreater(len(keys), 2)
        last = self.evr("sql", "lean.evr", "SELECT max(id) FROM event_Route", "--csv").stdout.split()[-1]
        self.assertIn("by job route", self.evr("why", "lean.evr", last).stdout)
        hide, delete = "UPDATE _row_group SET kinds = 0 WHERE id = {}", "DELETE FROM _row_group WHERE id = {}"
        for edit in [hide.format(key) for key in keys] + [delete.format(key) for key in keys]:
            with self.subTest(edit=edit):
                shutil.copy(self.folder / "lean.evr", self.folder / "bad.evr")
                with closing(sqlite3.connect(self.folder / "bad.evr")) as database, database:
                    database.execute(edit)
                self.assertIn("damaged", self.evr("why", "bad.evr", last, status=2).stderr)
