"""Taking a replay over: it goes on live, with one whole new recording, and claims nothing for that part."""

import fcntl
import json
import random
import re
import signal
import termios

from harness import EVR, program, sample
from running import RunningCase, Terminal, shell

MARKED, UNMARKED, SDL = program("resumed"), program("unmarked_resumed"), program("sdl_unmarked_resumed")
CURSES, SDL_LOOP = program("unmarked_curses"), program("sdl_loop")
SKEW_S = 100000


def later(times, step):
    """A clock's result in the text form, or a list of them in which a run is a pair with its count."""
    if not isinstance(times, list):
        return int(times) + step
    return [[later(time[0], step), time[1]] if isinstance(time, list) else later(time, step) for time in times]


class TakingOver(RunningCase):
    def take_over(self, frame, *command, name="run.evr", flags=(), status=0, **more):
        """Records the whole to new.evr. A frame of None is the end."""
        option = "--take-over" if frame is None else f"--take-over={frame}"
        done = self.replay(*command, name=name, flags=(option, "--record", "new.evr", "-f", *flags), status=status, **more)
        self.assertNotIn("matched", done.stderr)
        self.assertIn("the rest is not verified", done.stderr)
        return done

    def assert_replays_whole(self, *command, **more):
        done = self.replay(*command, name="new.evr", **more)
        self.assertIn("matched: ", done.stderr)
        self.assertNotRegex(done.stderr, "not verified: (?!fields that the source leaves out)")
        return done.stdout

    def make(self, *command, flags=(), **more):
        return self.evr("record", *flags, "-f", "-o", "run.evr", "--", *command, **more)

    def shift_clocks(self, units_per_s):
        """Writes run.jsonl, in which those clocks are far ahead of the system's."""
        self.evr("export", "run.evr", "-o", "run.jsonl")
        path = self.folder / "run.jsonl"
        lines = [json.loads(line) for line in path.read_text().splitlines()]
        for line in lines:
            step = units_per_s.get(line.get("clock"), 0) * SKEW_S
            if step:
                line["is"] = later(line["is"], step)
            for payload in line.values():
                if isinstance(payload, dict) and "input" in line and "timestamp" in payload:
                    payload["timestamp"] += units_per_s["SDL ticks"] * SKEW_S
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))


