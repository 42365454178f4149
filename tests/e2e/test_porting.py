"""Programs that keep their own loop: SDL games, and a read() loop with no bus."""

from harness import program, sample
from running import RunningCase

LOOP = program("sdl_loop")


class PortedCase(RunningCase):
    def assert_replays_with_output(self, recorded, *command):
        replayed = self.replay(*command)
        self.assertEqual(replayed.stdout[: len(recorded.stdout)], recorded.stdout)


class Sdl(PortedCase):
    def test_the_game_replays_without_its_bot_and_a_slower_basket_diverges(self):
        recorded = self.record(sample("sdl"), "--bot", "45")
        self.assertEqual(self.sql("SELECT count(*) FROM event_SDL_MouseMotionEvent"), [["4"]])
        self.assert_replays_with_output(recorded, sample("sdl"))
        self.assertNotIn("not verified", self.replay(sample("sdl")).stderr)
        changed = self.replay(sample("sdl"), "--bug", status=1)
        self.assertIn("basket", changed.stdout + changed.stderr)

    def test_events_keys_mouse_and_time_come_back_with_no_sleep_or_wait(self):
        recorded = self.record(LOOP, "busy")
        for seen in (": é\n", ": level 2.map\n", "keys 101, modifiers 1, mouse 11,20 moved", ": code -1\n"):
            self.assertIn(seen, recorded.stdout)
        codes = [line.split()[-1] for line in recorded.stdout.splitlines() if ": code" in line]
        self.assertEqual(codes, [*map(str, range(300)), "-1"])
        self.assert_replays_with_output(recorded, LOOP, "sleepy")

    def test_taking_events_is_not_enough_for_a_match(self):
        for options in ((), ("--lean",)):
            self.evr("record", *options, "-fo", "run.evr", "--", LOOP, "unchecked")
            self.assertIn("nothing to compare", self.replay(LOOP, "unchecked", status=2).stderr)

    def test_live_input_does_not_reach_a_replay(self):
        self.assert_replays_with_output(self.record(LOOP), LOOP, "busy")

    def test_closing_the_window_ends_a_replay_and_is_not_a_match(self):
        self.assertIn("quit after 6 frames", self.record(LOOP).stdout)
        self.assertIn("quit after 2 frames", self.replay(LOOP, "close", status=2).stdout)

    def test_an_event_with_an_address_gets_it_from_the_live_one(self):
        self.assertIn("code 0 with data", self.record(LOOP, "pointer").stdout)
        self.assertIn("code 0 with data", self.replay(LOOP, "pointer").stdout)

    def test_sites_are_the_callers(self):
        self.record(LOOP)
        files = {site.split(":")[0] for (site,) in self.sql("SELECT site FROM reads UNION SELECT site FROM events")}
        self.assertEqual(files, {"tests/programs/sdl_loop.c"})

    def test_a_bus_that_is_seldom_dispatched_does_not_switch_frames_off(self):
        self.record(LOOP, "bus")
        self.assertEqual(self.sql("SELECT frames FROM run"), [["20"]])


class Polled(PortedCase):
    def test_a_game_replays_with_no_input_and_has_no_bus(self):
        recorded = self.record(sample("polled"), stdin="".join(f"{guess}\n" for guess in range(1, 101)))
        self.assertRegex(recorded.stdout, r"(\d+) is right\nIt was \1\. You made \1 guesses")
        self.assertEqual(self.sql("SELECT count(*) FROM events"), [["0"]])
        self.assert_replays_with_output(recorded, sample("polled"))

    def test_it_ends_when_its_input_does(self):
        self.assertIn("You made 0 guesses", self.run_command(sample("polled")).stdout)
        self.assertIn("101 is too high", self.run_command(sample("polled"), stdin="101").stdout)
