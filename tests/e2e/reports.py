"""Holds what --json prints to its schema."""

import json

import jsonschema
from harness import ROOT, Case, schema


class ReportCase(Case):
    def valid_json(self, command, done):
        described, result = schema(command), json.loads(done.stdout)
        neighbours = jsonschema.RefResolver((ROOT / "schemas" / f"{command}.schema.json").as_uri(), described)
        jsonschema.validate(result, described, resolver=neighbours)
        return result

    def report(self, command, *arguments, status=0):
        return self.valid_json(command, self.evr(command, "run.evr", *arguments, "--json", status=status))
