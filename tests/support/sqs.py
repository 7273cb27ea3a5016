"""moto's SQS server. It keeps nothing across a restart."""

import sys

from tests.support.server import Server


class Sqs(Server):
    name = "sqs"
    ready = "Running on"

    @property
    def endpoint(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def url(self):
        return f"sqs://us-east-1?endpoint={self.endpoint}"

    def command(self):
        return [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]
