"""The network between a process and the test's PostgreSQL server, which the test can break."""

import select
import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, postgres, url):
        self._port = postgres.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{postgres.port}/", f":{self._listener.getsockname()[1]}/")
        self.is_cut = self.is_silent = False
        self.at_commit = None
        """Called once, with a function that passes the COMMIT on. The connection then breaks."""
        self._sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Until `is_cut` is cleared."""
        self.is_cut = True
        for each in self._sockets:
            _shut(each)

    def close(self):
        self.cut()
        _shut(self._listener)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._pass_on, args=(self._listener.accept()[0],), daemon=True).start()

    def _pass_on(self, client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._port)) as server:
            self._sockets += [client, server]
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not self.is_cut:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if b"COMMIT\0" in data and source is client and (at_commit := self.at_commit):
                    self.at_commit = None
                    at_commit(lambda data=data: (server.sendall(data), server.recv(65536)))
                    return
                if not self.is_silent:
                    (server if source is client else client).sendall(data)


def _shut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
