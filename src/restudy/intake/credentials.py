"""Secrets come from environment variables, written ${NAME}, and go nowhere but to their server."""

import os
import re
from typing import Any
from urllib.parse import quote, quote_plus

from restudy.errors import StudyError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_KEY = r"(?:api|app|access|auth|client|private|subscription)[_-]?key"
_SECRET_NAME = rf"(?i:[\w-]*(?:password|passwd|pwd|secret|token|{_KEY}|authorization|cookie|signature)|key|sig|auth)"
_WRITTEN_OUT = re.compile(
    r"://[^/@:]*:(?!\$\{)[^/@]+@"  # a password
    r"|(?i:https?)://(?!\$\{)[^/@:?]+@"  # a token in the user's place
    rf"|[?&;]{_SECRET_NAME}=(?!\$\{{)[^&]"
)


def refuse_written_secrets(source: dict[str, Any]) -> None:
    """A study file is committed, and copied into provenance and bundles, so it must hold no secret."""
    addresses = [source.get("url", ""), source.get("database", ""), source.get("api", {}).get("url", "")]
    headers = [value for name, value in source.get("headers", {}).items() if re.fullmatch(_SECRET_NAME, name)]
    if any(map(_WRITTEN_OUT.search, addresses)) or not all(map(_VARIABLE.search, headers)):
        raise StudyError(
            "A password or token is written out here. Put it in an environment variable, "
            "and write ${NAME} in its place."
        )


class Credentials:
    def __init__(self) -> None:
        self._used: dict[str, str] = {}

    def fill(self, text: str, in_address: bool = False) -> str:
        """Put in the variables' values. In an address they are percent-encoded, unless they begin it."""

        def value(variable: re.Match[str]) -> str:
            secret = os.environ.get(variable[1])
            if not secret:
                raise StudyError(f"The environment variable {variable[1]} is not set. Export it, and run again.")
            self._used |= dict.fromkeys([secret, quote(secret, safe=""), quote_plus(secret)], variable[0])
            if variable.start() == 0 and in_address:
                self._used |= dict.fromkeys(re.findall(r"(?:://[^/@:]*:|=)([^@&]{4,})", secret), variable[0])
            return quote(secret, safe="") if in_address and variable.start() > 0 else secret

        return _VARIABLE.sub(value, text)

    def hide(self, text: str, shortest: int = 1) -> str:
        for secret in sorted(self._used, key=len, reverse=True):
            if len(secret) >= shortest:
                text = text.replace(secret, self._used[secret])
        return text
