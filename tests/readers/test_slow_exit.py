"""The exit of a program whose collector is too slow for all that it has to send."""

from support.hosts import Game
from support.programs import calls_by_name, wait_for
from support.proxy import Proxy


def test_the_totals_go_first(collector):
    with Proxy(collector.address, bytes_per_s=600_000) as proxy:
        with Game(proxy.address, 1000) as game:
            game.play(1)
            game.flush()
            game.play(3000, pause_us=100)
        wait_for(lambda: calls_by_name(collector.json()) == game.calls(), "the totals")
