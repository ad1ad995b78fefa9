"""Which program a coding agent is, and what it may know."""

import os
import shutil
from pathlib import Path

from stepwell.adapters.agents.roster import Agent
from stepwell.adapters.agents.runners.catalog import RUNNERS, RunnerFacts
from stepwell.core.errors import shortened
from stepwell.domain.agents import AgentMissingHereError, AgentRequest
from stepwell.domain.shell import NEVER_INHERITED


def facts_of(agent: Agent) -> RunnerFacts:
    return RUNNERS[agent.config.runner or "acp"]


def command_of(agent: Agent) -> list[str]:
    """Raises if the program is missing."""
    facts = facts_of(agent)
    name, *arguments = agent.config.command or [facts.program]
    if (program := find_program(agent, name)) is None:
        place = "is not an executable file" if os.sep in name else "is not on PATH"
        fix = f"{facts.to_install}, or give its full path in {agent.setting('command')}."
        if " " in name and not arguments:
            fix = f"If that holds arguments, write {agent.setting('command')} as a list: [PROGRAM, ARGUMENT]."
        raise AgentMissingHereError(f'{agent} cannot start: "{shortened(name, 200)}" {place}. {fix}')
    return [program, *arguments]


def find_program(agent: Agent, name: str) -> str | None:
    """The path is absolute, so that a checkout cannot put a program of its own in its place."""
    search_path = agent.config.env.get("PATH", agent.environment.get("PATH", ""))
    program = shutil.which(os.path.expanduser(name), path=search_path)  # noqa: PTH111
    return None if program is None else str(Path(program).absolute())


def environment_of(agent: Agent, request: AgentRequest) -> dict[str, str]:
    """Stepwell's own, less the secrets that are not the agent's."""
    prefixes, secrets = facts_of(agent).secret_prefixes, request.mask.secrets_among(agent.environment)
    withheld = {name for name in secrets if not name.startswith(prefixes) and name not in agent.config.secrets}
    withheld.update(NEVER_INHERITED)
    inherited = {name: value for name, value in agent.environment.items() if name not in withheld}
    # Even `git status` rewrites the index if it may.
    git = {"GIT_OPTIONAL_LOCKS": "0"} if request.is_read_only else {}
    return {**inherited, "PWD": str(request.folder), **agent.config.env, **git, **request.variables}
