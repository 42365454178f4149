"""evr record, and each way in which a recording can end."""

import os
import signal

from harness import EVR
from running import ACTOR, OUTLIVE_WRAPPER, RunningCase, Terminal, shell


class Recording(RunningCase):
    def test_program_keeps_its_stdout_and_exit_status(self):
        done = self.record(ACTOR, "5:fail", status=3)
        self.assertRegex(done.stdout, r"\A(frame \d score \d+\n){5}\Z")
        self.assertEqual(
            done.stderr,
            "evr: recorded run.evr: 5 frames, 5 inputs, 15 events, 5 checks; the program exited with status 3\n",
        )
        self.assertEqual(self.files(), ["run.evr"])
        self.assertEqual(self.sql("SELECT count(*) FROM events WHERE type = 'Hit'"), [["10"]])

    def test_program_inherits_the_signals_and_descriptors_that_it_would_without_evr(self):
        look = shell('grep -E "Sig(Ign|Blk)" /proc/self/status; ls /proc/self/fd')
        parent = shell('trap "" PIPE HUP; exec "$@" 7</dev/null')
        alone = self.run_command(*parent, *look).stdout
        self.assertEqual(self.run_command(*parent, EVR, "record", "--", *look, status=2).stdout, alone)

    def test_default_name_is_the_first_free_one(self):
        for _ in range(3):
            self.evr("record", ACTOR)
        self.assertEqual(self.files(), ["actor.1.evr", "actor.2.evr", "actor.evr"])

    def test_existing_file_is_replaced_only_with_force(self):
        (self.folder / "run.evr").write_text("precious")
        done = self.record(ACTOR, status=2)
        self.assertIn("--force", done.stderr)
        self.assertEqual(done.stdout, "")
        self.evr("record", "-o", "run.evr", "--force", "--", ACTOR)
        self.assertEqual(self.files(), ["run.evr"])
        self.replay(ACTOR)

    def test_force_keeps_the_old_file_when_nothing_is_recorded(self):
        (self.folder / "run.evr").write_text("precious")
        for command, cause in (("true", "never attached"), ("./absent", "No such file")):
            self.assertIn(cause, self.evr("record", "-fo", "run.evr", "--", command, status=2).stderr)
            self.assertEqual(self.files(), ["run.evr"])
            self.assertEqual((self.folder / "run.evr").read_text(), "precious")

    def test_live_recording_is_not_replaced_even_with_force(self):
        recorder = self.start("record", "-o", "run.evr", "--", ACTOR, "2:hang")
        self.read_until(recorder, "hanging")
        refusal = self.evr("record", "-fo", "run.evr", "--", ACTOR, status=None)
        recorder.terminate()
        recorder.wait()
        self.assertEqual(refusal.returncode, 2)
        self.assertIn("recording to it now", refusal.stderr)

    def test_unwritable_path_is_refused_before_the_program_runs(self):
        done = self.record(ACTOR, name="absent/run.evr", status=2)
        self.assertIn("absent/run.evr", done.stderr)
        self.assertEqual(done.stdout, "")

    def test_wrapper_may_change_folder_and_leave_the_program_in_the_background(self):
        done = self.record(*shell(f'cd /; ({OUTLIVE_WRAPPER}; exec "$@") &'), ACTOR, "*:slow", env=self.hang_clock())
        self.assertIn("5 frames", done.stderr)
        self.replay(ACTOR)

    def test_second_program_does_not_damage_the_first_ones_recording(self):
        done = self.record(*shell('"$@" && "$@"'), ACTOR)
        self.assertIn("2 programs attached", done.stderr)
        self.assertTrue(done.stdout.startswith(self.replay(ACTOR).stdout))

    def test_program_goes_on_recording_when_evr_is_killed(self):
        wrapper = shell('echo up; until [ -e killed ]; do sleep 0.01; done; exec "$@"')
        recorder = self.start("record", "-o", "run.evr", "--", *wrapper, ACTOR)
        self.read_until(recorder, "up")
        recorder.kill()
        recorder.wait()
        (self.folder / "killed").touch()
        played = recorder.stdout.read()
        self.assertIn("frame 4", played)
        self.assertEqual(self.replay(ACTOR).stdout, played)

    def test_lean_recording_replays_into_a_full_one(self):
        self.evr("record", "-o", "run.evr", "--lean", "--", ACTOR)
        self.assertEqual(self.sql("SELECT count(*) FROM events WHERE type = 'Hit'"), [["0"]])
        self.replay(ACTOR, flags=("--record", "full.evr"))
        self.assertEqual(self.sql("SELECT count(*) FROM events WHERE type = 'Hit'", "full.evr"), [["10"]])
        self.replay(ACTOR, name="full.evr")
        self.assertEqual(self.files(), ["full.evr", "run.evr"])


