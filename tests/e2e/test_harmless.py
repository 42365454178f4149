"""The program is not harmed by being recorded, whatever it does and whatever the disk does."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing

from harness import EVR
from hosting import EVR_FILES, HOST, RECORDING, Recorded, writer_of


class Habits(Recorded):
    def assert_works(self, habit, plays, env=None, flags=()):
        done = self.run_command(HOST, habit, env={**RECORDING, **(env or {})})
        self.assertEqual((done.stdout.splitlines()[-1], done.stderr), ("done", ""))
        self.assertEqual(self.files(EVR_FILES), ["run.evr"])
        self.assert_complete(2000 * plays)
        self.assertIn("matched", self.evr("replay", "run.evr", *flags, "--", HOST, habit, env=env).stderr)

    def test_without_a_session_there_is_no_thread_or_file(self):
        self.assertEqual(self.run_command(HOST, "is_alone").stdout, "done\n")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_session_has_no_thread_descriptor_or_child_that_the_program_can_see(self):
        self.assert_works("is_alone", 2)

    def test_a_program_with_threads_that_adopts_orphans_does_not_get_the_writer(self):
        self.assertEqual(self.run_command(HOST, "records_among_threads").stdout, "done\n")
        self.assert_complete(2000)

    def test_it_can_configure_sqlite_and_use_it_in_a_fork(self):
        self.assert_works("configures_sqlite", 22)

    def test_a_fork_child_runs_unrecorded(self):
        self.assert_works("forks", 2, flags=("--allow", "children"))

    def test_a_program_that_it_starts_does_not_attach(self):
        self.assert_works("runs_itself", 2, flags=("--allow", "children"))

    def test_changing_directory(self):
        self.assert_works("changes_directory", 2)

    def test_closing_all_descriptors(self):
        self.assert_works("closes_descriptors", 42)

    def test_pthread_exit_in_main_still_ends_the_process_and_flushes_its_output(self):
        self.assert_works("ends_main_thread", 2)

    def test_signals_stay_the_programs(self):
        no_handlers = "handle_segv=0:handle_sigbus=0:handle_sigfpe=0"
        self.assert_works("reads_signals", 22, {"ASAN_OPTIONS": no_handlers, "UBSAN_OPTIONS": no_handlers})

    def test_its_own_use_of_sqlite(self):
        self.assert_works("uses_sqlite", 12)
        self.assertEqual(self.sql("SELECT count(*) FROM t", "own.db"), [["10"]], "the rows of the recorded run alone")

    def test_a_decimal_comma_locale(self):
        self.run_command("localedef", "-f", "ISO-8859-1", "-i", "de_DE", "./comma")
        locale = {"LOCPATH": str(self.folder), "LC_ALL": "comma", "ASAN_OPTIONS": "detect_leaks=0"}
        self.assert_works("uses_decimal_comma", 3, locale)
        self.assertEqual(self.sql("SELECT value, (SELECT max(ratio) FROM event_Tick) FROM checks "
                                  "WHERE name = 'ratio'"), [["1.5", "1.5"]])
        self.assertIn("ratio=1.5", self.evr("dump", "run.evr", "frame=0", env=locale).stdout)

    def test_exec_leaves_a_whole_recording(self):
        self.assertEqual(self.record(HOST, "becomes_another_program").stdout, "done\n")
        self.assert_complete(2000)
        self.evr("replay", "run.evr", "--", HOST, "becomes_another_program")

    def test_a_surviving_fork_child_does_not_keep_the_recording_live(self):
        (self.folder / "linger").touch()
        self.run_command(HOST, "leaves_a_child", env=RECORDING, status=-9)
        self.assertFalse(json.loads(self.evr("info", "--json", "run.evr").stdout)["live"])
        self.assert_complete(2000)

    def test_memory_is_flat_over_ten_times_the_run(self):
        def peak_kib(frames):
            env = {"EVR_RECORD": f"{frames}.evr", "ASAN_OPTIONS": "quarantine_size_mb=0"}
            return int(self.run_command(HOST, "reports_memory", frames, env=env).stdout.split()[1])

        self.assertLess(peak_kib(7000) - peak_kib(700), 4096)


class Neighbours(Recorded):
    def test_two_programs_given_one_path_each_get_a_whole_recording(self):
        children = [subprocess.Popen([HOST, "nothing", "100"], cwd=self.folder, stdout=subprocess.DEVNULL,
                                     stderr=subprocess.DEVNULL, env={**os.environ, **RECORDING})
                    for _ in range(4)]
        self.assertEqual([child.wait() for child in children], [0] * 4)
        self.assertEqual(self.files(EVR_FILES), ["run.1.evr", "run.2.evr", "run.3.evr", "run.evr"])
        for name in self.files(EVR_FILES):
            self.assert_complete(20000, name)

    def test_a_crashed_recording_keeps_its_ring_when_its_path_is_given_again(self):
        self.run_command(HOST, "leaves_a_child", env=RECORDING, status=-9)
        self.assertIn("run.1.evr", self.run_command(HOST, "nothing", env=RECORDING).stderr)
        self.evr("info", "run.evr")
        self.assert_complete(2000)

    def test_force_does_not_replace_a_live_recording(self):
        child = self.start_waiting()
        refused = self.evr("record", "--force", "-o", "run.evr", "--", HOST, "nothing", status=2)
        self.assertIn("recording to it now", refused.stderr)
        self.finish(child)
        self.assert_complete(4000)

    def test_a_stalled_reader_does_not_block_the_writer(self):
        child = self.start_waiting(2000)
        with closing(sqlite3.connect(f"file:{self.folder}/run.evr?mode=ro", uri=True)) as reader:
            stalled = reader.execute("SELECT id FROM events")
            stalled.fetchone()
            self.assertEqual(self.finish(child), "")
            stalled.close()
        self.evr("info", "run.evr")
        self.assertEqual(self.files(EVR_FILES), ["run.evr"])
        self.assert_complete(400000)


class Disks(Recorded):
    def assert_carried_on(self, done, reason):
        self.assertEqual(done.stdout.splitlines()[-1], "done")
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        self.assertIn(reason, done.stderr)

    def assert_cut(self, reason):
        shown = self.evr("info", "run.evr").stdout
        self.assertIn("Incomplete", shown)
        self.assertIn(reason, shown)
        self.assertEqual(self.files(EVR_FILES), ["run.evr"])
        self.assertEqual(self.sql("PRAGMA integrity_check"), [["ok"]])
        self.assertGreater(int(self.sql("SELECT frames FROM run")[0][0]), 10)
        replay = self.evr("replay", "run.evr", "--", HOST, "nothing", 10**6, status=2)
        self.assertIn("cannot verify", replay.stderr)

    def test_an_unwritable_path(self):
        done = self.run_command(HOST, "nothing", env={"EVR_RECORD": "missing/run.evr"})
        self.assert_carried_on(done, "No such file or directory")

    def test_a_size_limit(self):
        done = self.run_command(HOST, "nothing", 3000, env={**RECORDING, "EVR_MAX_SIZE": "1M"})
        self.assert_carried_on(done, "size limit")
        self.assertIn((self.folder / "run.evr").stat().st_size, range(900_000, 2**20 + 1))
        self.assert_cut("size limit")

    def test_a_file_size_limit_on_the_ring(self):
        done = self.run_command("prlimit", "--fsize=100000", HOST, "nothing", env=RECORDING)
        self.assert_carried_on(done, "limited to 100000 bytes")
        self.assertEqual(self.files(EVR_FILES), [])

    def test_a_failing_write(self):
        child = self.start_waiting(2000)
        limit = max(path.stat().st_size for path in self.folder.glob("run.evr-wal")) + 500_000
        self.run_command("prlimit", "--pid", writer_of(child), f"--fsize={limit}")
        errors = self.finish(child)
        self.assertEqual(len(errors.splitlines()), 1, errors)
        self.assertIn("a write failed", errors)
        self.assert_cut("a write failed")

    def on_a_small_disk(self, script):
        """Runs a script in a 40 MB filesystem of its own, and brings back the recording."""
        return self.run_command(*self.with_disk("40m"), "sh", "-ec", f"cd disk; {script}; cp run.evr* ..", "sh", HOST, EVR)

    def test_recording_stops_before_the_disk_is_full(self):
        done = self.on_a_small_disk('EVR_RECORD=run.evr "$1" nothing 6000')
        self.assert_carried_on(done, "the disk was nearly full")
        self.assertLess((self.folder / "run.evr").stat().st_size, 12 * 2**20)
        self.assert_cut("nearly full")

    def test_a_disk_that_something_else_fills(self):
        done = self.on_a_small_disk(
            'mkfifo ../line; EVR_RECORD=run.evr "$1" waits_for_a_line 300 <../line | '
            '{ exec 3>../line; read -r _; until [ "$(sqlite3 -readonly run.evr "SELECT frames FROM run")" -gt 300 ]; '
            'do sleep 0.05; done; cat /dev/zero >filler 2>&- || true; echo >&3; cat; }; "$2" info run.evr >../shown 2>&1')
        self.assert_carried_on(done, "the disk was nearly full")
        self.assertIn("nearly full", (self.folder / "shown").read_text())
        self.assert_cut("nearly full")
