"""Finds which database a workspace names, whatever else is wrong in its `stepwell.yaml`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from stepwell.app.config import CONFIG_FILE, a_database_url, read_config
from stepwell.core.errors import InvalidFileError, StepwellError
from stepwell.core.masking import SecretMask
from stepwell.formats.document import read_text
from stepwell.store.urls import passwords_in, without_password

URL_VARIABLE = "STEPWELL_DATABASE_URL"

_SHORTEST_PASSWORD = 8

# Also a misspelt or misplaced key, which must not pass for a wish to use SQLite.
_MENTION = re.compile(r"""^[^#\n]*(?:database["']?\s*:|postgres(?:ql)?://)""", re.MULTILINE | re.IGNORECASE)
_ENTRY = re.compile(r"""^["']?database["']?[ \t]*:.*(?:\n[ \t]+\S.*)*""", re.MULTILINE)


def find_database_url(folder: Path, environment: Mapping[str, str]) -> str | None:
    """`None` stands for the workspace's own SQLite file."""
    if url := environment.get(URL_VARIABLE):
        try:
            return a_database_url(url)
        except ValueError as error:
            raise StepwellError(f"{URL_VARIABLE} {error}.") from None
    path = folder / CONFIG_FILE
    if not path.exists():
        return None
    try:
        text = read_text(path, str(path))
    except InvalidFileError as error:
        try:
            text = path.read_bytes().replace(b"\0", b"").decode(errors="replace") if path.is_file() else ""
        except OSError:
            raise error from None
    text = "\n".join(text.splitlines())
    if not _MENTION.search(text):
        return None
    try:
        return read_config(folder).database
    except InvalidFileError:
        if (url := _by_itself(text)) is None:
            raise
        return url


def with_its_password(mask: SecretMask, url: str | None) -> SecretMask:
    """Makes secrets of the password, and of the variables that hold it."""
    if url is None:
        return mask
    if not (passwords := passwords_in(url)):
        return replace(mask, listed=[*mask.listed, "PGPASSWORD"])
    mask = replace(mask, listed=[*mask.listed, "PGPASSWORD", URL_VARIABLE])
    # One like "postgres" would be masked wherever that word stands.
    alone = [each for each in passwords if len(each) >= _SHORTEST_PASSWORD and each not in without_password(url)]
    for secret in (url, *alone):
        mask = mask.covering({URL_VARIABLE: secret})
    return mask


def _by_itself(text: str) -> str | None:
    from stepwell.formats.parsing import parse

    try:
        (entry,) = _ENTRY.findall(text)
        return a_database_url(str(parse(entry, CONFIG_FILE).data["database"]))
    except (InvalidFileError, ValueError, LookupError, TypeError):
        return None
