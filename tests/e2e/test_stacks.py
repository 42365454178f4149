"""A crash or a hang has its stack, when it is recorded and when it is replayed."""

import json
import os
import shutil
import signal
import subprocess

import jsonschema
from harness import ROOT, Case, program, sample, schema
from marked_lines import site_of
from running import SANITIZED

PAUSED = ROOT / "tests/recordings/breakout/new-game-while-paused.jsonl"
WRECK = program("wreck")
# Otherwise the sanitizers have these signals, and a signal stack.
PLAIN = dict.fromkeys(("ASAN_OPTIONS", "UBSAN_OPTIONS"), "handle_segv=0:handle_sigbus=0:use_sigaltstack=0")


def line(mark):
    return site_of("tests/programs/wreck.cpp", f"// {mark}")


def own_sites(stack):
    return [frame["site"] for frame in stack if frame["kind"] == "program"]


class Stacks(Case):
    def info(self, name="run.evr"):
        return json.loads(self.evr("info", "--json", name).stdout)

    def verdict(self, way, name="run.evr", env=None):
        return json.loads(self.evr("replay", name, "--json", "--", WRECK, way, status=1, env={**PLAIN, **(env or {})}).stdout)

    def test_breakouts_crash_is_at_its_line_everywhere(self):
        game = (sample("breakout"), "--headless", "--bug", "crash")
        faulting = site_of("samples/breakout/rules.c", "game->paused_turn->frames_to_serve)")
        self.evr("replay", PAUSED, "--record", "run.evr", "--", *game, status=1)
        self.assertRegex(self.evr("info", "run.evr").stdout, rf"(?m)^ *(Stack)? +\w+ at {faulting}")
        report = self.evr("replay", "run.evr", "--", *game, status=1).stderr
        self.assertIn(f"  at        {faulting}\n", report)
        self.assertRegex(report, r"(?s)The stack, innermost first:\n.*\n  evr_dispatch.*\n  main at samples/breakout/main.c")
        self.evr("test", "run.evr", "--junit", "out.xml", "--", *game, status=1)
        self.assertIn(f" at {faulting}", (self.folder / "out.xml").read_text())

    def test_it_has_inlined_frames_and_cxx_names_and_outlasts_the_build(self):
        shutil.copy(WRECK, self.folder / "wreck")
        self.record("./wreck", "null", status=-signal.SIGSEGV, env=PLAIN)
        shutil.copy(program("puppet"), self.folder / "wreck")
        info, verdict = self.info(), self.verdict("null")
        jsonschema.validate(info, schema("info"))
        jsonschema.validate(verdict, schema("replay"))
        self.assertEqual(info["stack"][:2], [
            {"kind": "program", "function": "ship::Hull::pierce", "site": line("pierce"), "inlined": True},
            {"kind": "program", "function": "ship::Hull::strike", "site": line("strike")}])
        self.assertEqual(own_sites(verdict["stack"])[:5], own_sites(info["stack"])[:5])
        self.assertEqual(own_sites(info["stack"])[3:5], [line("fail"), line("dispatch")])
        self.assertEqual(verdict["site"], line("pierce"))

        self.evr("export", "run.evr", "-o", "run.jsonl")
        self.assertNotIn("wreck.cpp", (self.folder / "run.jsonl").read_text())
        self.evr("import", "run.jsonl", "-o", "again.evr")
        self.assertEqual(self.info("again.evr")["stack"][1], {"kind": "program", "function": "ship::Hull::strike"})

    def test_a_rebuilt_or_stripped_executable_gives_no_line(self):
        for name in ("rebuilt", "stripped"):
            self.run_command("strip", "-o", name, WRECK)
            self.run_command(f"./{name}", "null", env={**PLAIN, "EVR_RECORD": f"{name}.evr"}, status=-signal.SIGSEGV)
        shutil.copy(program("puppet"), self.folder / "rebuilt")
        for name in ("rebuilt", "stripped"):
            info = self.info(f"{name}.evr")
            self.assertEqual((info["ending"]["kind"], info["ending"]["code"]), ("signal", signal.SIGSEGV))
            self.assertRegex(info["stack"][0].pop("site"), rf"^{name}\+0x[0-9a-f]+$")
            self.assertEqual(info["stack"][0], {"kind": "program"})

    def test_each_kind_of_crash_ends_as_it_would_without_evr(self):
        ways = {"assert": "assert", "call": "call", "free": "free", "smash": "smash", "thread": "pierce",
                "overflow": "descend", "thread-overflow": "descend", "exits": "pierce", "aborts": "pierce",
                "resets": "pierce", "once": "pierce", "handles-abort": "assert"}
        for way, mark in ways.items():
            if SANITIZED and way in ("free", "thread-overflow"):
                continue
            with self.subTest(way):
                alone = self.run_command(WRECK, way, env=PLAIN, status=None)
                # This one records by a call.
                done = self.run_command(WRECK, way, f"{way}.evr", env=PLAIN, status=alone.returncode)
                self.assertEqual((done.stdout, done.stderr), (alone.stdout, alone.stderr))
                stack = self.info(f"{way}.evr")["stack"]
                self.assertIn(line(mark), own_sites(stack)[:2 if "overflow" in way else 1])
                self.assertEqual("overflow" in way, any(frame.get("times", 0) > 1000 for frame in stack))
        self.assertIn("on another thread", self.info("thread.evr")["ending"]["text"])
        self.assertEqual(self.verdict("exits", "exits.evr")["site"], line("pierce"))

    def test_a_fault_that_the_program_survives_leaves_none(self):
        self.assertEqual(self.record(WRECK, "recovers", env=PLAIN).stdout, "handled\n")
        self.assertEqual(self.info()["stack"], [])

    def test_capture_does_not_take_evrs_handlers_for_the_programs(self):
        self.evr("record", "--capture", "-o", "run.evr", "--", WRECK, "null", env=PLAIN, status=-signal.SIGSEGV)
        self.assertEqual(self.verdict("null")["site"], line("pierce"))

    def record_hang(self, way, *signals):
        command = [WRECK, way, f"{way}.evr"]
        child = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, env={**os.environ, **PLAIN},
                                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        with child:
            try:
                self.assertEqual(child.stdout.readline(), b"hangs\n")
                self.until(lambda: self.has_stalled(f"{way}.evr"), every_s=0.15, patience_s=20)
                for number in signals:
                    child.send_signal(number)
                    child.stdout.readline()
            finally:
                child.kill()
        self.assertEqual(child.returncode, -signals[-1])
        return self.info(f"{way}.evr")["stack"]

    def has_stalled(self, name):
        """A copy is recovered as if the program had died now."""
        for path in self.folder.glob("copy.evr*"):
            path.unlink()
        for path in self.folder.glob(f"{name}*"):
            shutil.copy(path, self.folder / path.name.replace(name, "copy.evr"))
        return self.evr("sql", "copy.evr", "SELECT 'has' || stalled FROM ending", status=None).stdout.count("has1")

    def test_a_hang_has_the_stack_from_the_signal_that_was_to_end_it(self):
        self.assertEqual(own_sites(self.record_hang("deadlock", signal.SIGTERM))[0], line("deadlock"))
        self.assertEqual(own_sites(self.record_hang("ignores", signal.SIGINT, signal.SIGKILL))[0], line("spin"))

    def test_a_replay_that_hangs_has_the_stack_of_each_thread(self):
        self.record(WRECK, "recovers", env=PLAIN)
        clock = self.hang_clock(2000)
        clock["ASAN_OPTIONS"] += ":" + PLAIN["ASAN_OPTIONS"]
        stack = self.verdict("deadlock", env=clock)["stack"]
        self.assertEqual(own_sites(stack)[0], line("deadlock"))
        self.assertEqual(own_sites(stack[stack.index({"kind": "thread", "name": "holder"}):])[0], line("spin"))
        # Asking ends the sleep, and the program must not get on because of that.
        verdict = self.verdict("sleep", env=clock)
        self.assertEqual((verdict["finding"], verdict["site"], verdict["frame"]), ("hang", line("sleep"), 2))

    def test_shrink_keeps_to_the_line_of_the_crash(self):
        self.record(WRECK, "two", status=-signal.SIGSEGV, env=PLAIN)
        done = self.evr("shrink", "run.evr", "-o", "small.evr", "--", WRECK, "two", env=PLAIN)
        self.assertIn(line("first"), done.stdout + done.stderr)
        self.assertEqual(self.sql("SELECT code FROM event_Key", "small.evr"), [["1"], ["2"]])
