"""A workspace's API token."""

import secrets
from pathlib import Path

from stepwell.adapters.files import write_once
from stepwell.app.runtime import Runtime
from stepwell.core.errors import StepwellError

TOKEN_VARIABLE = "STEPWELL_API_TOKEN"


def token_file(runtime: Runtime) -> Path:
    return runtime.files.data / "api-token"


def api_token(runtime: Runtime) -> str:
    """From the environment, else from a file that only its owner can read, which is made if need be."""
    if given := runtime.environment.get(TOKEN_VARIABLE, "").strip():
        return _checked(given, TOKEN_VARIABLE)
    path = token_file(runtime)
    if not path.exists():
        write_once(path, secrets.token_hex(32) + "\n", 0o600)
    path.chmod(0o600)
    return _checked(path.read_text("utf-8-sig", "replace").strip(), str(path))


def _checked(token: str, place: str) -> str:
    if not (token and token.isascii() and token.isprintable()):
        raise StepwellError(f"{place}: a token must be one line of ASCII. Correct it, or remove it to get a new one.")
    return token
