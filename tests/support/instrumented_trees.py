"""The call trees that the programs in e2e/programs/auto must give, however they are compiled."""

from support.instrumented import build, call_tree, expected_tree, record
from support.programs import report_json

CASES = ("plain", "jumps", "threads", "signals", "zones", "main_loop")
CALLS = """
main
  main 1
    plain 1
      branch 3
        leaf 3
        inlined 3
          leaf 3
      fibonacci 177
      called_back 1
      shifted 10
        aligned 10
          leaf 10
        with_alloca 10
          inlined 10
            leaf 10
    jumps 1
      catcher 3
        inlined_middle 3
          middle 3
            jumper 3
        after 3
      recurse 6
        jumper 1
        after 1
        leaf 2
      leaf 1
    threads 1
    signals 1
      interrupted 4
        handler 4
          leaf 4
          jumper 2
        after 2
      branch 2
        leaf 2
        inlined 2
          leaf 2
    zones 1
      scoped 1
        branch 1
          leaf 1
          inlined 1
            leaf 1
      open_zone 1
        between 1
      between 0
        after 1
        close_zone 1
      close_zone 0
        leaf 1
      middle 1
        jumper 1
      recover 1
        leaf 1
    main_loop 1
      middle 1000
        jumper 1000
      other_middle 1000
        jumper 1000
      after 1000
      quit 1
thread
  run_thread 3
    leaf 3
    end_thread 3
"""
THROWS = """
main
  main 1
    names 1
      shapes::grid::grid 1
      shapes::grid::operator[] 1
      shapes::twice<int> 1
      shapes::scale(int) 1
      shapes::scale(double) 1
      shapes::grid::~grid 1
    recurse 6
      thrower 1
      after 1
    catch_often 1
      middle 1000
        thrower 1000
      inlined_thrower 1000
      after 2000
thread
  run_thread 1
    catch_often 1
      middle 1000
        thrower 1000
      inlined_thrower 1000
      after 2000
"""


def check(folder, expected, *command):
    recording = folder / "run.iprof"
    record(recording, *command)
    differences = call_tree(recording).items() ^ expected_tree(expected).items()
    assert not differences, sorted(differences)
    assert report_json(recording)["problems"] == []


def check_calls(folder, compiler, *flags):
    check(folder, CALLS, build("calls.c", folder / "calls", *flags, compiler=compiler), *CASES)


def check_throws(folder, compiler, *flags):
    check(folder, THROWS, build("throws.cpp", folder / "throws", *flags, compiler=compiler))
