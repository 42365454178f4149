"""The sources keep to the layers in docs/architecture.md."""

import graphlib
import re
import subprocess
import unittest

from harness import BUILD, ROOT

LIBRARIES = ("sqlite3", "cJSON", "curses", "vterm", "libdw", "SDL")
ROWS = re.findall(r"^\| `([\w/]+)` \|.*\| (`.*`) \|$", (ROOT / "docs/architecture.md").read_text(), re.M)
USES = {folder.split("/")[-1]: set(re.findall(r"\w+", uses)) for folder, uses in ROWS}


def layer_of(path):
    top, *rest = path.resolve().relative_to(ROOT).parts
    if top != "lib":
        return top
    return rest[1] if rest[0] == "tools" else rest[0].removesuffix(".h")


def used_by(source):
    text = source.read_text()
    yield from re.findall(r"\b(sqlite3|cJSON)_\w+\(", text)
    for name in re.findall(r'^\s*#\s*include [<"](.*?)[>"]', text, re.M):
        found = [path for path in (source.parent / name, ROOT / "lib" / name, ROOT / name) if path.is_file()]
        if found:
            yield layer_of(found[0])
        else:
            yield from (library for library in LIBRARIES if library in name)


class Layers(unittest.TestCase):
    def test_each_layer_may_use_only_those_above_it(self):
        above = set(LIBRARIES)
        for layer, uses in USES.items():
            self.assertLessEqual(uses, above, layer)
            above.add(layer)

    def test_each_source_includes_only_what_its_layer_may_use(self):
        seen = set()
        for top in ("lib", "viewer", "cli", "packaging", "samples"):
            for source in (ROOT / top).rglob("*"):
                if source.suffix in (".c", ".cpp", ".h"):
                    layer = layer_of(source)
                    seen.add(layer)
                    self.assertLessEqual(set(used_by(source)), USES[layer] | {layer}, source)
        self.assertEqual(seen, set(USES))

    def test_no_files_call_each_other_in_a_circle(self):
        sources = [path.relative_to(ROOT) for top in ("lib", "viewer", "cli") for path in (ROOT / top).rglob("*.c")]
        objects = [name for path in sources if (BUILD / "obj" / (name := path.with_suffix(".o"))).exists()]
        listed = subprocess.check_output(["nm", "-APg", *objects], cwd=BUILD / "obj", text=True)
        symbols = [line.split()[:3] for line in listed.splitlines()]
        homes = {name: file for file, name, kind in symbols if kind == "T"}
        calls = graphlib.TopologicalSorter()
        for file, name, kind in symbols:
            if kind == "U" and name in homes:
                calls.add(file, homes[name])
        self.assertGreater(len(list(calls.static_order())), len(sources) * 0.8)
