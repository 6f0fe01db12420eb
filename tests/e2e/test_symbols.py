"""No symbol leaks from a library, and none that programs may use vanishes.

A new public symbol gets its line in tests/e2e/symbols. No line is ever taken away.
"""

import re

import pytest

from support.programs import BUILD, ROOT
from support.symbols import defined_symbols

FILES = ["libiprof.a", "libiprof.so", "libiprof-auto.a", "libiprof-local.a", "libiprof-local.so"]
FILES += ["libiprof-alloc.a", "libiprof-alloc.so", "libiprof-locks.a", "libiprof-locks.so"]
FILES += ["libiprof-ondemand.a", "libiprof-ondemand.so"]
# The compiler and the C library chose these names.
FOREIGN = (
    r"__cyg_profile_func_(enter|exit)|dlclose|swapcontext"
    r"|_[eE]xit|daemon|f?exec[a-z]+|set[res]*[ug]id|(set|init)groups|capset|unshare|setns|chroot"
    r"|pthread_(mutex|rwlock|cond)_[a-z]+"
    r"|(m|c|re|p?v|aligned_)alloc|free|reallocarray|(posix_)?memalign|_Z(n[wa]m|d[la]Pv).*"
)


@pytest.mark.parametrize("file", FILES)
def test_a_library_exports_exactly_its_list(file):
    library = BUILD / "lib" / file
    released = set((ROOT / "tests/e2e/symbols" / f"{library.stem}.txt").read_text().split())
    assert defined_symbols(library) == released
    assert all(name.startswith("iprof_") or re.fullmatch(FOREIGN, name) for name in released)
