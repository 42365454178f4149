"""Plays Debian's games under capture with random keys, and replays them with no terminal or window.

A game is played twice with the same keys, with and without evr, to see what CPU time capture adds.
It has its own randomness, so the two plays differ and that figure is rough."""

import argparse
import contextlib
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from games import GAMES, OTHERS, Game
from players import PLAYERS, Player, alterations

INSTALLED = Path("/usr/games")
REPLAYS = 5
ALTERATIONS_TRIED = 20  # many a key changes nothing
MENU_S, KEY_S, ENDING_S = 0.7, 0.15, 10.0
DIVERGED = 1


@dataclass
class Play:
    seconds: float = 0
    game_cpu_s: float = 0  # of its main thread
    all_cpu_s: float = 0  # with its other threads, and evr's processes
    evr_cpu_s: float = 0  # of those processes alone


@dataclass
class Outcome:
    plain: Play
    captured: Play
    size: int
    matched: int
    replay_s: float
    diverges: bool

    def passes(self) -> bool:
        return self.matched == REPLAYS and self.diverges


def cpu_s(task: Path) -> float:
    return int((task / "schedstat").read_text().split()[0]) / 1e9


def is_evrs(task: Path) -> bool:
    """evr's writer is a fork of the game, with another name."""
    return (task / "comm").read_text().startswith("evr")


def tasks_under(process: int) -> list[Path]:
    found = []
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{process}/task").iterdir():
            found.append(task)
            for child in (task / "children").read_text().split():
                found += tasks_under(int(child))
    return found


