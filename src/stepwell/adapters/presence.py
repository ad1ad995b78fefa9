"""A process shows that it is alive by holding a lock on a file, which also lists the scripts that it runs."""

import asyncio
import fcntl
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stepwell.adapters.process_groups import end_session, is_same_session

_ENTRY_BYTES = 64
_RESERVED_ENTRIES = 64
_ENTRY = re.compile(r"^([1-9][0-9]*) ([0-9]+\.[0-9]+) (\S+) *$", re.MULTILINE)


class FilePresence:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._owner = f"{os.getpid()}-{secrets.token_hex(6)}"
        self._descriptor: int | None = None
        self._free_entries: list[int] = []
        self._entries = 0

    @property
    def owner(self) -> str:
        self._announce()
        return self._owner

    def is_alive(self, owner: str) -> bool:
        try:
            with (self._folder / owner).open("rb") as file:
                # Shared, so that two who ask at once do not mistake each other for the owner.
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    async def clean_up_after(self, owner: str) -> None:
        path = self._folder / owner
        with suppress(FileNotFoundError):
            entries = _ENTRY.findall(path.read_text(errors="replace"))
            scripts = [(int(leader), float(started_at), marker) for leader, started_at, marker in entries]
            await asyncio.gather(*(end_session(script[0]) for script in scripts if is_same_session(*script)))
            path.unlink()

    async def clean_up_after_the_dead(self) -> None:
        """For workers, whose steps go to any host, and so are not taken over by whoever could end their scripts."""
        with suppress(FileNotFoundError):
            for owner in [path.name for path in self._folder.iterdir() if not path.name.startswith(".")]:
                if not self.is_alive(owner):
                    await self.clean_up_after(owner)

    @contextmanager
    def tracking(self, leader: int, marker: str) -> Iterator[None]:
        """Needs no sync to disk: what loses the page cache also ends the processes."""
        if not self._free_entries:
            self._free_entries.append(self._entries)
            self._entries += 1
        entry = self._free_entries.pop()
        try:
            self._write(entry, f"{leader} {time.time():.2f} {marker}")
            yield
        finally:
            self._free_entries.append(entry)
            with suppress(OSError):
                self._write(entry, "")

    def close(self) -> None:
        if self._descriptor is not None:
            (self._folder / self._owner).unlink(missing_ok=True)
            os.close(self._descriptor)
            self._descriptor = None

    def _write(self, entry: int, text: str) -> None:
        os.pwrite(self._announce(), f"{text:<{_ENTRY_BYTES - 1}}\n".encode(), entry * _ENTRY_BYTES)

    def _announce(self) -> int:
        if self._descriptor is None:
            self._folder.mkdir(exist_ok=True)
            # It gets its name only once it is locked, so nobody can take it for a dead process's.
            unnamed = self._folder / f".{self._owner}"
            descriptor = os.open(unnamed, os.O_CREAT | os.O_RDWR, 0o644)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                unnamed.rename(self._folder / self._owner)
            except OSError:
                os.close(descriptor)
                raise
            self._descriptor = descriptor
            # Taken now, so that a disk which fills later does not keep a script from being put on record.
            with suppress(OSError):
                os.write(descriptor, b"\n" * _ENTRY_BYTES * _RESERVED_ENTRIES)
        return self._descriptor
