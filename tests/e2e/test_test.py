"""evr test and evr verify."""

import shutil
import signal
import unittest
from xml.etree import ElementTree

from harness import program
from running import ACTOR, SANITIZED, RunningCase, shell


class Suite(RunningCase):
    def setUp(self):
        super().setUp()
        (self.folder / "cases/deep").mkdir(parents=True)
        self.record(ACTOR, name="cases/a.evr")
        self.record(ACTOR, "2:alter", name="cases/b.evr")
        self.evr("export", "cases/a.evr", "--format", "jsonl", "-o", "cases/deep/c.jsonl")
        (self.folder / "cases/notes.txt").write_text("not a recording")

    def results(self, *flags, command=(ACTOR,), status, env=None):
        done = self.evr("test", "cases", "--json", *flags, "--", *command, status=status, env=env)
        return {test["recording"]: test for test in self.valid_json("test", done)["tests"]}

    def test_results_come_in_order_with_a_report_and_output_only_for_failures(self):
        shown = self.evr("test", "cases", "-j", "3", "--", ACTOR, status=1).stdout
        self.assertRegex(
            shown,
            r"(?s)\Apass  cases/a.evr[^\n]*\n +not verified: [^\n]*\nFAIL  cases/b.evr\n.*damage.*\| frame 1 score \d+\n\s*"
            r"pass  cases/deep/c.jsonl[^\n]*\n +not verified: [^\n]*\n2 passed, 1 failed in [^\n]*\n\Z",
        )

    def test_each_recording_can_have_its_own_arguments(self):
        self.evr("test", "cases", "--own-args", "--", ACTOR)
        self.evr("export", "cases/b.evr", "--format", "jsonl", "-o", "b.jsonl")
        self.evr("test", "b.jsonl", "--own-args", "--", ACTOR, status=1)
        (self.folder / "b.args").write_bytes(b"two words\r\n\r\n2:alter")
        self.evr("test", "b.jsonl", "--own-args", "--", ACTOR)

    def test_jobs_run_at_the_same_time(self):
        meet = shell('echo $$ >> pids; until [ $(wc -l < pids) = 3 ]; do sleep 0.01; done; exec "$@"')
        self.evr("test", "cases", "-j3", "--own-args", "--", *meet, ACTOR)

    def test_shards_share_out_every_recording_once(self):
        first, second = self.results("--shard", "1/2", status=0), self.results("--shard", "2/2", status=1)
        self.assertEqual([*first, *second], ["cases/a.evr", "cases/deep/c.jsonl", "cases/b.evr"])
        for shard in ("0/2", "3/2", "1", "1/x"):
            self.assertIn("--shard", self.evr("test", "cases", "--shard", shard, "--", ACTOR, status=2).stderr)

    def test_finding_no_recording_or_program_is_not_a_pass(self):
        (self.folder / "empty").mkdir()
        self.assertIn("no recording", self.evr("test", "cases", "empty", "--", ACTOR, status=2).stderr)
        self.assertIn("absent", self.evr("test", "absent", "--", ACTOR, status=2).stderr)
        self.assertIn("cannot run", self.evr("test", "cases", "--", "./absent", status=2).stderr)
        self.assertEqual({test["result"] for test in self.results(command=["true"], status=2).values()}, {"unverified"})

    def test_timeout_fails_the_test_and_leaves_no_process(self):
        wrapper = shell('setsid sleep 100 & echo $$ $! >> pids; exec "$@"')
        # One at a time, or one program's hang would move the clock for another that is still starting.
        hanging = (*wrapper, ACTOR, "1:hang")
        results = self.results("-j1", "--timeout", "1.5s", command=hanging, env=self.hang_clock(), status=1)
        self.assertEqual([test["summary"][:9] for test in results.values()], ["timed out"] * 3)
        self.assertEqual(len(self.noted_processes()), 6)
        self.assertEqual(self.survivors(), [])

    def test_interruption_leaves_no_process_and_no_partial_results(self):
        wrapper = shell('echo $$ >> pids; exec "$@"')
        runner = self.start("test", "cases", "-j3", "--junit", "out.xml", "--", *wrapper, ACTOR, "1:hang")
        self.until(lambda: len(self.noted_processes()) == 3)
        runner.terminate()
        self.assertEqual(runner.wait(), -signal.SIGTERM)
        self.assertEqual(self.survivors(), [])
        self.assertEqual(self.files(), ["cases", "pids"])

    def test_junit_is_read_by_an_xml_parser_whatever_the_names_and_output(self):
        shutil.copy(self.folder / "cases/a.evr", self.folder / 'cases/<&"\n\x1b\udcff>.evr')
        (self.folder / "cases/broken.jsonl").write_text("{\n")
        noisy = shell(r'printf "]]> <\033\0\377\357\277\277&\n"; exec "$@"')
        shown = self.evr("test", "cases", "--junit", "out.xml", "--", *noisy, ACTOR, status=2).stdout
        self.assertNotIn("\x1b", shown)
        suite = ElementTree.parse(self.folder / "out.xml").find("testsuite")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], ["5", "1", "1"])
        cases = {case.get("name"): case for case in suite}
        passed = cases['cases/<&"\n\\x1b\\xff>.evr']
        self.assertEqual([child.tag for child in passed], ["system-out"])
        self.assertIn("Hit.attacker (pointer)", passed.findtext("system-out"))
        self.assertIn("damage", cases["cases/b.evr"].findtext("failure"))
        self.assertIn("]]> <\\x1b\\x00\\xff", cases["cases/b.evr"].findtext("system-out"))
        self.assertIn("broken.jsonl:1", cases["cases/broken.jsonl"].find("error").get("message"))