class Trial:
    """One game, in a scratch folder."""

    def __init__(self, game: Game, evr: Path, folder: Path) -> None:
        self.game, self.evr, self.folder = game, str(evr), folder
        # The loader ignores LD_PRELOAD for a setgid program, and a copy is not one.
        self.executable = folder / game.name
        shutil.copyfile(INSTALLED / game.name, self.executable)
        self.executable.chmod(0o755)
        self.command = [str(self.executable), *game.arguments]
        self.recording = folder / "run.evr"
        self.evr_tasks: set[Path] = set()

    def empty_home(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="home-", dir=self.folder))

    def environment(self, home: Path) -> dict[str, str]:
        return {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", **self.game.environment}

    def is_main_thread(self, task: Path) -> bool:
        return task.name == task.parents[1].name and not is_evrs(task) and (task / "exe").readlink() == self.executable

    def measure(self, player: Player, times: dict[Path, float]) -> None:
        for task in tasks_under(player.process.pid):
            with contextlib.suppress(OSError):
                times[task] = cpu_s(task)
                if is_evrs(task):
                    self.evr_tasks.add(task)
                if self.is_main_thread(task):
                    times[self.executable] = max(times.get(self.executable, 0), times[task])

    def play(self, recorder: Sequence[str], seconds: float, seed: int) -> Play:
        home, chance = self.empty_home(), random.Random(seed)
        player = PLAYERS[self.game.player]([*recorder, *self.command], home, self.environment(home))
        times: dict[Path, float] = {}
        started = time.monotonic()
        try:
            player.watch(MENU_S)
            for key in self.game.opening:
                player.press(key)
                player.watch(MENU_S)
            self.measure(player, times)
            at_start, end = dict(times), time.monotonic() + seconds
            while time.monotonic() < end and player.process.poll() is None:
                self.measure(player, times)
                player.press(chance.choice(self.game.keys))
                player.watch(KEY_S)
            self.measure(player, times)
            played_s = time.monotonic() - started
        finally:
            self.stop(player)
        used = {task: each - at_start.get(task, 0) for task, each in times.items()}
        return Play(played_s, used.pop(self.executable, 0), sum(used.values()), sum(used.get(task, 0) for task in self.evr_tasks))

    def stop(self, player: Player) -> None:
        def await_end() -> None:
            end = time.monotonic() + ENDING_S
            while player.process.poll() is None and time.monotonic() < end:
                player.watch(0.05)

        player.process.send_signal(signal.SIGTERM)
        await_end()
        # Some games only go back to their menu. evr must outlive them, to finish the recording.
        for task in tasks_under(player.process.pid):
            with contextlib.suppress(OSError):
                if self.is_main_thread(task):
                    os.kill(int(task.name), signal.SIGKILL)
        await_end()
        player.process.kill()
        player.process.wait()
        player.close()

    def replay(self, recording: Path) -> "subprocess.CompletedProcess[bytes]":
        home = self.empty_home()
        return subprocess.run(
            [self.evr, "replay", str(recording), "--", *self.command],
            cwd=home,
            env=self.environment(home),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            check=False,
        )

    def diverges_when_altered(self) -> bool:
        text = self.folder / "run.jsonl"
        subprocess.run([self.evr, "export", str(self.recording), "-o", str(text)], capture_output=True, check=True)
        # Otherwise a divergence would show nothing about the altered input.
        if self.replay(text).returncode != 0:
            return False
        altered = self.folder / "altered.jsonl"
        for each in itertools.islice(alterations(text.read_text(), self.game), ALTERATIONS_TRIED):
            altered.write_text(each)
            if self.replay(altered).returncode == DIVERGED:
                return True
        return False

    def run(self, seconds: float, seed: int) -> Outcome:
        plain = self.play([], seconds, seed)
        captured = self.play([self.evr, "record", "--capture", "-o", str(self.recording), "--"], seconds, seed)
        started = time.monotonic()
        replays = [self.replay(self.recording) for _ in range(REPLAYS)]
        replay_s = (time.monotonic() - started) / REPLAYS
        failures = [replay for replay in replays if replay.returncode != 0]
        if failures:
            report = failures[0].stdout[-4000:].decode(errors="replace").replace("\033", "\\e")
            print(f"{self.game.name}:\n{report}", file=sys.stderr)
        size = self.recording.stat().st_size if self.recording.exists() else 0
        diverges = not failures and self.diverges_when_altered()
        return Outcome(plain, captured, size, REPLAYS - len(failures), replay_s, diverges)


ROW = "{:<16}{:>8}{:>9}{:>9}{:>11}{:>9}{:>9}{:>9}{:>9}{:>10}"
HEADING = ROW.format("game", "played", "matched", "altered", "CPU alone", "capture", "in all", "writer", "replay", "file")
LEGEND = """
"CPU alone" is the game's CPU time without evr, as a share of the time played. "capture" is what evr
adds to its main thread, and "in all" includes the processes that write the file, whose share of the time
played is "writer". These leave out starting up. "replay" is how many times faster than the play a replay runs."""


def describe(game: Game, outcome: Outcome) -> str:
    plain, captured = outcome.plain, outcome.captured

    def added(before_s: float, after_s: float) -> str:
        return f"{after_s / captured.seconds / (before_s / plain.seconds) - 1:+.0%}" if before_s else "?"

    return ROW.format(
        game.name,
        f"{captured.seconds:.0f} s",
        f"{outcome.matched} of {REPLAYS}",
        "diverges" if outcome.diverges else "NO",
        f"{plain.all_cpu_s / plain.seconds:.2%}",
        added(plain.game_cpu_s, captured.game_cpu_s),
        added(plain.all_cpu_s, captured.all_cpu_s),
        f"{captured.evr_cpu_s / captured.seconds:.2%}",
        f"{captured.seconds / outcome.replay_s:.0f}x",
        f"{outcome.size / 1000:.0f} kB",
    )


def install(games: Sequence[Game]) -> None:
    def is_installed(package: str) -> bool:
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
        return subprocess.run(query, capture_output=True, check=False).stdout == b"installed"

    missing = sorted({package for game in games for package in game.packages if not is_installed(package)})
    if missing:
        apt = [*(["sudo"] if os.geteuid() else []), "apt-get"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--yes", "--no-install-recommends", *missing], check=True)


def main() -> int:
    known = {game.name: game for game in (*GAMES, *OTHERS)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evr", type=Path)
    parser.add_argument("--games", nargs="*", choices=known, metavar="GAME", help=", ".join(known))
    parser.add_argument("--seconds", type=float, default=60, help="how long to play each")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the recordings")
    options = parser.parse_args()
    games = [known[name] for name in options.games] if options.games else list(GAMES)
    install(games)
    print(HEADING, flush=True)
    passed = True
    for game in games:
        with tempfile.TemporaryDirectory(prefix="evr-field-") as folder:
            outcome = Trial(game, options.evr.resolve(), Path(folder).resolve()).run(options.seconds, options.seed)
            if options.keep:
                shutil.copytree(folder, options.keep / game.name, dirs_exist_ok=True)
        print(describe(game, outcome), flush=True)
        passed &= outcome.passes()
    print(LEGEND)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
