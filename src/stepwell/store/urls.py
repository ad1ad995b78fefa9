"""The password in a PostgreSQL URL, found as libpq finds it."""

import re
from urllib.parse import unquote

_AFTER_THE_USER = re.compile(r"^(\w+://[^:@/]*):([^@/]*)(?=@)")
_AS_A_PARAMETER = re.compile(r"(?<=[?&])(?:ssl)?password=([^&]*)&?")


def passwords_in(url: str) -> set[str]:
    """As written, and as meant."""
    found = [password for _, password in _AFTER_THE_USER.findall(url)] + _AS_A_PARAMETER.findall(url)
    return {spelling for each in found for spelling in (each, unquote(each)) if spelling}


def without_password(url: str) -> str:
    return _AS_A_PARAMETER.sub("", _AFTER_THE_USER.sub(r"\1", url)).rstrip("?&")


def name_of(url: str) -> str:
    """For messages."""
    return without_password(url).partition("?")[0]
