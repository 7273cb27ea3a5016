"""A broker as a real process on a free loopback port: start, stop, kill -9 and wipe."""

import os
import shutil
import subprocess

from tests.support.basics import free_port, wait_until


class Server:
    """`with` starts it, and kills it afterwards."""

    name = ""
    # What it logs once it takes clients.
    ready = ""

    def __init__(self, directory):
        self.directory = directory
        self.data = directory / "data"
        self.log = directory / "broker.log"
        self.port = free_port()
        self._process = None

    def command(self):
        raise NotImplementedError

    def environment(self):
        return {}

    def start(self):
        self.directory.mkdir(parents=True, exist_ok=True)
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                self.command(),
                cwd=self.directory,
                env=os.environ | self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_until(self._is_ready, timeout=180, what=f"{self.name} to start")

    def stop(self):
        """An orderly shutdown, as for an upgrade."""
        self._process.terminate()
        self._process.wait()

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def wipe(self):
        """Kill the broker and delete its store."""
        self.kill()
        if self.data.exists():
            shutil.rmtree(self.data)

    def _is_ready(self):
        assert self._process.poll() is None, self.log.read_text()
        return self.ready in self.log.read_text()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
