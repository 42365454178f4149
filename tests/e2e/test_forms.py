"""The two forms of a recording, SQLite and text, are told apart by their names."""

from harness import sample
from texts import TextCase

HELLO = sample("hello")


class Forms(TextCase):
    def setUp(self):
        super().setUp()
        self.record(HELLO)
        self.export()

    def test_every_reading_command_takes_text_as_it_would_the_imported_file(self):
        self.evr("import", "run.jsonl", "-o", "imported.evr")
        (self.folder / "tmp").mkdir()
        env = {"TMPDIR": str(self.folder / "tmp")}
        for line in ("dump", "why 2", "stats", "lint", "sql VALUES(1)", "diff run.evr", "export --format csv"):
            with self.subTest(line):
                command, *rest = line.split()
                expected = self.evr(command, "imported.evr", *rest).stdout.replace("imported.evr", "run.jsonl")
                self.assertEqual(self.evr(command, "run.jsonl", *rest, env=env).stdout, expected)
        self.assertRegex(self.evr("info", "run.jsonl", env=env).stdout, r"(?s)Recording +run.jsonl.*on_key")
        self.assertEqual(self.evr("sql", "run.jsonl", "SELECT type FROM events", "--csv").stdout, "type\nKey\nHit\n")
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_export_takes_its_format_from_the_suffix(self):
        for suffix in ("jsonl", "ndjson", "csv", "dot"):
            self.evr("export", "run.evr", "-o", f"out.{suffix}")
            expected = self.evr("export", "run.evr", "--format", suffix).stdout
            self.assertEqual((self.folder / f"out.{suffix}").read_text(), expected)
        for unclear in ((), ("-o", "out.json"), ("-o", "out")):
            self.assertIn("--format or as OUT's suffix", self.evr("export", "run.evr", *unclear, status=2).stderr)

    def test_a_suffix_may_be_in_any_case(self):
        tests = self.folder / "tests"
        tests.mkdir()
        self.evr("export", "run.evr", "-o", "tests/A.JSONL")
        self.assertEqual((tests / "A.JSONL").read_text(), (self.folder / "run.jsonl").read_text())
        self.evr("export", "tests/A.JSONL", "-o", "OUT.Csv")
        self.assertEqual((self.folder / "OUT.Csv").read_text(), self.evr("export", "run.jsonl", "--format", "csv").stdout)
        self.evr("import", "tests/A.JSONL", "-o", "tests/B.EVR")
        self.assertEqual(self.evr("dump", "tests/A.JSONL").stdout, self.evr("dump", "tests/B.EVR").stdout)
        self.evr("replay", "tests/A.JSONL", "--", HELLO)
        for command in ("test", "accept"):
            self.assertRegex(self.evr(command, "tests", "--", HELLO).stdout, r"(?s)A\.JSONL.*B\.EVR")
        (tests / "A.args").write_text("first\n")
        (tests / "B.ARGS").write_text("second\n")
        self.evr("test", "tests", "--own-args", "--", "sh", "-c", 'echo "$1" >> given; exec "$0"', HELLO)
        self.assertEqual(sorted((self.folder / "given").read_text().split()), ["first", "second"])

    def test_no_file_is_written_under_the_other_forms_name(self):
        before = self.files()
        for arguments in (
            ("record", "-o", "new.jsonl", "--", HELLO),
            ("replay", "run.evr", "--record", "new.jsonl", "--", HELLO),
            ("import", "run.jsonl", "-o", "new.jsonl"),
            ("export", "run.evr", "--format", "jsonl", "-o", "new.evr"),
            ("record", "-o", "NEW.JSONL", "--", HELLO),
            ("export", "run.evr", "--format", "jsonl", "-o", "NEW.EVR"),
        ):
            self.assertIn("that name is for", self.evr(*arguments, status=2).stderr)
        self.assertEqual(self.files(), before)

    def test_a_file_in_the_wrong_form_is_recognised(self):
        from_library = self.run_command(HELLO, env={"EVR_REPLAY": "run.jsonl"}, status=2)
        self.assertIn('"evr import" converts it', from_library.stderr)
        (self.folder / "run.evr").rename(self.folder / "misnamed.jsonl")
        self.assertIn("this is a SQLite file", self.evr("info", "misnamed.jsonl", status=2).stderr)
