"""Builds programs for functions on demand, with the flags that the pkg-config files have."""

from support.instrumented import CXX_OF
from support.programs import BUILD, CC, INCLUDES, LINK_SHARED, ROOT, TEST_CFLAGS, run

PROGRAMS = ROOT / "tests/e2e/programs/ondemand"
LIBRARIES = ("-liprof-ondemand-stubs", "-liprof-ondemand", *LINK_SHARED)


def flags(compiler):
    """Those to compile with, and those to link with."""
    gcc, clang, link = map(str.split, (BUILD / "tests/ondemand.flags").read_text().splitlines())
    return clang if "clang" in compiler else gcc, link


def build(source, output, *extra, compiler=None, libraries=LIBRARIES):
    """`source` is a name in PROGRAMS, or a path."""
    compiler = compiler or ("clang" if "clang" in CC else "gcc")
    to_compile, to_link = flags(compiler)
    compiler = CXX_OF[compiler] if str(source).endswith(".cpp") else compiler
    common = ["-O2", "-pthread", "-D_GNU_SOURCE", *TEST_CFLAGS, *INCLUDES, *to_compile, *extra]
    run(compiler, *common, PROGRAMS / source, *to_link, *libraries, "-lm", "-o", output)
    return output
