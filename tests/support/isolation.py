"""Keeps the developer's own coding agents, settings and keys out of every test's reach."""

import os
import tempfile
from functools import cache
from pathlib import Path

CODING_AGENTS = ("claude", "codex", "opencode", "gemini", "gh")
_THEIR_VARIABLES = ("ANTHROPIC_", "CLAUDE", "CODEX_", "OPENAI_", "OPENCODE", "GEMINI_", "GOOGLE_", "XDG_")
_THEIR_VARIABLES += ("GH_", "GITHUB_", "OTEL_", "TEMPORAL_", "STEPWELL_DATABASE_URL", "PG")


def isolate_this_process():
    """For the tests, and the processes of theirs, that use the environment as it is."""
    for name in [name for name in os.environ if name.startswith(_THEIR_VARIABLES)]:
        del os.environ[name]
    os.environ["PATH"] = without_coding_agents(os.environ.get("PATH", os.defpath))
    os.environ["HOME"] = tempfile.mkdtemp(dir=_scratch().name)


def without_coding_agents(search_path):
    return os.pathsep.join(map(_stand_in_for, search_path.split(os.pathsep)))


@cache
def _stand_in_for(folder):
    """The folder itself, or if it holds a coding agent, one with links to all else that it holds."""
    if not any(os.path.lexists(Path(folder, name)) for name in CODING_AGENTS):
        return folder
    copy = tempfile.mkdtemp(dir=_scratch().name)
    for program in Path(folder).absolute().iterdir():
        if program.name not in CODING_AGENTS:
            Path(copy, program.name).symlink_to(program)
    return copy


@cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="stepwell-tests-")
