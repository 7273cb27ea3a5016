"""A real PgBouncer on loopback, in front of a test's PostgreSQL."""

import shutil
import subprocess
from contextlib import contextmanager

from tests.support.basics import free_port, missing, wait_until
from tests.support.postgres import PASSWORD, unprivileged_folder


@contextmanager
def pgbouncer(postgres, **settings):
    """Gives the URL of the main database through it."""
    if not (program := shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")):
        missing("PgBouncer", "apt-get install pgbouncer")
    (folder, owner), port = unprivileged_folder(), free_port()
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
    settings |= {"auth_type": "plain", "auth_file": "users"}
    lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port}", "[pgbouncer]"]
    lines += [f"{name} = {value}" for name, value in settings.items()]
    (folder / "pgbouncer.ini").write_text("\n".join(lines))
    (folder / "users").write_text(f'"overnight" "{PASSWORD}"\n')
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([program, "pgbouncer.ini"], stderr=log, **owner)
    try:
        wait_until(lambda: "process up" in (folder / "log").read_text(), what="PgBouncer to start")
        yield postgres.url(port=port)
    finally:
        process.kill()
        process.wait()
        shutil.rmtree(folder)
