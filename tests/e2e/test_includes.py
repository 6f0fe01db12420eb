"""Includes run one way, as docs/architecture.md says."""

import graphlib
import re

from support.programs import ROOT

FOLDERS = [
    "protocol",
    *(f"client/{name}" for name in "os base fold send host runtime record gl auto".split()),
    *(f"server/{name}" for name in "model export recording daemon local".split()),
    "viewer/source",
    "viewer/common",
    "viewer/report",
    "viewer/top/screen",
    "viewer/top/state",
    "viewer/top/parts",
    "viewer/top/views",
    "viewer/top",
]


def modules(*roots):
    """What each pair of a source and its header includes of the others."""
    found = {}
    for path in (path for root in roots for path in ROOT.glob(f"{root}/**/*.[ch]")):
        name = str(path.relative_to(ROOT).with_suffix(""))
        used = re.findall(r'#include "((?:protocol|client|server|viewer)/.*)\.h"', path.read_text())
        found.setdefault(name, set()).update(set(used) - {name})
    return found


def test_a_folder_uses_only_those_before_it():
    def rank(name):
        return FOLDERS.index(name.rpartition("/")[0])

    everything = modules("protocol", "client", "server", "viewer")
    pairs = [(user, used) for user, all_used in everything.items() for used in all_used]
    assert pairs and [(user, used) for user, used in pairs if rank(used) > rank(user)] == []


def test_no_files_of_the_viewers_include_each_other_in_a_circle():
    order = graphlib.TopologicalSorter(modules("protocol", "viewer")).static_order()
    assert "viewer/top/main" in order
