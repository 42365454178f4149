"""The games of `make field`, and how to play each without quitting it."""

from dataclasses import dataclass, field
from typing import Any

UP, DOWN, RIGHT, LEFT = "\033OA", "\033OB", "\033OC", "\033OD"
ARROWS = (UP, DOWN, RIGHT, LEFT)
WAIT = ("500,400",) * 6  # while a window's game loads


@dataclass(frozen=True)
class Game:
    name: str  # of its executable in /usr/games
    packages: tuple[str, ...]
    keys: tuple[str, ...]  # one is chosen at random, several times a second
    opening: tuple[str, ...] = ()  # these get past its menus
    arguments: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    player: str = "terminal"  # in players.PLAYERS


def windowed(name: str, *packages: str, **rest: Any) -> Game:
    return Game(name, (name, *packages, "xvfb", "xdotool", "libgl1-mesa-dri"), player="window", **rest)


GAMES = (
    windowed(
        "crispy-doom",
        "freedoom",
        keys=("Up", "Up", "Left", "Right", "Control_R", "space"),
        opening=(*WAIT, "Escape", "Return", "Return", "Return"),
        arguments=("-iwad", "/usr/share/games/doom/freedoom1.wad", "-window"),
    ),
    windowed("jumpnbump", keys=("Right", "Right", "Up", "Left"), opening=(*WAIT, *("Right",) * 3, *("Up", "Right") * 6)),
    windowed("starfighter", keys=("Up", "Down", "Left", "Right", "Control_L"), opening=(*WAIT, *("Return",) * 14)),
    windowed("lbreakouthd", keys=("200,400", "400,400", "600,400", "1"), opening=(*WAIT, *WAIT, *("space", "Left") * 4, *WAIT)),
    Game("bastet", ("bastet",), (LEFT, RIGHT, UP, LEFT, RIGHT, DOWN), opening=("\r",)),
    Game("moon-buggy", ("moon-buggy",), (" ", " ", "a", "y", "\r"), opening=("y",)),
    Game("ninvaders", ("ninvaders",), (LEFT, RIGHT, " "), opening=(" ",)),
    Game("pacman4console", ("pacman4console",), ARROWS, opening=(" ", " ")),
    Game("tint", ("tint",), ("j", "k", "l"), arguments=("-l", "1")),
    Game("tetris-bsd", ("bsdgames",), ("j", "k", "l")),
)

# These are played only when they are named.
OTHERS = (
    windowed("sopwith", keys=("x", "x", "comma", "slash", "space", "b"), opening=WAIT[:2], arguments=("-c",)),
    windowed("blockattack", keys=("Up", "Down", "Left", "Right", "Control_R"), opening=(*WAIT, *("Return",) * 3)),
    Game("worm", ("bsdgames",), ("l", "j")),
    Game("snake", ("bsdgames",), ("h", "j", "k", "l")),
    Game("robots", ("bsdgames",), (*"hjklyubnt",)),
    Game("hangman", ("bsdgames", "wamerican"), (*"abcdefghijklmopqrstuvwxyz",)),
    Game("atc", ("bsdgames",), (*"atw\x7f", "\r")),
    Game("canfield", ("bsdgames",), (*"stfh1234", "\r"), opening=("n",)),
    Game("gomoku", ("bsdgames",), (*"hjkl ",), opening=("b\r",)),
    Game("mille", ("bsdgames",), (*"pud1234567", "\r")),
)
