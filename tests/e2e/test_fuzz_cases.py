"""Each fuzz target passes on its seeds, and on every input that once made it fail."""

import pytest

from support.programs import BUILD, ROOT, run

FUZZ = ROOT / "tests/fuzz"


@pytest.mark.parametrize("target", sorted(path.stem for path in FUZZ.glob("targets/*.c")))
def test_seeds_and_kept_inputs(target):
    run(BUILD / "tests/fuzz" / f"replay_{target}", *sorted(FUZZ.glob(f"cases/{target}/*")))
