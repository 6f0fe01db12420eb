"""What the collector's tests share: a bare viewer, its metrics and its memory."""

import http.client

from support.peer import HELLO, MAGIC, WELCOME, Connection, Peer, message
from support.programs import DEADLINE_S, status_field

PART_ZONES, PART_TREE = 1, 32


def connect_viewer(address, token=""):
    connection = Connection(address)
    connection.send(MAGIC + message(HELLO, 1, 2, token))
    assert connection.receive() == [WELCOME, 1, 0]
    return connection


def played(frames, zones=("physics",), **identity):
    """A peer whose every frame has 1 ms and one call in each zone."""
    peer = Peer(**identity)
    play(peer, frames, zones)
    return peer


def play(peer, frames, zones=("physics",)):
    paths = {("main", zone): 1 for zone in zones}
    for _ in range(frames):
        peer.frame(len(paths), paths)


def peak_kib(process):
    return status_field(f"/proc/{process.pid}", "VmHWM")


def start_request(address, path, token=None, method="GET"):
    connection = http.client.HTTPConnection(address, timeout=DEADLINE_S)
    connection.request(method, path, headers={"Authorization": f"Bearer {token}"} if token else {})
    return connection


def finish_request(connection):
    try:
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def fetch(address, path, **options):
    return finish_request(start_request(address, path, **options))


def scrape(collector):
    """Each series, as it is written on the page, with its value."""
    status, page = fetch(collector.metrics, "/metrics", token=collector.env["IPROF_TOKEN"])
    assert status == 200
    rows = [line.rsplit(" ", 1) for line in page.decode().split("\n") if line and line[0] != "#"]
    assert len(dict(rows)) == len(rows), "a series is there twice"
    return {series: float(value) for series, value in rows}
