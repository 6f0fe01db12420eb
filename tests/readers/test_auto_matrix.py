"""libiprof-auto gives the same trees under both compilers, at every level and however linked."""

import pytest

from support.instrumented_trees import check_calls, check_throws

BUILDS = ["-O0", "-O1", "-O2", "-O3", "-Os", "-O2 -flto", "-O2 -fno-pie -no-pie", "-O2 -gdwarf-4"]


@pytest.mark.parametrize("check", [check_calls, check_throws])
@pytest.mark.parametrize("flags", BUILDS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_tree(tmp_path, compiler, flags, check):
    linker = ["-fuse-ld=lld"] if compiler == "clang" and "-flto" in flags else []
    check(tmp_path, compiler, *flags.split(), *linker)
