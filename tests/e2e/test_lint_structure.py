"""The check that `make lint` makes of the tree's shape, on small trees that break each rule."""

import sys

import pytest

from support.programs import CC, ROOT, run

pytestmark = pytest.mark.unsanitized


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        if name.endswith(".c"):
            run(CC, "-w", "-fno-builtin", "-I.", "-c", name, "-o", name[:-1] + "o", cwd=folder)
    checker = ROOT / "tests/lint/structure.py"
    done = run(sys.executable, checker, ".", *files, cwd=folder, status=None)
    assert (done.returncode, done.stderr) == (1 if done.stdout else 0, "")
    return done.stdout


def calling(own, other):
    return f"void {other}(); void {own}() {{ {other}(); }}"


def test_only_client_os_may_call_the_system(tmp_path):
    files = {"client/os/a.c": calling("a", "getpid"), "client/base/b.c": calling("b", "getpid")}
    assert check(tmp_path, files) == "client/base/b calls getpid outside client/os\n"


def test_one_way_passes_also_with_a_wrapper_and_a_name_used_twice(tmp_path):
    files = {
        "protocol/a.h": "",
        "protocol/a.c": '#include "protocol/a.h"\n' + calling("a", "free"),
        "client/base/b.c": calling("twice", "a"),
        "client/runtime/c.c": calling("free", "twice"),
        "server/daemon/d.c": calling("twice", "a"),
    }
    assert check(tmp_path, files) == ""


def test_a_cycle_of_an_include_and_a_call(tmp_path):
    files = {
        "protocol/a.h": "",
        "protocol/a.c": calling("a", "b"),
        "protocol/b.c": '#include "a.h"\nvoid b() {}',
    }
    assert sorted(check(tmp_path, files).splitlines()) == [
        "  protocol/a needs b from protocol/b",
        "  protocol/b includes protocol/a",
        "cycle:",
    ]


@pytest.mark.parametrize(
    "user, used, fault",
    [
        ("client/os", "client/base", "against the order"),
        ("server/model/query", "server/model/ingest", "against the order"),
        ("server/model/ingest", "server/model/query", "against the order"),
        ("client/new", "protocol", "client/new has no place"),
    ],
)
def test_a_folder_out_of_order(tmp_path, user, used, fault):
    files = {f"{user}/a.c": calling("a", "b"), f"{used}/b.c": "void b() {}"}
    assert check(tmp_path, files).startswith(fault)
