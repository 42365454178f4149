"""Random programs with one random change: verdicts and views must agree with the programs' own logs."""

import random
from collections import Counter

from harness import Case, program

WANDERER = program("wanderer")
SEEDS = range(1, 10)
RECORDED, LIVE = 1, 2
SERIALS = "(SELECT id, serial FROM event_Plain UNION ALL SELECT id, serial FROM event_Rich)"
PHASES = ["direct", "capture", "target", "bubble"]


def lines(log, *kinds):
    return [words for words in map(str.split, log.splitlines()) if words[0] in kinds]


def compared(log, lean):
    """A lean recording has no cancels."""
    return [line for line in log.splitlines() if not (lean and line.startswith("cancel"))]


def events_with_causes(log):
    calls, events = [["", ""]], []
    for words in lines(log, "call", "return", "event"):
        if words[0] == "call":
            calls.append([words[1], words[3]])
        elif words[0] == "return":
            calls.pop()
        else:
            events.append(words[1:6] + calls[-1])
    return events


class Mutations(Case):
    def record_walk(self, seed, steps, ending, *options):
        walk = (WANDERER, seed, RECORDED, steps, ending, 0)
        return self.evr("record", "--force", *options, "-o", "run.evr", "--", *walk, status=None).stdout

    def test_verdict_differs_exactly_when_the_log_does(self):
        verdicts = Counter()
        for seed in SEEDS:
            dice = random.Random(seed)
            steps, ending = dice.randrange(10, 400), dice.choice(["exit", "_exit"])
            lean = seed % 3 == 0
            log = compared(self.record_walk(seed, steps, ending, *(["--lean"] if lean else [])), lean)
            self.evr("export", "run.evr", "--force", "--format", "jsonl", "-o", "run.jsonl")
            for changed in (0, steps, steps - 1, dice.randint(1, steps), dice.randint(1, steps)):
                with self.subTest(seed=seed, steps=steps, changed=changed):
                    same = compared(self.run_command(WANDERER, seed, RECORDED, steps, ending, changed).stdout, lean) == log
                    form = dice.choice(["run.evr", "run.jsonl"])
                    self.evr("replay", form, "--", WANDERER, seed, LIVE, steps, ending, changed, status=int(not same))
                    verdicts[same] += 1
        self.assertGreater(min(verdicts[True], verdicts[False]), len(SEEDS))

    def test_diff_finds_a_difference_exactly_when_replay_does(self):
        verdicts = Counter()
        for seed in SEEDS:
            dice = random.Random(-seed)
            steps, lean = dice.randrange(10, 400), ["--lean"] * (seed % 3 == 0)
            self.record_walk(seed, steps, "exit", *lean)
            for changed in (0, steps, dice.randint(1, steps), dice.randint(1, steps)):
                walk = (WANDERER, seed, RECORDED, steps, "exit", changed)
                self.evr("record", "--force", *lean, "-o", "changed.evr", "--", *walk)
                for loose in ([], ["--loose"]):
                    with self.subTest(seed=seed, steps=steps, changed=changed, loose=loose):
                        verdict = self.evr("replay", *loose, "run.evr", "--", *walk, status=None).returncode
                        found = self.evr("diff", *loose, "--json", "run.evr", "changed.evr", status=None)
                        # A replay would have injected the first run's inputs.
                        if '"input"' not in found.stdout:
                            self.assertEqual(found.returncode, verdict, found.stdout)
                            verdicts[verdict] += 1
        self.assertGreater(min(verdicts[0], verdicts[1]), len(SEEDS))

    def test_death_anywhere_comes_back_and_passes_once_fixed(self):
        for seed in SEEDS[:4]:
            with self.subTest(seed=seed):
                steps, ending = 50 * seed, ("abort", "kill")[seed % 2]
                log = self.record_walk(seed, steps, ending)
                again = self.evr("replay", "run.evr", "--", WANDERER, seed, LIVE, steps, ending, 0, status=1)
                self.assertEqual(again.stdout, log)
                self.evr("replay", "run.evr", "--", WANDERER, seed, LIVE, steps + 400, "exit", 0)

    def test_views_hold_what_the_program_logged(self):
        for seed in SEEDS[:2]:
            with self.subTest(seed=seed):
                log = self.record_walk(seed, 2000, "abort")
                calls = self.sql(
                    "SELECT handler, type, serial, ifnull(node, '-'), phase FROM calls "
                    f"JOIN events e ON e.id = event JOIN {SERIALS} p ON p.id = event"
                )
                logged = [words[1:5] + [PHASES[int(words[5])]] for words in lines(log, "call")]
                self.assertEqual(sorted(calls), sorted(logged))
                # The log has a repeating timer once, when it is set.
                events = self.sql(
                    "SELECT bus, type, p.serial, kind, ifnull(source, '-'), cause_handler, q.serial, min(e.id) "
                    f"FROM events e JOIN {SERIALS} p ON p.id = e.id LEFT JOIN {SERIALS} q ON q.id = cause_event "
                    "WHERE kind != 'input' GROUP BY p.serial ORDER BY 8"
                )
                self.assertEqual([row[:7] for row in events], events_with_causes(log))
                self.assertEqual(self.sql("SELECT 'check', value FROM checks ORDER BY id"), lines(log, "check"))
