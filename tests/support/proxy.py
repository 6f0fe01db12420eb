"""A loopback proxy in front of a collector, which cuts connections or slows them."""

import contextlib
import select
import socket
import threading
import time


class Proxy:
    def __init__(self, address, cuts=(), bytes_per_s=None):
        """Each connection takes the next of `cuts`, and ends after that many bytes either way."""
        host, port = address.rsplit(":", 1)
        self._target = (host, int(port))
        self.cuts, self.bytes_per_s = iter(cuts), bytes_per_s
        self.cuts_made = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        while True:
            try:
                near, _ = self._listener.accept()
            except OSError:
                return
            with near, contextlib.suppress(OSError), socket.create_connection(self._target) as far:
                self._relay(near, far, next(self.cuts, float("inf")))

    def _relay(self, near, far, left):
        for end in (near, far):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while left > 0:
            # Answers do not wait behind what is still to go the other way.
            source = select.select([far, near], [], [])[0][0]
            data = source.recv(min(left, 16384, (self.bytes_per_s or 1 << 20) // 10))
            if not data:
                return
            (far if source is near else near).sendall(data)
            left -= len(data)
            if rate := self.bytes_per_s:
                time.sleep(len(data) / rate)
        self.cuts_made += 1

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
