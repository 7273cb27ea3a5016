"""Turns Overnight's notifications into mail.

    python mail_relay.py --to planners@example.org --sender overnight@example.org

It needs OVERNIGHT_NOTIFY_SECRET. With SMTP_USER and SMTP_PASSWORD, it logs in over STARTTLS.
"""

import argparse
import html
import os
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

MAX_BYTES = 20_000


def send_mail(notification, notification_id):
    text = html.unescape(notification["text"])
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Date"] = options.sender, options.to, formatdate()
    mail["Subject"] = " ".join(text.split())
    # A notification that comes twice has one id, by which a mailbox can tell.
    mail["Message-ID"] = f"<{notification_id}@overnight.invalid>"
    mail.set_content(f"{text}\n\nSee more with: overnight status {notification['batch']}\n")
    with smtplib.SMTP(options.smtp_host, options.smtp_port, timeout=10) as smtp:
        if user := os.environ.get("SMTP_USER"):
            smtp.starttls(context=ssl.create_default_context())
            smtp.login(user, os.environ["SMTP_PASSWORD"])
        smtp.send_message(mail)


class Relay(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self):
        self.send_response(self.relay())
        self.end_headers()

    def relay(self):
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_BYTES:
            return 400
        try:
            notification = webhook.verify(self.rfile.read(int(length)), dict(self.headers))
            send_mail(notification, self.headers["webhook-id"])
        except WebhookVerificationError:
            return 401
        except OSError as error:
            # Overnight sends it again later.
            self.log_error("no mail was sent: %s", error)
            return 503
        return 204


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", required=True)
    parser.add_argument("--sender", required=True)
    parser.add_argument("--smtp-host", default="127.0.0.1")
    parser.add_argument("--smtp-port", type=int, default=25)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8025)
    options = parser.parse_args()
    if not (secret := os.environ.get("OVERNIGHT_NOTIFY_SECRET")):
        parser.error("set OVERNIGHT_NOTIFY_SECRET")
    webhook = Webhook(secret)
    ThreadingHTTPServer((options.host, options.port), Relay).serve_forever()
