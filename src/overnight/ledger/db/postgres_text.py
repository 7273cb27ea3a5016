"""Any text in a PostgreSQL database of any encoding.

A character that the encoding lacks is stored as DEL and six hexadecimal digits. Unlike the other
control characters, DEL may stand in JSON.
"""

from __future__ import annotations

import codecs
import re
from typing import Any

import psycopg
from psycopg import pq
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader

_MARK = "\x7f"
_ESCAPED = re.compile(f"{_MARK}((?:0[0-9a-f]|10)[0-9a-f]{{4}})")
_ESCAPING = "overnight.escape"


def carry_any_text(connection: psycopg.Connection[Any]) -> None:
    # SQL_ASCII stores whatever bytes it is given.
    if connection.info.parameter_status("server_encoding") in ("UTF8", "SQL_ASCII"):
        return
    connection.execute("SELECT set_config('client_encoding', getdatabaseencoding(), false)")
    encoding = connection.info.encoding

    class Escaper(Dumper):
        def dump(self, text: str) -> bytes:
            return text.replace(_MARK, _escaped(_MARK)).encode(encoding, _ESCAPING)

    class Unescaper(Loader):
        def load(self, data: Buffer) -> str:
            return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), str(data, encoding))

    class BinaryUnescaper(Unescaper):
        format = pq.Format.BINARY

    connection.adapters.register_dumper(str, Escaper)
    connection.adapters.register_loader("text", Unescaper)
    connection.adapters.register_loader("text", BinaryUnescaper)


def _escaped(text: str) -> str:
    return "".join(f"{_MARK}{ord(character):06x}" for character in text)


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _escaped(error.object[error.start : error.end]), error.end


codecs.register_error(_ESCAPING, _escape)
