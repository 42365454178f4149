"""Everything that was recorded is compared, in every mode."""

import signal

from puppets import PuppetCase, without

TICKS = "5( later=10 dispatch check frame )"


class Timers(PuppetCase):
    def test_a_lost_cancel_diverges_though_the_timer_never_comes_due_in_the_replay(self):
        self.given(f"frame timer=20 cancel {TICKS}")
        self.expect(0, f"frame timer=20 cancel {TICKS}", "matched")
        self.expect(1, f"frame timer=20 {TICKS}", "diverged in frame 1: .*cancel", modes=without("loose"))
        # The cancel might yet come later in the frame, so the bus is first given a time for its timer.
        self.expect(2, f"frame timer=20 {TICKS}", "cancelling of Ping is missing .* hint the bus makes that read", modes=("loose",))

    def test_a_new_cancel_or_another_delay_diverges_though_the_run_ends_first(self):
        self.given(f"frame timer=900 {TICKS}")
        self.expect(1, f"frame timer=900 cancel {TICKS}", "diverged in frame 1: .*cancel")
        self.expect(1, f"frame timer=901 {TICKS}", "diverged in frame 1: .*timer")


class Events(PuppetCase):
    def test_a_tolerant_field_is_held_to_its_tolerance(self):
        self.given("move=10 frame move=20 check")
        self.expect(0, "move=11 frame move=19 check", "matched")
        self.expect(1, "move=10 frame move=22 check", "diverged in frame 1: .*Moved")

    def test_the_frame_that_was_interrupted_is_compared(self):
        self.given("check frame publish=1 publish=2 interrupt", status=-signal.SIGINT)
        self.expect(0, "check frame publish=1 publish=2 check", "matched")
        self.expect(1, "check frame publish=1 publish=3 frame", "diverged in frame 1")


class AwaitedPosts(PuppetCase):
    def test_one_that_is_left_over_diverges(self):
        self.given("post=1 dispatch check")
        self.expect(1, "post=1 post=2 dispatch check", "diverged .*posts that are not in the recording: 1 left over, such as Asset")
        self.expect(1, "post=1 dispatch check post=2", "diverged .*1 left over")

    def test_one_that_was_left_over_in_the_recording_too_matches(self):
        self.given("post=1 dispatch check post=2")
        self.expect(0, "post=1 dispatch check post=2", "matched")
        self.expect(1, "post=1 dispatch check post=2 post=3", "diverged .*2 left over", modes=without("lean"))
