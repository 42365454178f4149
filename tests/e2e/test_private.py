"""What must never reach a file, and what evr does with more or fewer rights than usual."""

import os
import pwd
import shutil
import subprocess

from harness import EVR, program
from texts import TextCase

SECRETIVE, FRAGILE = program("secretive"), program("fragile")
HIDDEN = {"HIDDEN": "Zq#9w!Kv"}
OPEN = b"in-the-open"


class Secrets(TextCase):
    def contents(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def assert_hidden(self, contents):
        """Looks for any six bytes in a row of the text, which the program repeats to fill a space."""
        text = HIDDEN["HIDDEN"].encode()
        pieces = [(text * 2)[start : start + 6] for start in range(len(text))]
        for name, data in contents.items():
            self.assertEqual([piece for piece in pieces if piece in data or piece.hex().encode() in data], [], name)

    def test_nothing_hidden_is_in_the_ring_the_log_or_the_recovered_file(self):
        for lean in ("0", "1"):
            name = f"lean{lean}.evr"
            env = {**os.environ, **HIDDEN, "EVR_RECORD": name, "EVR_LEAN": lean, "EVR_RING_SIZE": "64K"}
            with subprocess.Popen([SECRETIVE], cwd=self.folder, env=env, stdin=subprocess.PIPE) as running:
                log = self.folder / f"{name}-wal"
                self.until(lambda: log.exists() and OPEN in log.read_bytes())
                running.kill()
            self.await_writer(name)
            contents = self.contents()
            self.assertTrue(OPEN in contents[f"{name}-ring"] and OPEN in contents[f"{name}-wal"])
            self.assert_hidden(contents)
            self.evr("info", name, env=HIDDEN)
            self.assert_hidden(self.contents())

    def test_nothing_hidden_is_in_an_export_a_report_or_the_control_channel(self):
        keeping = ("sh", "-c", '"$@"; status=$?; cp "$EVR_CHANNEL" channel; exit $status', "sh")
        self.record(SECRETIVE, env=HIDDEN)
        for form in ("jsonl", "ndjson", "csv", "perfetto", "dot"):
            self.evr("export", "run.evr", "--format", form, "-o", f"run.{form}", env=HIDDEN)
        replay = ("replay", "run.evr", "--record", "again.evr", "--", *keeping, SECRETIVE, "differ")
        report = self.evr(*replay, env=HIDDEN, status=1).stderr.encode()
        contents = {**self.contents(), "report": report}
        for name in ("run.evr", "again.evr", "run.jsonl", "run.csv", "channel", "report"):
            self.assertTrue(OPEN in contents[name], name)
        self.assert_hidden(contents)

    def test_not_even_a_digest_depends_on_what_is_hidden(self):
        texts = set()
        for hidden in ("one", "another"):
            self.evr("record", "--lean", "--force", "-o", "run.evr", "--", SECRETIVE, env={"HIDDEN": hidden})
            text = self.evr("export", "run.evr", "--format", "jsonl").stdout
            texts.add("".join(line for line in text.splitlines() if "evr.time" not in line))
        self.assertEqual(len(texts), 1)


class Modes(TextCase):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))
        self.record(FRAGILE, "abort", status=None)

    def mode(self, name):
        return (self.folder / name).stat().st_mode & 0o777

    def test_every_new_file_that_holds_inputs_has_a_recordings_mode(self):
        for form in ("jsonl", "ndjson", "csv", "perfetto", "dot"):
            self.evr("export", "run.evr", "-o", f"run.{form}")
        self.evr("import", "run.jsonl", "-o", "imported.evr")
        for name in ("small.jsonl", "small.evr"):
            self.evr("shrink", "run.evr", "-o", name, "--", FRAGILE, "abort")
        self.evr("test", "run.evr", "--junit", "out.xml", "--", FRAGILE)
        shared = {name: self.mode(name) for name in self.files() if self.mode(name) != 0o600}
        self.assertEqual(shared, {"run.dot": 0o644, "out.xml": 0o644})

    def test_a_temporary_import_is_private(self):
        self.export()
        (self.folder / "tmp").mkdir()
        looking = ("sh", "-c", 'stat -c %a tmp/*/ tmp/*/*.evr > modes; exec "$@"', "sh")
        self.evr("test", "run.jsonl", "--", *looking, FRAGILE, env={"TMPDIR": str(self.folder / "tmp")})
        self.assertEqual((self.folder / "modes").read_text().split(), ["700", "600"])

    def test_a_file_that_is_replaced_keeps_its_mode(self):
        self.evr("record", "-o", "good.evr", "--", FRAGILE)
        text = self.export("good.evr")
        for mode in (0o664, 0o600):
            text.chmod(mode)
            for command in (
                ("shrink", "run.evr", "-fo", text, "--", FRAGILE, "abort"),
                ("export", "good.evr", "-fo", text),
                ("accept", text, "--", FRAGILE, "double"),
            ):
                before = text.read_bytes()
                self.evr(*command)
                self.assertEqual((self.mode(text), text.read_bytes() != before), (mode, True), command)


