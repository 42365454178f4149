"""The bus's samples, and C++ handlers, under `evr record` and `evr replay`."""

from harness import ROOT, Case, program, sample


class BusTest(Case):
    def record_and_replay(self, command):
        recorded = self.record(command)
        replayed = self.evr("replay", "run.evr", "--", command)
        self.assertEqual(replayed.stdout[: len(recorded.stdout)], recorded.stdout)
        self.assertIn("matched", replayed.stdout + replayed.stderr)
        return recorded.stdout

    def test_hello_fits_in_30_lines_and_replays(self):
        self.assertLessEqual(len((ROOT / "samples/hello/hello.c").read_text().splitlines()), 30)
        self.assertRegex(self.record_and_replay(sample("hello")), r"health (88|9[02468])\n")
        self.assertEqual(
            self.sql("SELECT type, kind, cause_handler FROM events ORDER BY id"),
            [["Key", "input", ""], ["Hit", "immediate", "on_key"]],
        )

    def test_ui_blocks_its_toolbar_while_the_dialog_is_open(self):
        output = self.record_and_replay(sample("ui"))
        self.assertEqual(output, self.run_command(sample("ui")).stdout)
        self.assertIn("Click on save\n  blocked on the way down: the dialog is open\nClick on confirm", output)
        self.assertTrue(output.endswith("saved; files: 1\n"))

    def test_combo_charges_only_a_held_attack(self):
        output = self.record_and_replay(sample("combo"))
        self.assertEqual(output, self.run_command(sample("combo")).stdout)
        self.assertIn("frame  70: charged\n", output)
        self.assertEqual(self.sql("SELECT damage FROM event_Strike ORDER BY id"), [["5"], ["25"]])
        self.assertEqual(
            self.sql("SELECT outcome = 'cancelled' FROM events WHERE kind = 'timer' ORDER BY id"), [["1"], ["0"]]
        )

    def test_workers_results_and_awaited_asset_come_back_in_their_frames(self):
        output = self.record_and_replay(sample("workers"))
        self.assertTrue(output.endswith("6057 primes below 60000; the highest peak is 250\n"))

    def test_handlers_that_throw_replay_and_one_that_stops_throwing_diverges(self):
        output = self.record_and_replay(program("throwing"))
        self.assertEqual(output, "saved 1\nthe disk is full\nsaved 3\n")
        self.assertEqual(
            self.sql("SELECT handler FROM calls WHERE outcome = 'aborted' ORDER BY event"),
            [["lambda in main"], ["Disk::on_save"]],
        )
        self.evr("replay", "run.evr", "--", program("throwing"), "calm", status=1)
