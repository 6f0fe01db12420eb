"""The manual's examples and the man pages, against an installation."""

import re

import pytest

from install.installation import build
from support.manual import blocks
from support.programs import ROOT, run

C_EXAMPLES = [
    pytest.param(text, id=f"{page.name}-{number}")
    for page in sorted((ROOT / "docs").glob("*.md"))
    for number, text in enumerate(blocks(page.name, "c"), 1)
]


@pytest.mark.parametrize("text", C_EXAMPLES)
def test_a_c_example_compiles(from_tarball, text):
    flags = ("-Wall", "-Werror", "-Wno-unused-function", f"-I{from_tarball.prefix}/include")
    build("cc", *flags, "-fsyntax-only", "-x", "c", "-", input=text)


@pytest.mark.parametrize("page", sorted((ROOT / "docs/man").iterdir()), ids=lambda path: path.name)
def test_a_man_page_has_no_faults(page):
    assert run("groff", "-man", "-t", "-ww", "-z", "-Tutf8", page).stderr == ""


def test_the_man_page_names_every_public_function(from_tarball):
    named = set(re.findall(r"iprof_\w+", (ROOT / "docs/man/iprof.3").read_text()))
    internal = re.compile("^iprof_internal_|_$")
    assert {name for name in from_tarball.symbols() if not internal.search(name)} <= named
