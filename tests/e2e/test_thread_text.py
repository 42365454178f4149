"""The text form of recordings with threads and jobs."""

import jsonschema

from crews import KINDS, SQUAD, CrewCase, bug, crew
from harness import schema

HEAD = [{"evr": 2}, {"type": "Hit", "fields": {}}]
POST = {"post": "Hit", "bus": "game"}
PAUSE = {"leave": "for-now"}


class ThreadText(CrewCase):
    def verdict(self, name, command, **options):
        # A lean replay can only wait to see whether the sleeper's digests come right.
        patience = ["--hang-timeout", "0.5"] if options["env"] == bug("sleeper") else []
        done = self.evr("replay", *patience, name, "--", *command, status=None, **options)
        return done.returncode, done.stderr.splitlines()[0]

    def test_text_comes_back_unchanged_and_fits_the_schema(self):
        validator = jsonschema.Draft202012Validator(schema("text"))
        shapes = {}
        for command in (SQUAD, crew("oddities"), crew("clash"), crew("worker-keys")):
            for kind in KINDS:
                with self.subTest(command=command, kind=kind):
                    text = self.as_text(self.take(command, "run.evr", kind))
                    self.evr("import", text, "-o", "copy.evr", "--force")
                    self.assertEqual((self.folder / self.as_text("copy.evr")).read_text(), (self.folder / text).read_text())
                    shapes.update({(*line, line.get("leave")): line for line in self.lines(text)})
        for line in shapes.values():
            validator.validate(line)
        self.assertLessEqual({"thread", "job", "resumes", "clash", "post", "receive", "from", "idle", "events", "with_bus",
                              "for-now", "end", "pause", "cut"}, {word for shape in shapes for word in shape})

    def test_text_gets_the_verdicts_of_its_recording(self):
        bugs = {"team": ["note", "check", "reply", "job", "extra-job"],
                "oddities": ["unnamed", "handed", "sleeper"], "clash": [], "stray": []}
        for scene, names in bugs.items():
            for kind in KINDS:
                text = self.as_text(self.take(crew(scene), "run.evr", kind))
                for name in ["", *names]:
                    with self.subTest(scene=scene, kind=kind, bug=name):
                        status, words = self.verdict("run.evr", crew(scene), env=bug(name))
                        self.assertEqual(status, 1 if name else 0 if names else 2, words)
                        self.assertEqual(self.verdict(text, crew(scene), env=bug(name)), (status, words))

    def test_which_thread_ran_first_leaves_no_trace(self):
        texts = [self.lines(self.as_text(self.take(crew("team"), "run.evr", env=bug(name)))) for name in ("", "reversed")]
        self.assertEqual(texts[0][:-1], texts[1][:-1])
        self.assertEqual([line["key"] for line in texts[0] if "job" in line], [0, 100, 1, 100, 2, 100, 3, 100])

    def test_a_bad_line_is_named_with_its_cause(self):
        cases = {
            "needs a \"leave\" line": [{"thread": "ai"}, {"frame": 1}],
            "needs a \"leave\" line before": [{"thread": "ai"}, {"job": "path"}],
            "there is none above it": [{"leave": "end"}],
            "a job can only be left": [{"job": "path", "key": 1}, {"leave": "pause"}],
            "can only be left \"for-now\"": [{"thread": None}, {"leave": "end"}],
            "only posts and receipts": [{"thread": None}, {"value": "roll", "is": 1}],
            "fewer jobs of this name and key": [{"job": "path", "key": 1}, PAUSE, {"job": "path", "key": 2, "resumes": 1}],
            "cannot go on": [{"thread": "ai"}, {"leave": "cut"}, {"thread": "ai"}],
            "needs the \"bus\"": [{"post": "Hit"}],
            "inside a swap": [POST, {"receive": "Hit", "bus": "game"}],
            "from that sender": [POST, {"swap": "game"}, {"receive": "Hit", "from": "ai", "depth": 1}],
            "is waiting on this bus": [POST, {"swap": "game"}, {"deliver": "Hit", "depth": 1}],
            "nth": [{"thread": "ai"}, {"swap": "ai", "nth": 2}],
        }
        for words, lines in cases.items():
            with self.subTest(words):
                self.write_lines("bad.jsonl", [*HEAD, *lines, {"end": "exit"}])
                said = self.evr("import", "bad.jsonl", "-o", "bad.evr", status=2).stderr
                self.assertIn(f"bad.jsonl:{len(HEAD) + len(lines)}:", said)
                self.assertIn(words, said)
        for first, words in (({"evr": 1}, "needs a first line of"), ({"frame": 0}, "a scenario holds only")):
            self.write_lines("bad.jsonl", [first, {"thread": "ai"}])
            self.assertIn(words, self.evr("import", "bad.jsonl", "-o", "bad.evr", status=2).stderr)
