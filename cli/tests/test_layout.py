"""Includes point one way, between subfolders too."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

from support import ROOT

# A folder may include from those before it.
HARNESS = ["base", "case", "generate", "judge", "shrink", "system", "net", "compile", "library"]
HARNESS += ["fixture", "circumstances", "target", "run", "triage", "report"]


def includes():
    """The folders that each folder includes from. Tests may include anything."""
    graph = defaultdict(set)
    for part in ("harness", "conformance", "fuzz", "cli"):
        for file in (ROOT / part).rglob("*.?pp"):
            if not file.stem.endswith(("_test", "_fuzz")):
                own = file.parent.relative_to(ROOT)
                named = re.findall(r'^#include "(.+)/', file.read_text(), re.MULTILINE)
                graph[own] |= set(map(Path, named)) - {own}
    return graph


def test_no_folders_include_each_other():
    assert Path("harness/triage") in list(graphlib.TopologicalSorter(includes()).static_order())


def test_the_harness_keeps_its_order():
    graph = includes()
    for place, name in enumerate(HARNESS):
        later = {Path("harness", other) for other in HARNESS[place + 1 :]}
        assert not graph[Path("harness", name)] & later, name


def test_no_two_types_share_a_name():
    """The linker would take one's inline functions for the other's, and say nothing."""
    places = defaultdict(set)
    for part in ("harness", "conformance", "fuzz", "cli"):
        for file in (ROOT / part).rglob("*.hpp"):
            text = file.read_text()
            space = re.findall(r"^namespace ([\w:]+)", text, re.MULTILINE)
            for name in re.findall(
                r"^(?:struct|class|enum class) (\w+)[^;\n]*{", text, re.MULTILINE
            ):
                places[*space, name].add(file)
    assert places
    assert not {name: files for name, files in places.items() if len(files) > 1}
