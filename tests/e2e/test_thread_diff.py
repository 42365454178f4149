"""evr diff on recordings with threads and jobs."""

import jsonschema

from crews import KINDS, SQUAD, CrewCase, bug, crew
from harness import schema


class ThreadDiff(CrewCase):
    def first(self, a, b, *options):
        found = self.json("diff", *options, a, b, status=1)["first_difference"]
        jsonschema.validate(found, {**schema("diff")["properties"]["first_difference"], "$defs": schema("diff")["$defs"]})
        return found["stream"], found["subject"]

    def assert_same(self, a, b):
        shown = self.json("diff", a, b)
        self.assertEqual((shown["behaviour"], shown["gaps"]), ("same", []))

    def test_a_difference_on_any_thread_or_job_is_found_and_named(self):
        for kind in KINDS:
            digested = "frame" if kind == "lean" else "event"
            scenes = {
                "team": {"note": ("thread work", digested), "check": ("thread work", "check"),
                         "reply": ("thread work", "event"), "job": ("job weigh 2", "check"),
                         "no-job": ("job weigh 100", "flow"), "extra-job": ("job weigh 7", "flow"),
                         "late": (None, "receipt")},
                "oddities": {"unnamed": (None, "receipt"), "handed": ("thread work", digested),
                             "sleeper": ("thread sleeper", digested)},
            }
            for scene, bugs in scenes.items():
                self.take(crew(scene), "a.evr", kind)
                for name, expected in bugs.items():
                    with self.subTest(kind=kind, bug=name):
                        self.take(crew(scene), "b.evr", kind, env=bug(name))
                        self.assertEqual(self.first("a.evr", "b.evr"), expected)
                        self.assertEqual(self.first("b.evr", "a.evr"), expected)
        self.assertIn("in frame 5, in thread sleeper, in its events", self.evr("diff", "a.evr", "b.evr", status=1).stdout)

    def test_idle_swaps_and_the_order_of_jobs_are_not_behaviour(self):
        for kind in KINDS:
            self.take(crew("team"), "a.evr", kind)
            for name in ("idles", "reversed"):
                with self.subTest(kind=kind, bug=name):
                    self.assert_same("a.evr", self.take(crew("team"), "b.evr", kind, env=bug(name)))

    def test_a_run_is_the_same_as_its_replay_and_its_text(self):
        for command in (SQUAD, crew("oddities")):
            self.take(command, "a.evr")
            self.evr("replay", "a.evr", "--record", "b.evr", "--force", "--", *command)
            self.assert_same("a.evr", "b.evr")
            self.assert_same(self.as_text("a.evr"), "b.evr")
            self.assert_same(self.take(command, "lean.evr", "lean"), self.as_text("lean.evr"))

    def test_the_thread_that_differed_first_is_named_and_not_those_that_heard_of_it(self):
        self.take(crew("team"), "a.evr")
        self.take(crew("team"), "b.evr", env={"CREW_SEED": "1"})
        self.assertEqual(self.first("a.evr", "b.evr"), ("thread work", "event"))
        self.assertEqual(self.first("a.evr", "b.evr", "--ignore", "Note"), ("thread work", "check"))

    def test_only_what_no_stream_has_is_a_gap(self):
        for scene in ("stray", "clash"):
            shown = self.json("diff", self.take(crew(scene), "a.evr"), self.take(crew(scene), "b.evr"), status=2)
            self.assertEqual([gap["name"] for gap in shown["gaps"]], ["threads"])
            self.evr("diff", "--allow", "threads", "a.evr", self.as_text("b.evr"))

    def test_a_thread_that_one_run_cut_off_at_work_is_never_the_same(self):
        def run(name, *checks):
            self.write_lines(name, [{"evr": 2}, {"type": "int", "use": "scalar", "fields": {"value": "i64"}},
                                    {"thread": "ai"}, *({"check": "n", "as": "int", "is": n} for n in checks),
                                    {"leave": "cut"}, {"end": "exit", "flags": ["had-threads"]}])
            return name
        short, long = run("short.jsonl", 1), run("long.jsonl", 1, 2)
        self.assertIn("got further", self.json("diff", short, long, status=2)["undecided_because"])
        self.assertEqual(self.first(long, short), ("thread ai", "check"))

    def test_a_poll_counts_when_it_finds_something(self):
        def run(name, results):
            self.write_lines(name, [{"evr": 2}, {"thread": "ai"}, {"poll": "key", "is": results},
                                    {"leave": "end"}, {"end": "exit"}])
            return name
        self.assert_same(run("a.jsonl", [[0, 50], 7]), run("b.jsonl", [0, 7, 0]))
        self.assertEqual(self.first("a.jsonl", run("b.jsonl", [[0, 51]])), ("thread ai", "read"))
