"""Tracy's functions for Lua scripts, with the Lua that Debian has."""

import pytest

from support.programs import REPORT, ROOT, calls_by_name, compile_program, report_json, run
from support.recorded import PROGRAMS
from support.reports import problems

FLAGS = [f"-I{ROOT}/client/tracy/include", "-std=c++11", "-Wall", "-Wshadow", "-Werror"]
MARKED = """local function think()
    tracy.ZoneBegin()
    tracy.ZoneBeginN("plan") tracy.ZoneName("flee") tracy.ZoneText("a note") tracy.ZoneEnd()
    tracy.ZoneEnd()
end
for i = 1, 3 do think() end
tracy.Message("hello") tracy.Message() tracy.ZoneText({})
"""


def build(folder, lua, *flags, libraries):
    found = run("pkg-config", "--cflags", "--libs", lua).stdout.split()
    source = PROGRAMS / "tracy/lua_host.cpp"
    return compile_program(source, folder / "host", *FLAGS, *flags, *found, libraries=libraries)


@pytest.fixture(scope="module", params=["lua5.4", "luajit"])
def host(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return build(folder, request.param, "-DTRACY_ENABLE", libraries=("iprof-tracy", "iprof"))


def paths(*command):
    lines = run(REPORT, "--format", "folded", "--min-hier", "0", "--", *command).stdout.splitlines()
    return {line.rsplit(" ", 1)[0].partition("host;")[2] for line in lines} - {""}


def test_a_script_has_zones_notes_and_messages(host):
    report = report_json("--", host, MARKED)
    assert calls_by_name(report) == {
        "host": 1,
        "after": 1,
        "think (mod/init.lua:1)": 3,
        "plan": 3,
        "flee": 3,
    }
    assert problems(report) == {}
    assert "a note" in run(REPORT, "--slowest", "plan", "--", host, MARKED).stdout
    assert "hello" in run(REPORT, "--format", "json", "--", host, MARKED).stdout


def test_an_error_or_a_stray_end_leaves_the_tree_right(host):
    script = """
    local function fail() tracy.ZoneBeginN("fails") error("no") end
    local function finish() tracy.ZoneEnd() end
    tracy.ZoneEnd()
    tracy.ZoneBeginN("tries") pcall(fail) tracy.ZoneEnd()
    tracy.ZoneBeginN("helped") finish()
    tracy.ZoneEnd()"""
    assert paths(host, script) == {"tries", "tries;fails", "helped", "after"}
    assert sum(problems(report_json("--", host, script)).values()) == 1


def test_zones_that_never_end_take_no_room_from_later_ones(host):
    script = """
    local function leak() tracy.ZoneBeginN("leaks") end
    for i = 1, 3000 do leak() end
    for i = 1, 2 do tracy.ZoneBeginN("ends") tracy.ZoneEnd() end"""
    assert calls_by_name(report_json("--", host, script))["ends"] == 2
    assert "leaks;after" in paths(host, script)


def test_the_hook_makes_a_zone_of_every_lua_function(host):
    script = """local function leaf() return 1 end
    local function fail() error("no") end
    local function outer() pcall(fail) leaf() end
    for i = 1, 3 do outer() end leaf()"""
    top = "function (mod:0)"
    inner = ["", ";leaf (mod:1)", ";function (mod:2)"]
    expected = {top, f"{top};leaf (mod:1)", *(f"{top};outer (mod:3){end}" for end in inner)}
    found = {path.replace("/init.lua", "") for path in paths(host, script, "hook")}
    assert found == {*expected, "after"}


@pytest.mark.unsanitized
def test_without_tracy_enable_the_script_still_runs(tmp_path):
    host = build(tmp_path, "lua5.4", libraries=())
    assert run(host, MARKED + "print('ran')", "hook").stdout == "ran\n"
