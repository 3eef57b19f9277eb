"""A port on loopback in front of a Postgres, which can refuse connections or swallow all that is sent."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self
from urllib.parse import parse_qs, urlsplit


class Relay:
    def __init__(self, embedded_url: str) -> None:
        parts = urlsplit(embedded_url)
        self._postgres = f"{parse_qs(parts.query)['host'][0]}/.s.PGSQL.5432"
        self._sockets: list[socket.socket] = []
        self._is_swallowing = False
        self._port = 0
        self._listen()
        self.url = f"postgresql://arena@127.0.0.1:{self._port}{parts.path}"

    @classmethod
    @contextmanager
    def before(cls, embedded_url: str) -> Iterator[Self]:
        relay = cls(embedded_url)
        try:
            yield relay
        finally:
            relay._close()

    @contextmanager
    def refusing(self) -> Iterator[None]:
        self._close()
        try:
            yield
        finally:
            self._listen()

    @contextmanager
    def swallowing(self) -> Iterator[None]:
        """Connections stay open and nothing comes back. Afterwards only new ones work, as after a failover."""
        self._is_swallowing = True
        try:
            yield
        finally:
            self._close()
            self._is_swallowing = False
            self._listen()

    def _listen(self) -> None:
        self._sockets.append(listener := socket.create_server(("127.0.0.1", self._port)))
        self._port = listener.getsockname()[1]
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.socket(socket.AF_UNIX)
                self._sockets += [near, far]
                near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                far.connect(self._postgres)
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                if not self._is_swallowing:
                    sink.sendall(data)
            if not self._is_swallowing:
                sink.shutdown(socket.SHUT_RDWR)

    def _close(self) -> None:
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)  # Closing alone would not wake a thread that waits on it.
            each.close()
