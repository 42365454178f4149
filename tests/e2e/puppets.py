"""Records a script of tests/programs/puppet.c, and replays it against others in every mode."""

import random
import time

from harness import EVR, program
from running import SANITIZED, RunningCase

PUPPET, REBUILT = program("puppet"), program("puppet_rebuilt")
COMMAND_MODES = ("full", "lean", "text", "loose")
PROCESS_MODES = (*COMMAND_MODES, "variable")
MODES = (*PROCESS_MODES, "call")
FULL = ("full",)


def without(*unwanted):
    return tuple(mode for mode in MODES if mode not in unwanted)


class PuppetCase(RunningCase):
    def setUp(self):
        super().setUp()
        self.modes, self.makers = MODES, {}

    def affordable(self, modes):
        """A sanitized run is slow and only looks for memory errors, so it takes one mode for each test."""
        return [random.Random(self.id()).choice(modes)] if SANITIZED else modes

    def record_with(self, record_one, modes):
        """`record_one` takes evr's arguments. The other forms are made when a mode first needs them."""
        self.modes = modes
        record_one("record", "--force", "-o", "run.evr")
        self.makers = {"lean": lambda: record_one("record", "--force", "--lean", "-o", "lean.evr")}
        if "text" in modes:
            self.makers["text"] = lambda: self.evr("export", "run.evr", "--force", "-o", "run.jsonl")

    def given(self, script, status=0, modes=MODES, wrapper=()):
        self.record_with(lambda *record: self.evr(*record, "--", *wrapper, PUPPET, *script.split(), status=status), modes)

    def given_stopped(self, script, modes=MODES, hangs=True):
        """Stops the script some time after "say:waiting". An earlier frame that was slow, on a busy
        machine, would make that too soon for a hang, so it tries again with more patience."""

        def record_one(*record):
            for wait_s in (0.35, 0.7, 1.5, 3, 6, 12):
                recorder = self.start(*record, "--", PUPPET, *script.split())
                self.read_until(recorder, "waiting")
                time.sleep(wait_s)
                recorder.terminate()
                if "hung" in recorder.communicate()[1] or not hangs:
                    return

        self.record_with(record_one, modes)

    def replay_in(self, mode, script, allow=None, puppet=PUPPET, wrapper=(), env=None, status=None):
        if mode in self.makers:
            self.makers.pop(mode)()
        command, env = (*wrapper, puppet, *script.split()), dict(env or {})
        if mode in COMMAND_MODES:
            name = {"lean": "lean.evr", "text": "run.jsonl"}.get(mode, "run.evr")
            flags = (*(["--loose"] if mode == "loose" else []), *(["--allow", allow] if allow else []))
            flags += ("--hang-timeout", env.pop("EVR_HANG_TIMEOUT")) if "EVR_HANG_TIMEOUT" in env else ()
            command = (EVR, "replay", name, *flags, "--", *command)
        else:
            prefix = "EVR" if mode == "variable" else "PUPPET"
            env.update({f"{prefix}_REPLAY": "run.evr", **({f"{prefix}_ALLOW": allow} if allow else {})})
        return self.run_command(*command, env=env, status=status)

    def expect(self, status, script, report, modes=None, output=None, **options):
        """Asserts the status and a pattern of the report, by default in each mode that was recorded."""
        for mode in self.affordable(modes or self.modes):
            with self.subTest(mode=mode, script=script, allow=options.get("allow")):
                done = self.replay_in(mode, script, status=status, **options)
                self.assertRegex(" ".join(done.stderr.split()), report)
                if output is not None:
                    self.assertEqual([line for line in done.stdout.splitlines() if not line.startswith("gap ")], output)

    def expect_gap(self, gap, script, report, **options):
        """The gap keeps the replay from passing until it is allowed, and is named either way."""
        self.expect(2, script, f"cannot verify: .*{report}.* --allow {gap} ", **options)
        self.expect(0, script, f"matched: .* not verified: .*{report}.*\\(allowed\\)", allow=gap, **options)
