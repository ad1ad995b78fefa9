"""Finds the token, and gives it to git for GitHub's host alone."""

import asyncio
import base64
import os
import re
import shutil
import subprocess
from collections.abc import Mapping

from stepwell.adapters.git_program import Settings
from stepwell.core.errors import MissingHereError, StepwellError
from stepwell.domain.github_config import GitHubConfig

TOKEN_VARIABLE = "GITHUB_TOKEN"
HOW_TO_SIGN_IN = f"Set {TOKEN_VARIABLE}, or sign in with: gh auth login"

_TOKEN = re.compile(r"[!-~]+")
_GH_SECONDS = 5


class Credentials:
    def __init__(self, config: GitHubConfig, environment: Mapping[str, str]) -> None:
        self._site = config.site
        self._environment = environment
        self._from_gh: str | None = None

    async def token(self) -> str | None:
        return self._known() or await asyncio.to_thread(self._ask_gh)

    def require(self) -> None:
        """For a preflight, which cannot wait on the event loop. Once `gh` has answered, it is not asked again."""
        if not (self._known() or self._ask_gh()):
            raise no_token()

    def forget(self) -> None:
        """GitHub has refused the token, and `gh` may have a newer one."""
        self._from_gh = None

    async def for_git(self, url: str) -> Settings:
        """A URL with a user of its own does not match, and keeps its own credentials."""
        if not url.lower().startswith(f"{self._site}/") or (token := await self.token()) is None:
            return ()
        basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        # For the very URL, so that no setting of the user's is a closer match.
        return [
            # The empty value drops a header that is set already, as by actions/checkout. GitHub refuses two.
            (f"http.{url}.extraHeader", ""),
            (f"http.{url}.extraHeader", f"Authorization: Basic {basic}"),
            # After a redirect, git would send the header to the new host.
            (f"http.{url}.followRedirects", "false"),
        ]

    def _known(self) -> str | None:
        token = self._environment.get(TOKEN_VARIABLE, "").strip()
        if token and not _TOKEN.fullmatch(token):
            raise StepwellError(f"{TOKEN_VARIABLE} holds a space or another character that no token has. Set it again.")
        return token or self._from_gh

    def _ask_gh(self) -> str | None:
        program = shutil.which("gh", path=self._environment.get("PATH", os.defpath))
        if program is None:
            return None
        command = (program, "auth", "token", "--hostname", self._site.partition("://")[2])
        try:
            done = subprocess.run(
                command, env=self._environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GH_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        said = done.stdout.decode(errors="replace").strip()
        self._from_gh = said if done.returncode == 0 and _TOKEN.fullmatch(said) else None
        return self._from_gh


def no_token() -> StepwellError:
    return MissingHereError(f"writing to GitHub needs a token, and there is none. {HOW_TO_SIGN_IN}")
