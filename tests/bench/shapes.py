"""Takes one of the programs in shapes.c through every command."""

from dataclasses import dataclass
from pathlib import Path

from runs import measure

BURSTS = ("plain", "padding", "string", "source", "watcher")
BURST_EVENTS = 60_000  # they fit the ring
SIZES = {
    "frames": 20_000, "world": 200, "bytes": 100, "checks": 100_000, "polls": 200_000, "fan": 100_000,
    "chain": 10_000, "timers": 100_000, "types": 600, "sources": 20_000, "buses": 5_000, "sessions": 10,
}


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

    def survey(self, shape: str, size: int) -> dict[str, float]:
        full, lean, text, copy = (self.folder / name for name in ("f.evr", "l.evr", "t.jsonl", "c.evr"))
        program: list[object] = ["--", self.program, shape, size]
        if shape == "sessions":
            return {"start and stop": measure([*program[1:], full]).cpu_ns / size}
        steps: dict[str, list[object]] = {
            "record": ["record", "-o", full, *program],
            "record lean": ["record", "--lean", "-o", lean, *program],
            "replay": ["replay", full, *program],
            "replay lean": ["replay", lean, *program],
            "lint": ["lint", full],
            "diff": ["diff", full, full],
            "sql": ["sql", full, "SELECT count(*) FROM events"],
            "export": ["export", full, "-o", text],
            "import": ["import", text, "-o", copy],
        }
        costs = {step: measure([self.evr, *words], statuses=(0, 1) if step == "lint" else (0,)).cpu_ns
                 for step, words in steps.items()}
        costs |= {"size": full.stat().st_size, "lean size": lean.stat().st_size}
        for path in (full, lean, text, copy):
            path.unlink()
        return {step: cost / size for step, cost in costs.items()}
