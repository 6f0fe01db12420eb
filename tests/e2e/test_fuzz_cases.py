"""Each fuzz target passes on its seeds, and on every input that once made it fail."""

import pytest

from support.programs import BUILD, ROOT, run

FUZZ = ROOT / "tests/fuzz"
TARGETS = sorted(path.stem for path in FUZZ.glob("targets/*.c"))


@pytest.mark.parametrize("target", TARGETS)
def test_seeds_and_kept_inputs(target):
    run(BUILD / "tests/fuzz" / f"replay_{target}", *sorted(FUZZ.glob(f"cases/{target}/*")))


def test_every_kept_input_has_a_target():
    assert set() < {path.name for path in (FUZZ / "cases").iterdir()} <= set(TARGETS)
