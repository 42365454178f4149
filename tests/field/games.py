"""The games of `make field`, and how to play each without quitting it."""

from dataclasses import dataclass, field

UP, DOWN, RIGHT, LEFT = "\033OA", "\033OB", "\033OC", "\033OD"
ARROWS = (UP, DOWN, RIGHT, LEFT)


@dataclass(frozen=True)
class Game:
    name: str  # of its executable in /usr/games
    packages: tuple[str, ...]
    keys: tuple[str, ...]  # one is chosen at random, several times a second
    opening: tuple[str, ...] = ()  # these get past its menus
    arguments: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    player: str = "terminal"  # in players.PLAYERS


GAMES = (
    Game("bastet", ("bastet",), (LEFT, RIGHT, UP, LEFT, RIGHT, DOWN), opening=("\r",)),
    Game("moon-buggy", ("moon-buggy",), (" ", " ", "a", "y", "\r"), opening=("y",)),
    Game("ninvaders", ("ninvaders",), (LEFT, RIGHT, " "), opening=(" ",)),
    Game("pacman4console", ("pacman4console",), ARROWS, opening=(" ", " ")),
    Game("tint", ("tint",), ("j", "k", "l"), arguments=("-l", "1")),
    Game("tetris-bsd", ("bsdgames",), ("j", "k", "l")),
)

# These are played only when they are named.
OTHERS = (
    Game("worm", ("bsdgames",), ("l", "j")),
    Game("snake", ("bsdgames",), ("h", "j", "k", "l")),
    Game("robots", ("bsdgames",), (*"hjklyubnt",)),
    Game("hangman", ("bsdgames", "wamerican"), (*"abcdefghijklmopqrstuvwxyz",)),
    Game("atc", ("bsdgames",), (*"atw\x7f", "\r")),
    Game("canfield", ("bsdgames",), (*"stfh1234", "\r"), opening=("n",)),
    Game("gomoku", ("bsdgames",), (*"hjkl ",), opening=("b\r",)),
    Game("mille", ("bsdgames",), (*"pud1234567", "\r")),
)