class Endings(RunningCase):
    def test_exit_must_come_at_the_same_place_in_the_same_way(self):
        for deed in ("exit3", "_exit3"):
            with self.subTest(deed):
                name = deed + ".evr"
                self.record(ACTOR, "2:" + deed, name=name, status=3)
                self.replay(ACTOR, "2:" + deed, name=name)
                for other in ("1:" + deed, "3:" + deed, "2:exit0"):
                    self.replay(ACTOR, other, name=name, status=1)

    def test_crash_comes_back_and_passes_once_fixed(self):
        for deed, cause in (("crash", signal.SIGSEGV), ("abort", signal.SIGABRT)):
            with self.subTest(deed):
                name = deed + ".evr"
                done = self.record(ACTOR, "2:" + deed, name=name, status=-cause)
                self.assertIn(f"crashed with {cause.name} in on_hit", done.stderr)
                again = self.verdict(ACTOR, "2:" + deed, name=name, status=1)
                self.assertEqual(
                    (again["finding"], again["signal"], again["frame"], again["handler"]),
                    ("crash", cause, 2, "on_hit"),
                )
                self.assertEqual(self.verdict(ACTOR, name=name)["finding"], "survival")

    def test_crash_behind_a_wrapper_is_recorded_as_one(self):
        done = self.record(*shell('"$@"; exit $?'), ACTOR, "2:crash", status=128 + signal.SIGSEGV)
        self.assertIn("crashed with SIGSEGV", done.stderr)

    def test_hang_comes_back_and_passes_once_fixed(self):
        recorder = self.start("record", "-o", "run.evr", "--", ACTOR, "2:hang")
        self.read_until(recorder, "hanging")
        recorder.terminate()
        self.assertEqual(recorder.wait(), -signal.SIGTERM)
        again = self.verdict(ACTOR, "2:hang", flags=("--hang-timeout", "1s"), env=self.hang_clock(), status=1)
        self.assertEqual((again["finding"], again["frame"], again["handler"]), ("hang", 2, "on_hit"))
        self.replay(ACTOR)

    def test_kill_9_matches_up_to_where_it_came(self):
        played = self.record(ACTOR, "3:kill", status=-signal.SIGKILL).stdout
        self.assertEqual(self.replay(ACTOR).stdout, played)
        self.replay(ACTOR, "2:cheat", status=1)

    def test_ctrl_c_is_recorded_as_such_when_the_program_turns_it_into_an_exit(self):
        terminal = Terminal(self, EVR, "record", "-o", "run.evr", "--", ACTOR, "0:screen", "*:endless", "*:slow")
        terminal.until_shown(b"frame 3 ")
        terminal.press(b"\x03")
        self.assertEqual(terminal.finish(), 1)
        self.assertIn(b"SIGINT", terminal.shown)
        self.assertEqual(terminal.modes(), terminal.first_modes)
        self.replay(ACTOR, "*:endless")

    def test_size_limit_leaves_the_program_running_and_the_recording_unverifiable(self):
        flags = ("-o", "run.evr", "--max-size", "1M")
        done = self.evr("record", *flags, "--", ACTOR, "*:endless", "30000:exit0")
        self.assertIn("frame 29999 ", done.stdout)
        self.assertIn("incomplete", done.stderr)
        self.assertLess(os.path.getsize(self.folder / "run.evr"), 2 << 20)
        self.assertIn("size limit", self.replay(ACTOR, "*:endless", "30000:exit0", status=2).stderr)
        self.replay(ACTOR, "*:endless", "3:cheat", status=1)
