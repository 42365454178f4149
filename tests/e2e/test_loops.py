"""Programs that sleep until their buses have work, recorded and replayed."""

import signal
import socket
import subprocess
import time

from harness import EVR, PATIENCE_S, Case, program, sample

SLEEPER = program("sleeper")
LOOPS = ("level", "edge", "two", "game", "wait", "brief", "timeout")


class Loops(Case):
    def replay(self, *arguments, options=(), name="run.evr", **more):
        return self.evr("replay", name, *options, "--", SLEEPER, *arguments, **more).stderr

    def start_recording(self, *command, options=()):
        """Returns once the program has printed a line, and that line."""
        arguments = [EVR, "record", "--force", "-o", "run.evr", *options, "--", *command]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        recorder = self.enterContext(subprocess.Popen(arguments, cwd=self.folder, text=True, **pipes))
        self.addCleanup(recorder.terminate)
        return recorder, recorder.stdout.readline()

    def record_until_stopped(self, loop, ending, wait_s, options=()):
        recorder, _ = self.start_recording(SLEEPER, loop, ending, options=options)
        time.sleep(wait_s)
        recorder.terminate()
        recorder.communicate(timeout=PATIENCE_S)

    def test_every_loop_replays_with_no_live_input_and_a_clock_that_stands_still(self):
        for loop in LOOPS:
            for options in ([], ["--lean"]):
                with self.subTest(loop=loop, options=options):
                    self.evr("record", "--force", "-o", "run.evr", *options, "--", SLEEPER, loop, "exit")
                    self.assertNotIn("not verified", self.replay(loop, "exit", "frozen"))
                    self.assertIn("diverged", self.replay(loop, "exit", "wrong", status=1))

    def test_live_posts_do_not_wake_a_replay_whether_it_is_loose_or_of_text(self):
        for loop in ("two", "game", "brief"):
            with self.subTest(loop):
                self.evr("record", "--force", "-o", "run.evr", "--", SLEEPER, loop, "exit")
                self.replay(loop, "exit", options=["--loose"])
                self.evr("export", "run.evr", "--format", "jsonl", "--force", "-o", "run.jsonl")
                self.replay(loop, "exit", name="run.jsonl")
                self.evr("accept", "run.jsonl", "--", SLEEPER, loop, "exit", "wrong")
                self.replay(loop, "exit", "wrong", name="run.jsonl")

    def test_a_recording_from_before_the_descriptor_was_used_still_wakes_it(self):
        self.record(SLEEPER, "level", "exit")
        self.evr("export", "run.evr", "--format", "jsonl", "-o", "run.jsonl")
        lines = (self.folder / "run.jsonl").read_text().splitlines(keepends=True)
        kept = [line for line in lines if "evr.wake" not in line]
        self.assertLess(len(kept), len(lines))
        (self.folder / "old.jsonl").write_text("".join(kept))
        self.assertIn("diverged", self.replay("level", "exit", "wrong", name="old.jsonl", status=1))

    def test_a_loop_that_no_longer_watches_its_bus_has_hung(self):
        self.record(SLEEPER, "level", "exit")
        self.assertIn("hung", self.replay("level", "exit", "deaf", status=1, env=self.hang_clock(900)))

    def test_a_loop_that_is_stopped_while_it_sleeps_has_not_hung(self):
        for loop, options in (("level", []), ("two", ["--lean"]), ("wait", []), ("brief", []), ("timeout", [])):
            with self.subTest(loop):
                self.record_until_stopped(loop, "idle", 0.6, options)
                self.assertIn("up to where the recorded run", self.replay(loop, "idle", "frozen"))

    def test_a_handler_that_hangs_fails_until_it_is_fixed(self):
        self.record_until_stopped("level", "hang", 0.3)
        self.assertIn("hung", self.replay("level", "hang", status=1, env=self.hang_clock(900)))
        self.replay("level", "hang", "fixed")

    def test_an_endless_loop_after_a_dispatch_is_not_taken_for_sleep(self):
        recorder, _ = self.start_recording(SLEEPER, "level", "spin")
        # Only the endless loop publishes, and it must last ten times as long as any frame before it.
        query = "SELECT max(time_ns) > 12 * min(time_ns) + 5e8 FROM events WHERE kind = 'immediate'"
        self.until(lambda: self.evr("sql", "run.evr", query).stdout.split()[-1] == "1", every_s=0.5)
        recorder.terminate()
        recorder.communicate(timeout=PATIENCE_S)
        self.assertIn("hung", self.replay("level", "spin", options=["--hang-timeout", "1s"], status=1))

    def test_a_crash_comes_back_and_its_fix_survives_without_sleeping(self):
        for loop in ("two", "game", "wait"):
            with self.subTest(loop):
                self.evr("record", "--force", "-o", "run.evr", "--", SLEEPER, loop, "crash", status=None)
                self.assertIn("crashed", self.replay(loop, "crash", status=1))
                self.assertIn("survived", self.replay(loop, "crash", "fixed"))

    def test_the_server_sample_replays_without_its_clients(self):
        recorder, line = self.start_recording(sample("server"))
        address = ("127.0.0.1", int(line.split()[-1]))
        with socket.create_connection(address, PATIENCE_S) as client, client.makefile() as answers:
            client.sendall(b"add 5\nlater 2\nwhat\n")
            self.assertEqual([answers.readline() for _ in range(3)], ["5\n", "say add N, later N or quit\n", "7\n"])
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.communicate(timeout=PATIENCE_S)[0], "total 7\n")
        replayed = self.evr("replay", "run.evr", "--", sample("server"))
        self.assertIn("total 7\n", replayed.stdout)
        self.assertIn("4 inputs", replayed.stderr)
