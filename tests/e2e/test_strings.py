"""Checks of C++ strings, which may hold zero bytes."""

from harness import program
from running import RunningCase

STRINGS = program("strings")
TEXTS = ("plain", "ab.cd", "", ".", "x" * 1000)


class Strings(RunningCase):
    def test_a_string_is_compared_to_its_size(self):
        changes = (("a.b", "a.c"), ("a", "a.b"), ("a.b", "a"), ("a.", "a.."), ("", "."))
        for form in ("string", "view"):
            for was, now in changes:
                with self.subTest(form=form, was=was, now=now):
                    self.evr("record", "-fo", "run.evr", "--", STRINGS, form, was)
                    self.replay(STRINGS, form, was)
                    found = self.verdict(STRINGS, form, now, status=1)
                    shown = [f'"{text}"'.replace(".", r"\x00") for text in (was, now)]
                    self.assertEqual([found["expected"], found["actual"]], shown)

    def test_text_with_no_zero_byte_is_stored_as_a_c_string_is(self):
        self.record(STRINGS, "pointer", "plain", "", "x" * 1000)
        for form in ("string", "view"):
            self.replay(STRINGS, form, "plain", "", "x" * 1000)

    def test_zero_bytes_show_in_sql_and_dump_and_survive_the_text_form(self):
        self.record(STRINGS, "view", *TEXTS)
        rows = self.sql("SELECT type, quote(value) FROM checks LIMIT 3")
        self.assertEqual(rows, [["string", "'plain'"], ["text", "X'6162006364'"], ["string", "''"]])
        self.assertIn(r'check packet = "ab\x00cd"', self.evr("dump", "run.evr").stdout)
        self.evr("export", "run.evr", "-o", "run.jsonl")
        self.replay(STRINGS, "string", *TEXTS, name="run.jsonl")
        self.replay(STRINGS, "string", "plain", "ab.ce", *TEXTS[2:], name="run.jsonl", status=1)

    def test_format_1_has_a_string_only_to_its_zero_byte_and_the_verdict_says_so(self):
        self.record(STRINGS, "pointer", "ab.cd")
        text = self.evr("export", "run.evr", "--format", "jsonl").stdout
        (self.folder / "old.jsonl").write_text(text.replace('{"evr":2}', '{"evr":1}'))
        self.assertIn("past their first zero byte", self.replay(STRINGS, "string", "ab.cd", name="old.jsonl").stderr)
        for changed in ("ax.cd", "a.cd", "abc.d"):
            self.replay(STRINGS, "string", changed, name="old.jsonl", status=1)
        self.replay(STRINGS, "string", "ab.cd", status=1)
