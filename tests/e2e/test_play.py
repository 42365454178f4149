"""A real game, played with real keys, and replayed."""

import re
import unittest

from harness import BUILD, EVR, ROOT, sample
from running import SANITIZED, RunningCase, Terminal

BREAKOUT = sample("breakout")


def log_of(text):
    return re.findall(r"frame \d+ state \w+", text)


class Play(RunningCase):
    def play(self, name):
        terminal = Terminal(self, EVR, "record", "-o", name, "--", BREAKOUT, "--log")

        def log():
            return log_of(terminal.shown.decode(errors="replace"))

        for turn, key in enumerate((b" ", b"\x1bOD", b"\x1bOC", b"\x1bOC", b"q")):
            terminal.until(lambda turn=turn: len(log()) > 6 * turn)
            terminal.press(key)
        self.assertEqual(terminal.finish(), 0)
        self.assertEqual(terminal.modes(), terminal.first_modes)
        return log()

    def test_played_game_replays_with_the_same_log_and_two_games_differ(self):
        played = self.play("run.evr")
        self.assertNotEqual(played[:20], self.play("other.evr")[:20])
        self.assertGreaterEqual(int(self.sql("SELECT count(*) FROM events WHERE kind = 'input'")[0][0]), 5)
        self.assertEqual(log_of(self.replay(BREAKOUT, "--headless", "--log").stdout), played)

        on_screen = Terminal(self, EVR, "replay", "run.evr", "--speed", "2", "--", BREAKOUT, "--log")
        on_screen.until_shown(b"frame 1 state")
        on_screen.press(b"q")
        self.assertEqual(on_screen.finish(), 0)
        self.assertEqual(log_of(on_screen.shown.decode(errors="replace")), played)

    def test_verify_passes_the_game_and_catches_its_unrecorded_random_read(self):
        game = (BREAKOUT, "--headless", "--frames", "2000")
        self.record(*game, "--bot")
        self.evr("verify", "run.evr", "-n3", "--", *game)
        game = (BREAKOUT, "--headless", "--frames", "20000", "--bug", "random")
        self.record(*game, "--bot", name="bug.evr")
        self.assertIn("EVR_VALUE", self.evr("verify", "bug.evr", "--", *game, status=1).stdout)

    @unittest.skipIf(SANITIZED, "one compiler's sanitized library does not link with the other")
    def test_recording_from_gcc_unoptimised_replays_in_clang_optimised(self):
        packages = self.run_command("pkg-config", "--cflags", "--libs", "ncursesw", "sqlite3", "libzstd").stdout.split()
        sources = sorted((ROOT / "samples/breakout").glob("*.c"))
        common = ("-D_GNU_SOURCE", "-ffp-contract=off", f"-I{ROOT}/lib", *sources, BUILD / "libevr.a", *packages)
        self.run_command("gcc", "-O0", *common, "-pthread", "-o", "slow")
        self.run_command("clang", "-O2", *common, "-pthread", "-o", "fast")
        flags = ("--headless", "--frames", "3000", "--log")
        played = self.record("./slow", "--bot", *flags).stdout
        self.assertEqual(self.replay("./fast", *flags).stdout, played)
