"""What may stand as a name in the ledger."""

from __future__ import annotations

import re

from overnight.core.errors import UsageError

MAX_NAME_LENGTH = 200
MAX_VERSION_LENGTH = 64


def check_model_name(name: str) -> str:
    """No colon or slash, so that a name is never taken for a file or an import path."""
    if not re.fullmatch(rf"\w[\w .()+-]{{0,{MAX_NAME_LENGTH - 1}}}", name):
        raise UsageError(
            f"{name[:MAX_NAME_LENGTH]!r} cannot name a model: "
            "use letters, digits, dots, dashes and underscores"
        )
    return name


def check_version(version: object) -> None:
    if not (
        isinstance(version, str)
        and 0 < len(version) <= MAX_VERSION_LENGTH
        and version.isprintable()
    ):
        raise UsageError(
            f'a version is text of 1 to {MAX_VERSION_LENGTH} characters, as in version="2", '
            f"not {version!r:.80}"
        )
