"""Puts the commands together, and turns expected errors into messages."""

import gc
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand

from stepwell import InvalidFileError, Problem, StepwellError
from stepwell.cli import (
    authoring,
    code,
    driving,
    forking,
    gates,
    mcp,
    meetings,
    plans,
    reading,
    repos,
    reviews,
    serving,
    skills,
    spaces,
    spend,
    testing,
    tickets,
    triggers,
    upkeep,
    working,
)
from stepwell.cli.command import FAILED, REFUSED, Command, Invocation, JsonOption, WorkspaceOption, for_typer
from stepwell.cli.foreground import RunNotStoredError
from stepwell.cli.output import show, show_json, tell
from stepwell.cli.streams import ResultLostError, results

_EPILOG = """New here? Try: stepwell init

Exit status: 0 completed, 1 failed or cancelled, 2 refused, 3 suspended."""


class _Command(TyperCommand):
    """Spells arguments as a manual does, without Python's types."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(each.metavar) for each in self.params if isinstance(each, TyperArgument))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = [(str(p.metavar).strip("[.]"), p.help) for p in self.params if isinstance(p, TyperArgument)]
        options = [p.get_help_record(ctx) for p in self.get_params(ctx) if not isinstance(p, TyperArgument)]
        for title, rows in (("Arguments", arguments), ("Options", options)):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        if _asks_for_json():
            show_json({"version": version("stepwell")})
        else:
            show(f"stepwell {version('stepwell')}")
        raise typer.Exit


def _before_any_command(
    context: typer.Context,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Durable pipelines of AI agents and scripts."""
    context.ensure_object(Invocation).take(workspace, as_json)


def build() -> typer.Typer:
    app = typer.Typer(
        callback=_before_any_command,
        epilog=_EPILOG,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in (
        *(driving.run, driving.resume, driving.retry, driving.cancel, forking.fork, plans.plan),
        *(gates.gates, gates.approve, gates.reject),
        *(reading.runs, reading.show, reading.logs, spend.spend),
        *(authoring.init, authoring.validate, testing.test, authoring.graph, authoring.schema, authoring.apply),
        *(serving.serve, working.worker, mcp.mcp, triggers.emit),
        *(upkeep.prune, upkeep.backup, upkeep.migrate, upkeep.doctor),
    ):
        app.command(command.__name__, cls=_Command)(for_typer(command))
    templates = _by_name(authoring.enable, authoring.disable, authoring.export, authoring.reseed)
    app.add_typer(_group(authoring.list_templates, {"list": authoring.list_templates, **templates}), name="templates")
    switches = _by_name(triggers.enable, triggers.disable, triggers.log, triggers.rotate, triggers.replay)
    app.add_typer(
        _group(triggers.overview, {"list": triggers.list_triggers, **switches, "next": triggers.preview}),
        name="triggers",
    )
    for subject in (plans, tickets, spaces, repos, reviews, code, skills, meetings):
        app.add_typer(_group(subject.COMMANDS["list"], subject.COMMANDS), name=subject.__name__.rpartition(".")[2])
    return app


def _by_name(*commands: Command) -> dict[str, Command]:
    return {command.__name__: command for command in commands}


def _group(default: Command, commands: dict[str, Command]) -> typer.Typer:
    group = typer.Typer(callback=for_typer(default), invoke_without_command=True)
    for name, command in commands.items():
        group.command(name, cls=_Command)(for_typer(command))
    return group


def main() -> None:
    # What imports make is never garbage, and looking through it is much of a short command's time.
    gc.freeze()
    gc.set_threshold(20_000)
    invocation = Invocation()
    try:
        status = build()(sys.argv[1:] or ["--help"], prog_name="stepwell", standalone_mode=False, obj=invocation)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        fix = f"\nSee: {context.command_path if context else 'stepwell'} --help"
        status = _report(error.format_message().replace("Value error, ", "") + fix, (), _asks_for_json(), REFUSED)
    except StepwellError as error:
        problems = error.problems if isinstance(error, InvalidFileError) else ()
        has_begun = isinstance(error, RunNotStoredError | ResultLostError)
        status = _report(str(error), problems, invocation.as_json, FAILED if has_begun else REFUSED)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{error.strerror}. Check the path, its permissions and the free space."
        status = _report(message, (), invocation.as_json, REFUSED)
    gc.freeze()
    sys.exit(status)


def _asks_for_json() -> bool:
    """For where the arguments have not been parsed, or cannot be."""
    return "--json" in sys.argv


def _report(message: str, problems: Sequence[Problem], as_json: bool, status: int) -> int:
    stdout = results()
    tell(message if problems else f"error: {message}")
    if as_json and stdout.has_reader:
        with suppress(ResultLostError):
            show_json({"error": message, "problems": [authoring.problem_json(problem) for problem in problems]})
    return status
