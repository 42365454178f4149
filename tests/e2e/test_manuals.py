"""The demo, the man pages and the shells' completion, in the programs that use them."""

import re
import shlex

from harness import BUILD, ROOT
from running import RunningCase, Terminal

MANUALS = BUILD / "manuals"

BASH = f"source {shlex.quote(str(MANUALS / 'evr.bash'))}"
ZSH = "fpath+=($PWD); autoload -U compinit; compinit -u -D"
COMPLETIONS = {
    "evr rep\t": "replay",
    "evr help shr\t": "help shrink",
    "evr replay the-\t--loo\t": "replay the-run.evr --loose",
    "evr export the-\t--format per\t": "export the-run.evr --format perfetto",
    "evr export --format=cs\t": "export --format=csv",
    "evr record -o the-\t-- sqlite3 the-\t": "record -o the-run.evr -- sqlite3 the-run.evr",
    "evr replay x -- shellchec\t": "replay x -- shellcheck",
}


class Manuals(RunningCase):
    def page(self, path):
        done = self.run_command("man", "--warnings=w", "-l", path, env={"LC_ALL": "C.UTF-8", "MANWIDTH": "400"})
        self.assertEqual(done.stderr, "")
        return " ".join(done.stdout.split())

    def test_each_page_says_all_that_the_help_does(self):
        overview = self.page(MANUALS / "evr.1")
        commands = re.findall(r"^  (\w+)  +\w", self.evr("--help").stdout, re.M)
        self.assertIn("replay", commands)
        for command in commands:
            with self.subTest(command):
                self.assertIn(f"evr-{command}(1)", overview)
                page = self.page(MANUALS / f"evr-{command}.1")
                for line in self.evr(command, "--help").stdout.removeprefix("usage: ").splitlines():
                    if line not in ("Options:", "Exit status:", "Examples:"):
                        self.assertIn(" ".join(line.split()), page)

    def test_the_overview_has_every_variable_that_the_library_reads(self):
        variables = set(re.findall(r'"(EVR_[A-Z_]+)"', (ROOT / "lib/session/variables.c").read_text()))
        self.assertEqual(set(re.findall(r"(EVR_[A-Z_]+)=", self.page(MANUALS / "evr.1"))), variables)

    def test_the_library_page_names_only_what_exists_and_its_example_compiles(self):
        page = self.page(ROOT / "packaging/evr.3.in")
        headers = "".join(path.read_text() for path in (ROOT / "lib/evr").glob("*.h"))
        self.assertLessEqual(set(re.findall(r"\b(?:evr|EVR)_\w+", page)), set(re.findall(r"\w+", headers)))
        example = re.search("EXAMPLES (.*) SEE ALSO", page)[1].replace("> ", ">\n")
        self.run_command("gcc", "-xc", "-", "-Werror", "-fsyntax-only", f"-I{ROOT}/lib", stdin=example)

    def assert_completes(self, command, set_up):
        (self.folder / "the-run.evr").touch()
        terminal = Terminal(self, "env", f"HOME={self.folder}", "INPUTRC=/dev/null", *command)
        terminal.press(f'{set_up}; evr() {{ echo "got[$*]"; }}; echo "is"set\n'.encode())
        terminal.until_shown(b"isset")
        for typed, completed in COMPLETIONS.items():
            terminal.press(f"{typed}\n".encode())
            terminal.until_shown(f"got[{completed}]".encode())

    def test_bash_completes_commands_options_choices_files_and_programs(self):
        self.assert_completes(("bash", "--norc"), BASH)

    def test_zsh_completes_commands_options_choices_files_and_programs(self):
        (self.folder / "_evr").symlink_to(MANUALS / "evr.zsh")
        self.assert_completes(("zsh", "-f"), ZSH)

    def test_the_demo_replays_a_game_and_catches_a_bug(self):
        for name in ("evr", "samples"):
            (self.folder / name).symlink_to(BUILD / name)
        shown = self.run_command(ROOT / "scripts/demo.sh", ".").stdout
        self.assertRegex(shown, r"(?s)BrickHit.*score_brick.*\nmatched.*\ndiverged.*points")