class Verify(RunningCase):
    def diagnose(self, *command, status=1, **options):
        done = self.evr("verify", "run.evr", "--json", "--", *command, status=status, **options)
        return self.valid_json("verify", done)

    def test_repeatable_program_passes(self):
        self.record(ACTOR)
        result = self.diagnose(ACTOR, status=0)
        self.assertEqual([run["disturbed"] for run in result["replays"]], [False, True, True, True, True, False])
        self.assertIn("repeatable", self.evr("verify", "run.evr", "-n3", "--", ACTOR).stdout)

    def test_unrecorded_read_is_placed_and_the_fix_named(self):
        self.record(ACTOR, "3:pid")
        self.assertEqual(self.diagnose(ACTOR, "3:pid")["diagnosis"], "unrecorded")
        shown = self.evr("verify", "run.evr", "--", ACTOR, "3:pid", status=1).stdout
        self.assertRegex(shown, r"(?s)frame 3.*damage.*actor\.c:\d+.*likely fix: .*EVR_VALUE")

    @unittest.skipIf(SANITIZED, "a sanitizer has its own heap")
    def test_use_of_an_address_or_of_unset_memory_is_blamed_on_memory(self):
        for deed in ("1:address", "1:unset"):
            with self.subTest(deed):
                self.evr("record", "-fo", "run.evr", "--", ACTOR, deed)
                self.assertEqual(self.diagnose(ACTOR, deed)["diagnosis"], "memory")

    def test_two_steady_replays_that_agree_by_luck_do_not_blame_memory(self):
        self.record(ACTOR)
        coin = shell('echo >> runs; n=$(wc -l < runs); ACTOR_BONUS=$((n == 2 || n == 8)) exec "$@"')
        self.assertEqual(self.diagnose(*coin, ACTOR)["diagnosis"], "unrecorded")

    def test_a_gap_in_one_replay_does_not_hide_that_another_differs(self):
        script = program("scripted_reads")
        self.record(script, "tk|")
        self.assertEqual(self.diagnose(script, "tk|", status=2)["diagnosis"], "unverifiable")
        coin = shell('echo >> runs; n=$(wc -l < runs); [ $n = 6 ] && exec "$1" "t|"; exec "$@"')
        self.assertEqual(self.diagnose(*coin, script, "tk|")["diagnosis"], "unrecorded")

    def test_setting_that_changed_since_the_recording_is_told_apart(self):
        self.record(ACTOR)
        self.assertEqual(self.diagnose(ACTOR, env={"ACTOR_BONUS": "1"})["diagnosis"], "changed")
        self.assertEqual(self.diagnose(ACTOR, "2:crash")["diagnosis"], "failing")
        self.assertEqual(self.diagnose("true", status=2)["diagnosis"], "unverifiable")
