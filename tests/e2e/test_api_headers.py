"""The public headers under strict compilers, and the examples in the manual."""

import re

import pytest

from support.programs import CC, CXX, INCLUDES, LINK_SHARED, ROOT, TEST_CFLAGS
from support.programs import compile_program, run
from support.recorded import PROGRAMS, Recorded

STRICT = "-Wall -Wextra -Wshadow -pedantic -Wconversion -Wundef -Werror".split()
C99 = ["-std=c99"]
CPP11 = ["-x", "c++", "-std=c++11", "-Wold-style-cast"]
COMPILERS = {"gcc": C99, "clang": C99, "g++": CPP11, "clang++": CPP11}
EVERY_MACRO = PROGRAMS / "every_macro.c"
CASES = PROGRAMS / "header"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_headers_are_clean_and_compile_away(compiler, tmp_path):
    command = [compiler, *COMPILERS[compiler], *STRICT, *INCLUDES, EVERY_MACRO]
    run(*command, "-O1", "-c", "-o", tmp_path / "on.o")
    run(*command, "-DIPROF_ENABLE=0", "-o", tmp_path / "off")
    assert run(tmp_path / "off").stdout == "0 evaluations, 4 blocks, no time\n"
    assert "iprof" not in run("nm", tmp_path / "off").stdout


def calls_that_differ_from_their_names(recorded):
    return {name: n for name, n in recorded.calls.items() if n != int(name[0])}


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_zones_in_inline_functions_keep_their_names_in_every_file(compiler, tmp_path):
    second = CASES / "second.cpp"
    program = tmp_path / "program"
    run(
        compiler,
        "-O1",
        *STRICT,
        *INCLUDES,
        CASES / "first.cpp",
        second,
        *LINK_SHARED,
        "-o",
        program,
    )
    recorded = Recorded(tmp_path, program)
    assert len(recorded.calls) == 13
    assert calls_that_differ_from_their_names(recorded) == {}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_plugin_with_zones_in_inline_functions_unloads(compiler, tmp_path):
    plugin, host = tmp_path / "plugin.so", tmp_path / "host"
    run(compiler, "-shared", "-fPIC", *INCLUDES, CASES / "second.cpp", "-o", plugin)
    run(CC, *TEST_CFLAGS, *INCLUDES, CASES / "unload.c", *LINK_SHARED, "-o", host)
    recorded = Recorded(tmp_path, host, plugin)
    assert len(recorded.calls) == 14
    assert calls_that_differ_from_their_names(recorded) == {"1 own": 2}


@pytest.mark.unsanitized
@pytest.mark.parametrize("standard", ["c99", "c++11", "c++14", "c++20"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_zones_in_inline_constexpr_and_openmp_code(compiler, standard, tmp_path):
    language = ["-x", standard.rstrip("0123456789"), f"-std={standard}"]
    command = [compiler, *language, *STRICT, *INCLUDES, CASES / "dialects.c"]
    run(*command, "-fopenmp", "-DIPROF_ENABLE=0", "-fsyntax-only")
    # Debian has clang's OpenMP library in a package of its own, and only the compiler is on trial.
    run(*command, "-fopenmp", "-fsyntax-only")
    threads = "-fopenmp" if compiler == "gcc" else "-Wno-source-uses-openmp"
    run(*command, threads, "-fno-exceptions", *LINK_SHARED, "-o", tmp_path / "p")
    names = ["main", "row", "twice", "named", "dynamic", "begun"]
    assert Recorded(tmp_path, tmp_path / "p").calls == dict.fromkeys(names, 100)


def test_each_argument_is_evaluated_once(tmp_path):
    recorded = Recorded(tmp_path, compile_program(EVERY_MACRO, tmp_path / "on"))
    count = EVERY_MACRO.read_text().count("COUNTED(") - 1
    assert recorded.stdout == f"{count} evaluations, 4 blocks, timed\n"
    assert recorded.problems == {}


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("enable", [0, 1])
def test_a_name_that_is_no_literal_fails_to_compile(language, enable):
    uses = [f"IPROF_{name}(@);" for name in ("ZONE", "ZONE_WAIT", "BEGIN", "GPU_ZONE")]
    uses += ["IPROF_HYBRID_ZONE(@);", "IPROF_ZONE_COLOR(@, 0);", "IPROF_GPU_ZONE_COLOR(@, 0);"]
    source = '#include <iprof/gl.h>\nstatic const char name[] = "x";\n' + "".join(
        f"void use_{i}(void) {{ {use} }}\n" for i, use in enumerate(uses)
    )
    command = [CC, "-x", language, "-fsyntax-only", f"-DIPROF_ENABLE={enable}", *INCLUDES, "-"]
    run(*command, input=source.replace("@", '"x"'))
    errors = run(*command, input=source.replace("@", "name"), status=1).stderr
    lines = {int(line) for line in re.findall(r"<stdin>:(\d+):\d+: error", errors)}
    assert lines >= set(range(3, 3 + len(uses)))


def test_every_example_in_the_manual_compiles(tmp_path):
    sources = {"c": [], "cpp": []}
    for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]:
        text = page.read_text()
        for block in re.finditer(r"^ *```(c|cpp)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start(2)) + 1
            source = tmp_path / f"{page.stem}-{line}.{block[1]}"
            source.write_text(f'#line {line} "{page}"\n{block[2]}')
            sources[block[1]].append(source)
    for language, command in {"c": [CC, "-std=gnu11"], "cpp": [CXX, "-std=c++11"]}.items():
        assert sources[language]
        flags = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
        run(*command, *flags, *INCLUDES, *sources[language])


def test_the_manual_names_every_public_name_variable_and_problem():
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("api.md", "gpu.md"))
    headers = "".join((ROOT / "client/include/iprof" / h).read_text() for h in ("iprof.h", "gl.h"))
    names = set(
        re.findall(r"\b(?:iprof|IPROF)_\w*[^\W_](?=\()(?<!_function)(?<!_callback)", headers)
    )
    names |= set(re.findall(r'"(IPROF_\w+)"', (ROOT / "client/host/settings.c").read_text()))
    names |= set(re.findall(r'ROW\(\w+, "(\w+)"', (ROOT / "client/base/problems.h").read_text()))
    assert {"IPROF_ZONE", "IPROF_STRICT", "unmatched_end"} <= names
    assert {name for name in names if not re.search(rf"\b{name}\b", manual)} == set()
