"""Finds a workspace, and reads its `stepwell.yaml`."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from stepwell.adapters.files import DATA_FOLDER
from stepwell.core.definition import Count, Dollars, Duration, Model, Names
from stepwell.core.errors import InvalidFileError, Problem, StepwellError
from stepwell.core.fitting import fit, name_of
from stepwell.core.masking import MASK
from stepwell.domain.agent_config import AgentConfig
from stepwell.domain.github_config import GitHubConfig
from stepwell.domain.messaging import NotifyTargets, SlackConfig
from stepwell.domain.teams import TeamConfig
from stepwell.domain.temporal_config import TemporalConfig
from stepwell.formats.document import read_text, refusal

CONFIG_FILE = "stepwell.yaml"

_PASSWORD = re.compile(r"(://[^:@/\s]*:(?=\S*[@…])|[?&]password=)(?:\S*(?=@)|[^\s&\"']*)")


def _an_origin(text: str) -> str:
    if not re.fullmatch(r"https?://[\w.\[\]:-]+/?", text, re.ASCII):
        raise ValueError("must be a scheme and a host with no path, such as https://stepwell.example.com")
    return text


def a_database_url(text: str) -> str:
    if not text.startswith(("postgresql://", "postgres://")):
        raise ValueError("must be a PostgreSQL URL, such as postgresql://user@db.example.com/stepwell")
    return text


class WorkspaceConfig(Model):
    agents: dict[str, AgentConfig] = Field(default={}, description="The agents that steps can name.")
    teams: dict[str, TeamConfig] = Field(default={}, description="The teams of agents that steps can name.")
    daily_budget_usd: Dollars | None = Field(default=None, description="The most that all runs spend in a UTC day.")
    notify: NotifyTargets = Field(default={}, description="Names for one Apprise URL or several.")
    slack: SlackConfig | None = None
    github: GitHubConfig = Field(default_factory=GitHubConfig)
    skill_folders: Names = Field(
        default=[".claude/skills", ".agents/skills"], description="The folders that hold the workspace's agent skills."
    )
    plugins: Names = Field(default=[], description="Python files or modules that hold bodies.")
    secrets: Names = Field(
        default=[], description="Environment variables to mask, beyond those whose names give them away."
    )
    not_secrets: Names = Field(default=[], description="Environment variables not to mask, whatever their names.")
    suspended_step_timeout: Duration = Field(
        default="24h", description="A step that is suspended for longer fails its run."
    )
    max_concurrent_steps: Count = Field(default=32, description="How many bodies one process runs at once.")
    database: Annotated[str, AfterValidator(a_database_url)] | None = Field(
        default=None, repr=False, description="The URL of a PostgreSQL database, in place of the SQLite file."
    )
    temporal: TemporalConfig | None = Field(default=None, description="With this, workers drive the runs.")
    public_url: Annotated[str, AfterValidator(_an_origin)] | None = Field(
        default=None, description="Where others reach the server, behind a proxy or a tunnel."
    )


def expanded(path: str | Path) -> Path:
    """As a shell would: `Path.expanduser` raises for an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def find_workspace(named: str | Path | None, environment: Mapping[str, str]) -> Path:
    named = named or environment.get("STEPWELL_WORKSPACE")
    if named:
        folder = Path(os.path.realpath(expanded(named)))
        if not folder.is_dir():
            raise StepwellError(f"{named}: this is not a folder. Create it, or name another workspace.")
        return folder
    try:
        here = Path.cwd()
    except FileNotFoundError:
        raise StepwellError("the current folder no longer exists. Change to another.") from None
    return next((f for f in (here, *here.parents) if (f / CONFIG_FILE).exists() or (f / DATA_FOLDER).is_dir()), here)


def read_config(folder: Path) -> WorkspaceConfig:
    try:
        return _read_config(folder)
    except InvalidFileError as error:
        # A message may quote a URL.
        masked = [replace(each, message=_PASSWORD.sub(rf"\1{MASK}", each.message)) for each in error.problems]
        raise InvalidFileError(masked) from None


def _read_config(folder: Path) -> WorkspaceConfig:
    path = folder / CONFIG_FILE
    if not path.exists():
        return WorkspaceConfig.model_construct()
    from stepwell.formats.parsing import parse

    name = CONFIG_FILE if folder == Path.cwd() else str(path)
    document = parse(read_text(path, name), name)
    if not isinstance(document.data, dict | None):
        raise refusal(name, 1, "this must be a map of keys and values, as in: plugins: [bodies.py]")
    # A key whose entries are all commented out is empty, not wrong.
    document.data = document.data or {}
    for key in [key for key, value in document.data.items() if value is None]:
        del document.data[key]
    config, problems = fit(WorkspaceConfig, document.data, document.spelling)
    if config is None or document.problems:
        raise InvalidFileError(
            document.placed([Problem(f"{name_of(p.location)} {p.message}", p.location) for p in problems])
        )
    return config.model_copy(update={"agents": {name: each.within(folder) for name, each in config.agents.items()}})
