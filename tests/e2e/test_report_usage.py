"""iprof-report's command line, its output file, and real programs under it."""

import os
import re
import resource
import stat
import subprocess

import pytest

from support import recordings
from support.collector import ReservedPort
from support.programs import BUILD, REPORT, ROOT, SERVER, TOP, calls_by_name, report_json, run
from support.terminal import Terminal

DEMO = BUILD / "bin" / "iprof-demo"


@pytest.fixture
def game(tmp_path):
    return recordings.game(tmp_path / "game.iprof")


def one_line(done):
    (line,) = done.stderr.splitlines()
    assert line.startswith("iprof-report: ")
    return line


def shell(script, *arguments, **options):
    return run("sh", "-c", script, *arguments, **options)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("--level", "unknown option '--level' (a command to run goes after --)"),
        ("-x\x1b", "unknown option '-x\\x1b'"),
        ("--min=1", "short for several options"),
        ("--sort", "--sort needs a value"),
        ("--channel=", "--channel needs a value"),
        ("--sort name", "'name' is not a measure: use self, hier, calls, longest, cpu,"),
        ("--columns self,cpu,SELF", "self is there twice"),
        ("--columns name", "lists no measure"),
        ("--columns cpu --format json", "does not go with the format json"),
        ("--columns hier --format folded", "one column, which adds up"),
        ("--sort longest --format frames", "does not have longest"),
        ("-o flame.svg", "writes no .svg files"),
        ("-o Zones.XLSX", "writes no .XLSX files"),
        ("-o zones.csv.gz", "writes no .gz files"),
        ("--format xml", "use text, tree, csv"),
        ("--min-self 0,5", "with a point"),
        ("--min-hier -1", "not a time"),
        ("--min-self 5%", "not a time"),
        ("--smoothing 3", "not 0, 1 or 2"),
        ("--frame 1.5", "neither a frame's number"),
        ("--frame -1", "neither a frame's number"),
        ("--frame 1 --smoothing 1", "--smoothing does not go with --frame"),
        ("--format folded --sort calls", "--sort does not go with the format folded"),
        ("--format csv --callgraph load", "--callgraph does not go with the format csv"),
        ("--callgraph load --min-self 1", "--min-self does not go with --callgraph"),
        ("--diff x --format pprof", "--diff does not go with the format pprof"),
        ("--channel a --channel b", "only once"),
        ("--connect :1", "--connect does not go with recordings"),
        ("--record x", "--record needs a command"),
        ("-- true", "not both"),
        ("--", "no command follows"),
        ("--no-mouse", "an option of iprof-top"),
        ("--budget load:p99<2", "needs a unit"),
        ("--budget load:p99<+2%", "needs --diff"),
        ("-o ./game.iprof", "would replace the recording"),
    ],
)
def test_wrong_usage_gets_one_line_and_status_2(game, arguments, cause):
    done = run(REPORT, game, *arguments.split(), status=2, cwd=game.parent)
    assert cause in one_line(done) and done.stdout == ""


@pytest.mark.parametrize("option", ["--process", "--channel", "--callgraph", "--frame", "--diff"])
def test_what_is_not_there_is_named(game, option):
    done = run(REPORT, game, option, "999", status=1)
    assert "999" in one_line(done) and done.stdout == ""


def test_a_collector_that_cannot_be_asked(collector):
    with ReservedPort() as port:
        assert port.address in one_line(run(REPORT, "--connect", port.address, status=1))
    assert "IPROF_ADDR" in one_line(run(REPORT, env={"IPROF_ADDR": ":70000"}, status=2))
    assert "no program" in one_line(collector.report(status=1))


