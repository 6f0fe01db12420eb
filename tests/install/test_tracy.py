"""The installed iprof-tracy, held against Tracy's own headers."""

import re
import shlex

from install.installation import build, cmake, write_files
from support.manual import block
from support.programs import BUILD, ROOT, run
from support.symbols import defined_symbols

REAL = BUILD / "tools/newer/include/tracy"
BINDING = ROOT / "tests/e2e/programs/tracy/binding.c"
CALLS = {"work": 4, "sometimes": 2, "job": 4, "decode": 4, "bound": 4}
HEADERS = ["Tracy.hpp", "TracyC.h", "TracyOpenGL.hpp"]
# What Tracy's manual passes for each parameter, by its name there.
ARGUMENTS = {
    **dict.fromkeys("name txt fiber desc fmt".split(), '"text"'),
    **dict.fromkeys("image ptr data".split(), "block"),
    **{"ctx": "zone", "varname": "zone", "lock": "lock", "cb": "nullptr", "...": "1"},
    **{"fmt": '"%d"', "type": "TracyPlotFormatNumber"},
}


def real_macros():
    text = "".join((REAL / "tracy" / name).read_text() for name in HEADERS)
    found = dict(re.findall(r"#\s*define ((?:Tracy|Zone|Frame|Lock|Shared)\w+)(\(.*?\))?", text))
    assert len(found) > 160
    return found


def use_of(name, parameters):
    words = [ARGUMENTS.get(word, "1") for word in re.findall(r"[\w.]+", parameters)]
    around = ""
    if re.match("Tracy(Shared)?Lockable|(Shared)?LockableBase", name):
        words[0] = "std::mutex"
        return f"{name}({', '.join(words)}){' *other' if 'Base' in name else ''};"
    if name in ("LockMark", "LockableName"):
        around = "TracyLockable(std::mutex, zone);"
    elif re.match("TracyCZone(End|Text|Name|Color|Value)", name):
        around = "TracyCZone(zone, 1);"
    elif re.match("Zone(Text|Name[^d]|Name$|Color|Value|IsActive)", name):
        around = "ZoneScoped; ZoneNamed(zone, true);"
    return f"{around} {name}{'(' + ', '.join(words) + ')' if parameters else ''};"


def test_every_macro_of_tracy_compiles_on_and_off(from_tarball, tmp_path):
    plumbing = ("TracyConcat", "TracyConcatIndirect", "TracyCLockCtx")
    uses = [use_of(*macro) for macro in real_macros().items() if macro[0] not in plumbing]
    source = tmp_path / "every.cpp"
    source.write_text(
        "".join(f"#include <tracy/{name}>\n" for name in HEADERS)
        + "#include <mutex>\nvoid use(void *block, TracyCLockCtx lock) {\n"
        + "".join(f"{{ {use} }}\n" for use in uses)
        + "}\n"
    )
    flags = shlex.split(build("pkg-config", "--cflags", "iprof-tracy", env=from_tarball.env).stdout)
    for compiler, switch in (("g++", "-D"), ("g++", "-U"), ("clang++", "-D")):
        run(compiler, "-fsyntax-only", "-w", f"{switch}TRACY_ENABLE", *flags, source)


def test_a_program_compiled_against_tracys_header_links_and_is_recorded(from_tarball, tmp_path):
    declared = re.findall(r"TRACY_API .*?(___tracy_\w+)\(", (REAL / "tracy/TracyC.h").read_text())
    assert len(declared) > 60
    assert set(declared) <= defined_symbols(from_tarball.prefix / "lib/libiprof-tracy.so")
    flags = shlex.split(build("pkg-config", "--libs", "iprof-tracy", env=from_tarball.env).stdout)
    build("cc", "-DTRACY_ENABLE", f"-I{REAL}", BINDING, *flags, "-o", tmp_path / "binding")
    assert from_tarball.profile(tmp_path / "binding") == CALLS


def test_the_manuals_cmake_stands_in_for_tracys_target(from_tarball, tmp_path):
    start = "cmake_minimum_required(VERSION 3.18)\nproject(game C)\nadd_executable(game game.c)\n"
    files = {"CMakeLists.txt": start + block("tracy.md", "cmake"), "game.c": BINDING.read_text()}
    built = cmake(write_files(tmp_path, files), env=from_tarball.env)
    assert from_tarball.profile(built / "game") == CALLS


def test_the_manuals_folder_stands_in_for_a_fetched_tracy(from_tarball, tmp_path):
    project = """cmake_minimum_required(VERSION 3.24)
        project(game C)
        set(FETCHCONTENT_SOURCE_DIR_TRACY ${CMAKE_SOURCE_DIR}/stand-in CACHE PATH "")
        include(FetchContent)
        FetchContent_Declare(tracy GIT_REPOSITORY ${CMAKE_SOURCE_DIR}/absent)
        FetchContent_MakeAvailable(tracy)
        add_executable(game game.c)
        target_link_libraries(game Tracy::TracyClient)"""
    files = {"CMakeLists.txt": project, "game.c": BINDING.read_text()}
    (tmp_path / "stand-in").mkdir()
    files["stand-in/CMakeLists.txt"] = block("tracy.md", "cmake", "GLOBAL")
    built = cmake(write_files(tmp_path, files), env=from_tarball.env)
    assert from_tarball.profile(built / "game") == CALLS
