"""Runs one contender once, checks that nothing was dropped, and says what it cost."""

import ctypes
import json
import os
import re
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Work:
    frames: int
    per_frame: int = 1000
    mode: str = "immediate"
    rate: int = 0  # frames a second; 0 is flat out

    @property
    def events(self) -> int:
        return self.frames * self.per_frame


@dataclass
class Cost:
    wall_ns: float
    cpu_ns: float  # of every thread and process, and of a tracer's daemons
    peak_bytes: int
    output: str
    busy_ns: float = 0  # inside frames, on the program's thread
    p99_frame_ns: float = 0
    file_bytes: int = 0


def children() -> set[int]:
    return set(map(int, Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()))


def measure(command: list[object], env: dict[str, str] | None = None, sync_every_s: int = 0,
            statuses: tuple[int, ...] = (0,)) -> Cost:
    """`sync_every_s` forces the writeback that a longer run would meet."""
    # evr's own processes leave their parent, and are counted only if this one inherits them.
    require(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "it cannot adopt processes")
    others = children()
    began_ns = time.monotonic_ns()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, env={**os.environ, **(env or {})}) as child:
        while sync_every_s and not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            time.sleep(1)
            if (time.monotonic_ns() - began_ns) // 10**9 % sync_every_s == 0:
                os.sync()
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in statuses:
        raise SystemExit(f"{command} failed with status {child.returncode}:\n{output}")
    wall_ns, usages = time.monotonic_ns() - began_ns, [usage]
    while orphans := children() - others:
        usages += [os.wait4(orphan, 0)[2] for orphan in orphans]
    return Cost(wall_ns, sum(each.ru_utime + each.ru_stime for each in usages) * 1e9,
                sum(each.ru_maxrss for each in usages) * 1024, output)


def require(condition: bool, what: str) -> None:
    if not condition:
        raise SystemExit(f"the benchmark is void: {what}")


def ask(path: Path, query: str) -> tuple[int, ...]:
    with closing(sqlite3.connect(path)) as database:
        return tuple(database.execute(query).fetchone())


class Lttng:
    """A session daemon of the benchmark's own, with a channel that blocks instead of dropping."""

    def __init__(self, folder: Path) -> None:
        self.env = {"LTTNG_HOME": str(folder), "LTTNG_UST_ALLOW_BLOCKING": "1"}
        self.daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"],
                                       env={**os.environ, **self.env}, start_new_session=True)
        for _ in range(100):
            time.sleep(0.1)
            if self.daemon.poll() is not None:
                raise OSError("its session daemon did not start; is another one running?")
            if self.control("list", check=False) is not None:
                return
        self.stop()
        raise OSError("its session daemon did not answer")

    def control(self, *words: str, check: bool = True) -> str | None:
        done = subprocess.run(["lttng", "--no-sessiond", *words], env={**os.environ, **self.env},
                              capture_output=True, text=True, timeout=300, check=check)
        return done.stdout if done.returncode == 0 else None

    def daemon_cpu_ns(self) -> int:
        total, processes = 0, [self.daemon.pid]
        for process in processes:
            for task in Path(f"/proc/{process}/task").iterdir():
                total += int((task / "schedstat").read_text().split()[0])
            for status in Path("/proc").glob("[0-9]*/status"):
                try:
                    if f"\nPPid:\t{process}\n" in status.read_text():
                        processes.append(int(status.parent.name))
                except OSError:
                    pass  # it has just ended
        return total

    def trace(self, command: list[object], output: Path, sync_every_s: int) -> Cost:
        self.control("create", "bench", f"--output={output}")
        self.control("enable-channel", "--userspace", "--subbuf-size=2M", "--num-subbuf=4",
                     "--blocking-timeout=10000000", "blocking")
        self.control("enable-event", "--userspace", "--channel=blocking", "evr_bench:*")
        self.control("start")
        cpu_before_ns = self.daemon_cpu_ns()
        cost = measure(command, self.env, sync_every_s)
        self.control("stop")
        cost.cpu_ns += self.daemon_cpu_ns() - cpu_before_ns
        discarded = re.search(r"Discarded events:\s+(\d+)", self.control("list", "bench") or "")
        self.control("destroy")
        require(discarded is not None and discarded[1] == "0", "LTTng dropped events")
        cost.file_bytes = sum(path.stat().st_size for path in output.rglob("blocking_*"))
        return cost

    def stop(self) -> None:
        self.daemon.terminate()
        self.daemon.wait(60)


class Runner:
    def __init__(self, build: Path, folder: Path) -> None:
        self.evr = build / "evr"
        self.programs = build / "bench"
        self.folder = folder
        self.skipped = {name: "it is not installed" for name in ("entt", "glib", "lttng")
                        if not (self.programs / name).exists()}
        self.lttng: Lttng | None = None
        if "lttng" not in self.skipped:
            try:
                self.lttng = Lttng(folder)
            except OSError as error:
                self.skipped["lttng"] = str(error)

    def close(self) -> None:
        if self.lttng:
            self.lttng.stop()

    def command(self, program: str, work: Work, output: Path) -> list[object]:
        return [self.programs / program, work.mode, work.frames, work.per_frame, work.rate, output]

    def record(self, work: Work, path: Path, lean: bool = False, sync_every_s: int = 0) -> Cost:
        path.unlink(missing_ok=True)
        cost = measure(self.command("evr", work, path),
                       {"EVR_RECORD": str(path), "EVR_LEAN": "1" if lean else ""}, sync_every_s)
        counts = "SELECT complete, lean, (SELECT sum(events) FROM frames) FROM run"
        found = measure([self.evr, "sql", "--csv", path, counts] if lean else ["sqlite3", "-csv", path, counts])
        require(found.output.split()[-1] == f"1,{lean:d},{work.events}", "evr dropped events")
        require(lean or ask(path, "SELECT calls, (SELECT count(*) FROM _event) FROM run")
                == (2 * work.events, work.events), "evr dropped calls")
        cost.file_bytes = path.stat().st_size
        return cost

    def replay(self, work: Work, path: Path) -> Cost:
        cost = measure(self.command("evr", work, path), {"EVR_REPLAY": str(path)})
        require("matched" in cost.output, "a replay did not match")
        return cost

    def run_lttng(self, work: Work, output: Path, sync_every_s: int) -> Cost:
        assert self.lttng is not None
        cost = self.lttng.trace(self.command("lttng", work, output), output, sync_every_s)
        # Each event is at least a payload and three timestamps.
        require(cost.file_bytes > 44 * work.events, "LTTng wrote too little")
        shutil.rmtree(output)
        return cost

    def run_sqlite(self, work: Work, output: Path) -> Cost:
        cost = measure(self.command("sqlite", work, output))
        require(ask(output, "SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM calls)")
                == (work.events, 2 * work.events), "SQLite dropped rows")
        cost.file_bytes = output.stat().st_size
        output.unlink()
        return cost

    def run(self, name: str, work: Work, sync_every_s: int = 0) -> Cost:
        """`name` is a program in build/bench, or "full" or "lean" for evr while it records."""
        output = self.folder / name
        if name in ("full", "lean"):
            cost = self.record(work, output, name == "lean", sync_every_s)
            output.unlink()
        elif name == "lttng":
            cost = self.run_lttng(work, output, sync_every_s)
        elif name == "sqlite":
            cost = self.run_sqlite(work, output)
        else:
            cost = measure(self.command(name, work, output), None, sync_every_s)
        times = json.loads(next(line for line in cost.output.splitlines() if line.startswith("{")))
        return replace(cost, **times)
