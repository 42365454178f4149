"""A recorded failure passes only on evidence that it is gone."""

import signal

from puppets import COMMAND_MODES, FULL, PROCESS_MODES, PUPPET, REBUILT, PuppetCase, without

START = "2( check frame )"
SEGV = -signal.SIGSEGV


class Hangs(PuppetCase):
    def expect_hung(self, script, report="", **options):
        self.expect(1, script, f"hung in frame .*{report}", env={**self.hang_clock(step_ms=1000), "EVR_HANG_TIMEOUT": "0.1"}, **options)

    def test_an_endless_loop_that_polls_has_hung_and_the_report_names_the_way_out(self):
        """It cannot be told from a loop that waits for any key."""
        script = f"{START} say:waiting 900( poll:key live( nap=20 ) ) stuck forever( poll:key nap=1 )"
        self.given_stopped(script)
        self.expect_hung(script, "as recorded.* --allow hang .*any key")
        self.expect(0, script, r"matched: .*recorded hang is gone \(allowed\)", allow="hang")
        self.expect(0, f"{START} poll:key frame", "matched: .*survived .* hung")

    def test_an_endless_loop_that_publishes_has_hung(self):
        script = f"{START} say:waiting 900( publish=1 live( nap=20 ) ) stuck forever( publish=1 nap=1 )"
        self.given_stopped(script)
        self.expect_hung(script, "as recorded")

    def test_a_loop_that_hung_on_a_held_key_still_has_it_held(self):
        script = f"{START} say:waiting 900( poll:key=1 live( nap=20 ) ) stuck while( poll:key=1 nap=1 ) frame"
        self.given_stopped(script, modes=COMMAND_MODES)
        self.expect_hung(script, "as recorded")

    def test_a_shrunk_loop_still_hangs(self):
        script = f"{START} say:waiting 900( publish=1 live( nap=20 ) ) stuck forever( publish=1 nap=1 )"
        self.given_stopped(script, modes=FULL)
        clock = self.hang_clock(step_ms=1000)
        self.evr("shrink", "run.evr", "-o", "run.jsonl", "--", PUPPET, *script.split(), env=clock)
        self.expect_hung(script, modes=("text",))

    def test_a_program_that_only_gained_a_check_has_still_hung(self):
        self.given_stopped(f"{START} handler( say:waiting hang )", modes=PROCESS_MODES)
        self.expect_hung(f"{START} handler( check hang )")
        self.expect_hung(f"{START} handler( ) hang", modes=FULL)
        self.expect_hung(f"{START} handler( frame hang )", modes=FULL)
        self.expect(0, f"{START} handler( check ) frame hang", "matched: .*survived")

    def test_with_no_frames_a_long_silence_is_a_hang_and_its_handler_must_finish(self):
        self.given_stopped("check handler( say:waiting hang )", modes=("full", "lean"))
        self.expect_hung("check handler( check hang )")
        self.expect(0, "check handler( check ) hang", "matched: .*survived")

    def test_a_wait_inside_a_read_is_no_hang(self):
        script = f"{START} read( say:waiting hang ) hang"
        self.given_stopped(script, hangs=False)
        self.expect(0, script, "matched: 2 frames, up to where .* SIGTERM inside a read", modes=PROCESS_MODES)

    def test_an_endless_loop_that_is_stopped_inside_its_read_has_hung(self):
        for read in ("poll(", "clock("):
            script = f"{START} say:waiting 900( {read} nap=20 ) ) stuck forever( {read} ) )"
            self.given_stopped(script, modes=("full", "lean"))
            self.expect_hung(script, "as recorded")
            self.expect(0, f"{START} frame", "matched: .*survived .* hung")

    def test_an_endless_loop_of_one_value_does_not_pass(self):
        script = f"{START} 17( read( ) ) say:waiting forever( read( nap=20 ) )"
        self.given_stopped(script, modes=FULL)
        self.expect(2, script, 'cannot verify: .*needs "read"')

    def test_a_wait_inside_a_read_is_no_hang_after_other_reads(self):
        for before in ("poll( )", "15( clock( nap=20 ) )", "15( poll( nap=20 ) ) poll:key=1"):
            script = f"{START} {before} poll( say:waiting hang ) hang"
            self.given_stopped(script, modes=FULL, hangs=False)
            self.expect(0, script, "matched: 2 frames, up to where .* SIGTERM inside a read")


