"""The recordings in tests/recordings, which "evr accept" brings up to date."""


import jsonschema

from harness import ROOT, sample, schema
from texts import BREAKOUT, TextCase

RECORDINGS = ROOT / "tests" / "recordings"
RALLY = RECORDINGS / "breakout" / "rally.jsonl"


class Recordings(TextCase):
    def test_every_sample_passes_its_committed_recordings(self):
        for name in sorted({source.parent.name for source in ROOT.glob("samples/*/*.c")} | {"classic"}):
            with self.subTest(name):
                options = ["--own-args"] if any((RECORDINGS / name).glob("*.args")) else []
                self.evr("test", *options, RECORDINGS / name, "--", sample(name))

    def test_they_are_in_the_form_that_export_writes_and_the_schema_describes(self):
        validator = jsonschema.Draft202012Validator(schema("text"))
        self.assertFalse(validator.is_valid({"input": "Key", "code": 1}))
        shapes = {}
        for path in RECORDINGS.glob("*/*.jsonl"):
            self.evr("import", path, "-o", "copy.evr", "--force")
            exported = self.evr("export", "copy.evr", "--format", "jsonl").stdout
            self.assertEqual(exported, path.read_text(), path)
            shapes.update({(*line, line.get("type")): line for line in self.lines(path)})
        for line in shapes.values():
            validator.validate(line)

    def test_a_renamed_handler_fails_unless_loose_and_a_changed_score_always_does(self):
        (self.folder / "old.jsonl").write_text(RALLY.read_text().replace("score_brick", "on_brick"))
        self.assertIn("on_brick", self.evr("test", "old.jsonl", "--", *BREAKOUT, status=1).stdout)
        self.evr("test", "--loose", "old.jsonl", "--", *BREAKOUT)
        for options in ([], ["--loose"]):
            done = self.evr("test", *options, RALLY, "--", *BREAKOUT, "--bug", "score", status=1)
            self.assertIn("points", done.stdout)

    def test_the_text_of_a_replay_is_that_of_its_recording(self):
        for options in ([], ["--lean"]):
            name = f"run{len(options)}.evr"
            self.evr("record", *options, "-o", name, "--", *BREAKOUT, "--bot", "--frames", "400")
            text = self.export(name, f"{name}.jsonl")
            self.evr("replay", text, "--record", f"again-{name}", "--", *BREAKOUT)
            self.assertNotIn(str(ROOT), text.read_text())
            self.assertNotIn(".c:", text.read_text())
        again = self.export("again-run0.evr", "again.jsonl")
        self.assertEqual(again.read_text(), (self.folder / "run0.evr.jsonl").read_text())

    def test_a_cut_recording_or_file_never_passes(self):
        lines = self.lines(RALLY)
        self.write_lines("cut.jsonl", lines[:-1] + [{**lines[-1], "cut": "disk-full"}])
        self.assertIn("incomplete", self.evr("test", "cut.jsonl", "--", *BREAKOUT, status=2).stdout)
        self.write_lines("short.jsonl", lines[:-1])
        self.assertIn("cut short", self.evr("test", "short.jsonl", "--", *BREAKOUT, status=2).stdout)
