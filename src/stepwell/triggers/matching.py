"""Turns a `match` into keys, so that an index finds the few among many that an event meets."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from stepwell.core.placeholders import walk
from stepwell.core.values import Json, encode
from stepwell.triggers.payloads import FilteredError, choices_of, hold_to, spelling_of

_MOST_DIGESTS = 64
_MOST_PATH_BYTES = 1500


class MatchKeys(NamedTuple):
    paths: list[str]
    """Without those that would make too many combinations, or too long a key."""
    digests: list[str]
    """One for each combination of values that is allowed at `paths`."""


def matches(match: Mapping[str, Json], payload: dict[str, Json]) -> bool:
    try:
        hold_to(match, payload)
    except FilteredError:
        return False
    return True


def keys_of_match(match: Mapping[str, Json]) -> MatchKeys:
    allowed = {path: {*map(spelling_of, choices_of(choices))} for path, choices in match.items()}
    paths = sorted(allowed, key=lambda path: (len(allowed[path]), path))
    count, size = 1, 0
    paths = [path for path in paths if (size := size + len(ascii(encode(path)))) <= _MOST_PATH_BYTES]
    paths = sorted([path for path in paths if (count := count * len(allowed[path])) <= _MOST_DIGESTS])
    return MatchKeys(paths, _digests([allowed[path] for path in paths]))


def digests_of_payload(paths: Sequence[str], payload: dict[str, Json]) -> list[str] | None:
    """`None` if its lists make too many combinations."""
    found = [_spellings_at(tuple(path.split(".")), payload) for path in paths]
    return _digests(found) if prod(map(len, found)) <= _MOST_DIGESTS else None


def _spellings_at(keys: tuple[str, ...], payload: dict[str, Json]) -> set[str]:
    value, depth = walk(payload, keys)
    value = value if depth == len(keys) else None
    return {*map(spelling_of, [value, *choices_of(value)])}


def _digests(spellings: Sequence[set[str]]) -> list[str]:
    return [hashlib.sha256(encode(list(values)).encode()).hexdigest()[:32] for values in product(*spellings)]
