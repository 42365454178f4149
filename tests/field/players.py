"""Ways to give a game its keys, and to alter one in the text form of its recording."""

import fcntl
import json
import os
import pty
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from games import Game

Line = dict[str, Any]


class Player(Protocol):
    """Runs a command that starts the game, in a session of its own."""

    process: "subprocess.Popen[bytes]"

    def __init__(self, command: Sequence[str], home: Path, environment: dict[str, str]) -> None: ...

    def press(self, key: str) -> None: ...

    def watch(self, seconds: float) -> None: ...

    def close(self) -> None: ...

    @staticmethod
    def alter(line: Line, game: Game) -> bool:
        """Changes a key that the line holds, if it holds one."""


class TerminalPlayer:
    ROWS, COLUMNS = 40, 100

    def __init__(self, command: Sequence[str], home: Path, environment: dict[str, str]) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", self.ROWS, self.COLUMNS, 0, 0))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=home,
            env={**environment, "TERM": "xterm-256color"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
        )
        os.close(slave)

    def press(self, key: str) -> None:
        os.write(self.master, key.encode())

    def watch(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and select.select([self.master], [], [], left)[0]:
            try:
                os.read(self.master, 65536)
            except OSError:  # the game has ended
                time.sleep(min(left, 0.01))
                return

    def close(self) -> None:
        os.close(self.master)

    @staticmethod
    def alter(line: Line, game: Game) -> bool:
        """The key becomes one that no game uses."""
        if line.get("poll") == "curses key":
            runs = line["is"] if isinstance(line["is"], list) else [line["is"]]
            for index, run in enumerate(runs):
                if (run[0] if isinstance(run, list) else run) >= 0:
                    runs[index] = [ord("~"), *run[1:]] if isinstance(run, list) else ord("~")
                    line["is"] = runs
                    return True
        if line.get("blob", "").startswith("from ") and line.get("is") in game.keys:
            line["is"] = "~"
            return True
        return False


class WindowPlayer:
    """The game has an X server of its own. A key is held until the next, and a digit is a mouse button."""

    PATIENCE_S = 120

    def __init__(self, command: Sequence[str], home: Path, environment: dict[str, str]) -> None:
        quiet: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset", "-r"]
        self.server = subprocess.Popen(server, stdout=subprocess.PIPE, **quiet)
        assert self.server.stdout
        display = {"DISPLAY": f":{int(self.server.stdout.readline())}", "SDL_AUDIODRIVER": "dummy"}
        self.environment = {**environment, **display}
        self.release: list[str] = []
        self.process = subprocess.Popen(
            command, cwd=home, env=self.environment, stdout=subprocess.DEVNULL, start_new_session=True, **quiet
        )
        # There is no window manager to give it the keyboard.
        end = time.monotonic() + self.PATIENCE_S
        while self.process.poll() is None and time.monotonic() < end and not self.focus():
            time.sleep(0.5)

    def tell(self, *words: str) -> bool:
        return subprocess.run(["xdotool", *words], env=self.environment, capture_output=True, check=False).returncode == 0

    def focus(self) -> bool:
        return self.tell("search", "--onlyvisible", "--class", ".", "windowfocus")

    def press(self, key: str) -> None:
        """Or for "X,Y", moves the mouse there."""
        if "," in key:
            self.focus()
            self.tell(*self.release, "mousemove", *key.split(","))
            self.release = []
            return
        device = "mouse" if key.isdigit() else "key"
        self.tell(*self.release, f"{device}down", key)
        self.release = [f"{device}up", key]

    def watch(self, seconds: float) -> None:
        time.sleep(seconds)

    def close(self) -> None:
        self.server.terminate()
        self.server.communicate()

    @staticmethod
    def alter(line: Line, game: Game) -> bool:
        """The key becomes one that no game uses, in an event or among those that are held. Or the mouse moves."""
        if any("," in key for key in game.keys):
            if line.get("poll") == "SDL mouse x" and isinstance(line["is"], int):
                line["is"] = line["is"] // 2
                return True
            return False
        if line.get("input") == "SDL_KeyboardEvent" and line["with"]["type"] == "SDL_KEYDOWN":
            line["with"].update(sym=0, scancode=0)
            return True
        if line.get("poll") == "SDL held key" and isinstance(line["is"], list) and isinstance(line["is"][0], int):
            line["is"][0] = 1
            return True
        return False


PLAYERS: dict[str, type[Player]] = {"terminal": TerminalPlayer, "window": WindowPlayer}


def alterations(text: str, game: Game) -> Iterator[str]:
    """The text with one input altered, from the middle of the play on and then back from there."""
    lines = text.splitlines()
    middle = len(lines) // 2
    for index in (*range(middle, len(lines)), *range(middle - 1, 0, -1)):
        line = json.loads(lines[index])
        if PLAYERS[game.player].alter(line, game):
            yield "\n".join((*lines[:index], json.dumps(line), *lines[index + 1 :])) + "\n"
