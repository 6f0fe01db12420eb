"""The proof of docs/architecture.md: one row in the table, and a measure shows everywhere."""

import gzip
import re
import shutil

from support.peer import Peer
from support.programs import ROOT, run

ROW = 'ROW(SPILLS, "spills", IN_BYTES, BY_SUM, true, "spilt_bytes", "Bytes spilt")'


def test_one_more_row_reaches_every_option_and_export(tmp_path):
    for part in ("protocol", "client", "server", "viewer"):
        shutil.copytree(ROOT / part, tmp_path / part)
    shutil.copy(ROOT / "Makefile", tmp_path)
    table = tmp_path / "protocol/measure.h"
    end = "\n/* clang-format on */"
    number = len(re.findall(r"^ +ROW\(", table.read_text(), re.M))
    table.write_text(table.read_text().replace(end, f" {ROW}{end}"))
    run("make", "-s", "-j2", "CFLAGS=-O0", "build/bin/iprof-report", cwd=tmp_path, timeout=1200)

    peer = Peer()
    peer.channel("main", measured=[number])
    for _ in range(3):
        further = [("main;sort", number, 7), ("main;sort;merge", number, 100)]
        peer.frame(9, {"main;sort": 5, "main;sort;merge": 1}, further=further)
    peer.goodbye()
    (tmp_path / "sent.iprof").write_bytes(peer.data)

    def report(*arguments, status=0):
        done = run(tmp_path / "build/bin/iprof-report", *arguments, cwd=tmp_path, status=status)
        return " ".join((done.stdout + done.stderr).split())

    report("sent.iprof", "-o", "saved.iprof")
    for options, expected in [
        ("--help", "spills hier_spills Bytes spilt"),
        ("--sort spills", "heat spills merge 3.000 3.000 3 0.00 300 sort"),
        ("--callgraph merge --columns spills", "caller sort - zone merge 300"),
        ("--format tree --columns hier_spills", "sort 321"),
        ("--format csv --columns spills,hier_spills", "sort,21,321"),
        ("--format frames --columns hier_spills", "2,9.000000,sort,107"),
        ("--format folded --columns spills", "main;sort;merge 300"),
        ("--format json --smoothing 1", '"spills": 7, "hier": { "spills": 107 }'),
        ("--diff sent.iprof --sort spills", "merge 100.000 100.000"),
    ]:
        assert expected in report("saved.iprof", *options.split()), options
    assert "spills is 321" in report("saved.iprof", "--budget", "sort:spills<300", status=3)
    report("saved.iprof", "-o", "profile.pb.gz")
    assert b"spills" in gzip.decompress((tmp_path / "profile.pb.gz").read_bytes())