def test_a_failed_write_leaves_the_old_file(game, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    old = tmp_path / "old.json"
    old.write_text("precious")
    done = run(REPORT, game, "-o", old, status=1, preexec_fn=fill_disk)
    assert f"cannot write {old}: File too large" in one_line(done)
    run(REPORT, game, "--callgraph", "absent", "-o", old, status=1)
    assert old.read_text() == "precious"
    assert sorted(tmp_path.iterdir()) == [game, old]


@pytest.mark.parametrize(
    "name", ["text", "tree", "csv", "frames", "json", "folded", "pprof", "trace"]
)
def test_a_full_disk_is_one_line_in_every_format(game, name):
    done = shell('"$0" "$@" >/dev/full', REPORT, game, "--format", name, status=1)
    assert "No space left" in one_line(done)


@pytest.mark.parametrize("budget, status", [("physics:max<1s", 0), ("physics:max<1ns", 3)])
def test_a_reader_that_leaves_is_no_error_and_budgets_still_count(game, budget, status):
    reader, writer = os.pipe()
    os.close(reader)
    command = [REPORT, game, "--budget", budget]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == status
    assert "is broken" in one_line(done) if status else done.stderr == ""


@pytest.mark.parametrize("name", ["report", "run.LOG", "v1.2/report", "report.2026-12-25", ".run"])
def test_a_name_that_promises_no_format_gets_text(game, tmp_path, name):
    (tmp_path / "v1.2").mkdir()
    run(REPORT, game, "-o", tmp_path / name)
    assert "whole run" in (tmp_path / name).read_text()


@pytest.mark.parametrize("path, cause", [("absent/out", "No such file"), (".", "Is a directory")])
def test_a_path_that_cannot_be_written_wastes_no_run(tmp_path, path, cause):
    done = run(REPORT, "-o", path, "--", "touch", "ran", status=1, cwd=tmp_path)
    assert cause in one_line(done) and not (tmp_path / "ran").exists()


def test_a_symlink_and_permissions_survive(game, tmp_path):
    (tmp_path / "reports").mkdir()
    target, link = tmp_path / "reports" / "real", tmp_path / "latest.csv"
    link.symlink_to("reports/real")
    run(REPORT, game, "-o", link, umask=0o027)
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    target.chmod(0o664)
    run(REPORT, game, "-o", link, "--channel", "worker", umask=0o077)
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o664
    assert target.read_text().endswith("calls\nsolve,20.000000,20.000000,20\n")


def test_descriptors_and_fifos_are_written_in_place(game, tmp_path):
    text = run(REPORT, game).stdout
    script = '{ echo before; "$0" "$1" -o /dev/stdout; "$0" "$1" -o -; echo after; } >log'
    shell(script, REPORT, game, cwd=tmp_path)
    assert (tmp_path / "log").read_text() == f"before\n{text}{text}after\n"
    script = 'mkfifo fifo; "$0" "$1" -o fifo & cat fifo; wait $! && test -p fifo'
    assert shell(script, REPORT, game, cwd=tmp_path).stdout == text


def test_a_terminal_gets_no_binary_and_no_escapes(tmp_path):
    odd = recordings.awkward(tmp_path / "odd.iprof")
    with Terminal() as terminal:
        terminal.start(REPORT, odd, "--format", "pprof")
        terminal.start(REPORT, odd, "--format", "csv")
        terminal.wait_for("name a file with -o", r"\x1b[2J\u009b,5.000000")


def test_the_demo_has_exact_counts_and_a_hitch_to_find(tmp_path):
    recording = tmp_path / "demo.iprof"
    whole = report_json("--record", recording, "--", DEMO, "--frames", 95)
    calls = calls_by_name(whole)
    assert (whole["frames"], calls["simulate"], calls["gravity"]) == (95, 95, 190)
    assert (calls["spawn stars"], calls["find empty space"]) == (1, 1)
    assert {channel["name"] for channel in whole["channels"]} == {"main", "worker 1", "worker 2"}
    assert max(zone["recursion"] for zone in whole["zones"]) > 5
    assert [message["frame"] for message in whole["messages"]] == [90]
    assert whole["problems"] == []
    hitch = report_json(recording, "--frame", 90)
    self_ms = {zone["name"]: zone["self_ms"] for zone in hitch["zones"]}
    # On a busy machine, another zone can truly have been held up for longer.
    assert self_ms[hitch["frame"]["culprit"]] >= self_ms["find empty space"]
    assert hitch["frame"]["reason"] != "more_calls"


def test_a_command_that_fails_still_gets_its_report():
    done = run(REPORT, "--", "sh", "-c", '"$0" --frames 2; exit 7', DEMO, status=1)
    assert "gravity" in done.stdout and "sh exited with status 7" in one_line(done)


def test_a_command_in_which_nothing_connects_gets_a_hint():
    assert "link it with libiprof" in one_line(run(REPORT, "--", "true", status=1))


def options_in(text):
    return set(re.findall(r"--[a-z][a-z-]+", text))


def test_the_manual_names_every_option():
    options = options_in(run(REPORT, "--help").stdout)
    assert len(options) > 10
    for page in ("man/iprof-report.1", "reports.md"):
        assert options <= options_in((ROOT / "docs" / page).read_text().replace("\\-", "-")), page


def completions(*words):
    script = f"""
        source {ROOT}/docs/completion/iprof.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        $(complete -p "${{1##*/}}" | sed 's/.*-F \\([^ ]*\\).*/\\1/') \
            "$1" "${{@: -1}}" "${{@: -2:1}}"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    return set(run("bash", "-c", script, "bash", *words).stdout.split())


@pytest.mark.parametrize("program", [REPORT, TOP, SERVER])
def test_bash_completes_every_option(program):
    listed = re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", run(program, "--help").stdout, re.M)
    assert completions(os.path.basename(program), "--") == set(listed)


def test_bash_completes_values():
    assert completions("iprof-report", "--format", "t") == {"text", "tree", "trace"}
    assert completions(TOP, "--sort", "=", "hier_c") == {"hier_cpu"}
    assert completions(REPORT, "--columns", "self,c") == {"self,calls", "self,cpu"}
    assert "bash" in completions("iprof-top", "--", "bas")
