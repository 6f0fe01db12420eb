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


def test_the_readme_example_gives_its_zone(from_tarball, tmp_path):
    text = re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    (tmp_path / "game.c").write_text(text.replace("usleep(16000)", "usleep(1)"))
    assert from_tarball.profile(from_tarball.link(tmp_path / "game.c")) == {"physics": 600}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    targets = set()
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                path,
                anchor,
            )
            targets.add(target.resolve())
    assert targets >= set((ROOT / "docs").glob("*.md")), "a page that nothing links to"


@pytest.mark.parametrize("page", sorted((ROOT / "docs/man").iterdir()), ids=lambda path: path.name)
def test_a_man_page_has_no_faults(page):
    assert run("groff", "-man", "-t", "-ww", "-z", "-Tutf8", page).stderr == ""


def test_the_man_page_names_every_public_function(from_tarball):
    named = set(re.findall(r"iprof_\w+", (ROOT / "docs/man/iprof.3").read_text()))
    internal = re.compile("^(?!iprof_)|^iprof_internal_|_$")
    assert {name for name in from_tarball.symbols() if not internal.search(name)} <= named
