"""What the two kinds of ActiveMQ share as test servers: a login, and the settings of deploy/."""

from tests.support.basics import need_amqp
from tests.support.server import Server

USER, PASSWORD = "planner", "s3cret-word"


class AmqpServer(Server):
    def __init__(self, *arguments):
        need_amqp()
        super().__init__(*arguments)

    @property
    def url(self):
        return f"amqp://{USER}:{PASSWORD}@127.0.0.1:{self.port}"

    def environment(self):
        return {
            "BROKER_HOST": "127.0.0.1",
            "BROKER_PORT": str(self.port),
            "BROKER_DATA": str(self.data),
            "BROKER_USER": USER,
            "BROKER_PASSWORD": PASSWORD,
        }
