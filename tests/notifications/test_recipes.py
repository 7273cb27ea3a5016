"""The manual's recipes for Slack and for mail, against stand-ins on loopback."""

import email
import email.policy
import html
import shlex
import socket
import socketserver
import threading

from tests.support import manual
from tests.support.basics import ROOT, free_port, wait_until
from tests.support.commands import run_here
from tests.support.receiver import Receiver

LABEL = "<!channel> R&D, Tromsø"


def announce(site, url):
    site.environment |= {"OVERNIGHT_NOTIFY": url}
    batch = site.submit("double", "--label", LABEL, a=1)
    run_here(site, "cancel", batch)
    return batch


def slack(post):
    """An incoming webhook takes JSON with a `text`, and ignores unknown fields."""
    is_json = post.headers["content-type"] == "application/json"
    return 200 if is_json and post.json.get("text") else 400, {}


def test_slack_accepts_the_payload_and_shows_the_label_as_text(site):
    with Receiver(slack) as receiver:
        batch = announce(site, f"{receiver.address}/services/T0/B0/secret")
    assert "undelivered" not in run_here(site, "status", "--json").stdout
    text = receiver.posts[0].json["text"]
    assert "<" not in text
    assert html.unescape(text) == f"{LABEL} (batch {batch}) has ended: 1 cancelled."


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append(email.message_from_bytes(data, policy=email.policy.SMTP))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_relay_mails_what_is_signed_once_its_mail_server_is_up(site):
    [line] = [line for line in manual.shell_lines("notifications.md") if "mail_relay.py" in line]
    _, script, *options = shlex.split(line)
    port, smtp_port = free_port(), free_port()
    secret = run_here(site, "notifications", "secret").stdout.strip()
    site.environment["OVERNIGHT_NOTIFY_SECRET"] = secret
    options += ["--port", port, "--smtp-host", "127.0.0.1", "--smtp-port", smtp_port]
    site.start(*options, program=[ROOT / script])
    wait_until(lambda: listens(port))
    batch = announce(site, f"http://127.0.0.1:{port}")
    assert "503" in run_here(site, "status", batch).stdout
    with socketserver.TCPServer(("127.0.0.1", smtp_port), Smtp) as smtp:
        smtp.mails = []
        threading.Thread(target=smtp.serve_forever, args=[0.02], daemon=True).start()
        site.run("notifications", "send")
        site.environment["OVERNIGHT_NOTIFY_SECRET"] = "a" * 32
        assert "401" in run_here(site, "status", announce(site, f"http://127.0.0.1:{port}")).stdout
        smtp.shutdown()
    [mail] = smtp.mails
    assert mail["subject"] == f"{LABEL} (batch {batch}) has ended: 1 cancelled."
    assert mail["to"] == "planners@example.org"
