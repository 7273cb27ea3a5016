"""A receiver of notifications, on a free loopback port."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.basics import free_port, wait_until

# Each part of a URL that may be a secret has this in it.
HIDDEN = "hush"
SIGNING_SECRET = "whsec_" + "hush" * 8


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """`answer` gives a status and headers for each post, or raw bytes. It may block."""

    def __init__(self, answer=lambda post: (200, {})):
        self.answer, self.posts, self.port = answer, [], free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.url = f"http://ann:{HIDDEN}%2F1@127.0.0.1:{self.port}/{HIDDEN}?token={HIDDEN}"
        self._server = None

    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                headers = {name.lower(): value for name, value in self.headers.items()}
                receiver.posts.append(post := Post(self.path, headers, body))
                answer = receiver.answer(post)
                # The sender may have been killed.
                with suppress(OSError):
                    if isinstance(answer, bytes):
                        self.wfile.write(answer)
                        return
                    self.send_response_only(answer[0], self.path)
                    for header in answer[1].items():
                        self.send_header(*header)
                    self.end_headers()

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    @property
    def events(self):
        return [post.json["event"] for post in self.posts]

    def wait_for(self, count=1, timeout=60):
        wait_until(lambda: len(self.posts) >= count, timeout, f"{count} posts")
        return self.posts[count - 1]
