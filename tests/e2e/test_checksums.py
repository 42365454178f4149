"""Given a large recording that was altered, a command shows only true values, or says that it is damaged."""

import os
import random
import shutil
import sqlite3
from contextlib import closing

from harness import Case, program

LEDGER = program("ledger")
ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", "1"))
VIEWS = ("run", "swaps", "frames", "subscriptions", "checks", "reads", "types", "fields")


def commands_about(event, frame):
    near = f"BETWEEN {event - 3} AND {event + 3}"
    return (
        ("info",),
        ("why", event),
        ("why", event, "--json"),
        ("why", event, "--handler", "on_dialog"),
        ("dump", f"id={event}", "--full"),
        ("dump", f"frame={frame}", "--sites"),
        ("stats", f"frame={frame}"),
        ("export", f"frame={frame}", "--format", "csv"),
        ("export", f"frame={frame}", "--format", "perfetto"),
        ("sql", f"SELECT * FROM events LEFT JOIN event_Sale USING (id) LEFT JOIN calls ON event = id WHERE id {near}"),
    )


WHOLE_FILE = (("stats",), ("lint",), ("export", "--format", "jsonl"), ("export", "--format", "dot"), ("diff", "../sound.evr"))
EVERY_VIEW = tuple(("sql", f"SELECT * FROM {view}", "--csv") for view in VIEWS)


class Damaging(Case):
    def record_ledger(self):
        self.record(LEDGER, name="sound.evr")

    def setUp(self):
        super().setUp()
        self.record_ledger()
        self.sound = (self.folder / "sound.evr").read_bytes()
        self.truths = {}
        # The two files have one name, since the commands print it.
        for folder in ("true", "bad"):
            (self.folder / folder).mkdir()
            (self.folder / folder / "run.evr").write_bytes(self.sound)

    def one(self, query):
        return [int(cell) for cell in self.sql(query, "sound.evr")[0]]

    def run_in(self, folder, command, status):
        outer, self.folder = self.folder, self.folder / folder
        try:
            return self.evr(command[0], "run.evr", *command[1:], status=status)
        finally:
            self.folder = outer

    def notices(self, command, damage):
        """Whether the command says so. Either way, what it has printed must be true."""
        if command not in self.truths:
            self.truths[command] = self.run_in("true", command, None)
            self.assertLess(self.truths[command].returncode, 2, self.truths[command].stderr)
        truth, done = self.truths[command], self.run_in("bad", command, None)
        where = f"{command} after {damage}: {done.stderr}"
        if done.returncode != 2:
            self.assertTrue((done.returncode, done.stdout) == (truth.returncode, truth.stdout), where + done.stdout[:2000])
            return False
        self.assertIn("damaged", done.stderr, where)
        # JSON is closed after the last true member.
        if "--json" not in command and "perfetto" not in command:
            self.assertTrue(truth.stdout.startswith(done.stdout), where + done.stdout[-2000:])
        return True

    def flip(self, at, bit):
        altered = bytearray(self.sound)
        altered[at] ^= 1 << bit
        (self.folder / "bad/run.evr").write_bytes(altered)
        return f"flipping bit {bit} at {at}"

    def misspell(self, text, wrong):
        """Everywhere, since a row that has moved may leave a copy in the unused part of a page."""
        self.assertIn(text, self.sound)
        (self.folder / "bad/run.evr").write_bytes(self.sound.replace(text, wrong))
        return f"misspelling {text}"

    def edit(self, script):
        shutil.copy(self.folder / "sound.evr", self.folder / "bad/run.evr")
        with closing(sqlite3.connect(self.folder / "bad/run.evr")) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {script}")
            self.assertTrue(database.total_changes, script)
        return script


