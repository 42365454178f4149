"""Recordings of programs with threads and jobs, for the tests of the tools."""

import json

from harness import program, sample
from texts import TextCase

SQUAD = (sample("squad"), "--frames", "30")
KINDS = {"full": [], "lean": ["--lean"]}


def crew(scene):
    return program("crew"), scene


def bug(name):
    return {"CREW_BUG": name}


class CrewCase(TextCase):
    def take(self, command, name, kind="full", **options):
        self.evr("record", *KINDS[kind], "--force", "-o", name, "--", *command, **options)
        return name

    def as_text(self, name):
        self.evr("export", name, "--format", "jsonl", "--force", "-o", f"{name}.jsonl")
        return f"{name}.jsonl"

    def json(self, command, *arguments, **options):
        return json.loads(self.evr(command, "--json", *arguments, **options).stdout)