class Crashes(PuppetCase):
    def test_the_run_goes_on_for_600_frames(self):
        self.given(f"{START} crash", status=SEGV)
        self.expect(1, f"{START} 599( check frame ) crash", "crashed in frame 601", modes=COMMAND_MODES)
        self.expect(SEGV, f"{START} 599( check frame ) crash", "^$", modes=("variable", "call"))
        self.expect(0, f"{START} 600( check frame ) crash", "matched: .*survived", modes=PROCESS_MODES)
        self.expect(0, f"{START} 599( frame ) forever( say:last frame )", "matched: .*survived", output=["last"])

    def test_with_no_frames_it_goes_on_for_600_reads(self):
        self.given("check handler( crash )", status=SEGV, modes=COMMAND_MODES)
        self.expect(1, "check handler( ) 599( poll ) crash", "crashed")
        self.expect(0, "check handler( ) 600( poll ) crash", "matched: .*survived")
        self.expect(2, "check handler( 600( poll ) crash )", "cannot verify: .*before the failing handler had finished")

    def test_past_the_end_polls_are_idle_and_clocks_advance(self):
        self.given("2( later=16 clock poll=7 check frame ) crash", status=SEGV)
        for mode in self.affordable(self.modes):
            with self.subTest(mode):
                done = self.replay_in(mode, "2( clock poll check frame ) 3( clock print poll=7 print frame )", status=0)
                results = [int(word) for word in done.stdout.split()[:6]]
                self.assertEqual(results, [48, 0, 64, 0, 80, 0])

    def test_no_value_is_repeated_and_no_read_is_evaluated(self):
        self.given("check frame value:command=1 crash", status=SEGV)
        self.expect(0, "check frame value:command frame value:command if( crash )", "matched: .*survived")
        self.expect(0, "check frame value:command frame read( say:evaluated )", "matched: .*survived", output=[])

    def test_a_value_that_the_failing_frame_needs_is_a_gap(self):
        self.given(f"{START} crash", status=SEGV)
        self.expect_gap("crash", f"{START} value:door frame", r'needs "door" at \S*puppet.c:\d+, which the recording lacks')

    def test_an_exit_finishes_the_frame_but_not_from_the_failing_handler_or_with_a_failing_status(self):
        self.given(f"{START} handler( crash )", status=SEGV, modes=PROCESS_MODES)
        self.expect(0, f"{START} handler( ) exit=0", "matched: .*survived")
        self.expect(2, f"{START} handler( exit=0 )", "cannot verify: .*before the failing frame had finished")
        self.expect(1, f"{START} handler( ) exit=3", "diverged .*status 3")

    def test_a_crash_inside_a_read_is_a_gap_in_any_build(self):
        script = f"{START} read( crash ) frame"
        self.given(script, status=SEGV)
        self.expect_gap("crash", script, "SIGSEGV inside a read, and a replay never evaluates a read")
        self.expect(2, f"{START} frame", "cannot verify: .*inside a read", puppet=REBUILT)

    def test_another_threads_crash_that_does_not_come_back_passes_only_in_another_build(self):
        script = f"{START} thread( live( crash ) ) frame"
        self.given(script, status=SEGV)
        self.expect_gap("crash", script, "on another thread, and that did not come back in .*the same build")
        self.expect(0, script, "matched: .*survived .* on another thread", puppet=REBUILT, modes=without("text"))

    def test_without_the_command_a_thread_that_crashes_as_it_starts_is_not_taken_for_the_logic(self):
        script = f"{START} thread( live( crash ) ) frame".split()
        self.run_command(PUPPET, *script, env={"EVR_RECORD": "alone.evr", "ASAN_OPTIONS": "handle_segv=0"}, status=SEGV)
        self.assertIn("did not come back", self.evr("replay", "alone.evr", "--", PUPPET, *script, status=2).stderr)

    def test_another_thread_is_given_the_time_that_it_had(self):
        self.given(f"{START} thread( nap=500 crash )", status=SEGV, modes=COMMAND_MODES)
        for rest in ("", "forever( frame )"):
            self.expect(1, f"{START} background( nap=30 crash ) {rest}", "crashed .*SIGSEGV", puppet=REBUILT)

    def test_a_crash_on_the_logic_thread_is_not_blamed_on_the_others(self):
        self.given(f"background( hang ) {START} crash", status=SEGV)
        self.expect(0, f"background( hang ) {START} frame", "matched: .*survived")


class FailingExits(PuppetCase):
    SCRIPT = "3( input=0 dispatch ) input=1 dispatch check value:overdrawn=1 if( exit=3 )"

    def test_the_status_is_named_in_a_pass(self):
        self.given(self.SCRIPT, status=3, modes=PROCESS_MODES)
        self.expect(0, self.SCRIPT, "matched: .*exited with status 3, as recorded")
        shown = self.evr("test", "run.evr", "--junit", "out.xml", "--", PUPPET, *self.SCRIPT.split()).stdout
        self.assertRegex(shown, "pass .*exited with status 3")
        self.assertIn("exited with status 3", (self.folder / "out.xml").read_text())

    def test_once_shrunk_it_fails_until_the_program_stops_failing(self):
        self.given(self.SCRIPT, status=3, modes=FULL)
        self.evr("shrink", "run.evr", "-o", "run.jsonl", "--", PUPPET, *self.SCRIPT.split())
        self.evr("import", "run.jsonl", "--force", "-o", "run.evr")
        self.modes = ("full", "text", "loose", "variable")
        for failing in ("exit=3", "check exit=3", "frame exit=3"):
            self.expect(1, self.SCRIPT.replace("exit=3", failing), "status 3, which is the recorded failure")
        self.expect(1, self.SCRIPT.replace("exit=3", "exit=4"), "diverged .*status 4")
        self.expect(0, self.SCRIPT.replace("exit=3", "check"), "matched: .*survived .* status 3", modes=without("lean"))
