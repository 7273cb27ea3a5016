"""A loopback TCP proxy that cuts connections on demand, and can speak TLS to its clients."""

import contextlib
import socket
import ssl
import subprocess
import threading

from tests.support.basics import program


class Proxy:
    """Forwards to a port on this machine.

    `trap(direction, pattern)` arms it: the first chunk that goes "up" to the server or "down" from
    it and holds `pattern` is not forwarded, nor is anything after it on that connection, and
    `trapped` is set. That stops a process at an exact step of a protocol.
    """

    def __init__(self, target_port, certificate=None):
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._tls = None
        if certificate:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._tls.load_cert_chain(certificate)
        self._sockets, self._listing = [], threading.Lock()
        self._trap = self._after = None
        self.trapped = threading.Event()
        self.refusing = False
        threading.Thread(target=self._accept, daemon=True).start()

    def trap(self, direction, pattern, after=None):
        """With `after`, the trap is armed only once those bytes have passed either way."""
        self._trap, self._after = (direction, pattern), after

    def cut(self):
        """End every open connection, and disarm the trap."""
        self._trap = None
        with self._listing:
            sockets, self._sockets = self._sockets, []
        _end(*sockets)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        if self.refusing:
            return _end(client)
        try:
            if self._tls:
                client = self._tls.wrap_socket(client, server_side=True)
            server = socket.create_connection(self._target)
        except OSError:
            return _end(client)
        with self._listing:
            self._sockets += [client, server]
        threading.Thread(target=self._pump, args=["down", server, client], daemon=True).start()
        return self._pump("up", client, server)

    def _pump(self, direction, source, sink):
        swallowing = False
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while chunk := source.recv(2**16):
                trap = self._trap
                if after := self._after:
                    if after in chunk:
                        self._after = None
                elif trap and trap[0] == direction and trap[1] in chunk:
                    self._trap, swallowing = None, True
                    self.trapped.set()
                if not swallowing:
                    sink.sendall(chunk)
        _end(source, sink)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _end(self._listener)
        self.cut()


def _end(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            socket.socket.shutdown(each, socket.SHUT_RDWR)
        each.close()


def self_signed(path, address="127.0.0.1"):
    """Write a key and its certificate for an IP address to one file."""
    program("openssl")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = ["-subj", "/CN=test", "-addext", f"subjectAltName=IP:{address}"]
    files = ["-keyout", path, "-out", path]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    return path
