"""Duktape and stb_image, from Debian's packages, for libiprof-auto to be tried on."""

from pathlib import Path

from support.programs import ROOT

DRIVERS = ROOT / "tests/bench/programs/auto"
DUKTAPE = Path("/usr/share/duktape")
SOURCES = {
    "duktape": (DUKTAPE / "duktape.c", DRIVERS / "run_script.c"),
    "stb_image": (DRIVERS / "decode_images.c",),
}
COMPILE_FLAGS = ("-g", f"-I{DUKTAPE}")
LINK_FLAGS = ("-lstb", "-lm")


def arguments(name, rounds):
    return [str(DRIVERS / "workload.js"), str(rounds)] if name == "duktape" else [str(rounds)]
