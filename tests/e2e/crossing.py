"""For `make test-arm64`: what is recorded on this machine replays on arm64, and the other way."""

from harness import BUILD, Case

NATIVE, ARM64 = BUILD, BUILD / "arm64" / "emulated"
GAME = ("--headless", "--log")


class Crossing(Case):
    def each_way(self, name, *arguments, when_recording=(), options=(), stdin=""):
        for here, there in ((NATIVE, ARM64), (ARM64, NATIVE)):
            with self.subTest(sample=name, recorded_by=here):
                record = (here / "evr", "record", "--force", *options, "-o", "run.evr", "--", here / "samples" / name)
                recorded = self.run_command(*record, *arguments, *when_recording, stdin=stdin)
                replay = (there / "evr", "replay", "run.evr", "--", there / "samples" / name, *arguments)
                self.assertIn(recorded.stdout, self.run_command(*replay).stdout)
                self.assertEqual(*(self.run_command(side / "evr", "dump", "run.evr").stdout for side in (here, there)))
                if name == "breakout":
                    self.run_command(*replay, "--bug", "score", status=1)

    def test_the_other_side_is_arm64(self):
        self.assertIn("AArch64", self.run_command("readelf", "-h", ARM64.parent / "evr").stdout)

    def test_a_game_replays_and_a_bug_in_it_is_caught(self):
        self.each_way("breakout", *GAME, when_recording=("--bot", "--frames", "2000"))

    def test_a_lean_recording_does_too(self):
        self.each_way("breakout", *GAME, when_recording=("--bot", "--frames", "2000"), options=["--lean"])

    def test_a_plain_char_is_the_same_field_whatever_its_sign(self):
        self.each_way("hello")

    def test_reads_without_a_bus_replay(self):
        self.each_way("polled", stdin="50\n25\n75\n")

    def test_sources_timers_and_threads_replay(self):
        for name in ("ui", "combo", "workers"):
            self.each_way(name)