class Marked(TakingOver):
    def test_it_goes_live_at_the_frame_with_no_clock_jumping_and_no_real_file_written(self):
        for flags in ((), ("--lean",)):
            self.make(MARKED, "skewed", flags=flags, stdin="cAcsac..q")
            saved = (self.folder / "save.txt").read_text()
            done = self.take_over(6, MARKED, stdin="zcdcsq")
            self.assertEqual(done.stdout, "------+++++\n0 results, 1 alarms\n")
            self.assertIn("taken over in frame 6, and nothing differed up to there", done.stderr)
            self.assertIn("live      5 frames, and then the program exited with status 0", done.stderr)
            self.assertRegex(done.stderr, r"held back write .*save.txt")
            self.assertEqual((self.folder / "save.txt").read_text(), saved)
            self.assertEqual(self.assert_replays_whole(MARKED), done.stdout.replace("+", "-"))

        self.take_over(0, MARKED, flags=("--allow", "effects"), stdin="s")
        self.assertEqual((self.folder / "save.txt").read_text(), saved + "0\n")
        self.assertIn("the last frame of run.evr is 8", self.replay(MARKED, flags=("--take-over=9",), status=2).stderr)

    def test_a_clock_that_is_a_little_behind_the_systems_does_not_go_back(self):
        self.make(MARKED, stdin="r.q")
        self.assertEqual(self.take_over(1, MARKED, stdin="r").stdout, "-+\n0 results, 0 alarms\n")

    def test_the_end_is_before_the_input_that_quit_and_after_the_one_that_crashed(self):
        for words in ((), ("frameless",)):
            self.make(MARKED, *words, stdin="...q")
            self.assertIn("---++\n", self.take_over(None, MARKED, *words, stdin="..q").stdout)
            self.assertIn("-----\n", self.assert_replays_whole(MARKED, *words))

        self.make(MARKED, flags=("--lean",), stdin="..x", status=None)
        self.assertRegex(self.take_over(None, MARKED, "fixed", stdin="..").stdout, r"^--[-+]\+\+\n")
        self.assert_replays_whole(MARKED, "fixed")
        crashed = self.take_over(None, MARKED, status=-signal.SIGABRT).stderr
        self.assertIn("crashed while live: taken over in frame 2", crashed)
        self.assertIn("crashed with SIGABRT", crashed)
        self.assertRegex(crashed, r"(?s)The stack, innermost first:.* at \S*resumed.c:\d+")

    def test_a_hang_that_is_fixed_goes_on(self):
        terminal = Terminal(self, EVR, "record", "-o", "run.evr", "--", MARKED)
        terminal.press(b"..h\n")
        terminal.until_shown(b"+++")
        terminal.press(b"\3")
        terminal.finish()
        self.assertRegex(self.take_over(None, MARKED, "fixed", stdin="..").stdout, r"^--[-+]\+\+\n")
        self.assertIn("-----\n", self.assert_replays_whole(MARKED, "fixed"))

    def test_sdls_marked_events_and_clocks_go_on(self):
        self.make(SDL_LOOP, "busy")
        done = self.take_over(3, SDL_LOOP)
        self.assertIn("quit after 6 frames", done.stdout)
        readings = re.findall(r"^time (\d+) (\d+) (\d+)", done.stdout, re.MULTILINE)
        self.assertGreaterEqual(len(readings), 6)
        for times in zip(*readings):
            self.assertEqual(list(times), sorted(times, key=int))
        self.assertEqual(self.assert_replays_whole(SDL_LOOP), done.stdout)

    def test_a_divergence_before_the_frame_stops_it_unless_it_keeps_going(self):
        self.make(MARKED, stdin="....q")
        stopped = self.replay(MARKED, "changed", flags=("--take-over=3",), status=1)
        self.assertIn("diverged in frame 1", stopped.stderr)
        self.assertNotIn("+", stopped.stdout)
        went_on = self.take_over(3, MARKED, "changed", flags=("--keep-going",), stdin="..", status=1)
        self.assertIn("---++\n", went_on.stdout)
        self.assertIn("diverged in frame 1", went_on.stderr)
        self.assertNotIn("nothing differed", went_on.stderr)
        self.assert_replays_whole(MARKED, "changed")

    def test_the_variable_the_call_and_json_say_that_it_is_not_verified(self):
        self.make(MARKED, stdin="....q")
        alone = self.run_command(MARKED, env={"EVR_REPLAY": "run.evr", "EVR_TAKE_OVER": "end", "EVR_RECORD": "new.evr"}, stdin=".")
        self.assertIn("----+\n", alone.stdout)
        self.assertIn("the rest is not verified", alone.stderr)
        self.assert_replays_whole(MARKED)
        self.assertIn("--+++\n0 results, 0 alarms\n2 taken over in frame 2", self.run_command(MARKED, "by-call", stdin="...").stdout)
        verdict = self.verdict(MARKED, flags=("--take-over=1",))
        self.assertEqual((verdict["result"], verdict["taken_over_in"], verdict["counts"]["frames"]), ("unverified", 1, 1))

    def test_a_workers_result_comes_once_whichever_side_of_the_take_over_it_is_on(self):
        for recorded, replayed in (("slow", "prompt"), ("prompt", "busy"), ("prompt", "prompt")):
            self.make(MARKED, recorded, stdin="w..j.q")
            done = self.take_over(2, MARKED, replayed, stdin="j.")
            self.assertIn("1 results", done.stdout, recorded)
            self.assertNotIn("unpaired", done.stderr)
            self.assertIn("1 results", self.assert_replays_whole(MARKED))

        asleep = self.take_over(2, MARKED, "slow", stdin="j.")
        self.assertIn("1 results", asleep.stdout)
        self.assertIn("unpaired  Result: a thread's input may have been delivered twice", asleep.stderr)

    def test_the_status_is_the_programs_only_if_the_replayed_part_was_verified(self):
        self.make(MARKED, stdin="t...q")
        self.take_over(3, MARKED, stdin="e", status=7)
        self.run_command(MARKED, env={"EVR_REPLAY": "run.evr", "EVR_TAKE_OVER": "3"}, stdin="e", status=7)
        self.assertIn("diverged", self.replay(MARKED, "tardy", flags=("--take-over=3",), status=1).stderr)
        idle = self.take_over(3, MARKED, "idle", status=2).stderr
        self.assertRegex(idle, "not verified: thread .*helper.* did not get as far")
        self.assertNotIn("nothing differed", idle)

        self.make(MARKED, "unnamed", stdin="t...q")
        self.assertNotIn("nothing differed", self.take_over(3, MARKED, "unnamed", status=2).stderr)
        self.run_command(MARKED, "unnamed", env={"EVR_REPLAY": "run.evr", "EVR_TAKE_OVER": "3"}, status=2)
        self.take_over(3, MARKED, "unnamed", flags=("--allow", "threads"))

        self.make(MARKED, "frameless", flags=("--lean",), stdin="p.q")
        self.assertIn("not verified: events and handler calls", self.take_over(None, MARKED, "frameless", status=2).stderr)

    def test_keys_typed_meanwhile_are_dropped_no_hang_is_timed_and_ctrl_c_keeps_the_recording(self):
        self.make(MARKED, "slow", stdin="w..j.q")
        flags = ("--take-over=2", "--hang-timeout", "1s", "--record", "new.evr")
        waits = shell('while [ ! -e typed ]; do sleep 0.01; done; exec "$@"')
        terminal = Terminal(self, EVR, "replay", "run.evr", *flags[:1], *flags[3:], "--", *waits, MARKED, "typist")
        terminal.press(b"xxx\n")
        terminal.until_shown(b"xxx")
        (self.folder / "typed").touch()
        terminal.until_shown(b"the program is live")
        terminal.press(b"q\n")
        self.assertEqual(terminal.finish(), 0, terminal.shown)
        self.assertIn(b"0 results", terminal.shown)

        clock = self.hang_clock(step_ms=100000)
        terminal = Terminal(self, "env", *(f"{name}={value}" for name, value in clock.items()), EVR, "replay", "run.evr", *flags, "-f", "--", MARKED, "shows-ends")
        terminal.until_shown(b"the program is live")
        with open(clock["HANG_CLOCK_LOCK"], "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # However late the command looks, this cannot fail wrongly.
            terminal.read(0.2), terminal.read(0.2)
        terminal.press(b".\n")
        terminal.until_shown(b"+|+|")
        terminal.press(b"\3")
        self.assertEqual(terminal.finish(), -signal.SIGINT, terminal.shown)
        self.assertIn(b"2 frames, and then the program was killed by SIGINT", terminal.shown)
        self.assert_replays_whole(MARKED)


class Samples(TakingOver):
    def test_a_recording_that_was_taken_over_at_any_frame_replays_whole(self):
        dice = random.Random(21)
        programs = (
            (sample("breakout"), "--bot", "--headless", "--frames", 200),
            (sample("squad"), "--frames", 60),
            (sample("workers"),),
        )
        for command in programs:
            for flags in ((), ("--lean",)):
                self.make(*command, flags=flags)
                frames = int(self.sql("SELECT frames FROM run")[0][0])
                for frame in (dice.randrange(frames), None):
                    with self.subTest(command=command, flags=flags, frame=frame):
                        printed = self.take_over(frame, *command).stdout
                        self.assertEqual(self.assert_replays_whole(*command), printed)
                        if "workers" in command[0].name:
                            self.assertIn("6057 primes below 60000; the highest peak is 250", printed)


class Captured(TakingOver):
    def capture(self, *command, **more):
        return self.make(*command, flags=("--capture",), **more)

    def test_clocks_and_deadlines_go_on_from_the_recorded_times(self):
        self.capture(UNMARKED, stdin="ccq")
        self.shift_clocks({"CLOCK_MONOTONIC": 10**9, "time": 1})
        printed = self.take_over(None, UNMARKED, name="run.jsonl", stdin="dcd", timeout=60).stdout
        self.assertEqual(printed, "ready\nkey c\nkey c\nkey d\nwaited 8\nkey c\nkey d\nwaited 8\n")

    def test_timers_files_ids_and_random_sources_go_on_and_no_command_is_run(self):
        (self.folder / "data.txt").write_text("abc")
        for flags in ((), ("--lean",)):
            self.make(UNMARKED, flags=("--capture", *flags), stdin="ftpq")
            (self.folder / "data.txt").rename(self.folder / "kept")
            (self.folder / "save.txt").unlink()
            printed = self.take_over(None, UNMARKED, stdin="Tfp!").stdout
            self.assertTrue(printed.endswith("key T\nticked 8\nkey f\nread b and a\nkey p\nsame id 1, random 4\nkey !\nran 0\n"), printed)
            self.assertEqual(self.files("*.txt"), [])
            self.assertEqual(self.assert_replays_whole(UNMARKED), printed)
            (self.folder / "kept").rename(self.folder / "data.txt")

    def test_allowed_changes_reach_the_real_file_or_the_take_over_is_refused(self):
        counter, allowed = self.folder / "count.txt", ("--allow", "effects")
        for key in "im":
            counter.write_text("0")
            self.capture(UNMARKED, stdin=f"{key}q")
            for more in ((), ("--keep-going",)):
                refused = self.replay(UNMARKED, flags=("--take-over", *allowed, *more), stdin=key, status=2).stderr
                self.assertRegex(" ".join(refused.split()), "cannot take over: .* count.txt .* --allow effects")
                self.assertNotIn("is live", refused)
                self.assertEqual(counter.read_text(), "1")
            counter.write_text("0")
            self.assertNotIn("lost", self.take_over(None, UNMARKED, flags=allowed, stdin=key).stderr)
            self.assertEqual(counter.read_text(), "2")

    def test_allowed_changes_go_to_the_present_home(self):
        for name in ("first", "second"):
            (self.folder / name).mkdir()
        self.capture(UNMARKED, stdin="hq", env={"HOME": str(self.folder / "first")})
        (self.folder / "first/save").unlink()
        (self.folder / "first").rmdir()
        done = self.take_over(None, UNMARKED, flags=("--allow", "effects"), stdin="h", env={"HOME": str(self.folder / "second")})
        self.assertEqual((done.stdout.count("saved 1"), self.files("second/*")), (2, ["save"]))

    def test_a_connection_is_closed_and_a_listener_is_real_only_if_effects_are_allowed(self):
        self.assertIn("connected", self.capture(UNMARKED, stdin="nq").stdout)
        for flags, answer in (((), "nobody came"), (("--allow", "effects"), "connected")):
            done = self.take_over(None, UNMARKED, flags=flags, stdin="Nn")
            self.assertTrue(done.stdout.endswith(f"key N\nready 1, received 0\nkey n\n{answer}\n"), done.stdout)
            self.assertRegex(done.stderr, r"lost +the connection of socket \d+, the connection of socket \d+\n")
            self.assertEqual(self.assert_replays_whole(UNMARKED), done.stdout)

    def test_the_terminal_gets_the_modes_that_the_program_set(self):
        terminal = Terminal(self, EVR, "record", "--capture", "-o", "run.evr", "--", UNMARKED)
        terminal.until_shown(b"ready")
        terminal.press(b"abq")
        terminal.finish()
        terminal = Terminal(self, EVR, "replay", "run.evr", "--take-over", "--", UNMARKED)
        terminal.until(lambda: not terminal.modes()[3] & termios.ICANON)
        terminal.press(b"kq")
        self.assertEqual(terminal.finish(), 0)
        self.assertIn(b"key b\r\nkey k\r\n", terminal.shown)
        self.assertEqual(terminal.modes(), terminal.first_modes)

    def test_a_curses_program_gets_the_keyboard_and_the_screen_in_any_kind_of_terminal(self):
        terminal = Terminal(self, EVR, "record", "--capture", "-o", "run.evr", "--", CURSES, "walk")
        terminal.until_shown(b"ready")
        terminal.press(b"lljq")
        terminal.finish()
        for kind, right in (("xterm", b"\033OC"), ("linux", b"\033[C")):
            with self.subTest(kind):
                terminal = Terminal(self, EVR, "replay", "run.evr", "--take-over", "--record", "new.evr", "-f", "--", CURSES, "walk", kind=kind)
                terminal.until(lambda: not terminal.modes()[3] & termios.ICANON)
                terminal.shown = b""
                terminal.press(right + b"j")
                terminal.until_shown(b"@")
                terminal.press(b"q")
                self.assertEqual(terminal.finish(), 0, terminal.shown)
                self.assertEqual(terminal.modes(), terminal.first_modes)
                self.assertIn(b"\n|" + b" " * 12 + b"@", terminal.shown.replace(b"x", b"|"))
                self.assert_replays_whole(CURSES, "walk")

    def test_an_sdl_program_gets_its_window_its_timer_and_live_events_and_no_key_sticks(self):
        self.capture(SDL)
        self.shift_clocks({"SDL ticks": 1000})
        frames = int(self.sql("SELECT frames FROM run")[0][0])
        for name in ("run.evr", "run.jsonl"):
            done = self.take_over(frames - 4, SDL, "b", name=name)
            self.assertEqual(done.stdout, "a down\na up\nb up\nremoved 1\n")
            self.assertIn("the window shows 8", done.stderr)
            self.assertIn("full screen: 0 1 1 0\n", done.stderr)
            self.assertNotIn("out of its time", done.stderr)
            self.assertEqual(self.assert_replays_whole(SDL), done.stdout)
