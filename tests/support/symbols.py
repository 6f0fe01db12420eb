"""The symbols that a library offers to programs."""

from support.programs import run


def defined_symbols(library):
    table = "--dynamic" if library.suffix == ".so" else "--extern-only"
    lines = run("nm", table, "--defined-only", "--portability", library).stdout.splitlines()
    names = {line.split()[0] for line in lines if line and not line.endswith(":")}
    # AddressSanitizer adds one of these for each exported variable.
    return {name for name in names if not name.startswith("__odr_asan")}
