"""Runs what the manual's pages on testing tell the reader to type."""

from manual import ManualCase, blocks
from texts import BREAKOUT


class Tutorial(ManualCase):
    def test_its_commands_exit_and_print_as_it_shows(self):
        self.assert_sessions_are_real("docs/tutorial.md")

    def test_the_scenario_in_the_reference_is_accepted_and_tests_the_score(self):
        (self.folder / "serve.jsonl").write_text(blocks("docs/testing.md", "json")[0])
        self.evr("accept", "serve.jsonl", "--", *BREAKOUT)
        self.evr("test", "serve.jsonl", "--", *BREAKOUT)
        self.evr("test", "serve.jsonl", "--", *BREAKOUT, "--bug", "score", status=1)
