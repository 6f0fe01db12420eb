"""What iprof-top opens and saves: collectors, commands, recordings and every format."""

import gzip
import json
import re

import pytest

from support import recordings
from support.peer import Peer
from support.programs import REPORT, TOP, compile_program, run, wait_for
from support.reports import calls_in_csv
from support.top import Viewer, game, in_order, on, play, row, without

pytestmark = pytest.mark.threaded
PROGRAM = r"""
#include <iprof/iprof.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int frame = 0; frame < 50; frame++) {
        {
            IPROF_ZONE("physics");
            for (int body = 0; body < 7; body++) {
                IPROF_ZONE("collide");
            }
        }
        iprof_frame();
    }
    printf("\033[31m%s\033[0m says hello\n", argv[argc - 1]);
    fputs("and warns\n", stderr);
    return argc > 1 ? 3 : 0;
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("top")
    (folder / "sim.c").write_text(PROGRAM)
    return compile_program(folder / "sim.c", folder / "sim")


def test_a_real_program_is_seen_and_saved(collector, program, tmp_path):
    with Viewer("--connect", collector.address, cwd=tmp_path) as top:
        top.wait_for("Waiting for a program")
        run(program, env=collector.env)
        top.wait_for("ended", "physics", "collide", " 350 ")
        top.press("s", "Save as: sim-")
        top.press("Enter", "Saved sim-")
        (saved,) = tmp_path.glob("sim-*.csv")
        assert calls_in_csv(saved.read_text()) == {"physics": 50, "collide": 350}
        assert saved.read_text().splitlines()[0] == str(program)


def test_a_launched_command_writes_to_a_pane(program, tmp_path):
    with Viewer("--record", "kept.iprof", "--", program, "it", cwd=tmp_path) as top:
        top.wait_for("collide", in_order("Output", " it says hello"), "exited with status 3")
        top.press("o", "and warns", without("collide"))
        top.press("q")
        assert top.exit_status() == 0
    assert "collide" in run(REPORT, tmp_path / "kept.iprof").stdout


def test_commands_that_do_not_connect_are_explained():
    with Viewer("--", "sh", "-c", "seq 100000") as top:
        top.wait_for("Nothing connected", "exited with status 0", "libiprof", " 100000")
        top.press("q", "iprof-top: nothing connected")
        assert top.exit_status() == 1
    with Viewer("--", "./nonesuch") as top:
        top.wait_for("iprof-top: ", "No such file")
        assert top.exit_status() == 1


def test_saving_asks_first_tells_of_errors_and_covers_the_whole_run(collector, tmp_path):
    peer = game().send(collector.address)
    old = tmp_path / "old.csv"
    old.write_text("precious")
    with Viewer("--connect", collector.address, cwd=tmp_path) as top:
        top.wait_for(on("collide"))
        top.answer("s", "old.csv", "old.csv exists. Replace it?")
        top.press("n", "left as it was")
        top.answer("s", "missing/new.csv", "Not saved", "No such file or directory")
        top.answer("s", "new.xls", "Not saved", ".csv")
        top.press("s x Escape", without("Save as"))
        assert [path.name for path in tmp_path.iterdir()] == ["old.csv"]
        assert old.read_text() == "precious"
        top.answer("f", "sort", 'with "sort"')
        top.press("r w 4", "Frame ")
        top.press("s l d . c s x BSpace v Home o Enter y", "Saved old.csv")
        assert calls_in_csv(old.read_text())["collide"] == 120 * 150
    peer.close()


def test_a_picked_channel_is_saved_alone(collector, tmp_path):
    peer = game().send(collector.address)
    with Viewer("--connect", collector.address, "--channel", "worker", cwd=tmp_path) as top:
        top.wait_for(on("job"))
        top.press("s Enter", "Saved game-4182-worker.csv, with only the channel worker")
        top.press("R Enter", "Saved game-4182.iprof, with all channels")
    peer.close()
    assert calls_in_csv((tmp_path / "game-4182-worker.csv").read_text()) == {
        "job": 240,
        "collide": 6000,
    }
    assert "physics" in run(REPORT, tmp_path / "game-4182.iprof").stdout


def test_the_extension_chooses_the_format(collector, tmp_path):
    peer = game().send(collector.address)
    with Viewer("--connect", collector.address, cwd=tmp_path) as top:
        top.wait_for(on("collide"))
        for extension in ("json", "txt", "tree", "folded", "pprof", "frames.csv", "trace.json"):
            top.answer("s", f"a.{extension}", f"Saved a.{extension}")
        top.press("R Enter", "Saved game-4182.iprof")
    peer.close()
    assert json.loads((tmp_path / "a.json").read_text())["frames"] == 120
    assert "main;physics;collide 360000000\n" in (tmp_path / "a.folded").read_text()
    assert b"load texture" in gzip.decompress((tmp_path / "a.pprof").read_bytes())
    assert (tmp_path / "a.frames.csv").read_text().startswith("frame,frame (ms)")
    assert '"X"' in (tmp_path / "a.trace.json").read_text()
    with Viewer(tmp_path / "game-4182.iprof") as top:
        top.wait_for("Whole run", row("collide", "540.000"))
        top.press("w 6", "Frame 70", "rock.png")


def test_recordings_open_merged_with_their_warnings(tmp_path):
    whole = recordings.saved(game(), tmp_path / "whole.iprof")
    (tmp_path / "cut.iprof").write_bytes(game(pid=7).data[:-3])
    with Viewer(whole, "cut.iprof", cwd=tmp_path) as top:
        top.wait_for("(2 processes)", row("collide", "1080.000"), "cut.iprof")
    (tmp_path / "other").write_text("hello")
    with Viewer("other", cwd=tmp_path) as top:
        top.wait_for("iprof-top: ")
        assert top.exit_status() == 1


def test_a_long_load_shows_its_progress(tmp_path):
    peer = Peer()
    for _ in range(150):
        peer.frame(16, {"main;step": 1}, messages=[("main", 0, "x" * 1000)] * 64)
    output = tmp_path / "output"
    output.touch()
    with Viewer("--version") as top:
        top.tmux("pipe-pane", f"cat >> {output}")
        top.start(TOP, recordings.saved(peer, tmp_path / "long.iprof"))
        top.wait_for("150 frames")
        wait_for(lambda: re.search(rb"Loading: \d+% of 9\.\d+MB", output.read_bytes()))


def test_options_choose_what_is_shown_first(tmp_path):
    path = recordings.saved(game(), tmp_path / "game.iprof")
    with Viewer(path, "--frame", "worst", "--sort", "hier", "--min-hier", "5") as top:
        top.wait_for("Frame 70", "▼HIER ms", on("load texture"), without("collide"))
    with Viewer(path, "--callgraph", "collide", "--channel", "worker") as top:
        top.wait_for("channel worker", row("job", "180.000", "100.0"))
    with Viewer(path, "--frame", "500") as top:
        top.wait_for("Frame 500 is not kept", "Frame 119")
    with Viewer(path, "--process", "nonesuch") as top:
        top.wait_for("nonesuch", "Press 8")
        top.press("Escape", "game 4182")


def test_diff_adds_columns(tmp_path):
    base, now = Peer(), Peer()
    play(base, 20, changes={"main;legacy": 0.75})
    play(now, 40, changes={"main;physics": 1.5, "main;shadows": 2})
    with Viewer(
        recordings.saved(now, tmp_path / "b"), "--diff", recordings.saved(base, tmp_path / "a")
    ) as top:
        top.wait_for("BASE/FR", "CHANGE", row("1.000", "+0.500", "+50%"), row("+2.000", "new"))
        top.press("d", in_order("(frame)", "shadows", "legacy", "physics"), row("-0.750", "gone"))
        top.answer("f", "leg", on("legacy"), without("shadows"))
        top.press("Escape", "HEAT")


def test_a_zone_under_the_cut_off_is_not_gone(collector, tmp_path):
    peer = game().send(collector.address)
    base = recordings.saved(game(), tmp_path / "base")
    with Viewer("--connect", collector.address, "--diff", base, "--min-self", "2") as top:
        top.wait_for(on("collide"))
        assert "gone" not in top.press("d", "(frame)", "sort")
    peer.close()
