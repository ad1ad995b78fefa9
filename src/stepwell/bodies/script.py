"""`pipeline.bashScript`."""

import asyncio
import errno
import re
import signal
from collections.abc import Iterator
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, Field

from stepwell.bodies.script_output import Stream, WholeStream
from stepwell.bodies.step_variables import step_variables
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model, Names, StepDefinition, StepKind
from stepwell.core.errors import Problem, StepError
from stepwell.core.outputs import output_too_large
from stepwell.core.results import StepResult
from stepwell.core.values import decode, describe
from stepwell.domain.shell import SCRIPT_BODY, ShellCommand, ShellPort
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

_KEPT_STDOUT = 64 * 1024
_KEPT_STDERR = 2000
_SIGNAL_BASE = 128
_VARIABLE = re.compile(r"[^=\0]+")

_CLOSED_PIPE = (
    " That means a closed pipe: a command such as head stopped reading, and under pipefail the writer's end counts."
    " Use a reader that takes all its input, such as sed -n 1,10p, or add 141 to okExitCodes."
)
_FIXES_BY_ERRNO: dict[int | None, str] = {
    errno.E2BIG: "Put large values in the script as placeholders, since one in env may hold 128 KiB at most.",
    errno.EMFILE: "Raise the limit with ulimit -n, or lower maxConcurrentSteps in stepwell.yaml.",
    errno.EAGAIN: "Raise the limit with ulimit -u, or lower maxConcurrentSteps in stepwell.yaml.",
    errno.ENOSPC: "Free some disk space.",
    errno.EFBIG: "Raise the limit with ulimit -f.",
}


def _no_boolean(code: object) -> object:
    if isinstance(code, bool):
        raise ValueError(f"must be a whole number, not {describe(code)}")
    return code


class ScriptConfig(Model):
    script: str = Field(
        description="Runs in `bash -eo pipefail`. A placeholder is one word of data, never code.",
        json_schema_extra=hints.CODE,
    )
    env: dict[str, str] = Field(default={}, description="Environment variables, on top of the process's own.")
    secrets: Names = Field(
        default=[],
        description="More environment variables to mask. In a space, the only secrets that it inherits.",
        json_schema_extra=hints.RARE,
    )
    ok_exit_codes: list[Annotated[int, Field(ge=0, le=255), BeforeValidator(_no_boolean)]] = Field(
        default=[0], min_length=1, description="Those that succeed.", json_schema_extra=hints.RARE
    )
    space_id: str | None = Field(
        default=None, description="The space whose checkout is the working folder.", json_schema_extra=hints.RARE
    )


def script_body(shell: ShellPort, environment: dict[str, str]) -> Body:
    async def script(ctx: StepContext[ScriptConfig]) -> StepResult:
        config, step = ctx.config, ctx.step
        named = {name: environment[name] for name in config.secrets if name in environment}
        ctx.mask = ctx.mask.covering(named | config.env, also=config.secrets)
        # A space's checkout holds code that an agent or a stranger wrote.
        withheld = set() if config.space_id is None else ctx.mask.secrets_among(environment) - set(config.secrets)
        is_needed = step.written_key is not None or step.output_schema is not None or step.kind is StepKind.ROUTER
        stderr = Stream(ctx, _KEPT_STDERR)
        stdout = Stream(ctx, _KEPT_STDOUT)
        code = None
        try:
            async with asyncio.timeout(None) as cut_off:
                if is_needed:
                    # A script that must not be repeated is not cut off halfway either.
                    stop = (lambda: cut_off.reschedule(0)) if step.is_idempotent else (lambda: None)
                    stdout = WholeStream(ctx, _KEPT_STDOUT, stop)
                code = await shell.run(_command(ctx, stdout, stderr, withheld))
        except TimeoutError:
            raise StepError(output_too_large()) from None
        except OSError as error:
            return _could_not_start(error)
        finally:
            for stream in (stdout, stderr):
                stream.close(was_cut_off=code is None or not 0 <= code < _SIGNAL_BASE)
            ctx.details["stdout"] = stdout.end.rstrip()
        return _result(ctx, code, stdout, stderr)

    keys = ("script", "env", "secrets", "okExitCodes")
    description = "Runs bash. Its output is stdout, without trailing white space."
    declaration = BodyDeclaration(
        SCRIPT_BODY,
        description,
        ScriptConfig,
        keys,
        ("script",),
        verbatim=("script",),
        check=_check,
        title="Script",
    )
    return Body(declaration, script)


def _command(ctx: StepContext[ScriptConfig], stdout: Stream, stderr: Stream, withheld: set[str]) -> ShellCommand:
    from stepwell.bodies.binding import bind, launcher, shell_value

    bound = bind(ctx.config.script)
    values = [shell_value(binding, ctx.renderer.text_of(binding.placeholder)) for binding in bound.bindings]
    for name, value in ctx.config.env.items():
        if "\0" in value:
            raise StepError(f"env.{name} holds a NUL character, which no environment can. Encode it, as base64.")
    environment = ctx.config.env | step_variables(ctx)
    data = "\0".join([bound.source, *values, ""]).encode()
    source = partial(launcher, bound)
    return ShellCommand(source, data, ctx.step.id, ctx.folder, environment, stdout.feed, stderr.feed, withheld)


def _could_not_start(error: OSError) -> StepResult:
    place = f"{error.filename}: " if error.filename and error.errno not in _FIXES_BY_ERRNO else ""
    fix = _FIXES_BY_ERRNO.get(error.errno, "Check that bash and the step's folder exist, and their permissions.")
    return StepResult.failed(f"bash could not start: {place}{error.strerror}. {fix}", retry=error.errno != errno.E2BIG)


def _result(ctx: StepContext[ScriptConfig], code: int, stdout: Stream, stderr: Stream) -> StepResult:
    text = stdout.text() if isinstance(stdout, WholeStream) else None
    ctx.details["exitCode"] = exit_code = code if code >= 0 else _SIGNAL_BASE - code
    if text is not None:
        ctx.details["stdout"] = text
    if exit_code not in ctx.config.ok_exit_codes:
        cause = f"exit code {code}" if code >= 0 else f"ended by signal {-code} ({signal.strsignal(-code)})"
        said = f": {stderr.end.strip()}" if stderr.end.strip() else "."
        return StepResult.failed(cause + said + (_CLOSED_PIPE if exit_code == 141 else ""))
    if not isinstance(stdout, WholeStream):
        return StepResult.ok()
    if text is None:
        raise StepError(output_too_large())
    if ctx.step.output_schema is None:
        return StepResult.ok(text)
    try:
        return StepResult.ok(decode(text))
    except ValueError as error:
        shown = describe(ctx.mask.text(text))
        return StepResult.failed(f"with outputSchema, stdout must be one JSON value, but it is {shown}: {error}.")


def _check(step: StepDefinition) -> Iterator[Problem]:
    from stepwell.bodies.binding import BindingError, bind

    try:
        notes, is_refused = bind(step.body_keys["script"]).warnings, False
    except BindingError as error:
        notes, is_refused = error.notes, True
    for note in notes:
        yield Problem(
            f"line {note.line + 1} of its script: {note.message}",
            ("script", note.line),
            "error" if is_refused else "warning",
        )
    env = step.body_keys.get("env")
    for name in env if isinstance(env, dict) else ():
        if not _VARIABLE.fullmatch(name):
            yield Problem(
                f"{describe(name)} cannot name an environment variable. Write env: {{NAME: value}}.", ("env", name)
            )
