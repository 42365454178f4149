"""Takes one of the programs in shapes/ through every command."""

import json
import signal
from dataclasses import dataclass
from pathlib import Path

from runs import Cost, measure

BURSTS = ("plain", "padding", "string", "source", "watcher")
BURST_EVENTS = 60_000  # they fit the ring
SIZES = {
    "queued": 100_000, "frames": 50_000, "empty": 50_000, "flood": 100_000, "backlog": 100_000, "fan": 100_000,
    "chain": 20_000, "large": 1_000, "posters": 50_000, "timers": 100_000, "standing": 100_000,
    "world": 300, "wide": 500, "bytes": 200, "checks": 100_000, "names": 20_000, "values": 200_000,
    "polls": 200_000, "blobs": 200,
    "types": 600, "used_types": 200, "watchers": 200, "listeners": 5_000, "once": 20_000, "takers": 1_000,
    "sources": 20_000, "scripts": 10_000, "failures": 20_000, "buses": 5_000,
    "sessions": 10, "replays": 10, "crash": 200,
}
NEW_SIZES = {"scopes": 100_000, "zones": 100_000, "logs": 100_000, "jobs": 20_000, "lists": 50_000}
HOUR_FRAMES = 60 * 60 * 60


@dataclass
class Build:
    evr: Path
    program: Path
    folder: Path

    def added_ns(self, shape: str, lean: bool) -> float:
        """For each event of a burst, on the program's thread."""
        path = self.folder / "burst.evr"
        command: list[object] = [self.program, shape, BURST_EVENTS]
        recorded = measure(command, {"EVR_RECORD": str(path), "EVR_LEAN": "1" if lean else ""})
        path.unlink()
        return (int(recorded.output) - int(measure(command).output)) / BURST_EVENTS

    def play_an_hour(self, *options: str) -> tuple[Cost, Cost]:
        """What it costs to record, and to replay."""
        path = self.folder / "hour.evr"
        game: list[object] = ["--", self.evr.parent / "samples/breakout", "--headless", "--bot", "--frames", HOUR_FRAMES]
        recording = measure([self.evr, "record", *options, "-o", path, *game])
        recording.file_bytes = path.stat().st_size
        replay = measure([self.evr, "replay", path, *game])
        path.unlink()
        return recording, replay

    def shrink_ns(self, program: list[object]) -> float:
        """For each run."""
        path, small = self.folder / "crash.evr", self.folder / "small.jsonl"
        measure([self.evr, "record", "-o", path, *program], statuses=(-signal.SIGABRT,))
        cost = measure([self.evr, "shrink", "--json", path, "-o", small, *program])
        path.unlink()
        small.unlink()
        return cost.wall_ns / int(json.loads(cost.output[cost.output.index("{"):])["runs"])

    def survey(self, shape: str, size: int) -> dict[str, float]:
        full, lean, text, copy = (self.folder / name for name in ("f.evr", "l.evr", "t.jsonl", "c.evr"))
        program: list[object] = ["--", self.program, shape, size]
        if shape in ("sessions", "replays"):
            return {"wall time": measure([*program[1:], full]).wall_ns / size}
        if shape == "crash":
            return {"wall time of a run of shrink": self.shrink_ns(program)}
        steps: dict[str, list[object]] = {
            "record": ["record", "-o", full, *program],
            "record lean": ["record", "--lean", "-o", lean, *program],
            "replay": ["replay", full, *program],
            "replay lean": ["replay", lean, *program],
            "info": ["info", full],
            "stats": ["stats", full],
            "dump": ["dump", full],
            "lint": ["lint", full],
            "diff": ["diff", full, full],
            "sql": ["sql", full, "SELECT count(*) FROM events"],
            **{f"export {form}": ["export", full, "--format", form, "-o", "/dev/null"]
               for form in ("ndjson", "csv", "perfetto", "dot")},
            "export jsonl": ["export", full, "-o", text],
            "import": ["import", text, "-o", copy],
        }
        # Some shapes have no events to list, faults to find, or too many columns for a table.
        statuses = {"dump": (0, 1), "lint": (0, 1), "export csv": (0, 2)}
        costs = {step: measure([self.evr, *words], statuses=statuses.get(step, (0,))).cpu_ns
                 for step, words in steps.items()}
        costs |= {"size": full.stat().st_size, "lean size": lean.stat().st_size}
        for path in (full, lean, text, copy):
            path.unlink()
        return {step: cost / size for step, cost in costs.items()}