class Checksums(Damaging):
    def test_a_flipped_bit_in_an_events_row_is_never_shown(self):
        dice = random.Random(1)
        for _ in range(3 * ROUNDS):
            serial = dice.randrange(10_000, 40_000)
            event, frame = self.one(f"SELECT id, frame FROM events JOIN event_Sale USING (id) WHERE serial = {serial}")
            damage = self.misspell(b"paid-%d\0" % serial, b"qaid-%d\0" % serial)
            for command in (*commands_about(event, frame)[1:], *WHOLE_FILE):
                self.assertTrue(self.notices(command, damage), command)
            self.assertFalse(self.notices(("why", 5), damage))
            # From the row's header, before the payload, to its last digit.
            tag = self.sound.index(b"paid-%d\0" % serial)
            for offset in dice.sample(range(-18, 30), 5):
                damage = self.flip(tag + offset, dice.randrange(8))
                for command in commands_about(event, frame):
                    self.notices(command, damage)

    def test_a_flipped_bit_in_any_table_is_never_shown(self):
        dice, noticed = random.Random(2), 0
        pages = self.sql("SELECT name, pgoffset, pgsize FROM dbstat WHERE name GLOB '_*'", "sound.evr")
        commands = (*commands_about(*self.one("SELECT id, frame FROM events WHERE id = 30000")), *WHOLE_FILE)
        for table in sorted({name for name, _, _ in pages}) * ROUNDS:
            start, size = dice.choice([(int(start), int(size)) for name, start, size in pages if name == table])
            damage = self.flip(dice.choice([at for at in range(start, start + size) if self.sound[at]]), dice.randrange(8))
            noticed += any([self.notices(command, f"{damage} in {table}") for command in (*dice.sample(commands, 4), *EVERY_VIEW)])
        self.assertGreater(noticed, 6)

    def test_a_delivery_is_tested_in_the_frame_where_it_ended(self):
        for which in ("type = 'Reminder' AND outcome = 'delivered'", "type = 'Dialog'", "id > (SELECT min(id) FROM event_Dialog)"):
            event, frame = self.one(f"SELECT id, frame FROM events WHERE {which}")
            # None of these has a cause, so the last digit is its wait's.
            damage = self.edit(
                "UPDATE _event SET data = CAST(substr(data, 1, length(data) - 1) || "
                f"((CAST(substr(data, -1) AS INTEGER) + 1) % 10) AS BLOB) WHERE id = {event}"
            )
            for command in commands_about(event, frame)[1:]:
                self.assertTrue(self.notices(command, damage), (which, command))

    def test_an_event_cannot_name_a_sound_frame_in_place_of_its_own(self):
        damage = self.edit("UPDATE _event SET frame = 3 WHERE id = 30000")
        self.assertTrue(self.notices(("why", 30000), damage))

    def test_an_event_that_was_never_delivered_agrees_with_the_cancels(self):
        (pending,), (cancelled,) = (self.one(f"SELECT max(id) FROM events WHERE outcome = '{it}'") for it in ("pending", "cancelled"))
        for event, other in ((pending, cancelled), (cancelled, pending)):
            damage = self.edit(f"UPDATE _event SET shape = (SELECT shape FROM _event WHERE id = {other}) WHERE id = {event}")
            for command in (("why", event), ("sql", "SELECT outcome, count(*) FROM events GROUP BY 1"), ("lint",)):
                self.assertTrue(self.notices(command, damage), command)

    def test_frames_and_swaps_are_tested_before_they_are_counted(self):
        for script in (
            "UPDATE _frame SET duration_ns = duration_ns + 1000000000 WHERE frame = 300",
            "UPDATE _frame SET time_ns = time_ns + 1 WHERE frame = 300",
            "UPDATE _swap SET carried = 900 WHERE id = 300",
        ):
            self.assertTrue(self.notices(("stats", "id=1"), self.edit(script)), script)

    def test_sql_tests_what_only_sql_reads(self):
        for view, script in (
            ("checks", "UPDATE _mark SET value = value + 1 WHERE id = (SELECT max(id) FROM checks)"),
            ("checks", "UPDATE _mark SET cause_event = 0 WHERE id = (SELECT max(id) FROM checks)"),
            ("reads", "UPDATE _mark SET value = value + 1 WHERE id = (SELECT max(id) FROM reads)"),
            ("subscriptions", "UPDATE _mark SET c = c + (1 << 50) WHERE kind = 4"),
            ("fields", "UPDATE _field SET name = 'price' WHERE name = 'serial'"),
            ("fields", "INSERT INTO _field VALUES (1, 9, 'more', 'i32', 0, 0, 0)"),
            ("types", "UPDATE _type SET name = 'Refund' WHERE name = 'Sale'"),
            ("types", "UPDATE _type SET partial = 1 WHERE name = 'Sale'"),
            ("types", "UPDATE _type SET view = 'event_Sale_2' WHERE name = 'Sale'"),
            ("event_Sale", "UPDATE _shape SET type = 1 WHERE type = 2"),
            ("event_Sale", "UPDATE _event SET data = CAST(data AS TEXT) WHERE id = 30000"),
            ("events", "INSERT INTO _event SELECT id + 1000000, shape, frame, time, data FROM _event WHERE id = 1"),
            ("events", "UPDATE _origin SET thread = NULL"),
            ("calls", "UPDATE _step SET position = 1"),
            ("frames", "UPDATE _frame SET duration_ns = 5 WHERE duration_ns IS NULL"),
            ("swaps", "UPDATE _swap SET carried = NULL WHERE id = 300"),
            ("run", "INSERT INTO _run SELECT * FROM _run"),
        ):
            self.assertTrue(self.notices(("sql", f"SELECT * FROM {view} LIMIT 3"), self.edit(script)), script)

    def test_a_replay_never_gets_past_an_altered_frame(self):
        damage = self.misspell(b"paid-30000\0", b"qaid-30000\0")
        done = self.run_in("bad", ("replay", "--", LEDGER), 2)
        self.assertIn("damaged", done.stderr, damage)
        self.assertNotIn("qaid", done.stdout + done.stderr)


class ChecksumsOfFormat1(Checksums):
    def record_ledger(self):
        super().record_ledger()
        self.run_command(program("forge"), "sound.evr")


class ChecksumsSinceFormat2(Damaging):
    def test_the_totals_of_a_recording_that_reached_its_size_limit_are_tested(self):
        (self.folder / "sound.evr").unlink()
        self.evr("record", "-o", "sound.evr", "--max-size", "1M", "--", LEDGER, status=None)
        self.assertEqual(self.one("SELECT complete FROM run"), [0])
        self.edit("UPDATE _summary SET data = CAST(x'01' || substr(data, 2) AS BLOB) WHERE id = 9")
        self.assertIn("totals do not match", self.run_in("bad", ("info",), 2).stderr)

    def test_the_totals_cannot_lose_a_row_or_their_checksum(self):
        for row in (9, -1):
            self.assertTrue(self.notices(("info",), self.edit(f"DELETE FROM _summary WHERE id = {row}")))

    def test_sql_tests_the_ending(self):
        for script in (
            "UPDATE _run_extra SET flags = flags + 16",
            "UPDATE _run_extra SET posts_left = NULL",
            "UPDATE _run_extra SET wrapper_status = 0.5",
            "INSERT INTO _run_extra SELECT * FROM _run_extra",
            "UPDATE _run_extra SET stack = 'o' || char(9) || 'a.c:1' || char(10)",
            "UPDATE _run_extra SET captured = 1",
        ):
            self.assertTrue(self.notices(("sql", "SELECT * FROM ending"), self.edit(script)), script)
