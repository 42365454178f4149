"""What a replay must say of a changed wanderer, going only by the logs of two live runs.

Each mode compares some of a log's lines, in one or more sequences. The rules here follow
docs/replay.md, and share nothing with evr.
"""

from collections import Counter
from copy import copy
from itertools import zip_longest

from wandering import CRASHES, ORDERLY, READ_CRASHES

SPANS = ("call", "return", "swap", "swapped")
STRICT = [("event", "cancel", "check", "value", "blob", *SPANS)]
SEQUENCES = {
    "full": STRICT,
    "text": STRICT,
    "in-process": STRICT,
    "lean": [("event", "cancel"), ("event", *SPANS), ("check", "value", "blob")],
    "loose": [("event", "cancel", "check")],
    "lean and loose": [("event", "cancel"), ("check",)],
}


class Log:
    def __init__(self, text):
        *self.lines, (word, self.ending, *numbers) = map(str.split, text.splitlines())
        assert word == "end", text[-200:]
        self.status, self.steps, self.depth = map(int, numbers)
        self.has_failed = self.ending in (*CRASHES, *READ_CRASHES, "hang")

    def of(self, *kinds):
        return [words for words in self.lines if words[0] in kinds]

    def compared(self, mode):
        # A handler that a run ended just after may as well have been running.
        return [without_last_returns(self.of("frame", *kinds)) for kinds in SEQUENCES[mode]]

    def without_checks_new_to(self, recorded):
        """A check of a name that the recording lacks is no difference."""
        names = {words[2] for words in recorded.of("check")}
        kept = copy(self)
        kept.lines = [words for words in self.lines if words[0] != "check" or words[2] in names]
        return kept

    def polls_and_clocks(self):
        return {tuple(words[:2]) for words in self.of("poll", "clock")}

    def clock_results_used(self):
        """Which of a clock's results between two swaps each read gets, if the program uses it."""
        used, counts = [], Counter()
        for words in self.of("frame", "swap", "clock"):
            if words[0] != "clock":
                counts.clear()
                continue
            counts[words[1]] += 1
            if words[2] == "clock":
                used.append((words[1], counts[words[1]]))
        return used

    def outside(self):
        """Variables that hold back the keys and inputs which this run never asked for.

        Its recording cannot know of them, so they must not come to a changed script either."""
        keys = Counter(name for _, name, key in self.of("poll") if key != "0")
        frames = ["0"]
        for words in self.of("frame", "swap"):
            if words == ["frame"]:
                frames.append("0")
            elif words == ["swap", "main"]:
                frames[-1] = "1"
        return {"OUTSIDE_INPUT_FRAMES": "".join(frames), **{f"OUTSIDE_KEYS{name}": str(keys[name]) for name in "012"}}


def without_last_returns(lines):
    while lines and lines[-1] == ["return"]:
        lines.pop()
    return lines


def first_difference(recorded, changed, mode, to_the_end):
    for ours, theirs in zip(recorded.compared(mode), changed.compared(mode)):
        for line, other in zip_longest(ours, theirs if to_the_end else theirs[: len(ours)]):
            if line != other:
                return f"the log has {other} for {line}"
    return None


def begins_with_extra_job(recorded, changed, mode):
    ours, theirs = (log.of("frame", "job", *SEQUENCES[mode][0]) for log in (recorded, changed))
    for at, (line, other) in enumerate(zip(ours, theirs)):
        if line != other:
            return line == next((words for words in theirs[at:] if words == line or words[0] != "job"), None)
    return False


def failure_remains(recorded, changed):
    """Whether the changed script fails where a replay is bound to look."""
    if not changed.has_failed:
        return False
    rest = changed.of("frame", *STRICT[0])[len(recorded.of("frame", *STRICT[0])) :]
    frames_ended = ["frame"] in rest
    reads = [words for words in rest if words[0] in ("value", "blob")]
    if recorded.of("frame") and not frames_ended:
        return True
    if recorded.ending == "hang" and (frames_ended or recorded.depth and ["return"] in rest):
        return False
    # Past the end no inputs come, so only the main loop is sure to get there.
    if not reads:
        return not changed.depth or ["return"] not in rest
    # A program with no frames that asks for its next value may have dealt with the last one.
    return not frames_ended and ["return"] not in rest and (recorded.depth or reads[0] not in recorded.lines)


def objection(recorded, changed, mode):
    """Why a replay of the changed script must not pass, or None if it may."""
    # Under the command, nothing marks the place of evr_record_stop.
    is_marked = recorded.ending in ORDERLY and (recorded.ending != "stop" or mode == "in-process")
    if recorded.ending in READ_CRASHES:
        return "a replay never evaluates the read that crashed"
    # A worker may still have been at an extra job when the run was cut short.
    if not is_marked and begins_with_extra_job(recorded, changed, mode):
        return None
    if difference := first_difference(recorded, changed, mode, is_marked):
        return difference
    if recorded.has_failed and failure_remains(recorded, changed):
        return f"it still ends by {changed.ending}"
    if not is_marked:
        return None
    if changed.polls_and_clocks() - recorded.polls_and_clocks():
        return "it reads a name that the recording lacks"
    if changed.ending in CRASHES:
        return "it crashes"
    # A program that calls evr_replay_finish has no status yet, and leaves its own loop.
    if mode != "in-process" and (changed.ending == "hang" or changed.status != recorded.status):
        return f"it ends by {changed.ending} {changed.status}"
    return None