class Rights(TextCase):
    def setUp(self):
        super().setUp()
        self.nobody = pwd.getpwnam("nobody")
        self.folder.chmod(0o755)

    def subfolder(self, name, mode):
        (self.folder / name).mkdir()
        (self.folder / name).chmod(mode)
        return self.folder / name

    def as_plain_user(self, *arguments, temporary):
        user = {"user": self.nobody.pw_uid, "group": self.nobody.pw_gid, "extra_groups": []}
        done = subprocess.run(
            [self.folder / "evr", *arguments],
            cwd=self.folder,
            env={**os.environ, "TMPDIR": str(temporary)},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            **(user if os.geteuid() == 0 else {}),
        )
        self.assertEqual(done.returncode, 0, f"{arguments}\n{done.stdout}{done.stderr}")
        self.assertNotIn("incomplete", done.stderr)
        return done.stdout

    def test_reading_in_a_read_only_folder_works_and_changes_nothing(self):
        for tool in (EVR, program("specimen")):
            shutil.copy(tool, self.folder)
        shelf, temporary = self.subfolder("shelf", 0o755), self.subfolder("tmp", 0o777)
        self.record("./specimen", name="shelf/done.evr")
        self.export("shelf/done.evr", "shelf/done.jsonl")
        env = {"EVR_RECORD": "shelf/crashed.evr", "EVR_RING_SIZE": "64K", "AWAITED_LOG": "shelf/crashed.evr-wal"}
        self.run_command("./specimen", "crash", env=env, status=-9)
        self.await_writer("shelf/crashed.evr")
        for path in shelf.iterdir():
            path.chmod(0o444)
        shelf.chmod(0o555)
        self.addCleanup(shelf.chmod, 0o755)

        def state():
            return {path.name: (path.stat().st_mtime_ns, path.read_bytes()) for path in shelf.iterdir()}

        before = state()
        self.assertIn("crashed.evr-ring", before)
        for name, inputs in (("shelf/done.evr", "9"), ("shelf/crashed.evr", "7")):
            for command in (("info",), ("dump",), ("why", "5"), ("stats",), ("diff", name, "--allow", "threads")):
                self.as_plain_user(command[0], name, *command[1:], temporary=temporary)
            self.as_plain_user("export", name, "--format", "jsonl", temporary=temporary)
            query = "SELECT count(*) FROM events WHERE kind = 'input'"
            self.assertEqual(self.as_plain_user("sql", name, query, "--csv", temporary=temporary).split()[-1], inputs)
        self.as_plain_user("test", "shelf", "--allow", "threads,crash", "--", "./specimen", temporary=temporary)
        self.assertTrue(state() == before)
        self.assertEqual(list(temporary.iterdir()), [])

    def test_a_setuid_program_ignores_the_variables(self):
        if os.geteuid() != 0:
            self.skipTest("only root can give a copy of the program to another user")
        out = self.subfolder("out", 0o777)
        copy = self.folder / "copy"
        shutil.copy(SECRETIVE, copy)
        self.run_command(copy, "privileges", env={"EVR_RECORD": "out/plain.evr"})
        self.evr("info", "out/plain.evr")
        (out / "plain.evr").chmod(0o644)
        os.chown(copy, self.nobody.pw_uid, self.nobody.pw_gid)
        copy.chmod(0o4700)
        if "raised=1" not in self.run_command(copy, "privileges").stdout:
            self.skipTest("the setuid bit has no effect here")
        for env in ({"EVR_RECORD": "out/run.evr"}, {"EVR_REPLAY": "out/plain.evr"}, {"EVR_CHANNEL": "out/none"}):
            done = self.run_command(copy, "privileges", env=env)
            self.assertEqual((done.stdout, done.stderr), ("raised=1 replaying=0\n", ""))
        self.assertEqual([path.name for path in out.iterdir()], ["plain.evr"])
