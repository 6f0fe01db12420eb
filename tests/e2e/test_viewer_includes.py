"""Includes in viewer/ and protocol/ run one way, as docs/architecture.md says."""

import graphlib
import re

from support.programs import ROOT

FOLDERS = [
    "protocol",
    "viewer/source",
    "viewer/common",
    "viewer/report",
    "viewer/top/screen",
    "viewer/top/state",
    "viewer/top/parts",
    "viewer/top/views",
    "viewer/top",
]


def modules():
    """What each pair of a source and its header includes of the others."""
    found = {}
    for path in [*ROOT.glob("protocol/*.[ch]"), *ROOT.glob("viewer/**/*.[ch]")]:
        name = str(path.relative_to(ROOT).with_suffix(""))
        used = re.findall(r'#include "((?:protocol|viewer)/.*)\.h"', path.read_text())
        found.setdefault(name, set()).update(set(used) - {name})
    return found


def test_a_folder_uses_only_those_before_it():
    def rank(name):
        return FOLDERS.index(name.rpartition("/")[0])

    pairs = [(user, used) for user, all_used in modules().items() for used in all_used]
    assert pairs and [(user, used) for user, used in pairs if rank(used) > rank(user)] == []


def test_no_files_include_each_other_in_a_circle():
    assert "viewer/top/main" in graphlib.TopologicalSorter(modules()).static_order()
