"""Runs what the manual's pages on testing tell the reader to type."""

import os
import re

from harness import BUILD, ROOT
from texts import BREAKOUT, TextCase


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def without_numbers(text):
    """Every game is different, and so is every source file's layout."""
    return re.sub(r"-?\d[\d,.]*", "N", text)


class Tutorial(TextCase):
    def test_its_commands_exit_and_print_as_it_shows(self):
        path = os.pathsep.join([str(BUILD), str(BUILD / "samples"), os.environ["PATH"]])
        steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks("tutorial.md", "console")), re.M)
        self.assertGreater(len(steps), 5)
        for command, shown in steps:
            exits = re.search(r"# exits (\d+)$", command)
            status = int(exits[1]) if exits else 0
            script = f"exec 2>&1; {command}\nexit $?"
            printed = self.run_command("sh", "-c", script, env={"PATH": path}, status=status).stdout
            for line in shown.splitlines():
                self.assertIn(without_numbers(line.removesuffix("...").strip()), without_numbers(printed), command)

    def test_the_scenario_in_the_reference_is_accepted_and_tests_the_score(self):
        (self.folder / "serve.jsonl").write_text(blocks("testing.md", "json")[0])
        self.evr("accept", "serve.jsonl", "--", *BREAKOUT)
        self.evr("test", "serve.jsonl", "--", *BREAKOUT)
        self.evr("test", "serve.jsonl", "--", *BREAKOUT, "--bug", "score", status=1)
